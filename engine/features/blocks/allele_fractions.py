"""Variants by their share of the reads."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from oncorigin.engine.arrays import Flags, Integers
from oncorigin.engine.features.block import Block
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.variants.table import VariantTable

_EDGES = (0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)


class AlleleFractions(Block):
    """A histogram of the allele fractions that the file gave. A draw does not change them."""

    name = "allele_fractions"

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return [f"allele fraction {low:g} to {high:g}" for low, high in pairwise(_EDGES)]

    def assign(self, variants: VariantTable) -> Integers:
        fractions = variants.allele_fraction
        return np.where(
            np.isnan(fractions), -1, np.searchsorted(np.array(_EDGES[1:-1], np.float32), fractions, "right")
        )

    def known(self, variants: VariantTable) -> Flags:
        return variants.any_in_sample(~np.isnan(variants.allele_fraction))
