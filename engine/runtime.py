"""Threads, progress bars and the cache folder."""

import logging
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from oncorigin.engine.errors import check_whole

log = logging.getLogger("oncorigin")
MOST_THREADS = 1024
_bars: list[Any] = []
_bars_lock = threading.RLock()  # the garbage collector can end a bar while this thread starts one
_this_thread = threading.local()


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


def stop_on(event: threading.Event) -> None:
    """Interrupt this thread's work at its first progress after `event` is set. Ctrl-C reaches only the main thread."""
    _this_thread.stopped = event


@contextmanager
def progress(description: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a bar on standard error, in a terminal or notebook, and yield the call that advances it."""
    from rich.console import Console
    from rich.progress import Progress

    with _bars_lock:
        if not _bars:
            console = Console(stderr=True)
            hidden = not (find_spec("ipywidgets") if console.is_jupyter else console.is_terminal)
            _bars.append(Progress(console=console, transient=True, disable=hidden, redirect_stdout=False))
            _bars[0].start()
        bars = _bars[0]
        task = bars.add_task(description, total=total)

    def advance(amount: float) -> None:
        if hasattr(_this_thread, "stopped") and _this_thread.stopped.is_set():
            raise KeyboardInterrupt
        bars.advance(task, amount)

    try:
        yield advance
    finally:
        with _bars_lock:
            bars.remove_task(task)
            if not bars.tasks and not _bars.pop().disable:
                bars.stop()
