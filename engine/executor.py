"""Running independent jobs, on this machine's threads or on a Dask cluster, through one interface."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from threading import Event
from typing import Any, TypeVar

from oncorigin.engine.errors import InputError
from oncorigin.engine.runtime import progress, stop_on, thread_count

Result = TypeVar("Result")
_CONNECT_SECONDS = 10


@contextmanager
def open_executor(scheduler: str | None, threads: int | None) -> Iterator[Executor]:
    if scheduler is None:
        ended = Event()
        pool = ThreadPoolExecutor(thread_count(threads), initializer=stop_on, initargs=(ended,))
        try:
            yield pool
        finally:
            ended.set()
            pool.shutdown(cancel_futures=True)
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise InputError("--scheduler needs Dask; install `oncorigin[cluster]`") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach the Dask scheduler at {scheduler}: {error}") from error
    with client:
        try:
            yield client.get_executor(pure=False)
        except KilledWorker as error:
            raise InputError("one job killed several workers in turn; they may have too little memory") from error


def run_jobs[Result](
    pool: Executor, title: str, function: Callable[..., Result], jobs: Sequence[Sequence[Any]]
) -> list[Result]:
    """`function(*job)` of every job, in order. The first failure ends the wait."""
    futures = [pool.submit(function, *job) for job in jobs]
    with progress(title, len(futures)) as advance:
        for future in as_completed(futures):
            future.result()
            advance(1)
    return [future.result() for future in futures]
