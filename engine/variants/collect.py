"""Reading many call files on a pool of threads, and keeping account of each."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import CHROMOSOMES
from oncorigin.engine.io.files import BLOCK_BYTES
from oncorigin.engine.io.tables import RowError
from oncorigin.engine.variants.rules import Judged, Records, judge
from oncorigin.engine.variants.source import Source

Job = list[tuple[Source, Any]]


class Collected:
    """The SNVs of all files so far. An entry is one sample of one file; names are settled afterwards."""

    def __init__(self, split_multi_base: bool, skip: Callable[[str, InputError], None]) -> None:
        self._split, self._skip = split_multi_base, skip
        self.entries: dict[tuple[Source, str | None], int] = {}
        self.pieces: list[tuple[np.ndarray, np.ndarray, np.ndarray]] = []  # entries, index among them, keys
        self.tallies: list[tuple[np.ndarray, np.ndarray]] = []
        self.annotations: dict[str, set[tuple[int, str]]] = {}
        self.furthest: dict[Source, np.ndarray] = {}  # of the files that were read well
        self.with_context = set[Source]()

    def read(self, sources: Iterable[Source], threads: int) -> None:
        pending = deque[tuple[Job, Future[tuple[Records, Judged]]]]()
        with ThreadPoolExecutor(threads) as pool:
            for job in self._jobs(sources):
                pending.append((job, pool.submit(self._work, job)))
                while pending and (len(pending) > 2 * threads or pending[0][1].done()):
                    job, future = pending.popleft()
                    self._take(job, future.result)
            for job, future in pending:
                self._take(job, future.result)

    def _jobs(self, sources: Iterable[Source]) -> Iterator[Job]:
        """Blocks to parse. Small VCFs are joined, since a call to the parser costs as much as 4,000 records."""
        job: Job = []
        size = 0
        for source in sources:
            self.furthest[source] = np.zeros(len(CHROMOSOMES), np.int64)
            for name in source.samples:
                self._entry(source, name)
            try:
                for block in source.blocks:
                    if job and (size > BLOCK_BYTES // 2 or job[0][0].reader != source.reader or job[-1][0] is source):
                        yield job
                        job, size = [], 0
                    job.append((source, block))
                    size += len(block) if source.joinable and block.endswith(b"\n") else BLOCK_BYTES
            except InputError as error:
                self._fail(source, error)
        if job:
            yield job

    def _work(self, job: Job) -> tuple[Records, Judged]:
        records = job[0][0].reader.read([block for _, block in job], [source.samples for source, _ in job])
        return records, judge(records, self._split)

    def _entry(self, source: Source, name: str | None) -> int:
        return self.entries.setdefault((source, name), len(self.entries))

    def _fail(self, source: Source, error: InputError) -> None:
        if self.furthest.pop(source, None) is not None:
            self._skip(source.name, error)

    def _take(self, job: Job, result: Callable[[], tuple[Records, Judged]]) -> None:
        try:
            records, judged = result()
        except RowError as error:
            source = job[0][0]
            if len(job) == 1:
                where = f"{source.name}, {source.unit} {source.line + error.row}"
                self._fail(source, InputError(f"{where}: {error.cause}"))
            for part in job if len(job) > 1 else ():
                self._take([part], lambda part=part: self._work([part]))  # type: ignore[misc]
            return
        entries = np.array([self._entry(job[file][0], name) for file, name in records.samples], np.int64)
        self.pieces.append((entries, judged.sample, judged.keys))
        self.tallies.append((entries, judged.tally))
        for role, cells in records.annotations.items():
            self.annotations.setdefault(role, set()).update((int(entries[at]), cell) for at, cell in cells)
        starts = np.searchsorted(records.file, np.arange(len(job) + 1, dtype=np.int32)).tolist()
        for file, (source, _) in enumerate(job):
            if source in self.furthest:
                reach = judged.furthest[file] + (source.line - starts[file])
                np.maximum(self.furthest[source], reach, out=self.furthest[source])
            source.line += starts[file + 1] - starts[file]
            source.builds |= records.builds
            if judged.contexts[file]:
                self.with_context.add(source)
