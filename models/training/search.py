"""The papers' searches: Bayesian for mutations, a grid for methylation."""

import warnings
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial
from itertools import batched, product, starmap
from pathlib import Path
from typing import TypedDict

import numpy as np

from oncorigin.engine.cohorts.base import Cohort, as_cohort, check_seed
from oncorigin.engine.errors import check_whole, refuse_given
from oncorigin.engine.executor import open_executor, run_jobs
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.resume import remembered, resumable
from oncorigin.engine.runtime import log, progress
from oncorigin.models.devices import choose_devices
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.model import Model
from oncorigin.models.recipes.paper import PaperRecipe, StackSetting
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.splits import make_split

type Point = list[float | int | str]  # the learning rate, then the fields of `StackSetting` for each stack
CALLS = 200
GRID: list[Point] = [
    [rate, layers, units, "relu", 0.0, 0.0]
    for rate, layers, units in product((0.001, 0.01, 0.1), (2, 3, 4), (32, 64, 128))
]
_RANDOM_CALLS = 10
_PARALLEL = 4
_PER_STACK = 5


class Trial(TypedDict):
    point: Point
    validation_accuracy: float


def _at(job: TrainingJob, point: Point) -> TrainingJob:
    stacks = tuple(starmap(StackSetting, batched(point[1:], _PER_STACK, strict=True)))
    assert isinstance(job.recipe, PaperRecipe)
    return replace(job, recipe=replace(job.recipe, learning_rate=float(point[0]), stacks=stacks))


def _trial(job: TrainingJob, point: Point, file: Path) -> Trial:
    def run() -> Trial:
        return {"point": point, "validation_accuracy": replace(_at(job, point), threads=1).trainer().fit().accuracy}

    return remembered(file, run)


def _propose(stacks: int, trials: list[Trial], count: int, seed: int) -> list[Point]:
    """The next points. They depend on the finished trials alone, so a resumed search goes the same way."""
    from skopt import Optimizer
    from skopt.space import Categorical, Integer, Real
    from skopt.utils import cook_estimator

    space = [Real(1e-4, 1e-2, "log-uniform")]
    for _ in range(stacks):
        space += [Integer(0, 5), Integer(5, 1024), Categorical(["relu", "softplus"])]
        space += [Real(1e-3, 0.5, "log-uniform"), Real(1e-6, 0.5, "log-uniform")]
    rng = np.random.RandomState(np.random.default_rng([seed, len(trials)]).integers(2**31))
    # Given only the name, the optimizer would set an `n_jobs` that fails with scikit-learn 1.10.
    process = cook_estimator("GP", space, random_state=rng.randint(2**31 - 1))
    optimizer = Optimizer(
        space, process, n_initial_points=_RANDOM_CALLS, acq_func="EI", acq_optimizer="sampling", random_state=rng
    )
    with warnings.catch_warnings(action="ignore"):  # the Gaussian process warns of every kernel bound that it meets
        if trials:
            optimizer.tell([trial["point"] for trial in trials], [-trial["validation_accuracy"] for trial in trials])
        return [[np.array(value).item() for value in point] for point in optimizer.ask(count)]


def search(job: TrainingJob, folder: Path, pool: Executor, calls: int = CALLS, parallel: int = 1) -> Model:
    """The model of the best trial. Each trial is kept in `folder` as it ends."""
    assert isinstance(job.recipe, PaperRecipe)
    stacks, on_grid = len(job.recipe.stacks), MODALITIES[job.cohort.kind].paper.searches_grid
    calls, trials = min(calls, len(GRID)) if on_grid else calls, list[Trial]()
    with progress("Searching", calls) as advance:
        while (done := len(trials)) < calls:
            if on_grid:
                points = GRID[:calls]
            else:
                points = remembered(
                    folder / f"round-{done:05}.json", partial(_propose, stacks, trials, parallel, job.seed)
                )
            jobs = [
                (job, point, folder / f"trial-{at:05}.json") for at, point in enumerate(points[: calls - done], done)
            ]
            trials += run_jobs(pool, "Trials", _trial, jobs)
            advance(len(jobs))
    best = max(trials, key=lambda trial: trial["validation_accuracy"])
    return run_jobs(pool, "Best model", TrainingJob.model, [(_at(job, best["point"]), None, {"trials": trials})])[0]


def tune(
    cohort: Cohort | PathLike,
    output: PathLike | None = None,
    *,
    split: str | None = None,
    seed: int = 0,
    min_samples: int = 1,
    architecture: str | None = None,
    rate: float | None = None,
    copies: int | None = None,
    epochs: int | None = None,
    calls: int = CALLS,
    parallel: int | None = None,
    device: str = "auto",
    scheduler: str | None = None,
    threads: int | None = None,
    force: bool = False,
) -> Model:
    """Search the paper recipe's settings on validation accuracy, and return the best model.

    Parameters
    ----------
    calls
        The number of trials.
    parallel
        How many trials are proposed at a time; by default 4. Methylation is searched on a grid, and takes none.
    scheduler
        The address of a Dask cluster to run the trials on.

    The other arguments are those of `train`. With `output`, a stopped search resumes.

    >>> tuned = oncorigin.tune(cohort, epochs=1, calls=1)
    >>> len(tuned.details["settings"]["trials"])
    1
    """
    destination = Output(output, "tune", force, (cohort,))
    cohort, seed = as_cohort(cohort), check_seed(seed)
    if MODALITIES[cohort.kind].paper.searches_grid:
        refuse_given("a Bayesian search; a grid's trials are all known at once", parallel=parallel)
    calls = check_whole("calls", calls, 1, 10_000)
    parallel = check_whole("parallel", _PARALLEL if parallel is None else parallel, 1, 1000)
    MODALITIES[cohort.kind].refuse_options(architecture=architecture)
    recipe = PaperRecipe.of(cohort, architecture, rate, copies, epochs)
    job = TrainingJob(cohort, make_split(cohort, split, seed, min_samples), recipe, seed, device, threads)
    if scheduler is None:  # else the device is the workers'
        choose_devices(device, threads)
    with resumable(output, [job.key, parallel]) as folder, open_executor(scheduler, threads) as pool:
        if finished := len(list(folder.glob("trial-*.json"))):
            log.info("Resuming after %d trials", finished)
        model = search(job, folder, pool, calls, parallel)
        if output is not None:
            model.write(destination)
    return model
