"""Threads, progress bars and the cache folder."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from oncorigin.engine.errors import check_whole

log = logging.getLogger("oncorigin")
MOST_THREADS = 1024
_bars: list[Any] = []


def thread_count(threads: int | None = None) -> int:
    """`threads` if given, else ONCORIGIN_THREADS, else every core that this process may use."""
    if threads is None and (setting := os.environ.get("ONCORIGIN_THREADS", "")).isdigit():
        threads = int(setting)
    if threads is not None:
        return check_whole("threads", threads, 1, MOST_THREADS)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def cache_folder() -> Path:
    """Where downloads, indexes and compiled programs are kept. It may not exist or be writable."""
    import platformdirs

    return Path(os.environ.get("ONCORIGIN_CACHE") or platformdirs.user_cache_dir("oncorigin"))


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a bar on standard error, in a terminal or notebook, and yield the call that advances it."""
    from rich.console import Console
    from rich.progress import Progress

    outermost = not _bars
    if outermost:
        console = Console(stderr=True)
        hidden = not (console.is_terminal or console.is_jupyter)
        _bars.append(Progress(console=console, transient=True, disable=hidden, redirect_stdout=False))
        _bars[0].start()
    bars = _bars[0]
    task = bars.add_task(description, total=total)
    try:
        yield lambda amount: bars.advance(task, amount)
    finally:
        bars.remove_task(task)
        if outermost and not _bars.pop().disable:
            bars.stop()
