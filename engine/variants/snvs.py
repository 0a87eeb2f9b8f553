"""SNVs as one 64-bit key each, held in order by sample.

From the top, a key holds chromosome, position, REF, ALT, context, outer context and one flag, so keys sort by place.
Bases are 0 to 3 for A, C, G, T, and 3 - base is the complement. A context is 4 x left + right on the forward strand,
or `NO_CONTEXT`. The outer context is the same of the next base on each side, with bit 4 set if it is known.
The flag marks a record's second and later variants, so that dropping one does not count as dropping a record.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Self

import numpy as np

from oncorigin.engine.genome.chain import Chain
from oncorigin.engine.jit import kernel, step
from oncorigin.engine.variants.details import preference, take_details
from oncorigin.engine.variants.records import Details
from oncorigin.engine.variants.table import CONTEXTS, GROUPS, NO_CONTEXT

PLACE, REF, ALT, CONTEXT, OUTER = 15, 13, 11, 6, 1  # bit offsets; a place is chromosome << 32 | position
FLANKS = 31 << CONTEXT | 31 << OUTER
MOST_SNVS = 100_000_000  # in one sample


def _other_strand(pair: int) -> int:
    """Two flanking bases as the other strand has them: swapped and complemented."""
    return 15 - (pair % 4 * 4 + pair // 4)


def _group_of(ref: int, alt: int, context: int) -> int:
    if ref in (0, 2):  # a purine: read the other strand
        ref, alt = 3 - ref, 3 - alt
        context = context if context >= NO_CONTEXT else _other_strand(context)
    return (ref // 2 * 3 + alt - (alt > ref)) * CONTEXTS + min(context, NO_CONTEXT)


_GROUP = np.array([_group_of(code >> 7, code >> 5 & 3, code & 31) for code in range(512)], np.uint8)
_TURNED = np.array([_other_strand(pair) for pair in range(16)] + [NO_CONTEXT])
_NO_ORIGINS = np.zeros(0, np.uint32)


@step
def make_key(chromosome: int, position: int, ref: int, alt: int, flanks: int, later: int) -> int:
    return (chromosome << 32 | position) << PLACE | ref << REF | alt << ALT | flanks | later


@step
def flank_bits(far_left: int, left: int, right: int, far_right: int) -> int:
    """The part of a key that holds the two bases on each side. A base above 3 is unknown."""
    if left | right > 3:
        return NO_CONTEXT << CONTEXT
    outer = 16 | far_left * 4 + far_right if far_left | far_right < 4 else 0
    return left * 4 + right << CONTEXT | outer << OUTER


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
    """Bit c is set if an SNV is on chromosome c."""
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
def _drop(keys: np.ndarray, offsets: np.ndarray, origins: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Remove, in place, keys that were negated or repeat an SNV; count the records lost either way.

    The flag is clear on the SNV that stands for its record, and negation sets it. The SNV that stays takes the
    details of its repeat of highest rank.
    """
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
                if len(origins):
                    old, new = origins[kept - 1], origins[index]
                    if ranks[new] > ranks[old] or (ranks[new] == ranks[old] and new < old):
                        origins[kept - 1] = new
            else:
                keys[kept], previous = key, key >> ALT
                if len(origins):
                    origins[kept] = origins[index]
                kept += 1
        start, offsets[sample + 1] = offsets[sample + 1], kept
    return lost


@kernel
def _order_by_group(
    keys: np.ndarray,
    origins: np.ndarray,
    offsets: np.ndarray,
    edges: np.ndarray,
    ordered_origins: np.ndarray,
    chromosomes: np.ndarray,
    positions: np.ndarray,
    alleles: np.ndarray,
    outer: np.ndarray,
) -> None:
    """A counting sort of each sample's SNVs. REF, ALT and context are adjacent in a key, and index `_GROUP`."""
    ends = np.empty(GROUPS, np.int64)
    for sample in range(len(offsets) - 1):
        own = keys[offsets[sample] : offsets[sample + 1]]
        for key in own:
            edges[sample, _GROUP[key >> CONTEXT & 511] + 1] += 1
        for group in range(GROUPS):
            edges[sample, group + 1] += edges[sample, group]
            ends[group] = offsets[sample] + edges[sample, group]
        for index, key in enumerate(own):
            group = _GROUP[key >> CONTEXT & 511]
            at = ends[group]
            chromosomes[at], positions[at], alleles[at] = key >> PLACE + 32, key >> PLACE, key >> ALT & 15
            if len(outer):
                outer[at] = (key >> OUTER & 31) ^ 16
            if len(origins):
                ordered_origins[at] = origins[offsets[sample] + index]
            ends[group] += 1


