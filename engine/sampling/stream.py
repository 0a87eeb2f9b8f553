"""Batches of draws, filled ahead of their reader by a team of threads.

The threads are our own, and live only while a stream is read: Numba's parallel loops would not survive
the fork of a data loader.
"""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from queue import SimpleQueue
from typing import NamedTuple, Protocol, Self, overload

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.errors import InputError, check_whole
from oncorigin.engine.intrinsics import fetch_add
from oncorigin.engine.jit import kernel
from oncorigin.engine.runtime import thread_count
from oncorigin.engine.sampling.batches import Batch, Covariates
from oncorigin.engine.sampling.plans import COPY, MILLION, RATE, SAMPLE, Plan
from oncorigin.engine.sampling.writers import Labels, Writer

_AHEAD = 2

type Job = Callable[[], None]


@kernel
def _finished(progress: Integers, rows: int) -> bool:
    """Spin for a moment: the last rows, claimed by other threads, are usually microseconds away."""
    for _ in range(5000):  # noqa: SIM110 (Numba has no generator expressions)
        if fetch_add(progress, 1, 0) >= rows:
            return True
    return False


def _help(jobs: SimpleQueue[Job | None]) -> None:
    while job := jobs.get():
        job()
        del job  # or its buffer could not be reused while this thread waits


class Named(Protocol):
    @property
    def names(self) -> tuple[str, ...]: ...


class _Pending[Rows](NamedTuple):
    job: Job
    finish: Callable[[Labels], Rows]
    progress: Integers  # the rows claimed, and the rows done
    labels: Labels

    def complete(self) -> Rows:
        self.job()
        while not _finished(self.progress, len(self.labels[0])):
            time.sleep(0)
        return self.finish(self.labels)

    def cancel(self) -> None:
        self.progress[0] = len(self.labels[0])


class Draws[Rows = Batch](Sequence[Rows]):
    """The batches of a plan. Iterate to use all threads; index to fill one batch on this thread."""

    def __init__(
        self,
        writer: Writer[Rows],
        plan: Plan,
        layout: Named,
        batch_size: int,
        covariates: Covariates,
        threads: int | None = None,
    ) -> None:
        self._writer, self._plan, self._threads = writer, plan, thread_count(threads)
        self._layout = layout
        self.covariate_names, self._covariates = list(covariates.names), covariates.values
        self.rows, self.batch_size, self.dtype = plan.rows, batch_size, writer.dtype

    @property
    def feature_names(self) -> list[str]:
        return list(self._layout.names)

    def __repr__(self) -> str:
        return f"<Draws: {self.rows:,} rows in {len(self):,} batches>"

    def __len__(self) -> int:
        return -(-self.rows // self.batch_size)

    @overload
    def __getitem__(self, index: int) -> Rows: ...

    @overload
    def __getitem__(self, index: slice) -> list[Rows]: ...

    def __getitem__(self, index: int | slice) -> Rows | list[Rows]:
        chosen = range(len(self))[index]
        return [self[one] for one in chosen] if isinstance(chosen, range) else self.take(self.rows_of(chosen))

    def __iter__(self) -> Iterator[Rows]:
        return self.batches(map(self.rows_of, range(len(self))))

    def rows_of(self, batch: int) -> Integers:
        return np.arange(batch * self.batch_size, min((batch + 1) * self.batch_size, self.rows))

    def take(self, rows: Sequence[int] | Integers) -> Rows:
        """The rows with these numbers, as one batch."""
        numbers = np.array(rows, ndmin=1)
        if numbers.ndim > 1 or numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= self.rows)).any():
            raise IndexError(f"rows must be a list of whole numbers from 0 to {self.rows - 1:,}")
        return self._start(numbers.astype(np.int64), []).complete()

    def batches(self, row_numbers: Iterable[Integers]) -> Iterator[Rows]:
        """One batch for each array of row numbers, filled ahead in the background."""
        queues = [SimpleQueue[Job | None]() for _ in range(self._threads - 1)]
        for jobs in queues:
            threading.Thread(target=_help, args=(jobs,), name="oncorigin-draws", daemon=True).start()
        pending: deque[_Pending[Rows]] = deque()
        spare: list[memoryview] = []
        try:
            for rows in row_numbers:
                pending.append(self._start(rows, spare))
                for jobs in queues:
                    jobs.put(pending[-1].job)
                if len(pending) > _AHEAD * bool(queues):
                    yield pending.popleft().complete()
            while pending:
                yield pending.popleft().complete()
        finally:
            for batch in pending:
                batch.cancel()
            for jobs in queues:
                jobs.put(None)

    def _start(self, rows: Integers, spare: list[memoryview]) -> _Pending[Rows]:
        draws, progress = self._plan.draws(rows), np.zeros(2, np.int64)
        labels = draws[SAMPLE], draws[COPY], draws[RATE] / MILLION, self._covariates.take(draws[SAMPLE], axis=0)
        return _Pending(*self._writer.start(draws, progress, spare), progress, labels)


class Stream[Rows = Batch](Iterator[Rows]):
    """Endless batches. `position` counts those given so far: pass it as `start` to go on from there.

    It can also be indexed, from its start, which is how PyTorch's and Grain's workers share it without a repeat.
    """

    def __init__(self, draws: Draws[Rows], start: int = 0, shard: tuple[int, int] = (0, 1)) -> None:
        if not isinstance(shard, tuple | list) or len(shard) != 2:
            raise InputError(f"shard must be this host's index and the number of hosts, such as (0, 4), not {shard!r}")
        hosts = check_whole("the number of shards", shard[1], 1, 1 << 20)
        own = range(check_whole("the shard's index", shard[0], 0, hosts - 1), len(draws) - 1, hosts)
        self._draws, self._own = draws, own
        self._start = self.position = check_whole("start", start, 0, len(own) - 1)
        self._running: Iterator[Rows] | None = None

    def __repr__(self) -> str:
        return f"<Stream of batches of {self._draws.batch_size:,}, at position {self.position:,}>"

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_running": None}

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Rows:
        self._running = self._running or self._draws.batches(map(self._draws.rows_of, self._own[self.position :]))
        batch = next(self._running)
        self.position += 1
        return batch

    def __len__(self) -> int:
        """More than can ever be read."""
        return len(self._own) - self._start

    def __getitem__(self, index: int) -> Rows:
        return self._draws[self._own[self._start :][index]]
