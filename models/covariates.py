"""Facts about a sample, such as sex and age, which follow its counts in every row that a network reads."""

from collections.abc import Sequence

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.features.blocks.coding import Coding

COVERS, COVERS_PREFIX = "covers", "covers:"  # the share of a gene's coding bases that the sample's assay sequences
_COVERED_GENES = 100


def _covers(cohort: Cohort) -> tuple[list[str], Floats]:
    """For the first genes of the block `coding`, which a recipe orders by how much they tell."""
    coding = cohort.layout.block_of(Coding) if Coding.name in cohort.layout.spans else None
    genes = coding.genes[:_COVERED_GENES] if coding else ()
    shares = {assay: assay.covers(genes) for assay in set(cohort.assays)}
    return [COVERS_PREFIX + gene for gene in genes], np.array([shares[assay] for assay in cohort.assays], np.float32)


def read_covariates(cohort: Cohort, names: Sequence[str], allow_absent: bool = False) -> tuple[list[str], Floats]:
    """The columns of these covariates, and their (samples, columns) values in float32, NaN where unknown.

    The names are those of `Cohort.covariates`, and `COVERS`, whose columns come last.
    """
    columns, values = cohort.covariates([name for name in names if name != COVERS], allow_absent)
    if COVERS not in names:
        return list(columns), values
    genes, shares = _covers(cohort)
    return [*columns, *genes], np.hstack([values, shares])


def aligned_covariates(cohort: Cohort, names: Sequence[str], columns: Sequence[str]) -> Floats:
    """The same in a model's `columns`. One that the cohort lacks is unknown."""
    found, values = read_covariates(cohort, names, allow_absent=True)
    place = {column: at for at, column in enumerate(found)}
    padded = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    return padded[:, [place.get(column, -1) for column in columns]]
