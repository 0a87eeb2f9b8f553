"""The paper's recipe, draws included, against PyTorch on a matrix that is already made."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from bench.cohorts import genomes
from bench.measure import Row, Setting, installed, race
from oncorigin.models.paper_recipe import PaperRecipe
from oncorigin.models.splits import TRAIN, make_split
from oncorigin.models.train import Fit


def run(setting: Setting) -> Iterator[Row]:
    (cohort, name), copies, epochs = genomes(setting), setting.pick(5, 50), setting.pick(1, 5)
    split = make_split(cohort, None, 0)
    fit, rows = Fit(cohort, split, PaperRecipe.of(cohort, "early", 0.1, copies, epochs)), split.rows(TRAIN)
    samples, peer = len(rows) * copies * epochs, None
    if installed("torch"):
        from bench import torch_peer

        (batch,) = cohort.augment(0.1, copies, samples=rows, batch_size=len(rows) * copies)
        peer = samples, partial(torch_peer.train, batch.counts.astype(np.float32), split.labels[batch.sample], epochs)
    entries = (samples, lambda: fit.trainer().fit()), peer
    race(1, *entries)  # compiles
    ours, theirs = race(setting.repeats, *entries)
    yield Row(f"paper recipe on {name}", ours, "samples/s", "PyTorch", theirs, "2x")
