"""Insertions and deletions by length."""

from collections.abc import Sequence

import numpy as np

from oncorigin.engine.arrays import Flags, Integers
from oncorigin.engine.features.block import Block
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.variants.table import VariantTable

_LENGTHS = {"1 C": 1, "1 T": 1, "2": 2, "3": 3, "4": 4, "5-9": 5, "10+": 10}  # each class's shortest


class Indels(Block):
    """Deletions and insertions by length, single bases by their pyrimidine, and those that do both as complex."""

    name = "indels"

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return [*(f"{kind} {length}" for kind in ("del", "ins") for length in _LENGTHS), "complex indel"]

    def assign(self, variants: VariantTable) -> Integers:
        ref, alt = (variants.indel_allele(which).to_numpy() for which in ("ref", "alt"))
        added = variants.length_change[variants.is_indel]
        by_length = np.searchsorted(list(_LENGTHS.values()), abs(added), "right") - 1
        by_length[(ref == "C") | (ref == "G") | (alt == "C") | (alt == "G")] = 0
        columns = np.full(len(variants), -1, np.int8)
        is_complex = (ref != "") & (alt != "")
        columns[variants.is_indel] = np.where(is_complex, 2 * len(_LENGTHS), by_length + len(_LENGTHS) * (added > 0))
        return columns

    def known(self, variants: VariantTable) -> Flags:
        return variants.indels_stored
