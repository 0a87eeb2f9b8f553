"""From attributions on a layout's columns to the variants behind them, named by gene and change."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.features.block import Block, StoredBlock, hits_of
from oncorigin.engine.features.blocks.coding import Coding
from oncorigin.engine.features.blocks.hotspots import Hotspots
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES
from oncorigin.engine.variants.consequences import CONSEQUENCES, SILENT
from oncorigin.engine.variants.table import VariantTable
from oncorigin.models.explain.carriers import gene_blocks, subjects_of

# Genes in which a variant in plasma, or in a tumour without a matched normal, is often from a clone of blood cells.
# TP53 and ATM are also changed in blood (Bolton et al. 2020), but far more often in tumours.
BLOOD_GENES = Coding(("DNMT3A", "TET2", "PPM1D", "ASXL1", "CHEK2", "SF3B1", "SRSF2", "JAK2", "CBL", "U2AF1", "GNB1"))
_SHOWN_BASES = 6


class Subject(NamedTuple):
    """The gene, region or hotspot that a column of `block` is about."""

    block: Block
    name: str


class Variant(NamedTuple):
    name: str  # "KRAS G12D", or where the protein change is not known "KRAS 12:25398284 C>T"
    consequence: str  # "" if it is not known
    allele_fraction: float
    gene: Subject | None
    hotspot: Subject | None


class Shares(NamedTuple):
    """One sample's attributions, dealt out among its variants in genes."""

    variant: Integers  # for each pair of a variant and a column that it counts for
    column: Integers
    share: Floats


class GeneVariants:
    """The variants of a cohort that lie in a gene or region of its layout, or in one of `BLOOD_GENES`."""

    def __init__(self, cohort: MutationCohort) -> None:
        layout, everything = cohort.layout, cohort.variant_table
        readable = gene_blocks(layout)
        blood = [BLOOD_GENES] if layout.genome and layout.genome.name in BUILDS else []
        keep = np.zeros(len(everything), bool)
        for block in (*readable, *blood):
            keep[hits_of(block, everything).variant] = True
        self._variants = variants = everything.where(keep)

        self._subjects = [Subject(block, name) for block in readable for name in subjects_of(block, layout)]
        self._gene, self._hotspot, self._blood_gene = np.full((3, len(variants)), -1)
        first_subject, pairs = 0, []
        for block in (block for block in layout.blocks if not isinstance(block, StoredBlock)):
            variant, column = hits_of(block, variants)
            pairs.append((variant, column + layout.spans[block.name].start))
            if block in readable:
                is_hotspot = column >= _first_hotspot(block, width := block.width(layout.genome))
                self._gene[variant[~is_hotspot]] = first_subject + column[~is_hotspot]
                self._hotspot[variant[is_hotspot]] = first_subject + column[is_hotspot]
                first_subject += width
        for variant, column in (hits_of(block, variants) for block in blood):
            self._blood_gene[variant] = column // len(BLOOD_GENES.changes)

        variant, column = map(np.concatenate, zip(np.zeros((2, 0), np.int64), *pairs, strict=True))
        order = np.flatnonzero(np.maximum(self._gene, self._hotspot)[variant] >= 0)
        order = order[np.argsort(variant[order], kind="stable")]
        self._variant, self._column = variant[order], column[order]

    def shares(self, sample: int, counts: Floats, attributions: Floats) -> Shares:
        """Each column's attribution is split evenly among all the variants that count for it."""
        own = slice(*np.searchsorted(self._variant, self._variants.offsets[sample : sample + 2]))
        column = self._column[own]
        return Shares(self._variant[own], column, attributions[column] / np.maximum(counts[column], 1))

    def from_blood(self, sample: int) -> Iterator[Variant]:
        """The sample's variants in `BLOOD_GENES` that are not known to be silent."""
        rows = np.arange(*self._variants.offsets[sample : sample + 2])
        return map(self.describe, rows[(self._blood_gene[rows] >= 0) & (self._variants.consequence[rows] != SILENT)])

    def describe(self, row: int) -> Variant:
        variants = self._variants
        gene, hotspot = (self._subjects[at] if at >= 0 else None for at in (self._gene[row], self._hotspot[row]))
        outside_genes = hotspot.name.split()[0] if hotspot else BLOOD_GENES.genes[self._blood_gene[row]]
        symbol = gene.name if gene else outside_genes
        if change := (variants.protein_change[row] or "").removeprefix("p."):
            name = f"{symbol} {change}"
        elif hotspot and ":" not in (label := hotspot.name.partition(" (")[0]):
            name = label
        else:
            name = f"{symbol} {_base_change(variants, row)}"
        consequence = CONSEQUENCES[variants.consequence[row]].replace("_", " ") if variants.consequence[row] else ""
        if not consequence and variants.is_indel[row] and gene and isinstance(gene.block, Coding):
            consequence = "frameshift" if variants.length_change[row] % 3 else "in frame"
        return Variant(name, consequence, float(variants.allele_fraction[row]), gene, hotspot)


def _first_hotspot(block: Block, width: int) -> int:
    """`drivers` ends with the single positions that a model has added."""
    return 0 if isinstance(block, Hotspots) else width - getattr(block, "hotspots", 0)


def _base_change(variants: VariantTable, row: int) -> str:
    place = f"{CHROMOSOMES[variants.chromosome[row]]}:{variants.position[row]}"
    if not variants.is_indel[row]:
        return f"{place} {'>'.join('ACGT'[base] for base in divmod(variants.alleles[row], 4))}"
    sample = variants.sample[row]
    at = int(row - variants.snv_counts[: sample + 1].sum())
    ref, alt = (variants.indel_allele(which)[at].as_py() for which in ("ref", "alt"))
    changes = (
        f"{kind} {bases if len(bases) <= _SHOWN_BASES else f'{len(bases):,} bases'}"
        for kind, bases in (("del", ref), ("ins", alt))
        if bases
    )
    return f"{place} {' '.join(changes)}"
