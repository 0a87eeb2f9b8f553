"""SNVs in each megabase of the genome."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from oncorigin.engine.arrays import Integers, offsets_of
from oncorigin.engine.errors import check_whole
from oncorigin.engine.features.block import Block
from oncorigin.engine.genome.builds import AUTOSOMES, CHROMOSOMES, Genome
from oncorigin.engine.variants.table import VariantTable

DEFAULT_BIN_SIZE = 1_000_000
SMALLEST_BIN = 1_000


@dataclass(frozen=True)
class Bins(Block):
    """SNVs in bins of `size` bases, on the autosomes, and with `sex_chromosomes` on X and Y too."""

    size: int = DEFAULT_BIN_SIZE
    sex_chromosomes: bool = False

    name = "bins"

    def __post_init__(self) -> None:
        check_whole("the bin size", self.size, SMALLEST_BIN, 2**31 - 1)

    def per_chromosome(self, genome: Genome | None) -> list[int]:
        lengths = genome.lengths[: None if self.sex_chromosomes else AUTOSOMES] if genome else ()
        return [-(-length // self.size) for length in lengths]

    def width(self, genome: Genome | None) -> int:
        return sum(self.per_chromosome(genome))

    def columns(self, genome: Genome | None) -> Sequence[str]:
        counts = zip(CHROMOSOMES, self.per_chromosome(genome), strict=False)
        return [f"chr{chromosome}.{index}" for chromosome, count in counts for index in range(count)]

    def bins_at(self, genome: Genome | None, chromosomes: Integers, positions: Integers) -> Integers:
        """-1 on a chromosome that has no bins."""
        firsts = offsets_of(np.array(self.per_chromosome(genome), np.int64))
        bins = firsts.take(chromosomes, mode="clip") + (positions.astype(np.int64) - 1) // self.size
        return np.where(chromosomes < len(firsts) - 1, bins, -1)

    def assign(self, variants: VariantTable) -> Integers:
        return np.where(variants.is_indel, -1, self.bins_at(variants.genome, variants.chromosome, variants.position))

    def difference(self, other: Self) -> str | None:
        if self.size != other.size:
            return f"bins of {other.size:,}, not {self.size:,}"
        return None if self == other else f"{'' if other.sex_chromosomes else 'no '}bins on X and Y"
