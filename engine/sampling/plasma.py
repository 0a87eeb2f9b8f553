"""The chance that a tumour's variant is seen in plasma.

A variant's *clonality* is its allele fraction over the tumour's clonal one, and at most 1. Where the tumour makes up
the share F of the DNA, the variant has the allele fraction clonality x F / 2. It is seen if Binomial(depth, that)
reaches the fewest reads that a call needs.
"""

from collections.abc import Sequence

import numpy as np

from oncorigin.engine.arrays import Floats, Integers, offsets_of

LEVELS = 4096  # clonality is rounded to this many steps
UNKNOWN = LEVELS + 1
CERTAIN = 2**31
_CLONAL_QUANTILE = 0.9
_HIGHEST_CLONAL = 0.5  # above it lie variants with a lost or gained allele, not the clone
# A variant with no allele fraction is clonal with this chance, and else has a clonality uniform from the lowest to 1.
_CLONAL_SHARE, _LOWEST_CLONALITY = 0.7, 0.1


def clonal_fractions(fractions: Floats, samples: Integers, count: int) -> Floats:
    """Each sample's clonal allele fraction: the 90th percentile of its variants', up to 0.5. NaN if it has none."""
    known = np.flatnonzero(~np.isnan(fractions))
    ordered = np.sort(samples[known] * 2.0 + fractions[known])  # by sample, then by fraction
    sizes = np.bincount(samples[known], minlength=count)
    at = offsets_of(sizes)[:-1] + np.ceil((sizes - 1) * _CLONAL_QUANTILE).astype(np.int64)
    clonal = np.full(count, np.nan)
    clonal[sizes > 0] = ordered[at[sizes > 0]] % 2
    return clonal.clip(1e-6, _HIGHEST_CLONAL)


def clonality_levels(fractions: Floats, samples: Integers, count: int) -> Integers:
    """Each variant's clonality, as a column of `chances_of_seeing`."""
    clonality = np.minimum(fractions / clonal_fractions(fractions, samples, count).astype(np.float32)[samples], 1)
    return np.where(np.isnan(clonality), UNKNOWN, np.rint(clonality * LEVELS)).astype(np.uint16)


def chances_of_seeing(tumour_fractions: Sequence[float], depth: int, min_reads: int) -> Integers:
    """(tumour fractions, clonalities), out of `CERTAIN`. The last column is for a variant with no allele fraction."""
    from scipy.special import betainc

    clonality = np.linspace(0, 1, LEVELS + 1)
    seen = betainc(min_reads, depth - min_reads + 1, np.outer(tumour_fractions, clonality) / 2)  # the binomial's tail
    unknown = _CLONAL_SHARE * seen[:, -1] + (1 - _CLONAL_SHARE) * seen[:, clonality >= _LOWEST_CLONALITY].mean(axis=1)
    return np.rint(np.column_stack([seen, unknown]) * CERTAIN).astype(np.uint32)
