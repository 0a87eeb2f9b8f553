"""Which draw each row of a stream is. Any row can be worked out from its number alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Protocol

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.jit import i64, kernel, step, u64
from oncorigin.engine.sampling.kernels.subsets import ONE, absorb, random_below

MILLION = 1_000_000
MOST_NOISE = 0.95
ENDLESS = 2**62
SAMPLE, COPY, RATE, NOISE = range(4)


def rate_to_ppm(rate: float) -> int:
    """A rate as whole parts per million, so that floor(rate x n) is exact."""
    if isinstance(rate, bool) or not isinstance(rate, Real) or not 1 / MILLION <= rate <= 1:
        raise InputError(f"a rate must be a share from 0.000001 to 1, such as 0.02 for 2%, not {rate!r}")
    return round(rate * MILLION)


def noise_to_ppm(noise: float) -> int:
    if not isinstance(noise, Real) or not 0 <= noise <= MOST_NOISE:
        raise InputError(f"noise must be a share of the calls from 0 to {MOST_NOISE}, not {noise!r}")
    return round(noise * MILLION)


class Plan(Protocol):
    @property
    def rows(self) -> int: ...

    @property
    def extremes(self) -> tuple[np.ndarray, int, int]:
        """The samples drawn from, the highest rate and the highest noise."""

    def draws(self, rows: np.ndarray) -> np.ndarray:
        """For these row numbers, the int64 rows `SAMPLE`, `COPY`, `RATE` and `NOISE`."""


@dataclass(frozen=True)
class Copies:
    """A fixed set of `copies` draws of each sample, gone through `epochs` times."""

    samples: np.ndarray
    rate: int = MILLION
    copies: int = 1
    noise: int = 0
    shuffle_seed: int | None = None
    epochs: int = 1

    @property
    def rows(self) -> int:
        return len(self.samples) * self.copies * self.epochs

    @property
    def extremes(self) -> tuple[np.ndarray, int, int]:
        return self.samples, self.rate, self.noise

    def draws(self, rows: np.ndarray) -> np.ndarray:
        seed = -1 if self.shuffle_seed is None else self.shuffle_seed
        return _plan_copies(rows, self.samples, self.copies, self.rate, self.noise, seed)


class RandomDraws:
    """Draws that never repeat, each at a rate and a noise picked from the given ones.

    Row i takes the next sample of group i % len(groups); each group is shuffled anew on every pass.
    """

    def __init__(
        self,
        groups: Sequence[np.ndarray],
        rates: Sequence[float],
        noises: Sequence[float],
        seed: int,
        rows: int = ENDLESS,
    ) -> None:
        self._samples, self._starts = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
        self._rates = np.array([rate_to_ppm(rate) for rate in rates])
        self._noises = np.array([noise_to_ppm(noise) for noise in noises])
        self._seed, self.rows = seed, rows
        if not all(map(len, (*groups, rates, noises))):
            raise InputError("a stream needs at least one sample, one rate and one noise level")
        self.extremes = self._samples, int(self._rates.max()), int(self._noises.max())

    def draws(self, rows: np.ndarray) -> np.ndarray:
        return _plan_random(rows, self._samples, self._starts, self._rates, self._noises, self._seed)


@step
def _shuffled(index: int, size: int, key: int) -> int:
    """Where a keyed permutation of range(size) sends `index`: a Feistel network, walked until in range."""
    half = ONE
    while ONE << (half + half) < u64(size):
        half += ONE
    low_bits, value = (ONE << half) - ONE, u64(index)
    while True:
        left, right = value >> half, value & low_bits
        for turn in range(6):
            left, right = right, left ^ (absorb(key + u64(turn), right << u64(8)) & low_bits)
        value = left << half | right
        if value < u64(size):
            return i64(value)


@kernel
def _plan_copies(rows: np.ndarray, samples: np.ndarray, copies: int, rate: int, noise: int, seed: int) -> np.ndarray:
    draws = np.empty((4, len(rows)), np.int64)
    size = len(samples) * copies
    for at, row in enumerate(rows):
        place = row % size
        if seed >= 0:
            place = _shuffled(place, size, absorb(absorb(1, seed), row // size))
        draws[SAMPLE, at], draws[COPY, at] = samples[place // copies], place % copies
        draws[RATE, at], draws[NOISE, at] = rate, noise
    return draws


@kernel
def _plan_random(
    rows: np.ndarray, samples: np.ndarray, starts: np.ndarray, rates: np.ndarray, noises: np.ndarray, seed: int
) -> np.ndarray:
    draws = np.empty((4, len(rows)), np.int64)
    groups = len(starts) - 1
    for at, row in enumerate(rows):
        group, turn = row % groups, row // groups
        size = starts[group + 1] - starts[group]
        place = _shuffled(turn % size, size, absorb(absorb(absorb(2, seed), group), turn // size))
        draws[SAMPLE, at], draws[COPY, at] = samples[starts[group] + place], row
        draws[RATE, at] = rates[random_below(absorb(absorb(3, seed), row), u64(len(rates)))]
        draws[NOISE, at] = noises[random_below(absorb(absorb(4, seed), row), u64(len(noises)))]
    return draws
