"""The chain of steps that makes a draw, as parts of a kernel.

A draw keeps some of a sample's variants, as a mask with a bit for each, and may add others. Every step takes its
random numbers from the draw's key and a number of its own, so no step changes another's. The writers in `counting.py`
and `listing.py` all go through these steps, and therefore write the same draw.

    cut to targets  ->  thin  ->  see at a tumour fraction  ->  add false calls  ->  add a blood donor

Cutting has nothing random in it, so it is done once, before the kernel.
"""

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.intrinsics import multiply_wide, popcount
from oncorigin.engine.jit import i64, step, u64
from oncorigin.engine.sampling.kernels.arrays import Encoded, Extras
from oncorigin.engine.sampling.kernels.subsets import (
    ONE,
    TICK,
    absorb,
    invert,
    pick_few,
    pick_many,
    random_below,
    random_word,
    scramble,
)
from oncorigin.engine.sampling.plasma import UNKNOWN

MILLION = np.uint64(1_000_000)
FEW = np.uint64(18)  # below one SNV in this many, picking one by one beats random words
# Each step's own number. False calls use their share, which is below a million.
_INDELS, _TUMOUR_FRACTION, _SEEING, _HAS_BLOOD, _DONOR = range(2_000_001, 2_000_006)
_SPARSE_WORD = np.uint64(8)


@step
def thin(mask: Integers, picks: Integers, n: int, rate: int, key: int, cells: Integers) -> tuple[int, bool, bool]:
    """Choose exactly floor(rate x n) of n SNVs.

    Returns their number; whether the mask holds the SNVs left out instead, as it does when those are fewer; and
    whether `picks` lists the mask's bits.
    """
    kept = n * u64(rate) // MILLION
    left_out = kept > n - kept
    count = n - kept if left_out else kept
    listed = count * FEW <= n
    if listed:
        pick_few(mask, picks, n, count, key, cells)
    else:
        pick_many(mask, n, count, key)
    return kept, left_out, listed


@step
def _seen_in_word(bits: int, first: int, size: int, clonality: Integers, chances: Integers, salt: int) -> int:
    """Those of 64 variants from number `first` that are seen. Each has a random number of its own."""
    seen = u64(0)
    if popcount(bits) < _SPARSE_WORD:
        while bits:
            bit = popcount(~bits & (bits - ONE))
            chance = chances[clonality[first + bit]] if len(clonality) else chances[UNKNOWN]
            seen |= u64(scramble(first + bit, salt) < chance) << bit
            bits &= bits - ONE
        return seen
    # Loops without a branch, which LLVM turns into vector code.
    if len(clonality):
        for bit in range(size):
            seen |= u64(scramble(first + bit, salt) < chances[clonality[first + bit]]) << bit
    else:
        for bit in range(u64(64)):
            seen |= u64(scramble(first + bit, salt) < chances[UNKNOWN]) << bit
    return seen & bits


@step
def see(mask: Integers, n: int, first: int, key: int, own_key: int, extras: Extras) -> int:
    """Keep each of the n variants from number `first` with the chance that its reads show it. Returns how many stay."""
    chances = extras.seen[random_below(absorb(key, _TUMOUR_FRACTION), u64(len(extras.seen)))]
    clonality, salt, kept = extras.clonality[first : first + i64(n)], absorb(own_key, _SEEING), u64(0)
    for word in range(u64(len(mask))):
        start = word << u64(6)
        mask[word] = _seen_in_word(mask[word], start, min(n - start, u64(64)), clonality, chances, salt)
        kept += popcount(mask[word])
    return kept


@step
def choose_snvs(
    mask: Integers, picks: Integers, sample: int, rate: int, key: int, cohort: Encoded, extras: Extras | None
) -> tuple[int, bool, bool]:
    """The steps that drop SNVs. Returns what `thin` does."""
    low, high = cohort.offsets[sample], cohort.offsets[sample + 1]
    n = u64(high - low)
    kept, left_out, listed = thin(mask, picks, n, rate, key, cohort.cells[low:high])
    if extras is not None:  # noqa: SIM102 (Numba drops the branch only for a test of None alone)
        if len(extras.seen):
            if left_out:
                invert(mask, n)
            return see(mask, n, cohort.variant_offsets[sample], key, key, extras), False, False
    return kept, left_out, listed


@step
def choose_indels(masks: Integers, sample: int, rate: int, key: int, cohort: Encoded, extras: Extras) -> int:
    """The same steps for indels, by a draw of their own. Returns how many words of `masks` hold the ones kept."""
    first = cohort.variant_offsets[sample] + cohort.offsets[sample + 1] - cohort.offsets[sample]
    n, own_key = u64(cohort.variant_offsets[sample + 1] - first), absorb(key, _INDELS)
    mask, kept = masks[: (n >> u64(6)) + ONE], n * u64(rate) // MILLION
    if n:
        pick_many(mask, n, min(kept, n - kept), own_key)
        if kept > n - kept:
            invert(mask, n)
        if len(extras.seen):
            see(mask, n, first, key, own_key, extras)
    return len(mask) if n else 0


@step
def count_false_calls(kept: int, noise: int) -> int:
    """How many to add to `kept` SNVs, so that they make up the share `noise` of all."""
    real = MILLION - u64(noise)
    return (kept * u64(noise) + real // u64(2)) // real


@step
def _from_alias_table(table: Integers, counter: int) -> int:
    slot, chance = multiply_wide(random_word(counter), u64(len(table)))
    return slot if chance >> u64(32) < table[slot, 0] else u64(table[slot, 1])


@step
def false_cell(cells: Integers, key: int, noise: int, number: int) -> int:
    return _from_alias_table(cells, absorb(key, noise) + (number + ONE) * TICK)


@step
def false_channel(channels: Integers, key: int, noise: int, number: int) -> int:
    return _from_alias_table(channels, absorb(key, ~noise) + (number + ONE) * TICK)


@step
def blood_donor(sample: int, key: int, extras: Extras) -> int:
    """The sample of `extras.blood` whose variants are all added; -1 for none."""
    if not extras.donors or random_below(absorb(key, _HAS_BLOOD), MILLION) >= u64(extras.blood_share):
        return -1
    return extras.first_donor[sample] + i64(random_below(absorb(key, _DONOR), u64(extras.donors)))
