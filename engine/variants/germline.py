"""Telling a person's inherited variants from a tumour's own, by their number and their allele fractions."""

import numpy as np

from oncorigin.engine.arrays import Flags, to_numpy
from oncorigin.engine.variants.table import VariantTable

MOST_SOMATIC = 3_000_000  # a germline genome has over 3.5 million SNVs
GERMLINE = "these look like inherited variants, by their number and allele fractions; give somatic calls"
_FEWEST = 5000  # with a fraction. A germline exome has 20,000 or more; small clonal cell lines can look inherited


def is_germline(variants: VariantTable) -> Flags:
    """For each sample, whether it is plainly a germline exome or genome.

    Inherited SNVs are on one copy or on both, so nearly all lie at a fraction of 0.5 or 1, and about three in eight at
    1. A tumour's are diluted by normal cells and spread by subclones. Even a pure cell line seldom has both peaks and
    little between them. Without fractions only a whole genome can be told, by its size.

    >>> bool(is_germline(cohort.variant_table).any())
    False
    """
    counts = variants.snv_counts
    flags = counts > MOST_SOMATIC
    if variants.snvs is None or "allele_fraction" not in variants.snvs.column_names:
        return flags
    fractions, ends = to_numpy(variants.snvs, "allele_fraction"), counts.cumsum()
    for sample in np.flatnonzero(counts >= _FEWEST).tolist():
        own = fractions[ends[sample] - counts[sample] : ends[sample]]
        known = own[own > 0]
        if len(known) >= max(_FEWEST, len(own) / 2):
            from_half = np.abs(known - 0.5)
            one_copy, both = np.mean(from_half <= 0.2), np.mean(known >= 0.9)
            is_peaked = np.mean(from_half <= 0.101) >= 0.6 * one_copy  # three copies give peaks at 1/3 and 2/3
            flags[sample] |= both >= 0.15 and one_copy >= 0.4 and one_copy + both >= 0.9 and is_peaked
    return flags
