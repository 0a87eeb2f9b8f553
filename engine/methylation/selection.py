"""Which probes differ between tissues: one-way ANOVA and Tukey's differences, in one pass over the betas."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.special import fdtrc

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.errors import InputError
from oncorigin.engine.jit import kernel
from oncorigin.engine.runtime import thread_count

_COLUMNS_A_PASS = 2048  # their sums stay in the cache


@kernel
def _sum_by_tissue(betas: np.ndarray, rows: np.ndarray, tissues: np.ndarray, first: int, sums: np.ndarray) -> None:
    """Add to `sums[tissue]` the count, sum and sum of squares of the columns from `first` on."""
    for at in range(len(rows)):
        own = betas[rows[at], first : first + sums.shape[2]]
        count, total, squares = sums[tissues[at], 0], sums[tissues[at], 1], sums[tissues[at], 2]
        for probe in range(len(own)):
            present = own[probe] == own[probe]
            value = np.float64(own[probe]) if present else 0.0
            count[probe] += present
            total[probe] += value
            squares[probe] += value * value


class Comparison(NamedTuple):
    f: np.ndarray
    p: np.ndarray  # NaN for a probe that is constant, or seen in fewer than two tissues
    largest_difference: np.ndarray  # between two tissues' means, which is what Tukey's HSD estimates
    mean: np.ndarray
    standing: np.ndarray  # (tissues, probes): how far each tissue lies from the rest, in standard deviations

    def significant(self, p: float = 0.01, difference: float = 0.15) -> np.ndarray:
        """The probes that Zheng and Xu (2020) keep."""
        kept = np.flatnonzero((self.p <= p) & (self.largest_difference >= difference))
        if not len(kept):
            raise InputError(f"no probe differs between tissues at p <= {p} by a beta of {difference} or more")
        return kept

    def best_markers(self, most: int) -> np.ndarray:
        """Up to `most` probes, taking each tissue's next best in turn, so that small tissues get their share."""
        usable = np.flatnonzero(np.isfinite(self.p))
        if not len(usable):
            raise InputError("no probe varies and has values in two tissues")
        ranked = np.array([np.argsort(-own[usable], kind="stable")[:most] for own in self.standing]).T.ravel()
        return np.sort(usable[list(dict.fromkeys(ranked.tolist()))[:most]])


def _compare(sums: np.ndarray) -> tuple[np.ndarray, ...]:
    counts, totals, squares = sums.transpose(1, 0, 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        n, groups, means = counts.sum(axis=0), np.count_nonzero(counts, axis=0), totals / counts
        mean = totals.sum(axis=0) / n
        between = np.nansum(counts * (means - mean) ** 2, axis=0)
        within = (squares.sum(axis=0) - np.nansum(totals * means, axis=0)).clip(0)
        varies = between + within > 1e-13 * squares.sum(axis=0)  # or it is only rounding
        f = np.where(varies & (groups > 1) & (n > groups), between / (groups - 1) / (within / (n - groups)), np.nan)
        spread = np.sqrt((squares / counts - means**2).clip(0) + within / n + 0.05**2)
        standing = np.nan_to_num(np.abs(means - np.nansum(means, axis=0) / groups) / spread * np.sqrt(n))
    difference = np.fmax.reduce(means, axis=0) - np.fmin.reduce(means, axis=0)
    return f, fdtrc(groups - 1, n - groups, f), difference, mean, standing.astype(np.float32)


def compare_tissues(betas: Floats, rows: Integers, tissues: Integers, threads: int | None = None) -> Comparison:
    """Compare the `tissues`, numbered from 0, of the `rows` of `betas` (samples, probes). NaN is skipped.

    >>> betas = np.array([[0.1, 0.5], [0.2, 0.4], [0.8, 0.4], [0.9, 0.5]], np.float32)
    >>> compare_tissues(betas, np.arange(4), np.array([0, 0, 1, 1])).best_markers(1).tolist()
    [0]
    """
    order = np.argsort(tissues, kind="stable")

    def work(first: int) -> tuple[np.ndarray, ...]:
        sums = np.zeros((tissues.max() + 1, 3, min(_COLUMNS_A_PASS, betas.shape[1] - first)))
        _sum_by_tissue(betas, rows[order], tissues[order], first, sums)
        return _compare(sums)

    with ThreadPoolExecutor(thread_count(threads)) as pool:
        parts = pool.map(work, range(0, betas.shape[1], _COLUMNS_A_PASS))
        return Comparison(*(np.concatenate(columns, axis=-1) for columns in zip(*parts, strict=True)))
