"""Timing, and the rows of the results table."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple


@dataclass(frozen=True)
class Setting:
    quick: bool
    threads: int
    scratch: Path
    cohort: Path | None = None  # the user's own, in place of a simulated one

    @property
    def repeats(self) -> int:
        return 1 if self.quick else 3

    def pick[Choice](self, quick: Choice, full: Choice) -> Choice:
        return quick if self.quick else full


@dataclass(frozen=True)
class Row:
    """One measurement. With a peer, both are rates, so a ratio above 1 is in our favour."""

    case: str
    ours: Sequence[float]
    unit: str
    peer: str = ""
    theirs: Sequence[float] = ()  # empty if the peer is not installed
    target: str = ""
    note: str = ""

    @property
    def ratio(self) -> float | None:
        return statistics.median(self.ours) / statistics.median(self.theirs) if self.ours and self.theirs else None


class Table(NamedTuple):
    """Results that are not a race, such as accuracies."""

    title: str
    records: Sequence[Mapping[str, object]]


def installed(module: str) -> bool:
    return find_spec(module) is not None


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def race(repeats: int, *runs: tuple[float, Callable[[], object]] | None) -> list[list[float]]:
    """The rate of each (amount, work). Runs take turns, so that a busy moment hits all alike."""
    rates: list[list[float]] = [[] for _ in runs]
    for _ in range(repeats):
        for entry, own in zip(runs, rates, strict=True):
            if entry:
                own.append(entry[0] / seconds(entry[1]))
    return rates


def execute(*command: object, cwd: Path | str | None = None, **environment: str) -> str:
    done = subprocess.run(
        list(map(str, command)), capture_output=True, text=True, cwd=cwd, env=os.environ | environment
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def cli(*arguments: object, **environment: str) -> str:
    return execute(sys.executable, "-m", "oncorigin", *arguments, cwd=None, **environment)


_WATCHED = """
import threading, time, psutil
import oncorigin
def used():
    memory = psutil.Process().memory_info()
    return memory.rss - {mapped_is_free} * getattr(memory, "shared", 0)
{before}
base, peak, start = used(), [0], time.perf_counter()
def watch():
    while True:
        peak[0] = max(peak[0], used())
        time.sleep(0.005)
threading.Thread(target=watch, daemon=True).start()
{work}
print(time.perf_counter() - start, base, max(peak[0], used()))
"""


def watched(work: str, before: str = "", mapped_is_free: bool = False) -> tuple[float, float, float]:
    """Run code in a new process. Returns its seconds, and the megabytes in use before it and at its peak."""
    script = _WATCHED.format(work=work, before=before, mapped_is_free=int(mapped_is_free))
    elapsed, base, peak = map(float, execute(sys.executable, "-c", script).split()[-3:])
    return elapsed, base / 1e6, peak / 1e6
