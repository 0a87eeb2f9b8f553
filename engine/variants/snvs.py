"""SNVs as one 64-bit key each, held in order by sample.

From the top, a key holds chromosome, position, REF, ALT, context and one flag, so keys sort by place.
Bases are 0 to 3 for A, C, G, T. A context is 4 x left + right on the forward strand, or `NO_CONTEXT`.
The flag marks a record's second and later SNVs, so that dropping one does not count as dropping a record.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from oncorigin.engine.jit import kernel, step

PLACE, REF, ALT, CONTEXT = 10, 8, 6, 1  # bit offsets; a place is chromosome << 32 | position
NO_CONTEXT = 16
GROUPS = 6 * 17  # each substitution class has 16 contexts, then its SNVs without one
MOST_SNVS = 100_000_000  # in one sample


def _group_of(ref: int, alt: int, context: int) -> int:
    if ref in (0, 2):  # a purine: read the other strand
        ref, alt = 3 - ref, 3 - alt
        context = context if context >= NO_CONTEXT else 15 - (context % 4 * 4 + context // 4)
    return (ref // 2 * 3 + alt - (alt > ref)) * 17 + min(context, NO_CONTEXT)


_GROUP = np.array([_group_of(code >> 7, code >> 5 & 3, code & 31) for code in range(512)], np.uint8)


@step
def make_key(chromosome: int, position: int, ref: int, alt: int, context: int, later: int) -> int:
    return (chromosome << 32 | position) << PLACE | ref << REF | alt << ALT | context << CONTEXT | later


@step
def context_of(left: int, right: int) -> int:
    return left * 4 + right if left < 4 and right < 4 else NO_CONTEXT


@kernel
def _count(samples: np.ndarray, sizes: np.ndarray) -> None:
    for sample in samples:
        sizes[sample] += 1


@kernel
def _scatter(samples: np.ndarray, keys: np.ndarray, ends: np.ndarray, target: np.ndarray) -> None:
    for index in range(len(keys)):
        target[ends[samples[index]]] = keys[index]
        ends[samples[index]] += 1


@kernel
def _chromosome_bits(keys: np.ndarray) -> int:
    bits = 0
    for index in range(len(keys)):
        bits |= 1 << (keys[index] >> PLACE + 32)
    return bits


@kernel
def _is_sorted(keys: np.ndarray) -> bool:
    falls = 0
    for index in range(1, len(keys)):
        falls += keys[index] < keys[index - 1]
    return falls == 0


@kernel
def _drop(keys: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Remove, in place, keys that were negated or repeat an SNV; count the records lost either way."""
    lost = np.zeros((2, len(offsets) - 1), np.int64)
    kept = start = 0
    for sample in range(len(offsets) - 1):
        previous = -1
        for index in range(start, offsets[sample + 1]):
            key = keys[index]
            if key < 0:
                lost[0, sample] += key & 1
            elif key >> ALT == previous:
                lost[1, sample] += ~key & 1
            else:
                keys[kept], previous = key, key >> ALT
                kept += 1
        start, offsets[sample + 1] = offsets[sample + 1], kept
    return lost


@kernel
def _order_by_group(
    keys: np.ndarray,
    offsets: np.ndarray,
    edges: np.ndarray,
    chromosomes: np.ndarray,
    positions: np.ndarray,
    alleles: np.ndarray,
) -> None:
    ends = np.empty(GROUPS, np.int64)
    for sample in range(len(offsets) - 1):
        own = keys[offsets[sample] : offsets[sample + 1]]
        for key in own:
            edges[sample, _GROUP[key >> CONTEXT & 511] + 1] += 1
        for group in range(GROUPS):
            edges[sample, group + 1] += edges[sample, group]
            ends[group] = offsets[sample] + edges[sample, group]
        for key in own:
            group = _GROUP[key >> CONTEXT & 511]
            at = ends[group]
            chromosomes[at], positions[at], alleles[at] = key >> PLACE + 32, key >> PLACE, key >> ALT & 15
            ends[group] += 1


@kernel
def _find_cells(
    chromosomes: np.ndarray,
    positions: np.ndarray,
    starts: np.ndarray,
    cell: np.ndarray,
    signposts: np.ndarray,
    cells: np.ndarray,
) -> None:
    for index in range(len(cells)):
        chromosome, position = np.int64(chromosomes[index]), np.int64(positions[index])
        low, high = signposts[chromosome, position >> 16], signposts[chromosome, (position >> 16) + 1]
        while low < high:
            middle = (low + high + 1) >> 1
            if starts[middle] <= chromosome << 32 | position:
                low = middle
            else:
                high = middle - 1
        cells[index] = cell[low]


