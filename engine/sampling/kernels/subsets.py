"""Uniform random subsets of exact size, as bit masks, from a counter-based generator.

All integers are uint64: Numba turns a mix of signed and unsigned into floats, and checks signed
indices for wrapping.
"""

from typing import Any

import numpy as np

from oncorigin.engine.intrinsics import multiply_wide, popcount, prefetch
from oncorigin.engine.jit import step, u32, u64

# The increment and mask of Wang Yi's wyrand, whose output is a function of a counter alone.
TICK: Any = np.uint64(0xA0761D6478BD642F)
_FLIP = np.uint64(0xE7037ED1A0B428DB)
ONE: Any = np.uint64(1)


@step
def absorb(key: int, value: int) -> int:
    """Mix `value` into `key` with the SplitMix64 finaliser."""
    word = (u64(key) ^ u64(value)) + u64(0x9E3779B97F4A7C15)
    word = (word ^ (word >> u64(30))) * u64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> u64(27))) * u64(0x94D049BB133111EB)
    return word ^ (word >> u64(31))


@step
def draw_key(seed: int, name: int, rate: int, copy: int) -> int:
    """All that a draw depends on."""
    return absorb(absorb(absorb(absorb(0, seed), name), rate), copy)


@step
def random_word(counter: int) -> int:
    high, low = multiply_wide(counter, counter ^ _FLIP)
    return high ^ low


@step
def random_below(counter: int, bound: int) -> int:
    """A uniform integer under `bound`, with a bias of at most bound / 2**64."""
    return multiply_wide(random_word(counter), bound)[0]


@step
def scramble(index: int, salt: int) -> int:
    """31 random bits for each index. It multiplies only 32-bit words, so a loop over indices becomes vector code."""
    word = u32(u32(index) + u32(salt))
    word = u32(u32(word ^ word >> u32(16)) * u32(0x7FEB352D)) ^ u32(salt >> u64(32))
    word = u32(u32(u32(word) ^ u32(word) >> u32(15)) * u32(0x846CA68B))
    word = u32(u32(word ^ word >> u32(16)) * u32(0x7FEB352D))
    return u32(word >> u32(1))


@step
def pick_few(mask: np.ndarray, picks: np.ndarray, n: int, k: int, counter: int, soon: np.ndarray) -> None:
    """Set `k` of the first `n` bits one by one, list them in `picks`, and prefetch them in `soon`."""
    mask[:] = 0
    found = u64(0)
    while found < k:
        counter += TICK
        index = random_below(counter, n)
        word, bit = mask[index >> u64(6)], ONE << (index & u64(63))
        if not word & bit:
            mask[index >> u64(6)] = word | bit
            picks[found] = index
            prefetch(soon, index)
            found += ONE


@step
def pick_many(mask: np.ndarray, n: int, k: int, counter: int) -> None:
    """Set `k` of the first `n` bits, for k <= n / 2.

    Each bit is first set independently with a chance near k / n, which makes all subsets of one size
    equally likely. Uniform additions or removals keep that true while they reach the exact size.
    """
    words, digits = u64(len(mask)), u64(6)
    chance = min(((k + ONE) << digits) // n, u64(32))
    while digits and not chance & ONE:
        chance, digits = chance >> ONE, digits - ONE
    # From the lowest binary digit up, OR with a random word takes a chance p to (1 + p) / 2, AND to p / 2.
    for word in range(words):
        own = counter + (word + ONE) * TICK
        bits = random_word(own) if digits else u64(0)
        for digit in range(ONE, digits):
            own += words * TICK
            bits = bits | random_word(own) if chance >> digit & ONE else bits & random_word(own)
        mask[word] = bits
    counter += digits * words * TICK
    clear_tail(mask, n)
    size = u64(0)
    for word in range(words):
        size += popcount(mask[word])
    wanted = u64(size < k)
    missing = k - size if wanted else size - k
    while missing:
        counter += TICK
        index = random_below(counter, n)
        flip = (mask[index >> u64(6)] >> (index & u64(63)) & ONE) ^ wanted
        mask[index >> u64(6)] ^= flip << (index & u64(63))
        missing -= flip


@step
def clear_tail(mask: np.ndarray, n: int) -> None:
    """Clear the bits from `n` on. A mask has n // 64 + 1 words."""
    mask[n >> u64(6)] &= (ONE << (n & u64(63))) - ONE


@step
def invert(mask: np.ndarray, n: int) -> None:
    for word in range(u64(len(mask))):
        mask[word] = ~mask[word]
    clear_tail(mask, n)


@step
def rank(mask: np.ndarray, before: np.ndarray, index: int) -> int:
    """The number of set bits below `index`, given the running totals of whole words."""
    word = u64(index) >> u64(6)
    return before[word] + popcount(mask[word] & ((ONE << (u64(index) & u64(63))) - ONE))