def in_parts(offsets: np.ndarray, threads: int, work: Callable[[int, int], object]) -> None:
    """Call `work(first, last)` on runs of samples with about equally many SNVs, on several threads."""
    cuts = np.searchsorted(offsets, np.linspace(0, offsets[-1], 4 * threads + 1)[1:-1])
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda run: work(*run), pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1}))))


@dataclass
class Snvs:
    """Sample s has the keys `keys[offsets[s]:offsets[s + 1]]`. Negate a key (`~key`) to have it dropped."""

    keys: np.ndarray
    offsets: np.ndarray
    origins: np.ndarray = field(default_factory=_NO_ORIGINS.copy)  # each SNV's row of `details`, if there are any
    details: Details = field(default_factory=dict)

    @classmethod
    def gather(cls, pieces: list[tuple[np.ndarray, np.ndarray, np.ndarray]], samples: int, details: Details) -> Self:
        """Group (sample, key, origin) arrays by sample. `pieces` is emptied as it goes, to keep memory low."""
        offsets = np.zeros(samples + 1, np.int64)
        for owners, _, _ in pieces:
            _count(owners, offsets[1:])
        offsets = offsets.cumsum()
        keys, ends = np.empty(offsets[-1], np.int64), offsets[:-1].copy()
        origins, origin_ends = np.empty(offsets[-1] if details else 0, np.uint32), ends.copy()
        pieces.reverse()
        while pieces:
            owners, their_keys, their_origins = pieces.pop()
            _scatter(owners, their_keys, ends, keys)
            if details:
                _scatter(owners, their_origins, origin_ends, origins)
        return cls(keys, offsets, origins, details)

    @property
    def owners(self) -> np.ndarray:
        return np.repeat(np.arange(len(self.offsets) - 1, dtype=np.int32), np.diff(self.offsets))

    def chromosomes(self) -> np.ndarray:
        """The chromosomes that have an SNV."""
        return np.flatnonzero(_chromosome_bits(self.keys) >> np.arange(32) & 1)

    def sort(self, threads: int) -> None:
        def work(first: int, last: int) -> None:
            for start, stop in pairwise(self.offsets[first : last + 1].tolist()):
                keys = self.keys[start:stop]
                if not self.details:
                    if stop - start < 4096 or not _is_sorted(keys):
                        keys.sort()
                elif not _is_sorted(keys):
                    order = keys.argsort()
                    keys[:], self.origins[start:stop] = keys[order], self.origins[start:stop][order]

        in_parts(self.offsets, threads, work)

    def drop(self) -> tuple[np.ndarray, np.ndarray]:
        """Remove negated keys and adjacent repeats. Returns the records that each sample loses to either."""
        marked, repeated = _drop(self.keys, self.offsets, self.origins, preference(self.details))
        self.keys, self.origins = self.keys[: self.offsets[-1]], self.origins[: self.offsets[-1]]
        return marked, repeated

    def lift(self, chain: Chain) -> None:
        """Move the SNVs to the other build, in place, and negate those that have no place there."""
        for start in range(0, len(self.keys), 1 << 20):
            keys = self.keys[start : start + (1 << 20)]
            places, strands = chain.lift(keys >> PLACE)
            rest = keys & (1 << PLACE) - 1
            turned = rest[strands < 0]
            outer = turned >> OUTER & 31
            outer = np.where(outer, 16 | _TURNED[outer & 15], 0)
            flanks = _TURNED[turned >> CONTEXT & 31] << CONTEXT | outer << OUTER
            rest[strands < 0] = (turned & ~FLANKS | flanks) ^ (3 << REF | 3 << ALT)
            keys[:] = np.where(strands, places << PLACE | rest, ~keys)

    def pack(self, threads: int) -> tuple[np.ndarray, Details]:
        """Order each sample's SNVs by channel group. Returns the groups' edges and the columns to store."""
        edges = np.zeros((len(self.offsets) - 1, GROUPS + 1), np.uint32)
        chromosomes, alleles = np.empty(len(self.keys), np.uint8), np.empty(len(self.keys), np.uint8)
        positions = np.empty(len(self.keys), np.uint32)
        has_outer = np.bitwise_or.reduce(self.keys) >> OUTER & 16
        outer, origins = np.empty(len(self.keys) if has_outer else 0, np.uint8), np.empty_like(self.origins)

        def work(first: int, last: int) -> None:
            offsets, own_edges = self.offsets[first : last + 1], edges[first:last]
            _order_by_group(
                self.keys, self.origins, offsets, own_edges, origins, chromosomes, positions, alleles, outer
            )

        in_parts(self.offsets, threads, work)
        columns = {"chromosome": chromosomes, "position": positions, "alleles": alleles}
        return edges, columns | take_details(self.details, origins) | ({"outer_context": outer} if has_outer else {})
