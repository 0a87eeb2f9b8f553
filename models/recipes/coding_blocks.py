"""Which cohorts the recipe for exomes and panels is for, and the blocks that it counts them in."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.special import rel_entr

from oncorigin.engine.arrays import Flags, Floats, Integers, Texts, offsets_of, ranges, to_numpy
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.features.block import Block
from oncorigin.engine.features.blocks.coding import Coding, Consequences
from oncorigin.engine.features.blocks.hotspots import Hotspots
from oncorigin.engine.features.blocks.regions import Drivers
from oncorigin.engine.features.blocks.substitutions import Spectrum
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.assays import EXOME, GENOME, PANEL, UNKNOWN
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.engine.genome.exons import cancer_genes, coding_exons
from oncorigin.engine.variants.consequences import SILENT
from oncorigin.engine.variants.table import VariantTable
from oncorigin.models.networks.coding import REGIONAL, SUMMARIES
from oncorigin.models.training.splits import TRAIN, Split

_SAMPLED_SNVS = 200
_TELLING_SNVS = 20
_CODING_SHARE = 0.25  # of an exome's SNVs, at the least; a genome has 0.01
_TARGETED_SAMPLES = 0.1
_ODD_SHARE = 0.02  # fewer samples that look like another assay are odd ones of the usual assay
_MOST_GENES, _MOST_HOTSPOTS, _HOTSPOT_DONORS = 300, 600, 3
_ORDINARY_BURDEN = 300
_OTHER_GENES_WEIGHT = 1 / 3  # a difference between types in a gene not known for cancer is often one between callers
_PROMOTER_BASES = 1000
_BASES = {PANEL: 1e6, EXOME: 35e6, GENOME: 3e9}


def _shares_in_genes(cohort: MutationCohort) -> tuple[Floats, Floats]:
    """Of a sample of each sample's SNVs: the share in coding exons, and in those of cancer genes. NaN without SNVs."""
    assert cohort.layout.genome
    counts = cohort.sizes.clip(max=_SAMPLED_SNVS)
    sample = np.repeat(np.arange(len(cohort)), counts)
    rows = offsets_of(cohort.sizes)[sample] + ranges(0 * counts, counts) * cohort.sizes[sample] // counts[sample]
    places = [to_numpy(cohort.tables["snvs"], column)[rows] for column in ("chromosome", "position")]
    exons = coding_exons(cohort.layout.genome)
    in_any, in_cancer_genes = (
        np.bincount(sample[spans.merged().overlaps(*places)[0]], minlength=len(cohort))
        / np.where(counts, counts, np.nan)
        for spans in (exons.spans, exons.select(cancer_genes()))
    )
    return in_any, in_cancer_genes


def is_targeted(cohort: MutationCohort) -> bool:
    """Whether exomes or panels are at least a tenth of the samples, by where their SNVs lie."""
    genome = cohort.layout.genome
    if genome is None or genome.name not in BUILDS:
        return False
    return bool(np.sum(_shares_in_genes(cohort)[0] >= _CODING_SHARE) > _TARGETED_SAMPLES * np.sum(cohort.sizes > 0))


def assay_kinds(cohort: MutationCohort) -> Texts:
    """Each sample's `genome`, `exome` or `panel`: as declared, or as its SNVs show, or as is usual in its cohort."""
    coding, in_cancer_genes = _shares_in_genes(cohort)
    guessed = np.select([coding < _CODING_SHARE, in_cancer_genes > coding / 2], [GENOME, PANEL], EXOME).astype(object)
    kinds = np.array([assay.kind for assay in cohort.assays], object)
    origins = cohort.column_or("cohort", "")
    for origin in set(origins):
        undeclared = (origins == origin) & (kinds == UNKNOWN)
        votes = Counter([*guessed[undeclared & (cohort.sizes > 0)]] or [PANEL])
        common = [kind for kind, count in votes.items() if count >= _ODD_SHARE * votes.total()]
        is_clear = (cohort.sizes >= _TELLING_SNVS) & np.isin(guessed, common)
        kinds[undeclared] = np.where(is_clear, guessed, votes.most_common(1)[0][0])[undeclared]
    return kinds


class _Variants(NamedTuple):
    variant_table: VariantTable
    donors: Texts


