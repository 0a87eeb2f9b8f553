"""Looking up many positions in a set of regions.

A *place* is one integer for a chromosome and a 1-based position, `chromosome << 32 | position`, so places sort along
the genome. Cutting the genome at every end of a region gives *stretches*, whose positions all lie in the same regions.
"""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Integers, ranges, read_only
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import CHROMOSOMES
from oncorigin.engine.jit import kernel

MOST_OVERLAPS = 50_000_000
_SIGNPOST_BITS = 16
_POSITIONS_A_JOB = 1 << 20


def places_of(chromosomes: Integers, positions: Integers) -> Integers:
    return np.asarray(chromosomes, np.int64) << 32 | np.asarray(positions, np.int64)


def _sorted_distinct(values: Integers) -> Integers:
    """`np.unique` hashes first, which takes many times as long on every gene's exons."""
    values = np.sort(values)
    return values[np.diff(values, prepend=values[:1] - 1) != 0]


@kernel
def _look_up(
    chromosomes: Integers, positions: Integers, starts: Integers, values: Integers, signposts: Integers, found: Integers
) -> None:
    """A binary search for each position, between two signposts that are usually a few stretches apart."""
    for index in range(len(found)):
        chromosome, position = int(chromosomes[index]), int(positions[index])
        low = signposts[chromosome, position >> _SIGNPOST_BITS]
        high = signposts[chromosome, (position >> _SIGNPOST_BITS) + 1]
        while low < high:
            middle = (low + high + 1) >> 1
            if starts[middle] <= chromosome << 32 | position:
                low = middle
            else:
                high = middle - 1
        found[index] = values[low]


def look_up(
    chromosomes: Integers, positions: Integers, starts: Integers, values: Integers, threads: int = 1
) -> Integers:
    """The value of each position's stretch. `starts` holds the stretches' first places, ascending from the genome's."""
    marks = np.arange((int(positions.max(initial=0)) >> _SIGNPOST_BITS) + 2) << _SIGNPOST_BITS
    marked = places_of(np.arange(len(CHROMOSOMES))[:, None], np.maximum(marks, 1))
    signposts = np.searchsorted(starts, marked, "right") - 1
    found = np.empty(len(positions), values.dtype)

    def work(first: int) -> None:
        part = slice(first, first + _POSITIONS_A_JOB)
        _look_up(read_only(chromosomes[part]), read_only(positions[part]), starts, values, signposts, found[part])

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(0, len(found), _POSITIONS_A_JOB)))
    return found


class Spans(NamedTuple):
    """Regions as arrays. Each has a label, such as the number of its gene, and they may overlap."""

    first: Integers  # places
    last: Integers
    label: Integers

    def cuts(self) -> Integers:
        return _sorted_distinct(np.r_[1, self.first, self.last + 1])

    def labels_of_stretches(self, starts: Integers) -> tuple[Integers, Integers]:
        """Each distinct pair of a stretch and a label that covers it, in order. `starts` must include `cuts()`."""
        firsts = np.searchsorted(starts, self.first)
        counts = np.searchsorted(starts, self.last + 1) - firsts
        if counts.sum() > MOST_OVERLAPS:
            raise InputError(f"the regions overlap in more than {MOST_OVERLAPS:,} places, the limit")
        pairs = _sorted_distinct(ranges(firsts, counts) << 32 | np.repeat(self.label, counts))
        return pairs >> 32, pairs & 0xFFFFFFFF

    def overlaps(self, chromosomes: Integers, positions: Integers) -> tuple[Integers, Integers]:
        """Each pair of a position's index and a label that covers it, in order."""
        starts = self.cuts()
        stretches, labels = self.labels_of_stretches(starts)
        heads = np.searchsorted(stretches, np.arange(len(starts) + 1))
        own = look_up(chromosomes, positions, starts, np.arange(len(starts), dtype=np.uint32))
        inside = np.flatnonzero((np.diff(heads) > 0)[own])
        counts = np.diff(heads)[own[inside]]
        return np.repeat(inside, counts), labels[ranges(heads[own[inside]], counts)]

    def widened(self, bases: int) -> Spans:
        chromosome_start = self.first >> 32 << 32 | 1
        return Spans(np.maximum(self.first - bases, chromosome_start), self.last + bases, self.label)

    def merged(self) -> Spans:
        """The same bases as sorted spans that do not touch, all with the label 0."""
        order = np.argsort(self.first)
        order = order[self.first[order] <= self.last[order]]
        first, reach = self.first[order], np.maximum.accumulate(self.last[order])
        opens = np.r_[True, first[1:] > reach[:-1] + 1]
        return Spans(first[opens], reach[np.r_[opens[1:], True]], np.zeros(opens.sum(), np.int64))

    def bases_before(self, places: Integers) -> Integers:
        """For merged spans, how many of their bases lie before each place."""
        totals = np.r_[0, np.cumsum(self.last - self.first + 1)]
        begun = np.searchsorted(self.first, places)
        return totals[begun] - np.where(begun > 0, self.last[begun - 1] + 1 - places, 0).clip(0)
