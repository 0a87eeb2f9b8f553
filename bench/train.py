"""The paper's recipe, draws included, against PyTorch on a matrix that is already made."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from bench.cohorts import genomes
from bench.measure import Row, Setting, installed, race
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.splits import TRAIN, make_split


def run(setting: Setting) -> Iterator[Row]:
    (cohort, name), copies, epochs = genomes(setting), setting.pick(5, 50), setting.pick(1, 5)
    split = make_split(cohort, None, 0)
    fit, rows = TrainingJob(cohort, split, PaperRecipe.of(cohort, "early", 0.1, copies, epochs)), split.rows(TRAIN)
    samples, peers = len(rows) * copies * epochs, list[Any]([None, None])
    if installed("torch"):
        from bench import torch_peer

        (batch,) = cohort.augment(0.1, copies, samples=rows, batch_size=len(rows) * copies)
        data = batch.counts.astype(np.float32), split.labels[batch.sample], epochs
        peers = [(samples, partial(torch_peer.train, *data, fused)) for fused in (False, True)]
    entries = (samples, lambda: fit.trainer().fit()), *peers
    race(1, *entries)  # compiles
    ours, plain, fused = race(setting.repeats, *entries)
    yield Row(f"paper recipe on {name}", ours, "samples/s", "PyTorch", plain, "2x")
    yield Row(f"paper recipe on {name}", ours, "samples/s", "PyTorch, fused Adam", fused)
