"""From blocks of values to one matrix of betas, through a scratch file, so that memory stays small."""

import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.naming import Found, name_samples
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.io.sheet import Sheet
from oncorigin.engine.methylation.manifest import MOST_PROBES, probe_name
from oncorigin.engine.methylation.source import Block, Blocks, ValueOptions

_SLACK = 0.1  # normalisation leaves some betas a little outside 0 to 1
_LARGEST_M_VALUE = 60  # a beta within 1e-18 of 0 or 1; signal intensities are far larger
_IN_MEMORY = 256 << 20


class Betas(NamedTuple):
    """Samples and probes are sorted by name."""

    samples: list[str]
    probes: tuple[str, ...]
    genes: tuple[str, ...]  # of each probe, if a manifest gave them
    values: Floats  # float32, a row a sample, NaN where missing
    files: dict[str, str]  # of each sample


class _Piece(NamedTuple):
    samples: np.ndarray
    probes: np.ndarray  # -1 for a row that is not kept
    values: np.ndarray | int  # or where they start in the scratch file


def _to_betas(name: str, block: Block, scale: str, kept: np.ndarray) -> np.ndarray:
    """Only the probes `kept` are checked, and converted."""
    values = block.values if kept.all() else np.where(kept, block.values, np.float32(np.nan))
    scale = "beta" if block.are_betas else scale

    def refuse(bad: np.ndarray, cause: str) -> InputError:
        sample, probe = np.argwhere(bad)[0]
        value = block.values[sample, probe]
        return InputError(f"{name}: {block.probes[probe]} of sample {block.samples[sample]!r} is {value:g}, {cause}")

    if scale == "m":
        if (large := np.isfinite(values) & (abs(values) > _LARGEST_M_VALUE)).any():
            raise refuse(large, "which is too large for an M-value")
        values = 1 / (1 + np.exp2(-values))
    elif scale == "percent":
        values = values / 100
    low, high = (reduce.reduce(values, axis=None, initial=0.5) for reduce in (np.fmin, np.fmax))
    if low < -_SLACK or high > 1 + _SLACK:
        if scale == "percent":
            cause = "and percentages lie between 0 and 100"
        elif low < -_SLACK:
            cause = "and betas lie between 0 and 1; they look like M-values: convert them with --values m"
        else:
            cause = "and betas lie between 0 and 1; convert percentages with --values percent, M-values with --values m"
        raise refuse((values < -_SLACK) | (values > 1 + _SLACK), cause)
    return values.clip(0, 1) if low < 0 or high > 1 else values


def _means(columns: np.ndarray, values: np.ndarray, width: int) -> np.ndarray:
    seen = ~np.isnan(values)
    sums, counts = (np.bincount(columns[seen], weights, width) for weights in (values[seen], None))
    # One bit pattern for NaN, so that equal data has an equal signature.
    return np.where(counts, sums / counts.clip(1), np.nan)


