"""The bases around a variant, from a file's own column or from a reference genome."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from oncorigin.engine.genome.reference import Reference
from oncorigin.engine.intrinsics import prefetch
from oncorigin.engine.jit import i64, kernel, step
from oncorigin.engine.variants.records import BASES, UNKNOWN_BASE
from oncorigin.engine.variants.snvs import FLANKS, PLACE, REF, Snvs, flank_bits

_LOOK_AHEAD = 16
_OPEN, _CLOSE, _ANY_BASE = b"[]x"

type Flanks = tuple[int, int, int, int]  # the two bases before REF and the two after


@step
def _locate(data: np.ndarray, start: int, stop: int, ref: np.ndarray, first: int, size: int) -> tuple[int, int, int]:
    """Where a context has the bases before and after REF, and the way that it reads: 1, -1, or 0 if REF is not in it.

    A context is centred on REF or on REF's first base. That of an SNV may also be on the other strand.
    """
    length = stop - start
    middle = start + length // 2
    if size == 1 and length >= 7 and data[middle - 2] == _OPEN and data[middle + 2] == _CLOSE:  # A[C>T]G
        before, base, after = middle - 3, BASES[data[middle - 1]], middle + 3
    else:
        for at in (start + (length - size) // 2 if (length - size) % 2 == 0 else 0, middle):
            agrees = start < at < stop - 1 and (length % 2 == 1 or at + at + size == start + stop)
            for offset in range(min(size, stop - at) if agrees else 0):
                letter = data[at + offset]
                agrees &= BASES[letter] == BASES[ref[first + offset]] or letter | 32 == _ANY_BASE
            if agrees:
                return at - 1, at + size, 1
        if size > 1 or length < 3 or length % 2 == 0:
            return 0, 0, 0
        before, base, after = middle - 1, BASES[data[middle]], middle + 1
    if base == BASES[ref[first]]:
        return before, after, 1
    return after, before, -1 if base + BASES[ref[first]] == 3 else 0


@step
def _base_in(data: np.ndarray, start: int, stop: int, at: int, strand: int) -> int:
    base = i64(BASES[data[at]]) if strand and start <= at < stop else UNKNOWN_BASE
    return 3 - base if strand < 0 and base < 4 else base


@step
def flanks_in(data: np.ndarray, start: int, stop: int, ref: np.ndarray, first: int, size: int) -> Flanks:
    """The two bases before REF and the two after it, on the forward strand, as far as a context gives them."""
    before, after, strand = _locate(data, start, stop, ref, first, size)
    return (
        _base_in(data, start, stop, before - strand, strand),
        _base_in(data, start, stop, before, strand),
        _base_in(data, start, stop, after, strand),
        _base_in(data, start, stop, after + strand, strand),
    )


@step
def _near(ref: np.ndarray, first: int, size: int, offset: int, flanks: Flanks) -> int:
    if 0 <= offset < size:
        return i64(BASES[ref[first + offset]])
    return flanks[offset + 2 if offset < 0 else offset - size + 2]


@step
def flanks_within(ref: np.ndarray, first: int, size: int, offset: int, flanks: Flanks) -> int:
    """`flank_bits` of one base of REF. A long REF alone does not bring in a whole column of outer contexts."""
    return flank_bits(
        _near(ref, first, size, offset - 2, flanks) if flanks[0] < 4 else UNKNOWN_BASE,
        _near(ref, first, size, offset - 1, flanks),
        _near(ref, first, size, offset + 1, flanks),
        _near(ref, first, size, offset + 2, flanks),
    )


@step
def _byte_of(index: int, line_bases: int, line_bytes: int) -> tuple[int, int]:
    """Where a chromosome's text has its base `index` (from 0), and how far along its line that is."""
    line, column = divmod(np.uint32(index), np.uint32(line_bases))
    return i64(line) * line_bytes + i64(column), i64(column)


@step
def _base_at(text: np.ndarray, index: int, line_bases: int, line_bytes: int) -> int:
    at = _byte_of(index, line_bases, line_bytes)[0]
    return i64(BASES[text[at]]) if index >= 0 and at < len(text) else UNKNOWN_BASE


@step
def _first_at(keys: np.ndarray, place: int) -> int:
    """Binary search by place, which neither a new context nor negation disturbs."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        key = keys[middle]
        if max(key, ~key) >> PLACE < place:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _read_flanks(
    keys: np.ndarray, offsets: np.ndarray, chromosome: int, text: np.ndarray, line_bases: int, line_bytes: int
) -> None:
    """Set the flanks of one chromosome's SNVs, and negate those whose REF differs from `text`.

    `text` is the whole chromosome, line ends included. Nearly all the time goes in waiting for memory, so the
    bases of an SNV further on are fetched while this one is worked on.
    """
    first_place = chromosome << 32 | 1
    for sample in range(len(offsets) - 1):
        own = keys[offsets[sample] : offsets[sample + 1]]
        low, high = _first_at(own, first_place), _first_at(own, chromosome + 1 << 32)
        for snv in range(low, high):
            ahead = (own[min(snv + _LOOK_AHEAD, high - 1)] >> PLACE) - first_place
            prefetch(text, np.uint64(_byte_of(ahead, line_bases, line_bytes)[0]))
            key = own[snv]
            index = (key >> PLACE) - first_place
            at, column = _byte_of(index, line_bases, line_bytes)
            if 2 <= column < line_bases - 2 and at + 2 < len(text):  # all five bases are on one line
                far_left, left = i64(BASES[text[at - 2]]), i64(BASES[text[at - 1]])
                right, far_right = i64(BASES[text[at + 1]]), i64(BASES[text[at + 2]])
            else:
                far_left = _base_at(text, index - 2, line_bases, line_bytes)
                left = _base_at(text, index - 1, line_bases, line_bytes)
                right = _base_at(text, index + 1, line_bases, line_bytes)
                far_right = _base_at(text, index + 2, line_bases, line_bytes)
            base = BASES[text[at]] if at < len(text) else UNKNOWN_BASE
            key = key & ~FLANKS | flank_bits(far_left, left if base < 4 else UNKNOWN_BASE, right, far_right)
            own[snv] = ~key if base < 4 and base != key >> REF & 3 else key


def read_flanks(reference: Reference, snvs: Snvs, threads: int) -> None:
    """Give sorted SNVs their contexts, and negate those whose REF disagrees with the reference."""
    chromosomes = snvs.chromosomes().tolist()
    reference.require(chromosomes)

    def work(chromosome: int) -> None:
        _read_flanks(snvs.keys, snvs.offsets, chromosome, *reference.sequence(chromosome))

    with ThreadPoolExecutor(min(threads, 4)) as pool:  # each thread holds a chromosome in memory
        list(pool.map(work, chromosomes))
