"""Reading many call files on a pool of threads, and keeping account of each."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from copy import copy
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import CHROMOSOMES
from oncorigin.engine.io.bulk import RowError
from oncorigin.engine.io.files import BLOCK_BYTES
from oncorigin.engine.variants.details import join_details
from oncorigin.engine.variants.indels import Indels
from oncorigin.engine.variants.readers.source import Block, Source
from oncorigin.engine.variants.readers.tables.details import settle_fractions
from oncorigin.engine.variants.records import Details, Records
from oncorigin.engine.variants.rules import Judged, judge

type Job = list[tuple[Source, Block]]


class Piece(NamedTuple):
    """The SNVs of one block."""

    entries: np.ndarray
    owners: np.ndarray  # of each SNV, its place in `entries`
    keys: np.ndarray
    first_origin: int


class Collected:
    """The variants of all files so far. An entry is one sample of one file; names are settled afterwards."""

    def __init__(self, split_multi_base: bool, skip: Callable[[str, InputError], None]) -> None:
        self._split, self._skip = split_multi_base, skip
        self.entries: dict[tuple[Source, str | None], int] = {}
        self.pieces: list[Piece] = []
        self.indels: list[Indels] = []  # their `sample` is an entry
        self._details: list[tuple[Source, int, Details]] = []
        self._variants = 0
        self.tallies: list[tuple[np.ndarray, np.ndarray]] = []
        self.annotations: dict[str, set[tuple[int, str]]] = {}
        self.furthest: dict[Source, np.ndarray] = {}  # of the files that were read well
        self.with_snvs, self.with_context = set[Source](), set[Source]()
        self.details: Details = {}  # a row for each variant, in the order of their origins

    def only(self, sources: Iterable[Source]) -> Self:
        """The calls of some files, as if the others had been skipped."""
        some = copy(self)
        some.furthest, some.pieces = {source: self.furthest[source] for source in sources}, list(self.pieces)
        some.with_context = self.with_context & some.furthest.keys()
        return some

    def _join_details(self) -> None:
        by_source: dict[Source, list[Details]] = {}
        for source, _, details in self._details:
            by_source.setdefault(source, []).append(details)
        for blocks in by_source.values():
            settle_fractions(blocks)
        self.details = join_details([(rows, details) for _, rows, details in self._details])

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
        self._join_details()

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
        judged = judge(records, self._split)
        records.details = records.context = None  # they hold the whole text, whose memory the next block can use
        return records, judged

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
                self._take([part], partial(self._work, [part]))
            return
        entries = np.array([self._entry(job[file][0], name) for file, name in records.samples], np.int64)
        self.pieces.append(Piece(entries, judged.sample, judged.keys, self._variants))
        variants = len(judged.keys)
        if indels := judged.indels:
            indels.sample, indels.origin = entries[indels.sample], indels.origin + self._variants
            self.indels.append(indels)
            variants += len(indels)
        self._details.append((job[0][0], variants, judged.details))
        self._variants += variants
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
            if judged.snv_records[file].any():
                self.with_snvs.add(source)
            if judged.snv_records[file, 1]:
                self.with_context.add(source)