class _Pieces:
    """Every block read so far. Only when all are read is the matrix's shape known."""

    def __init__(self, options: ValueOptions, scratch: IO[bytes]) -> None:
        self.options, self.scratch, self.held = options, scratch, 0
        self.probes = {name: at for at, name in enumerate(options.probes or ())}
        self.found: list[Found] = []
        self.pieces: list[_Piece] = []
        self._last_names: Sequence[str] = ()  # a cohort's per-sample files repeat one list
        self._last_numbers = self._last_hashes = np.arange(0)

    def _number_probes(self, names: Sequence[str]) -> tuple[Integers, Integers]:
        """Each probe's number, or -1 if it is not kept; and a hash of each kept name as the file spells it."""
        if names != self._last_names:
            known = self.probes
            if self.options.probes is None:
                numbers = [known.setdefault(name, len(known)) if name else -1 for name in map(probe_name, names)]
            else:
                numbers = [known.get(name, -1) for name in map(probe_name, names)]
            self._last_names, self._last_numbers = names, np.array(numbers, np.int32)
            self._last_hashes = np.fromiter(map(hash, names), np.int64, len(names))[self._last_numbers >= 0]
        if len(self.probes) > MOST_PROBES:
            raise InputError(f"more than {MOST_PROBES:,} probes, the limit")
        return self._last_numbers, self._last_hashes

    def _piece(self, source: str, block: Block, rows: Integers, probes: Integers) -> _Piece:
        values = _to_betas(source, block, self.options.scale, probes >= 0)
        if (probes < 0).any():
            values, probes = values[:, probes >= 0], probes[probes >= 0]
        self.held += values.nbytes
        if self.held <= _IN_MEMORY:
            return _Piece(rows, probes, values)
        start = self.scratch.tell()
        self.scratch.write(np.ascontiguousarray(values).data)
        return _Piece(rows, probes, start)

    def add(self, source: str, path: Path | None, blocks: Iterable[Block]) -> None:
        """Take in one file, or nothing of it."""
        samples, pieces, first_sample, highest = dict[str, int](), [], [], -np.inf
        for block in blocks:
            if twice := [name for name, count in Counter(block.samples).items() if count > 1]:
                raise InputError(f"{source}: has sample {twice[0]!r} twice")
            probes, hashes = self._number_probes(block.probes)
            rows = [samples.setdefault(name, len(self.found) + len(samples)) for name in block.samples]
            if self.options.scale != "beta":
                highest = np.inf if block.are_betas else np.fmax.reduce(abs(block.values), None, initial=highest)
            pieces.append(self._piece(source, block, np.array(rows, np.int64), probes))
            first_sample += [hashes] * (len(self.found) in rows)
        if not samples:
            raise InputError(f"{source}: has no samples")
        if 0 < highest <= 1:
            raise InputError(f"{source}: all its values lie within 1 of zero, like betas; leave out --values")
        seen = np.zeros(len(samples), np.int64)
        for piece in pieces:
            seen[piece.samples - len(self.found)] += len(piece.probes)
        if seen.min() < seen.max():
            raise InputError(f"{source}: has sample {list(samples)[int(seen.argmax())]!r} twice")
        # EPIC v2's replicates differ in their suffix; where that was cut off, they are a few percent of an array.
        spellings = np.sort(np.concatenate(first_sample))
        if 3 * np.count_nonzero(spellings[1:] == spellings[:-1]) > len(spellings):
            raise InputError(f"{source}: its probes repeat, as in a long table; give it a column for each sample")
        self.found += [Found(source, path, name) for name in samples]
        self.pieces += pieces

    def fill(self, betas: np.ndarray, row_of: np.ndarray, column_of: np.ndarray) -> None:
        """Replicates of a probe, as on EPIC v2, are averaged."""
        by_sample: list[list[tuple[_Piece, int]]] = [[] for _ in self.found]
        for piece in self.pieces:
            for at, sample in enumerate(piece.samples.tolist()):
                by_sample[sample].append((piece, at))
        self.scratch.flush()
        previous, columns, unique, in_order = list[int](), np.arange(0), True, False
        for row, parts in zip(row_of, by_sample, strict=True):
            if (current := [id(piece.probes) for piece, _ in parts]) != previous:
                previous, columns = current, column_of[np.concatenate([piece.probes for piece, _ in parts])]
                unique = bool(np.bincount(columns).max(initial=0) <= 1)
                in_order = np.array_equal(columns, np.arange(betas.shape[1]))
            values = np.concatenate([self._row(piece, at) for piece, at in parts])
            if in_order:
                betas[row] = values
            elif unique:
                betas[row] = np.nan
                betas[row, columns] = values
            else:
                betas[row] = _means(columns, values, betas.shape[1])

    def _row(self, piece: _Piece, at: int) -> np.ndarray:
        if isinstance(piece.values, np.ndarray):
            return piece.values[at]
        self.scratch.seek(piece.values + 4 * at * len(piece.probes))
        return np.frombuffer(self.scratch.read(4 * len(piece.probes)), np.float32)


def read_betas(
    sources: Iterable[tuple[str, Path | None, Blocks]],
    sheet: Sheet,
    options: ValueOptions,
    skip: Callable[[str, InputError], None],
    output: PathLike | None,
) -> Betas:
    """Read each source (its name, path and blocks) into one matrix. `skip` is told of each source that fails."""
    # Beside the output there is room for the cohort; the system's scratch folder may be small, or in memory.
    folder = next(above for above in Path(output).resolve().parents if above.exists()) if output else None
    with tempfile.TemporaryFile(dir=folder) as scratch, tempfile.TemporaryFile(dir=folder) as matrix:
        pieces = _Pieces(options, scratch)
        for source, path, blocks in sources:
            try:
                pieces.add(source, path, blocks(options))
            except InputError as error:
                skip(source, error)
        present = np.zeros(len(pieces.probes), bool)
        for piece in pieces.pieces:
            present[piece.probes] = True
        # A model's own probes, given as a tuple, all stay: a file with none of them gets no call, not an error.
        probes = sorted(name for name, at in pieces.probes.items() if present[at] or isinstance(options.probes, tuple))
        if not probes or not pieces.found:
            raise InputError(
                f"{name_some({one.source for one in pieces.found}) or 'the input'}: none of the wanted probes is there"
            )
        names = name_samples(pieces.found, sheet, can_merge=False)
        column_of = np.full(len(pieces.probes), -1)
        column_of[[pieces.probes[name] for name in probes]] = np.arange(len(probes))
        shape = len(names), len(probes)
        if 4 * shape[0] * shape[1] <= 4 * _IN_MEMORY:
            betas = np.empty(shape, np.float32)
        else:
            _reserve(matrix, 4 * shape[0] * shape[1])
            betas = np.memmap(matrix, np.float32, "r+", shape=shape)
        row_of = {name: at for at, name in enumerate(sorted(names))}
        pieces.fill(betas, np.array([row_of[name] for name in names]), column_of)
    genes = options.manifest.genes if options.manifest else {}
    files = {name: one.source for name, one in zip(names, pieces.found, strict=True)}
    return Betas(sorted(names), tuple(probes), tuple(genes.get(name, "") for name in probes if genes), betas, files)


def _reserve(file: IO[bytes], size: int) -> None:
    """Claim the space now: writing to a mapped file on a full disk would kill the process."""
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(file.fileno(), 0, size)
    file.truncate(size)
