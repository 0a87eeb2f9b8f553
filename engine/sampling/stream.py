"""Batches of draws, filled ahead of their reader by a team of threads.

The threads are our own, and live only while a stream is read: Numba's parallel loops would not survive
the fork of a data loader.
"""

import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import to_table
from oncorigin.engine.errors import InputError, check_whole
from oncorigin.engine.intrinsics import fetch_add
from oncorigin.engine.jit import kernel
from oncorigin.engine.runtime import thread_count
from oncorigin.engine.sampling.plans import COPY, MILLION, RATE, SAMPLE, Plan

if TYPE_CHECKING:
    from scipy.sparse import csr_array

MOST_BATCH_BYTES = 16 << 30
_ALIGNMENT = 64  # what XLA needs to use a host array in place
_AHEAD = 2


class Batch(NamedTuple):
    """Rows of draws. The arrays are the reader's to keep: memory is reused only once nothing refers to it."""

    counts: np.ndarray  # (rows, features); for methylation, betas with NaN where a probe is hidden
    sample: np.ndarray  # each row's index into `cohort.samples`
    copy: np.ndarray
    rate: np.ndarray

    def to_arrow(self) -> pa.RecordBatch:
        """The same memory as an Arrow record batch, with `counts` as a fixed-size list."""
        return to_table(**self._asdict()).to_batches()[0]

    def to_csr(self) -> csr_array:
        from scipy.sparse import csr_array

        return csr_array(self.counts)


class Sampler(Protocol):
    @property
    def width(self) -> int: ...

    def dtype_for(self, plan: Plan) -> np.dtype:
        """The smallest type that holds every row of the plan."""

    def fill(self, counts: np.ndarray, progress: np.ndarray, draws: np.ndarray) -> None:
        """Fill rows claimed through `progress[0]` until none is left, counting them in `progress[1]`."""


@kernel
def _finished(progress: np.ndarray, rows: int) -> bool:
    """Spin for a moment: the last rows, claimed by other threads, are usually microseconds away."""
    for _ in range(5000):  # noqa: SIM110 (Numba has no generator expressions)
        if fetch_add(progress, 1, 0) >= rows:
            return True
    return False


def _help(jobs: SimpleQueue[Callable[[], None] | None]) -> None:
    while job := jobs.get():
        job()
        del job  # or its buffer could not be reused while this thread waits


class Draws(Sequence[Batch]):
    """The batches of a plan. Iterate to use all threads; index to fill one batch on this thread."""

    def __init__(self, sampler: Sampler, plan: Plan, batch_size: int, threads: int | None = None) -> None:
        self._sampler, self._plan, self._threads = sampler, plan, thread_count(threads)
        self.rows = plan.rows
        self.batch_size = min(check_whole("the batch size", batch_size), max(plan.rows, 1))
        self.dtype = sampler.dtype_for(plan)
        if self.batch_size * sampler.width * self.dtype.itemsize > MOST_BATCH_BYTES:
            raise InputError(f"a batch of {batch_size:,} rows is over the limit of {MOST_BATCH_BYTES >> 30} GB")

    def __len__(self) -> int:
        return -(-self.rows // self.batch_size)

    def __getitem__(self, index: Any) -> Any:
        chosen = range(len(self))[index]
        return [self[one] for one in chosen] if isinstance(chosen, range) else self.take(self._rows_of(chosen))

    def __iter__(self) -> Iterator[Batch]:
        return self.batches(map(self._rows_of, range(len(self))))

    def _rows_of(self, batch: int) -> np.ndarray:
        return np.arange(batch * self.batch_size, min((batch + 1) * self.batch_size, self.rows))

    def take(self, rows: Sequence[int] | np.ndarray) -> Batch:
        """The rows with these numbers, as one batch."""
        numbers = np.array(rows, ndmin=1)
        if numbers.ndim > 1 or numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= self.rows)).any():
            raise IndexError(f"rows must be a list of whole numbers from 0 to {self.rows - 1:,}")
        batch, job, _ = self._prepare(numbers.astype(np.int64), [])
        job()
        return batch

    def batches(self, row_numbers: Iterable[np.ndarray]) -> Iterator[Batch]:
        """One batch for each array of row numbers, filled ahead in the background."""
        queues = [SimpleQueue[Callable[[], None] | None]() for _ in range(self._threads - 1)]
        for jobs in queues:
            threading.Thread(target=_help, args=(jobs,), name="oncorigin-draws", daemon=True).start()
        pending = deque[tuple[Batch, Callable[[], None], np.ndarray]]()
        spare: list[memoryview] = []
        try:
            for rows in row_numbers:
                pending.append(self._prepare(rows, spare))
                for jobs in queues:
                    jobs.put(pending[-1][1])
                if len(pending) > _AHEAD * bool(queues):
                    yield self._complete(*pending.popleft())
            while pending:
                yield self._complete(*pending.popleft())
        finally:
            for batch, _, progress in pending:
                progress[0] = len(batch.counts)
            for jobs in queues:
                jobs.put(None)

    def _prepare(self, rows: np.ndarray, spare: list[memoryview]) -> tuple[Batch, Callable[[], None], np.ndarray]:
        size = len(rows) * self._sampler.width * self.dtype.itemsize
        if not spare or len(memory := spare.pop()) != size:
            block = np.empty(size + _ALIGNMENT, np.uint8)
            memory = block[-block.ctypes.data % _ALIGNMENT :][:size].data
        flat = np.frombuffer(memory, self.dtype)
        weakref.finalize(flat, spare.append, memory).atexit = False  # every view keeps `flat` alive
        draws, progress = self._plan.draws(rows), np.zeros(2, np.int64)
        batch = Batch(flat.reshape(len(rows), -1), draws[SAMPLE], draws[COPY], draws[RATE] / MILLION)
        return batch, partial(self._sampler.fill, batch.counts, progress, draws), progress

    @staticmethod
    def _complete(batch: Batch, job: Callable[[], None], progress: np.ndarray) -> Batch:
        job()
        while not _finished(progress, len(batch.counts)):
            time.sleep(0)
        return batch
