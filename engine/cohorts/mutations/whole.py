"""A few samples' full counts, in NumPy. To answer for one patient, the sampler's kernel then need not be compiled."""

import numpy as np

from oncorigin.engine.arrays import Integers, ranges
from oncorigin.engine.sampling.kernels.arrays import Columns, Encoded
from oncorigin.engine.variants.table import CONTEXTS, NO_CONTEXT

FEW_SAMPLES = 8


def whole_row(cohort: Encoded, columns: Columns, width: int, sample: int) -> Integers:
    """The same as the sample's draw at a rate of 1. `features.encoding` explains the three routes to a column."""
    row = np.zeros(width, np.int64)
    cells = cohort.cells[cohort.offsets[sample] : cohort.offsets[sample + 1]].astype(np.int64)
    mixes, heads = cells[cells >= columns.direct] - columns.direct, cohort.members.astype(np.int64)
    row += np.bincount(cells[cells < columns.direct], minlength=width)
    row += np.bincount(heads[ranges(heads[mixes], heads[mixes + 1] - heads[mixes])], minlength=width)

    groups = np.diff(cohort.edges[sample].astype(np.int64)).reshape(-1, CONTEXTS)
    if columns.channels:
        spectrum = groups[:, :NO_CONTEXT].ravel() if columns.channels == 96 else groups.sum(axis=1)
        row[columns.spectrum : columns.spectrum + columns.channels] = spectrum
    if columns.classes >= 0:
        row[columns.classes : columns.classes + len(groups)] = groups.sum(axis=1)

    if len(cohort.hits):
        first, last = cohort.hit_starts[cohort.variant_offsets[sample : sample + 2]]
        row += np.bincount(cohort.hits[first:last], minlength=width)
    return row
