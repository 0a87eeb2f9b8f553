"""Coding variants in each megabase, in a way that is the same on both builds."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from oncorigin.engine.features.block import Block, Hits
from oncorigin.engine.features.blocks.bins import Bins
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES, Genome
from oncorigin.engine.genome.exons import coding_exons, gene_spans
from oncorigin.engine.genome.stretches import Spans
from oncorigin.engine.variants.table import VariantTable

_HOME = BUILDS["GRCh37"]
_BINS = Bins(sex_chromosomes=True)
_Y = CHROMOSOMES.index("Y")  # is left out: it would only tell the sex
_SPLICE_SITE_BASES = 2


@cache
def _gene_columns() -> tuple[list[str], dict[str, int]]:
    """The names of the megabases in which a gene starts, and each gene's place among them."""
    genes = [gene for gene in gene_spans(_HOME) if gene.chromosome != _Y]
    bins = _BINS.bins_at(_HOME, np.array([gene.chromosome for gene in genes]), np.array([gene.start for gene in genes]))
    used, columns = np.unique(bins, return_inverse=True)
    names = _BINS.columns(_HOME)
    return [f"genes of {names[at]}" for at in used], dict(zip((gene.name for gene in genes), columns, strict=True))


@cache
def _exons(genome: Genome) -> Spans:
    """Labelled by column. A gene that GRCh37 knows by another name goes with the gene before it."""
    genes, exons = coding_exons(genome)
    first, last, gene = (column[exons.first >> 32 != _Y] for column in exons)
    column_of = _gene_columns()[1]
    columns = np.array([column_of.get(name, -1) for name in genes])[gene]
    last_known = np.maximum.accumulate(np.where(columns >= 0, np.arange(len(columns)), 0))
    return Spans(first, last, columns[last_known].clip(0)).widened(_SPLICE_SITE_BASES)


class GeneBins(Block):
    """Coding variants, by the megabase of GRCh37 in which their gene starts.

    Unlike `bins`, it leaves out what exome kits and callers treat differently: introns, UTRs and flanks.
    """

    name = "gene_bins"

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return _gene_columns()[0]

    def assign(self, variants: VariantTable) -> Hits:
        assert variants.genome
        return Hits(*_exons(variants.genome).overlaps(variants.chromosome, variants.position))
