"""The one training loop: many steps a dispatch, on any number of devices, fed by the compiled sampler."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.runtime import progress, thread_count
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.plans import Plan
from oncorigin.engine.sampling.stream import Batch, Draws
from oncorigin.models.devices import local_device
from oncorigin.models.inference.scoring import log_probabilities
from oncorigin.models.networks.layers import Network, Training
from oncorigin.models.training.checkpoints import Checkpoint

_ADAM = optax.scale_by_adam()
_CHUNK_BYTES = {"cpu": 16 << 20}  # of widened counts in one dispatch: within the cache on a CPU
_ACCELERATOR_CHUNK_BYTES = 256 << 20
_MOST_STEPS_A_DISPATCH = 64


class Rates(NamedTuple):
    """The continuous settings. They are traced, so a search over them compiles nothing."""

    learning_rate: float
    l2: tuple[float, ...] = (0.0,)
    dropout: tuple[float, ...] = (0.0,)
    weight_decay: float = 0.0
    decay: float = 1.0  # of the learning rate, every 1,000 steps
    cosine: bool = False


@dataclass
class Course:
    """Everything that a recipe decides."""

    cohort: Cohort  # in the network's layout
    shape: dict[str, Any]
    network: Network
    rates: Rates
    plan: Plan
    batch_size: int
    steps: int
    validation: Plan
    served: tuple[float, ...]  # the rates to calibrate at
    checks: int = 10
    held_out: np.ndarray | None = None
    noise_spectrum: NoiseSpectrum = "flat"


class Outcome(NamedTuple):
    network: Network
    accuracy: float  # on the validation draws
    step: int
    waiting: float  # the share of the loop's time in which the device had no data


@partial(jax.jit, static_argnames=("graph", "half_precision"), donate_argnames="state")
def run_steps(
    graph: Any, state: Any, fixed: Any, chunk: Any, span: jax.Array, rates: Any, seed: jax.Array, half_precision: bool
) -> Any:
    """Take steps `span[0]` to `span[1]` of `span[2]`, on a chunk of (steps, rows, ...) arrays."""
    (counts, rate, labels), (variables, held_out) = chunk, fixed
    first, last, total = span
    encoded = nnx.merge(graph, state[0], variables).encode(counts.astype(jnp.float32), rate, held_out)

    def loss(params: Any, step: jax.Array) -> jax.Array:
        network = nnx.merge(graph, params, variables)
        training = Training(seed, rates.dropout, half_precision).fork(step)
        rows, truth = jax.tree.map(lambda values: values[step - first], (encoded, labels))
        rows = network.vary(rows, truth, training.fork(0))
        logits = network.head(network.project(rows, training), training.fork(1))
        errors = optax.softmax_cross_entropy(logits, jax.nn.one_hot(truth, logits.shape[-1]))
        return errors.mean(axis=1).sum() + network.penalty(rates.l2)

    def descend(step: jax.Array, state: Any) -> Any:
        params, moments = state
        direction, moments = _ADAM.update(jax.grad(loss)(params, step), moments)
        cosine = jnp.minimum((step + 1) / (0.03 * total), 1) * (1 + jnp.cos(jnp.pi * step / total)) / 2
        size = rates.learning_rate * rates.decay ** (step // 1000) * jnp.where(rates.cosine, cosine, 1)
        return jax.tree.map(
            lambda old, move: old - size * (move + rates.weight_decay * old), params, direction
        ), moments

    return jax.lax.fori_loop(first, last, descend, state)


@dataclass
class Trainer:
    course: Course
    labels: np.ndarray  # each sample's type, as a number
    devices: list[Any]
    seed: int = 0
    threads: int | None = None
    half_precision: bool = False
    checkpoint: Checkpoint = field(default_factory=Checkpoint)

    def __post_init__(self) -> None:
        course = self.course
        folds = 1 if course.held_out is None else len(course.held_out)
        usable = max(n for n in range(1, len(self.devices) + 1) if course.batch_size % (n * folds) == 0)
        if usable < len(self.devices) and jax.process_count() > 1:
            raise InputError(f"a batch of {course.batch_size} rows cannot be shared among {len(self.devices)} devices")
        mesh = Mesh(np.array(self.devices[:usable]), ("rows",))
        self._everywhere, self._by_rows = (NamedSharding(mesh, PartitionSpec(*axes)) for axes in ((), (None, "rows")))
        owned = np.array([device.process_index == jax.process_index() for device in self.devices[:usable]])
        self._own_rows = np.flatnonzero(np.repeat(owned, course.batch_size // usable))
        room = _CHUNK_BYTES.get(self.devices[0].platform, _ACCELERATOR_CHUNK_BYTES)
        self.stride = int(
            np.clip(room // (4 * course.batch_size * course.cohort.layout.width), 1, _MOST_STEPS_A_DISPATCH)
        )
        parts: Any = nnx.split(course.network, nnx.Param, ...)
        self.graph, params, self._variables = parts
        zeros = partial(jax.tree.map, np.zeros_like, params)
        self.start = params, optax.ScaleByAdamState(np.zeros((), np.int32), zeros(), zeros())
        rates = Rates(*(np.array(value, np.float32) for value in course.rates))  # type: ignore[arg-type]
        self._constants = self.place(((self._variables, course.held_out), rates, np.uint32(self.seed % 2**32)))

    def place(self, tree: Any) -> Any:
        """Copy to every device. The copy is ours to donate."""
        return jax.tree.map(
            lambda array: jax.make_array_from_process_local_data(self._everywhere, np.array(array)), tree
        )

    def spans(self, first: int) -> list[tuple[int, int]]:
        return [
            (step, min(step + self.stride, self.course.steps)) for step in range(first, self.course.steps, self.stride)
        ]

    def draws(self) -> Draws:
        # The reader is mostly blocked on the device, so it does not count as one of the sampler's threads.
        threads = max(thread_count(self.threads), 2)
        return self.course.cohort.draws(self.course.plan, self.seed, 1, threads, self.course.noise_spectrum)

    def batches(self, spans: Iterable[tuple[int, int]]) -> Iterator[Batch]:
        """This host's rows. The last chunk is padded with rows that are never used, so shapes never change."""
        size, rows = self.course.batch_size, self.course.plan.rows
        numbers = (
            (np.arange(first, first + self.stride)[:, None] * size + self._own_rows).ravel() % rows
            for first, _ in spans
        )
        return self.draws().batches(numbers)

    def arguments(self, state: Any, batch: Batch, span: tuple[int, int]) -> tuple[Any, ...]:
        """For `run_steps`. Counts cross in their compact type, and on a CPU are not copied at all."""
        columns = batch.counts, batch.rate.astype(np.float32), self.labels[batch.sample].astype(np.int32)
        stacked = (column.reshape(self.stride, -1, *column.shape[1:]) for column in columns)
        chunk = tuple(jax.make_array_from_process_local_data(self._by_rows, column) for column in stacked)
        fixed, rates, seed = self._constants
        return (
            self.graph,
            state,
            fixed,
            chunk,
            np.array([*span, self.course.steps], np.int32),
            rates,
            seed,
            self.half_precision,
        )

    def _validate(self, params: Any, batches: Iterable[Batch]) -> tuple[Network, float]:
        network = nnx.merge(self.graph, params, self._variables)
        scores, samples = [], []
        for batch in batches:
            rate = batch.rate * (np.arange(len(batch.rate)) % 2)
            scores.append(log_probabilities(network, batch.counts, rate, local_device(self.devices)))
            samples.append(batch.sample)
        joined = np.concatenate(scores)
        right = (joined.argmax(axis=1) == self.labels[np.concatenate(samples)]) & np.isfinite(joined).all(axis=1)
        return network, float(right.mean())

    def fit(self, feed: Iterable[Batch] | None = None) -> Outcome:
        """Train, and return the network as it was when it did best on the validation draws.

        `feed` replaces the stream, to measure what the stream costs.
        """
        course = self.course
        first, state, best, accuracy, best_step = self.checkpoint.restore(self.start)
        state, spans = self.place(state), self.spans(first)
        validation = course.cohort.draws(course.validation, self.seed, None, self.threads, course.noise_spectrum)
        batches = iter(feed or self.batches(spans))
        waited, began = 0.0, time.perf_counter()
        with progress("Training", course.steps) as advance:
            advance(first)
            for span in spans:
                asked = time.perf_counter()
                arguments = self.arguments(state, next(batches), span)
                if state[1].count.is_ready():  # the device ran dry at some point while we fetched
                    waited += time.perf_counter() - asked
                state[1].count.block_until_ready()  # one chunk in flight keeps memory flat
                state = run_steps(*arguments)
                advance(span[1] - span[0])
                if span[0] * course.checks // course.steps < span[1] * course.checks // course.steps:
                    on_host = jax.tree.map(np.array, state)
                    score = self._validate(on_host[0], validation)[1]
                    if score >= accuracy:
                        best, accuracy, best_step = on_host[0], score, span[1]
                    self.checkpoint.save(span[1], on_host, best, accuracy, best_step)
        network = nnx.merge(self.graph, best, self._variables)
        return Outcome(network, accuracy, best_step, waited / (time.perf_counter() - began))
