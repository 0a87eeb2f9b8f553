"""Insertions and deletions, in one spelling whatever file they came from.

The bases that REF and ALT share are trimmed, and "" stands for none. The position is as in a MAF: the first deleted
base, or the base before an insertion.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.jit import kernel, step
from oncorigin.engine.variants.details import details_table, preference, take_details
from oncorigin.engine.variants.records import BASES, Details

_COMPLEMENT = str.maketrans("ACGT", "TGCA")
_IDENTITY = ["sample", "chromosome", "position", "ref", "alt"]


@step
def all_bases(data: np.ndarray, start: int, stop: int) -> bool:
    """Whether an allele has only A, C, G and T. With N allowed, a table's `NA` would be one."""
    while start < stop and BASES[data[start]] < 4:
        start += 1
    return start == stop


@step
def shared_ends(ref: np.ndarray, first: int, last: int, alt: np.ndarray, low: int, high: int) -> tuple[int, int]:
    """How many bases `ref[first:last]` and `alt[low:high]` share at their start and at their end.

    The end is trimmed first, but not a VCF's padding base: A>AA at 5 is an insertion after 5, as its MAF says.
    """
    shorter, start, end = min(last - first, high - low), 0, 0
    while end < shorter - 1 and BASES[ref[last - 1 - end]] == BASES[alt[high - 1 - end]]:
        end += 1
    while start + end < shorter and BASES[ref[first + start]] == BASES[alt[low + start]]:
        start += 1
    if start + end < shorter and BASES[ref[last - 1 - end]] == BASES[alt[high - 1 - end]]:
        end += 1
    return start, end


@kernel
def _copy_upper(data: np.ndarray, starts: np.ndarray, offsets: np.ndarray, letters: np.ndarray) -> None:
    for row in range(len(starts)):
        for at in range(offsets[row + 1] - offsets[row]):
            letters[offsets[row] + at] = data[starts[row] + at] & ~32


def alleles_at(data: np.ndarray, starts: np.ndarray, stops: np.ndarray) -> pa.Array:
    """Runs of bases as a column of upper-case strings."""
    offsets = np.r_[0, np.cumsum(stops - starts)].astype(np.int32)
    letters = np.empty(offsets[-1], np.uint8)
    _copy_upper(data, np.ascontiguousarray(starts), offsets, letters)
    return pa.StringArray.from_buffers(len(starts), pa.py_buffer(offsets), pa.py_buffer(letters))


@dataclass
class Indels:
    """Indels on their way into a cohort. Every field has a row for each."""

    sample: np.ndarray
    place: np.ndarray  # chromosome << 32 | position
    ref: pa.Array
    alt: pa.Array
    is_record: np.ndarray  # False for a record's second and later variants, so that the tally counts it once
    origin: np.ndarray  # the row of its details

    def __len__(self) -> int:
        return len(self.sample)

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(pa.concat_arrays(one) if isinstance(one[0], pa.Array) else np.concatenate(one) for one in columns))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(column.take(rows) for column in vars(self).values()))

    def records_of(self, samples: int) -> np.ndarray:
        """How many records each sample has here."""
        return np.bincount(self.sample[self.is_record], minlength=samples)

    def lifted(self, chain: Chain) -> Self:
        """Those whose bases are still side by side on the other build, as they are spelled there."""
        deleted = np.diff(np.frombuffer(self.ref.buffers()[1], np.int32)[self.ref.offset :][: len(self) + 1])
        span = np.where(deleted, deleted - 1, 1)  # an insertion is held by the base on each side
        (first, strand), (last, _) = chain.lift(self.place), chain.lift(self.place + span)
        whole = np.flatnonzero((strand != 0) & (last == first + span * strand))
        moved = self.take(whole)
        moved.place = np.minimum(first, last)[whole]
        if (turned := strand[whole] < 0).any():
            moved.ref, moved.alt = (_other_strand(alleles, turned) for alleles in (moved.ref, moved.alt))
        return moved

    def distinct(self, details: Details) -> Self:
        """Sorted by sample and place, each once."""
        import pyarrow.compute as pc

        ranks = preference(details)[self.origin] if details else np.zeros(len(self), np.uint8)
        table = details_table(self._identity() | {"repeat": ~ranks, "later": (~self.is_record).view(np.uint8)})
        order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names]).to_numpy()
        table = table.take(order)
        differs = [pc.not_equal(table[name][1:], table[name][:-1]).to_numpy() for name in _IDENTITY]
        return self.take(order[np.r_[True, np.any(differs, axis=0)][: len(order)]])

    def _identity(self) -> Details:
        return {
            "sample": self.sample.astype(np.uint32),
            "chromosome": (self.place >> 32).astype(np.uint8),
            "position": self.place.astype(np.uint32),
            "ref": self.ref,
            "alt": self.alt,
        }

    def table(self, details: Details) -> pa.Table:
        """As a cohort stores them."""
        return details_table(self._identity() | take_details(details, self.origin))

    @classmethod
    def none(cls) -> Self:
        numbers, texts = np.zeros(0, np.int64), pa.nulls(0, pa.string())
        return cls(numbers, numbers, texts, texts, np.zeros(0, bool), numbers)


def _other_strand(alleles: pa.Array, turned: np.ndarray) -> pa.Array:
    pairs = zip(alleles.to_pylist(), turned.tolist(), strict=True)
    return pa.array([bases[::-1].translate(_COMPLEMENT) if turn else bases for bases, turn in pairs], pa.string())
