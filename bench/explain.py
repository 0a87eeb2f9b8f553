"""Integrated gradients against Captum, on the same weights and steps."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import oncorigin
from bench.cohorts import genomes
from bench.measure import Row, Setting, installed, race
from oncorigin.models.explain.attribution import integrated_gradients
from oncorigin.models.networks.weights import weights_of

_STEPS = 64


def run(setting: Setting) -> Iterator[Row]:
    cohort, name = genomes(setting)
    model = oncorigin.train(cohort, recipe="paper", rate=0.1, copies=5, epochs=2)
    counts = cohort.augment(0.1, batch_size=setting.pick(64, 512))[0].counts
    rows, target = len(counts), np.arange(len(counts)) % len(model.types)
    work = partial(integrated_gradients, model.network, counts, np.zeros(rows), target, np.ones(rows), _STEPS, np.inf)
    values, peer, note = work().values, None, ""
    if installed("captum"):
        from bench.torch_peer import captum_attributions

        peer = rows, partial(captum_attributions, weights_of(model.network), counts, target, _STEPS)
        note = f"largest difference {np.abs(values - peer[1]()).max():.0e}"
    ours, theirs = race(setting.repeats, (rows, work), peer)
    yield Row(f"{_STEPS} steps on {name}", ours, "samples/s", "Captum", theirs, "5x", note)
