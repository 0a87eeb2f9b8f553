"""Counting a stored cohort's variants in other blocks."""

from dataclasses import replace

from oncorigin.engine.cohorts.base import Cohort, as_cohort
from oncorigin.engine.cohorts.drawing import Blocks, listed_blocks
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError, refuse_given
from oncorigin.engine.features.blocks.bins import Bins
from oncorigin.engine.io.output import Output, PathLike


def recount(
    cohort: Cohort | PathLike,
    output: PathLike | None = None,
    *,
    bin_size: int | None = None,
    sex_bins: bool | None = None,
    genes: PathLike | None = None,
    blocks: Blocks | None = None,
    threads: int | None = None,
    force: bool = False,
) -> Cohort:
    """The same variants in other bins, genes or blocks, with no second ingest. What is not given stays as it is.

    Parameters
    ----------
    bin_size, sex_bins
        The bases in a bin, and whether X and Y have bins too.
    genes
        A BED file of the regions that `drivers` counts.
    blocks
        Names, or objects of `oncorigin.blocks`.

    >>> recount(cohort, bin_size=100_000).layout.genes == cohort.layout.genes
    True
    """
    destination = Output(output, "recount", force, (cohort, genes))
    cohort = as_cohort(cohort)
    if not isinstance(cohort, MutationCohort) or not cohort.layout.genome:
        raise InputError("only a cohort of mutations with positions has bins and genes")
    layout = cohort.layout if blocks is None else cohort.layout.with_blocks(listed_blocks(blocks))
    if bins := layout.block_of(Bins):
        bins = bins if bin_size is None else replace(bins, size=bin_size)
        layout = layout.replacing(bins if sex_bins is None else replace(bins, sex_chromosomes=bool(sex_bins)))
    else:
        refuse_given("a cohort with the block `bins`", bin_size=bin_size, sex_bins=sex_bins)
    if not layout.block("drivers"):
        refuse_given("a cohort with the block `drivers`", genes=genes)
    return cohort.recount(layout.with_genes(genes) if genes else layout, threads).stored_at(destination)
