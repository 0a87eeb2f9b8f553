"""Getting a plan's draws onto the devices, a chunk of several steps at a time."""

from collections.abc import Iterable, Iterator

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from oncorigin.engine.errors import InputError
from oncorigin.engine.runtime import thread_count
from oncorigin.engine.sampling.batches import Batch
from oncorigin.models.devices import Device
from oncorigin.models.training.setup import TrainingSetup
from oncorigin.models.training.steps import Chunk

type Span = tuple[int, int]  # a chunk's first step, and the one after its last
_CHUNK_BYTES = {"cpu": 16 << 20}  # of widened counts in one dispatch: within the cache on a CPU
_ACCELERATOR_CHUNK_BYTES = 256 << 20
_MOST_STEPS_A_CHUNK = 64


class Feed:
    """Shares the rows of each step among the devices. A host draws only the rows of its own."""

    def __init__(self, setup: TrainingSetup, devices: list[Device], seed: int, threads: int | None) -> None:
        self.setup, self._seed, self._threads = setup, seed, threads
        self.cohort = setup.cohort if setup.training_cohort is None else setup.training_cohort
        folds = 1 if setup.held_out is None else len(setup.held_out)
        usable = max(count for count in range(1, len(devices) + 1) if setup.batch_size % (count * folds) == 0)
        if usable < len(devices) and jax.process_count() > 1:
            raise InputError(f"a batch of {setup.batch_size} rows cannot be shared among {len(devices)} devices")
        mesh = Mesh(np.array(devices[:usable]), ("rows",))
        self._everywhere = NamedSharding(mesh, PartitionSpec())
        self._by_rows = NamedSharding(mesh, PartitionSpec(None, "rows"))
        is_own = np.array([device.process_index == jax.process_index() for device in devices[:usable]])
        self._own_rows = np.flatnonzero(np.repeat(is_own, setup.batch_size // usable))
        room = _CHUNK_BYTES.get(devices[0].platform, _ACCELERATOR_CHUNK_BYTES)
        step_bytes = 4 * setup.batch_size * self.cohort.layout.width
        self.steps_a_chunk = int(np.clip(room // step_bytes, 1, _MOST_STEPS_A_CHUNK))

    def replicate[Arrays](self, tree: Arrays) -> Arrays:
        """Copy to every device. The copy is ours to donate."""
        return jax.tree.map(
            lambda array: jax.make_array_from_process_local_data(self._everywhere, np.array(array)), tree
        )

    def spans(self, first: int) -> list[Span]:
        steps = self.setup.steps
        return [(step, min(step + self.steps_a_chunk, steps)) for step in range(first, steps, self.steps_a_chunk)]

    def batches(self, spans: Iterable[Span]) -> Iterator[Batch]:
        """This host's rows. The last chunk is padded with rows that are never used, so shapes never change."""
        plan, size = self.setup.plan, self.setup.batch_size
        # The reader is mostly blocked on the device, so it does not count as one of the sampler's threads.
        threads = max(thread_count(self._threads), 2)
        draws = self.cohort.draws(plan, self._seed, 1, threads, self.setup.noise_spectrum, steps=self.setup.draw_steps)
        steps = (np.arange(first, first + self.steps_a_chunk) for first, _ in spans)
        return draws.batches((own[:, None] * size + self._own_rows).ravel() % plan.rows for own in steps)

    def chunk(self, batch: Batch) -> Chunk:
        """Counts cross in their compact type, and on a CPU are not copied at all."""
        columns = batch.counts, batch.rate.astype(np.float32), batch.sample.astype(np.int32)
        by_step = (column.reshape(self.steps_a_chunk, -1, *column.shape[1:]) for column in columns)
        return Chunk(*(jax.make_array_from_process_local_data(self._by_rows, column) for column in by_step))