def gene_frequencies(variants: VariantTable, shares: Floats, genes: Sequence[str]) -> Floats:
    """(genes, types): the samples with a coding change in each gene, those of hypermutators counting for less.

    `shares` is (samples, types): how much each sample counts for each type.
    """
    assert variants.genome
    rows, gene = coding_exons(variants.genome).select(genes).widened(2).overlaps(variants.chromosome, variants.position)
    burdens = np.bincount(variants.sample[rows], minlength=len(shares))
    hit = coo_array((np.ones(len(rows)), (gene, variants.sample[rows])), (len(genes), len(shares))).tocsr().sign()
    return hit @ (shares * np.minimum(1, _ORDINARY_BURDEN / burdens.clip(1))[:, None])


def type_shares(split: Split) -> Floats:
    """(samples, types): a training sample counts once, spread over the types that its label allows."""
    allowed = split.allowed & (split.parts == TRAIN)[:, None]
    return allowed / allowed.sum(axis=1, keepdims=True).clip(1)


def telling_genes(cohort: MutationCohort, split: Split, candidates: Sequence[str], most: int) -> list[str]:
    """The genes that differ most between the training types by the G statistic, the most telling first."""
    counts = gene_frequencies(cohort.variant_table, type_shares(split), candidates)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / (counts.sum() + 1e-9)
    weights = np.where(np.isin(candidates, cancer_genes()), 1, _OTHER_GENES_WEIGHT)
    best = np.argsort(-rel_entr(counts, expected).sum(axis=1) * weights, kind="stable")
    return [candidates[at] for at in best[:most]]


def learn_hotspots(cohort: MutationCohort, rows: Integers, genes: Sequence[str], most: int) -> Hotspots:
    """In and beside these genes and the cancer genes. A recurrent variant elsewhere, or a silent one, is suspect."""
    variants = cohort.variant_table
    assert variants.genome
    near = coding_exons(variants.genome).select([*{*genes, *cancer_genes()}]).widened(_PROMOTER_BASES).merged()
    kept: Flags = np.zeros(len(variants), bool)
    kept[near.overlaps(variants.chromosome, variants.position)[0]] = True
    candidates = _Variants(variants.where(kept & (variants.consequence != SILENT)), cohort.donors)
    return Hotspots.learn(candidates, rows, _HOTSPOT_DONORS, most)


def users_blocks(layout: Layout) -> list[Block]:
    """Those that the user added at ingest, which the recipe reads beside its own."""
    ours = (*SUMMARIES, *REGIONAL, Coding.name, Consequences.name, Hotspots.name)
    return [block for block in layout.blocks if block.name not in ours and block != Drivers.default(layout.genome)]


def coding_layout(cohort: MutationCohort, split: Split, kinds: Texts) -> Layout:
    """Every block that some training sample can fill. Genes and hotspots are chosen on the training samples."""
    assert cohort.layout.genome
    rows, variants = split.rows(TRAIN), cohort.variant_table
    genes = telling_genes(cohort, split, coding_exons(cohort.layout.genome).names, _MOST_GENES)
    has_contexts = (cohort.without_context < cohort.sizes)[rows].any()
    blocks: list[str | Block] = ["classes", Spectrum(96)] if has_contexts else [Spectrum(6)]
    blocks += ["indels", "doublets", *["allele_fractions"] * variants.has("allele_fraction"), Coding(genes)]
    blocks += [Consequences(genes)] * variants.has("consequence")
    blocks += [learn_hotspots(cohort, rows, genes, _MOST_HOTSPOTS), *users_blocks(cohort.layout)]
    if np.sum(kinds[rows] == GENOME) > np.sum(kinds[rows] == EXOME) / 10:  # the profiles are from one kind
        blocks.append("bins")
    elif EXOME in kinds[rows]:
        blocks.append("gene_bins")
    return cohort.layout.with_blocks(blocks)


def chance_counts(layout: Layout, kinds: Texts) -> Floats:
    """For the genes' substitution columns, the chance that a false call lands there on the commonest kind of assay."""
    coding, counts = layout.block_of(Coding), np.zeros(layout.width)
    assert coding and layout.genome
    exons = coding_exons(layout.genome).select(coding.genes)
    lengths = np.bincount(exons.label, exons.last - exons.first + 1, len(coding.genes))
    counts[layout.spans[coding.name]][:: len(coding.changes)] = lengths / _BASES[Counter(kinds).most_common(1)[0][0]]
    return counts
