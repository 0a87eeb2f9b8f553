"""Telling a table's totals and means from its samples."""

from collections.abc import Sequence

import numpy as np

from oncorigin.engine.arrays import Flags, Floats
from oncorigin.engine.errors import name_some
from oncorigin.engine.io.matrices import check_summary, is_summary
from oncorigin.engine.runtime import log

_ROUNDING = 1  # a mean may be rounded, or cut, to a whole number
_LEAST_SUM, _LEAST_MEAN = 20, 200  # with fewer SNVs, a sample can equal the others' sum or mean by chance


def without_summaries(source: str, names: Sequence[str], values: Floats) -> list[int]:
    """The rows of `values` that are samples.

    A row that is named like a summary and is one is left out; if its numbers say otherwise, that is an error. Under
    any other name, only the sum or mean of all the other rows is left out.
    """
    named = np.array([is_summary(name) for name in names], bool)
    if named.all():
        return list(range(len(names)))
    left_out = named.copy()
    left_out[~named] = _sums_and_means(values[~named])
    samples = values[~left_out]
    for at in np.flatnonzero(named).tolist():
        check_summary(source, names[at], values[at], samples, _ROUNDING)
    if left_out.any():
        listed = name_some(repr(names[at]) for at in np.flatnonzero(left_out).tolist())
        log.warning("%s: left out as a summary of the samples: %s", source, listed)
    return np.flatnonzero(~left_out).tolist()


def _sums_and_means(values: Floats) -> Flags:
    if len(np.unique(values[values.any(axis=1)], axis=0)) < 3:
        return np.zeros(len(values), bool)
    others = values.sum(axis=0) - values
    is_sum = (values == others).all(axis=1)
    is_mean = (abs(values - others / (len(values) - 1)) <= _ROUNDING / 2).all(axis=1)
    varies = values.std(axis=0).max() > _ROUNDING
    return (is_sum & (values.sum(axis=1) >= _LEAST_SUM)) | (is_mean & varies & (values.sum(axis=1) >= _LEAST_MEAN))
