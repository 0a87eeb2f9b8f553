"""Copy number of chromosome arms and genes, from a matrix in either orientation or from segments.

Whatever the file, an arm is -1 (loss), 0 or 1 (gain), and a gene is on GISTIC's scale, from -2 (deep deletion) to 2
(amplification). So a model that learned from one kind of file can read the others.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.io.columnar import is_arrow
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.headers import Header, find_columns, find_header, header_above, plain
from oncorigin.engine.io.matrices import SAMPLE_NAMES, is_index, is_summary, sample_column
from oncorigin.engine.io.sheet.values import is_unknown
from oncorigin.engine.io.tables import Limits, Rows, join_rows, locate, row_blocks
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.copy_number.segments import (
    arm_calls_of_genes,
    calls_of_ratios,
    has_segments,
    segment_calls,
)

_LIMITS = Limits(megabytes=2048, lines=10_000_000, cells=400_000_000)
_ARM = re.compile(
    r"(?:chr|x(?=\d))?(\d{1,2}|x|y)[ _.]?([pq])(?:_status)?|(?:chr)?\d\d? ?\((\d\d?)([pq])\)", re.IGNORECASE
)
_KEYS = ("hugo_symbol", "gene_symbol", "gene", "symbol", "gene_name", "arm", "chromosome_arm", "entity_stable_id")
_NOT_VALUES = {
    *map(plain, (*SAMPLE_NAMES, *_KEYS)),
    *("entrezgeneid", "geneid", "locusid", "cytoband", "name", "description", "chromosome", "chrom", "start", "end"),
    *("type", "cancertype", "tissue", "donor", "patientid", "aneuploidyscore", "purity", "ploidy", "indexlevel0"),
}
_WORDS = {"deepdeletion": -2, "homdel": -2, "loss": -1, "hetloss": -1, "shallowdeletion": -1, "gain": 1}
_WORDS |= {"unchanged": 0, "neutral": 0, "diploid": 0, "amp": 2, "amplification": 2}
_VALUE = re.compile(r"|[-+\N{MINUS SIGN}]?\d+([.,]\d+)?(e-?\d+)?|nan?|loss|gain|unchanged", re.IGNORECASE)
_TCGA = re.compile(r"TCGA\.\w\w\.\w{4}\.\d\d")
_FAR_BEYOND = 50  # any log2 ratio


class _Matrix(NamedTuple):
    samples: list[str]
    features: list[str]
    values: Floats  # a row a sample


def read_copy_number(source: object, genome: Genome | None, samples: Sequence[str]) -> pa.Table:
    """A row for each of `samples`, and a float32 column for each arm (`1p`) or gene; NaN where unknown.

    `source` is a file, a table in memory, or a list of them, such as one of arms and one of genes. `genome` is the
    build that segments are on.

    >>> read_copy_number({"sample": ["b"], "chr8q": [1], "MYC": [2]}, None, ["a", "b"]).to_pydict()
    {'8q': [nan, 1.0], 'MYC': [nan, 2.0]}
    """
    columns: dict[str, Floats] = {}
    found = np.zeros(len(samples), bool)
    for one in source if isinstance(source, list | tuple) else [source]:
        name, matrix = _read(one, genome, samples)
        rows = _rows_of(samples, matrix.samples)
        if not (listed := rows >= 0).any():
            raise InputError(
                f"{name}: names none of the samples: it has {name_some(matrix.samples, 3) or 'none'}, "
                f"and the data has {name_some(samples, 3)}"
            )
        found |= listed
        for feature, values in zip(matrix.features, matrix.values.T, strict=True):
            own = np.where(listed, values[rows], np.nan).astype(np.float32)
            columns[feature] = np.where(np.isnan(earlier := columns.get(feature, own)), own, earlier)
    if not found.all():
        log.warning("Without copy number: %s", name_some(samples[at] for at in np.flatnonzero(~found).tolist()))
    return pa.table(columns)


def _read(source: object, genome: Genome | None, samples: Sequence[str]) -> tuple[str, _Matrix]:
    if not isinstance(source, str | os.PathLike):
        try:
            table = Rows.of("the copy number table", pa.table(source))
        except (TypeError, ValueError) as error:
            raise InputError(f"copy number must be a path or a table, not {type(source).__name__}") from error
        return table.name, _from_blocks(iter([table]), genome, samples)
    with InputFile(source) as file:
        return file.name, _from_blocks(row_blocks(file, _find_header(file), limits=_LIMITS), genome, samples)


def _names_features(cells: list[str]) -> bool:
    return has_segments(cells) or sum(map(bool, map(_arm, cells))) > 2 or (len(cells) > 2 and _key(cells[:1]) == 0)


def _find_header(file: InputFile) -> Header | None:
    """A header that names segments, arms or a column of genes; else the line above the first values."""

    def has_values(cells: list[str]) -> bool:
        return 2 * sum(map(bool, map(_VALUE.fullmatch, cells[1:]))) >= len(cells) - 1 > 0 and any(cells[1:])

    if not is_arrow(file):
        while file.head.count(b"\n") < 5 and file.extend_head():
            pass
        first = None if find_header(file, _names_features) else find_header(file, has_values)
        if first and (header := header_above(file, first)):
            return header
    return locate(file, [_names_features, lambda cells: len(cells) > 1], "header of segments, genes or arms")


def _from_blocks(blocks: Iterator[Rows], genome: Genome | None, samples: Sequence[str]) -> _Matrix:
    if not (first := next(blocks := dropwhile(lambda block: not block, blocks), None)):
        return _Matrix([], [], np.empty((0, 0)))
    if has_segments(first.header):
        return _Matrix(*segment_calls(join_rows(chain([first], blocks)), genome, samples))
    if find_columns(first.header, {"place": ("chrom", "chromosome", "chr")}) and _key(first.header) is None:
        raise InputError(
            f"{first.name}: segments need a sample, chromosome, start, end, and `seg.mean` or `copy_number`; "
            f"it has {name_some(first.header, 12)}"
        )
    return _read_matrix(first, blocks, samples)


def _key(header: Sequence[str]) -> int | None:
    """The column of genes or arms."""
    return find_columns(header, {"key": _KEYS}).get("key")


def _matrix_columns(first: Rows, samples: Sequence[str]) -> tuple[int, list[int]]:
    """The column that names the rows, and those of values."""
    header, rows, wanted = first.header, first.cells.head(20).rows(), set(samples)

    def holds_values(at: int) -> bool:
        name = header[at]
        if name in wanted or _arm(name):
            return True
        is_text = not any(_VALUE.fullmatch(row[at]) or plain(row[at]) in _WORDS or is_unknown(row[at]) for row in rows)
        return not (is_text or plain(name) in _NOT_VALUES or is_index(name) or is_summary(name))

    columns = dict.fromkeys(filter(holds_values, range(len(header))))
    if (key := _key(header)) is None:
        key = sample_column(header, [at for at in range(len(header)) if at not in columns], rows) or 0
    return key, [at for at in columns if at != key]


def _read_matrix(first: Rows, rest: Iterable[Rows], samples: Sequence[str]) -> _Matrix:
    key, columns = _matrix_columns(first, samples)
    down, parts, beyond = list[str](), [], None
    for block in chain([first], rest):
        # cBioPortal has genes with only a number.
        block = block.take(np.flatnonzero([bool(name) and not is_summary(name) for name in block.column(key)]))
        values = block.numbers(columns, _spelled)
        if beyond is None and (abs(values) > 2).any():
            row, at = np.argwhere(abs(values) > 2)[0]
            beyond = block.error(row, f"{values[row, at]:g} is not a call from -2 to 2, nor a log2 ratio", columns[at])
        down += block.column(key).to_list()
        parts.append(values.clip(-_FAR_BEYOND, _FAR_BEYOND).astype(np.float32))
    if not any(part.size for part in parts):
        raise InputError(f"{first.name}: has no copy number values")
    are_ratios = any((part % 1 > 0).any() for part in parts)
    # Absolute copy numbers mean little without each tumour's ploidy, and 2 would pass for an amplification.
    signed = any((part < 0).any() for part in parts) and not any((abs(part) == _FAR_BEYOND).any() for part in parts)
    if beyond and not (are_ratios and signed):
        raise InputError(f"{beyond}; give absolute copy numbers as segments")
    if are_ratios:
        log.info("%s: its values are read as log2 ratios, and turned into calls", first.name)
    values, across = (
        np.concatenate(list(map(calls_of_ratios, parts)) if are_ratios else parts),
        first.select(columns).header,
    )
    samples_across = (_rows_of(samples, across) >= 0).sum() > (_rows_of(samples, down) >= 0).sum()
    samples_across |= _key(first.header) is not None
    matrix = _Matrix(across, down, values.T) if samples_across else _Matrix(down, across, values)
    if twice := [sample for sample, count in Counter(matrix.samples).items() if count > 1]:
        raise InputError(f"{first.name}: has sample {twice[0]!r} twice")
    return _one_column_each(matrix)


def _one_column_each(matrix: _Matrix) -> _Matrix:
    """Arms get one spelling and one scale. Of a gene that is listed twice the first counts, as in cBioPortal."""
    first: dict[str, int] = {}
    for at, feature in enumerate(matrix.features):
        first.setdefault(_arm(feature) or feature.partition("|")[0], at)
    values = matrix.values[:, list(first.values())]
    arms = [at for at, feature in enumerate(first) if _arm(feature)]
    values[:, arms] = np.sign(values[:, arms])
    derived = {} if arms else arm_calls_of_genes(list(first), values)
    values = np.column_stack([*derived.values(), values]) if derived else values
    return _Matrix(matrix.samples, [*derived, *first], values)


def _arm(name: str) -> str:
    """`1p` for `chr1p`, R's `X1p`, cBioPortal's `1p_status` and the like; "" for any other name."""
    match = _ARM.fullmatch(name)
    return f"{(match[1] or match[3]).upper()}{(match[2] or match[4]).lower()}" if match else ""


def _spelled(cell: str) -> float:
    if is_unknown(cell) or plain(cell) == "np":  # cBioPortal's "not profiled"
        return np.nan
    if re.fullmatch(r"-?\d+(,\d+)?", number := cell.replace("\N{MINUS SIGN}", "-")):
        return float(number.replace(",", "."))
    if plain(cell) not in _WORDS:
        raise ValueError("a copy number call from -2 to 2, nor a log2 ratio")
    return _WORDS[plain(cell)]


def _rows_of(samples: Sequence[str], names: Sequence[str]) -> Integers:
    """Each sample's place among `names`, or -1.

    Failing its own name, a sample takes the one name that differs in case, as R rewrites it, or as another TCGA
    barcode of the same tumour does.
    """

    def loosely(name: str) -> str:
        dotted = re.sub(r"^X(?=\d)", "", re.sub(r"[^\w.]", ".", name.upper()))
        return match[0] if (match := _TCGA.match(dotted)) else dotted

    exact, own = {name: at for at, name in enumerate(names)}, set(samples)
    spare = {name: loosely(name) for name in names if name not in own}
    times = Counter(spare.values())
    loose = {key: exact[name] for name, key in spare.items() if times[key] == 1}
    return np.array([exact[name] if name in exact else loose.get(loosely(name), -1) for name in samples], np.int64)
