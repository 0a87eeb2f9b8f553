"""Attributions of a whole tissue's probability, which is the sum of its types'."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.devices import Device
from oncorigin.models.explain.attribution import integrated_gradients
from oncorigin.models.guards.kinds import tissue_of_output
from oncorigin.models.inference.scoring import Scored
from oncorigin.models.model import Model

_TOLERANCE = 0.02  # of probability, for a whole row: a page shows single weights, in whole percentage points
_ROWS = 8  # the one shape that is compiled


class TissueAttribution(NamedTuple):
    sample: int
    tissue: str
    row: Floats  # what the network read: the counts or betas, then the covariates
    values: Floats  # for each of those
    probability: float  # before the sex or a prior rules anything out
    baseline_probability: float


def attribute_tissues(
    model: Model, matched: Cohort, tissues: Sequence[str | None], rate: float | None, device: Device | None
) -> Iterator[TissueAttribution | None]:
    """For each sample of a cohort in the model's layout, in order. A sample whose tissue is None gets None."""
    outputs = [*model.tissues, *map(tissue_of_output, model.details["extra_outputs"])]
    while outputs[-1] is None:  # the guards take no share
        outputs.pop()
    wanted = np.flatnonzero([tissue is not None for tissue in tissues])
    scorer, done = model.scorer(matched, device), 0
    for batch in matched.whole_batches(wanted, _ROWS) if len(wanted) else ():
        rows, told = scorer.rows(batch), np.full(len(batch.sample), rate or 0.0)
        unscored = Scored(batch.sample, model.layout.sizes(batch.counts), told, np.empty(0), np.empty(0))
        target = np.array([[output == tissues[sample] for output in outputs] for sample in batch.sample])
        found = integrated_gradients(
            scorer.network,
            rows,
            told,
            target,
            model.calibration.temperatures(unscored),
            tolerance=_TOLERANCE,
            device=device,
            types=len(outputs),
        )
        for at, sample in enumerate(batch.sample.tolist()):
            yield from [None] * (sample - done)
            ends = float(found.probability[at]), float(found.baseline_probability[at])
            yield TissueAttribution(sample, str(tissues[sample]), rows[at], found.values[at].astype(float), *ends)
            done = sample + 1
    yield from [None] * (len(tissues) - done)
