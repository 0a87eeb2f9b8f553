"""Changes to each gene's coding sequence."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from oncorigin.engine.arrays import Flags, Integers
from oncorigin.engine.features.block import Block, Hits
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.genome.exons import cancer_genes, coding_exons
from oncorigin.engine.variants.consequences import CONSEQUENCES
from oncorigin.engine.variants.table import VariantTable

_SPLICE_SITE_BASES = 2


@dataclass(frozen=True, repr=False)
class _ByGene(Block):
    """A column for each gene and each of `changes`, for variants in its coding exons and their splice sites."""

    genes: Sequence[str] = field(default_factory=cancer_genes)

    changes: ClassVar[tuple[str, ...]]

    def __post_init__(self) -> None:
        object.__setattr__(self, "genes", tuple(dict.fromkeys(map(str, self.genes))))

    def change_of(self, variants: VariantTable) -> Integers:
        """Each variant's place in `changes`, or -1."""
        raise NotImplementedError

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return [f"{gene} {change}" for gene in self.genes for change in self.changes]

    def assign(self, variants: VariantTable) -> Hits:
        assert variants.genome
        exons = coding_exons(variants.genome).select(self.genes).widened(_SPLICE_SITE_BASES)
        rows, genes = exons.overlaps(variants.chromosome, variants.position)
        changes = self.change_of(variants)[rows]
        return Hits(rows[changes >= 0], (genes * len(self.changes) + changes)[changes >= 0])

    def covered(self, assay: Assay) -> Flags:
        return np.repeat(assay.covers(self.genes) > 0, len(self.changes))


class Coding(_ByGene):
    """Substitutions, in-frame indels and frameshifts in each gene, from position and alleles alone.

    `genes` are by default the driver genes and those of the built-in panels.

    >>> Coding(["TP53"]).columns(None)
    ['TP53 substitution', 'TP53 in-frame', 'TP53 frameshift']
    """

    name = "coding"
    changes = ("substitution", "in-frame", "frameshift")

    def change_of(self, variants: VariantTable) -> Integers:
        return np.select([~variants.is_indel, variants.length_change % 3 == 0], [0, 1], 2)


class Consequences(_ByGene):
    """Each gene's silent and truncating substitutions, where the file says which they are."""

    name = "consequences"
    changes = ("silent", "truncating")

    def change_of(self, variants: VariantTable) -> Integers:
        change = {"silent": 0, "nonsense": 1, "splice_site": 1}
        changes = np.array([change.get(name, -1) for name in CONSEQUENCES], np.int8)
        return np.where(variants.is_indel, -1, changes[variants.consequence])

    def known(self, variants: VariantTable) -> Flags:
        return variants.any_in_sample(variants.consequence > 0)