def in_parts(offsets: np.ndarray, threads: int, work: Callable[[int, int], object]) -> None:
    """Call `work(first, last)` on runs of samples with about equally many SNVs, on several threads."""
    cuts = np.searchsorted(offsets, np.linspace(0, offsets[-1], 4 * threads + 1)[1:-1])
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda run: work(*run), pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1}))))


def find_cells(
    chromosomes: np.ndarray, positions: np.ndarray, starts: np.ndarray, cell: np.ndarray, threads: int
) -> np.ndarray:
    """The cell of each position. A table of every 65,536th base spares most of the binary search."""
    marks = np.arange(int((starts & 0xFFFFFFFF).max() >> 16) + 2) << 16
    signposts = np.searchsorted(starts, np.arange(24)[:, None] << 32 | np.maximum(marks, 1), "right") - 1
    cells = np.empty(len(positions), cell.dtype)
    runs = np.r_[0 : len(cells) : 1 << 16, len(cells)]

    def work(first: int, last: int) -> None:
        part = slice(runs[first], runs[last])
        _find_cells(chromosomes[part], positions[part], starts, cell, signposts, cells[part])

    in_parts(runs, threads, work)
    return cells


@dataclass
class Snvs:
    """Sample s has the keys `keys[offsets[s]:offsets[s + 1]]`. Negate a key (`~key`) to have it dropped."""

    keys: np.ndarray
    offsets: np.ndarray

    @classmethod
    def gather(cls, pieces: list[tuple[np.ndarray, np.ndarray]], samples: int) -> Self:
        """Group (sample, key) arrays by sample. `pieces` is emptied as it goes, to keep memory low."""
        offsets = np.zeros(samples + 1, np.int64)
        for owners, _ in pieces:
            _count(owners, offsets[1:])
        offsets = offsets.cumsum()
        keys, ends = np.empty(offsets[-1], np.int64), offsets[:-1].copy()
        pieces.reverse()
        while pieces:
            _scatter(*pieces.pop(), ends, keys)
        return cls(keys, offsets)

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def chromosomes(self) -> np.ndarray:
        """The chromosomes that have an SNV."""
        return np.flatnonzero(_chromosome_bits(self.keys) >> np.arange(32) & 1)

    def sort(self, threads: int) -> None:
        def work(first: int, last: int) -> None:
            for start, stop in pairwise(self.offsets[first : last + 1].tolist()):
                if stop - start < 4096 or not _is_sorted(self.keys[start:stop]):
                    self.keys[start:stop].sort()

        in_parts(self.offsets, threads, work)

    def drop(self) -> tuple[np.ndarray, np.ndarray]:
        """Remove negated keys and adjacent repeats. Returns the records that each sample loses to either."""
        marked, repeated = _drop(self.keys, self.offsets)
        self.keys = self.keys[: self.offsets[-1]]
        return marked, repeated

    def pack(self, threads: int) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Order each sample's SNVs by channel group. Returns the groups' edges and the columns to store."""
        edges = np.zeros((len(self.offsets) - 1, GROUPS + 1), np.uint32)
        kinds = {"chromosome": np.uint8, "position": np.uint32, "alleles": np.uint8}
        columns = {name: np.empty(len(self.keys), kind) for name, kind in kinds.items()}

        def work(first: int, last: int) -> None:
            _order_by_group(self.keys, self.offsets[first : last + 1], edges[first:last], *columns.values())

        in_parts(self.offsets, threads, work)
        return edges, columns

    @classmethod
    def unpack(cls, edges: np.ndarray, chromosome: np.ndarray, position: np.ndarray, alleles: np.ndarray) -> Self:
        """The inverse of `pack`, but for the order within a sample."""
        contexts = np.tile(np.arange(GROUPS, dtype=np.uint8) % 17, len(edges))
        context = np.repeat(contexts, np.diff(edges).astype(np.int64).ravel())
        flip = (alleles >> 2 & 1 == 0) & (context < NO_CONTEXT)
        context[flip] = 15 - (context[flip] % 4 * 4 + context[flip] // 4)
        place = chromosome.astype(np.int64) << 32 | position
        keys = place << PLACE | alleles.astype(np.int64) << ALT | context << CONTEXT
        return cls(keys, np.r_[0, edges[:, -1].cumsum(dtype=np.int64)])
