"""The one training loop: any network and optimiser, on any number of devices, fed by the compiled sampler."""

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import jax
import numpy as np
from flax import nnx

from oncorigin.engine.arrays import Flags
from oncorigin.engine.errors import InputError
from oncorigin.engine.runtime import progress as progress_bar
from oncorigin.engine.sampling.batches import Batch
from oncorigin.models.covariates import aligned_covariates
from oncorigin.models.devices import Device, local_device
from oncorigin.models.inference.scoring import Scorer, joined
from oncorigin.models.networks.base import Network, Targets
from oncorigin.models.training.checkpoints import Checkpoints, Progress
from oncorigin.models.training.feed import Feed, Span
from oncorigin.models.training.setup import GivenOptimizer, Hyperparameters, TrainingSetup
from oncorigin.models.training.steps import (
    VARIABLE_KINDS,
    Constants,
    Program,
    TrainingState,
    Weights,
    run_steps,
    start_optimizer,
)

# Gets `step` (from 1) and `loss`, and at a check also `validation_loss` and `validation_accuracy`.
type Callback = Callable[[dict[str, float]], object]
_METRICS = ("loss", "validation_loss", "validation_accuracy")


class Outcome(NamedTuple):
    network: Network  # as it was when it did best on the validation draws
    accuracy: float
    step: int
    history: dict[str, np.ndarray]
    waiting: float  # the share of the loop's time in which the device had no data


