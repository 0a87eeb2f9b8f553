"""Facts about a sample, such as sex and age, which follow its counts in every row that a network reads."""

from collections.abc import Sequence

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Cohort


def read_covariates(cohort: Cohort, names: Sequence[str]) -> tuple[list[str], Floats]:
    """The columns of these covariates, and their (samples, columns) values in float32, NaN where unknown."""
    if not names:
        return [], np.zeros((len(cohort), 0), np.float32)
    columns, values = cohort.covariates(list(names))
    return list(columns), values


def aligned_covariates(cohort: Cohort, names: Sequence[str], columns: Sequence[str]) -> Floats:
    """The same in a model's `columns`. One that the cohort lacks is unknown."""
    found, values = read_covariates(cohort, names)
    place = {column: at for at, column in enumerate(found)}
    padded = np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan)
    return padded[:, [place.get(column, -1) for column in columns]]
