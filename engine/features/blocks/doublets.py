"""Changes of neighbouring bases, such as the CC>TT of ultraviolet light."""

from collections.abc import Sequence

import numpy as np

from oncorigin.engine.features.block import Block, Hits
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.variants.table import VariantTable

_PAIRS = ("AC", "AT", "CC", "CG", "CT", "GC", "TA", "TC", "TG", "TT")  # each stands for its reverse complement too


def _class_of(first: str, second: str) -> int:
    pair = first + second
    return _PAIRS.index(pair if pair in _PAIRS else pair[::-1].translate(str.maketrans("ACGT", "TGCA")))


_CLASS = np.array([[_class_of(first, second) for second in "ACGT"] for first in "ACGT"])


class Doublets(Block):
    """Runs of two SNVs by their reference bases, and longer runs, whether a caller wrote them as one record or several.

    A run counts at its first base, so a draw keeps it with that SNV.
    """

    name = "doublets"

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return [*(f"{pair}>NN" for pair in _PAIRS), "3+ bases"]

    def assign(self, variants: VariantTable) -> Hits:
        rows, follows = variants.runs
        follows = np.r_[follows, 0, 0] > 0
        firsts = np.flatnonzero(~follows[:-1] & follows[1:])
        pairs = _CLASS[variants.alleles[rows[firsts]] >> 2, variants.alleles[rows[firsts + 1]] >> 2]
        return Hits(rows[firsts], np.where(follows[firsts + 2], len(_PAIRS), pairs))