@dataclass
class Trainer:
    setup: TrainingSetup
    allowed: Flags  # (samples, types): the right answers for the user's samples
    devices: list[Device]
    seed: int = 0
    threads: int | None = None
    half_precision: bool = False
    checkpoints: Checkpoints = field(default_factory=Checkpoints)
    callbacks: Sequence[Callback] = ()
    patience: int | None = None  # checks without a better validation accuracy, after which training stops

    def __post_init__(self) -> None:
        setup = self.setup
        self.feed = Feed(setup, self.devices, self.seed, self.threads)
        self.covariate_columns, self._covariates = setup.read_covariates()
        setup.network.train()
        graph, *variables = nnx.split(setup.network, *VARIABLE_KINDS)
        params, self._fixed, self._keys, statistics = variables
        self.program = Program(graph, setup.optimizer, self.half_precision)
        settings = Hyperparameters._make(np.array(value, np.float32) for value in setup.hyperparameters)
        steps = np.array(setup.steps, np.int32)
        moments = start_optimizer(setup.optimizer, params, settings, steps)
        self.start = jax.tree.map(np.asarray, TrainingState(Weights(params, statistics), moments))
        key_data = jax.tree.map(jax.random.key_data, self._keys)
        covariates = setup.training_covariates
        if covariates is None:
            covariates = aligned_covariates(self.feed.cohort, setup.covariates, self.covariate_columns)
        seed = np.array(self.seed % 2**32, np.uint32)
        self.constants = self.feed.replicate(
            Constants(self._fixed, key_data, setup.held_out, self._targets(), covariates, settings, steps, seed)
        )

    def _targets(self) -> Targets:
        setup = self.setup
        targets = setup.targets or Targets.of(np.pad(self.allowed, ((0, 0), (0, len(setup.extra_outputs)))))
        needed = len(self.feed.cohort), self.allowed.shape[1] + len(setup.extra_outputs)
        if targets.allowed.shape != needed:
            raise InputError(f"the targets have shape {targets.allowed.shape}, and the training cohort needs {needed}")
        return targets

    def scorer(self, network: Network) -> Scorer:
        """For draws of the user's samples."""
        layout, types = self.setup.cohort.layout, self.allowed.shape[1]
        return Scorer(network, layout, types, self._covariates, local_device(self.devices))

    def _network_with(self, weights: Weights) -> Network:
        network = nnx.merge(self.program.graph, weights.params, self._fixed, self._keys, weights.statistics, copy=True)
        network.eval()
        return network

    def _validate(self, weights: Weights) -> tuple[float, float]:
        """The loss and the accuracy on the validation draws, with the rate told for every other one."""
        setup, scorer = self.setup, self.scorer(self._network_with(weights))
        batches = setup.draws(setup.validation, self.seed, self.threads)
        scored = joined(scorer.score(batch, batch.rate * (np.arange(len(batch.rate)) % 2)) for batch in batches)
        allowed, scores = self.allowed[scored.sample], scored.scores
        right = allowed[np.arange(len(scores)), scores.argmax(axis=1)] & ~np.isnan(scores).any(axis=1)
        with np.errstate(invalid="ignore"):  # the scores of a run that has diverged
            losses = -np.logaddexp.reduce(np.where(allowed, scores, -np.inf), axis=1)
        return float(losses.mean()), float(right.mean())

    def _own_code_hash(self) -> str:
        """Changes with a user's own network or optimiser, so that neither resumes from the other's checkpoint."""
        if not self.setup.constructor and not isinstance(self.setup.optimizer, GivenOptimizer):
            return ""
        chunk = self.feed.chunk(next(self.feed.batches([(0, 1)])))
        state = self.feed.replicate(self.start)
        lowered = run_steps.lower(self.program, state, self.constants, chunk, np.zeros(2, np.int32))
        digest = hashlib.blake2b(lowered.as_text().encode(), digest_size=16)
        for array in jax.tree.leaves(self.start):
            digest.update(array.tobytes())
        return digest.hexdigest()

    def _check(self, progress: Progress, state: TrainingState) -> None:
        """Validate the state that the run has reached, and note it if it is the best so far."""
        progress.state = jax.tree.map(np.array, state)
        loss, accuracy = self._validate(progress.state.weights)
        progress.history["validation_loss"][progress.step - 1] = loss
        progress.history["validation_accuracy"][progress.step - 1] = accuracy
        # Guards are learned late, and the accuracy does not show them, so an early best gives way to any later check.
        too_early = self.setup.extra_outputs and not self.patience and progress.best_step < 2 / 3 * self.setup.steps
        if accuracy >= progress.best_accuracy or too_early:
            progress.best, progress.best_accuracy, progress.best_step = progress.state.weights, accuracy, progress.step

    def _record(self, progress: Progress, span: Span, losses: jax.Array) -> None:
        """Wait for a chunk's losses, and tell the callbacks of its steps."""
        progress.history["loss"][slice(*span)] = np.asarray(losses.addressable_data(0))[: span[1] - span[0]]
        for step in range(*span) if self.callbacks else ():
            known = {name: float(own[step]) for name, own in progress.history.items() if not np.isnan(own[step])}
            for callback in self.callbacks:
                callback({"step": step + 1, "loss": np.nan, **known})

    def _has_stalled(self, progress: Progress) -> bool:
        accuracies = progress.history["validation_accuracy"]
        checked = accuracies[~np.isnan(accuracies)]
        return bool(self.patience and len(checked) and len(checked) - 1 - checked.argmax() >= self.patience)

    def fit(self, batches: Iterable[Batch] | None = None) -> Outcome:
        """Train. `batches` replaces the stream, to measure what the stream costs."""
        setup, checkpoints = self.setup, self.checkpoints
        if checkpoints.folder:
            checkpoints = replace(checkpoints, program=self._own_code_hash())
        history = {name: np.full(setup.steps, np.nan, np.float32) for name in _METRICS}
        progress = checkpoints.restore(Progress(0, self.start, self.start.weights, -1.0, 0, history))
        state = self.feed.replicate(progress.state)
        spans = [] if self._has_stalled(progress) else self.feed.spans(progress.step)
        stream = iter(batches or self.feed.batches(spans))
        running: tuple[Span, jax.Array] | None = None  # the chunk that the device is working on
        waited, began = 0.0, time.perf_counter()
        with progress_bar("Training", setup.steps) as advance:
            advance(progress.step)
            for span in spans:
                asked = time.perf_counter()
                chunk = self.feed.chunk(next(stream))
                if not running or running[1].is_ready():  # type: ignore[attr-defined]
                    waited += time.perf_counter() - asked  # the device ran dry at some point while we fetched
                if running:  # one chunk in flight keeps memory flat
                    self._record(progress, *running)
                state, losses = run_steps(self.program, state, self.constants, chunk, np.array(span, np.int32))
                running, progress.step = (span, losses), span[1]
                advance(span[1] - span[0])
                if span[0] * setup.checks // setup.steps < span[1] * setup.checks // setup.steps:
                    self._check(progress, state)
                    self._record(progress, *running)
                    running = None
                    checkpoints.save(progress)
                    if self._has_stalled(progress):
                        break
        if running:
            self._record(progress, *running)
        history = {name: progress.history[name][: progress.step] for name in _METRICS}
        waiting = waited / (time.perf_counter() - began)
        return Outcome(self._network_with(progress.best), progress.best_accuracy, progress.best_step, history, waiting)
