"""Augmentation against a NumPy loop, the speed of merely filling memory, and the memory it takes."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

import numpy as np

import oncorigin
from bench.cohorts import pcawg_sized
from bench.measure import Row, Setting, race, watched
from oncorigin.engine.arrays import to_numpy
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.features.encoding import cell_map

RATES = (0.02, 0.05, 0.1, 0.25, 0.7)
_BATCH = 512


class NumpyLoop:
    """A good plain loop: indices worked out beforehand, one `choice` and three `bincount` calls a row."""

    def __init__(self, cohort: MutationCohort) -> None:
        self.layout = layout = cohort.layout
        members, bins = cell_map(layout).members.astype(np.int64), layout.bins
        bin_of = np.r_[np.arange(bins + 1), np.full(members[0] - 1, bins)].astype(np.int32)
        gene_of = np.full(len(bin_of), len(layout.genes), np.int16)
        for mix in range(members[0] - 1):  # a position in two genes counts for one here, which favours the loop
            columns = members[members[mix] : members[mix + 1]]
            bin_of[bins + 1 + mix] = min(columns[0], bins)
            gene_of[bins + 1 + mix] = columns[-1] - bins - layout.channels
        group = np.arange(102)
        channel = np.where(group % 17 < 16, group - group // 17, 96) if layout.channels == 96 else group // 17
        cells = np.split(to_numpy(cohort.tables["cells"], "cell"), cohort.sizes.cumsum()[:-1])
        self.blocks = [(block, block.stop - block.start) for block in layout.spans.values()]
        self.samples = [
            (bin_of[own], np.repeat(channel.astype(np.int8), np.diff(edges)), gene_of[own])
            for own, edges in zip(cells, cohort.edges, strict=True)
        ]

    def run(self, rate: float, order: np.ndarray) -> np.ndarray:
        rng, ppm = np.random.default_rng(0), round(rate * 1e6)
        counts = np.empty((_BATCH, self.layout.width), np.uint32)
        for at, sample in enumerate(order.tolist()):
            size = len(self.samples[sample][0])
            kept = rng.choice(size, size * ppm // 1_000_000, replace=False, shuffle=False)
            self.count(counts[at % _BATCH], sample, kept)
        return counts

    def count(self, row: np.ndarray, sample: int, kept: np.ndarray) -> None:
        for indices, (block, width) in zip(self.samples[sample], self.blocks, strict=True):
            row[block] = np.bincount(indices[kept], minlength=width + 1)[:width]


def drain(cohort: oncorigin.Cohort, rate: float, copies: int, shuffle: bool, threads: int) -> None:
    deque(cohort.augment(rate, copies, batch_size=_BATCH, shuffle=shuffle, threads=threads), maxlen=0)


def _fill(width: int, dtype: np.dtype, batches: int, threads: int) -> None:
    def work(_: int) -> None:
        buffers = np.zeros((2, _BATCH, width * dtype.itemsize), np.uint8)
        for batch in range(batches):
            buffers[batch % 2].fill(1)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))


def run(setting: Setting) -> Iterator[Row]:
    cohort, path = pcawg_sized(setting)
    if not isinstance(cohort, MutationCohort) or not cohort.layout.genome:
        for rate in RATES:  # the loop is for SNVs with positions
            drain(cohort, rate, 1, True, setting.threads)
            (ours,) = race(setting.repeats, (len(cohort) * 50, partial(drain, cohort, rate, 50, True, setting.threads)))
            yield Row(f"{rate:.0%}, shuffled", ours, "rows/s")
        return
    loop, copies, threads = NumpyLoop(cohort), 50, setting.threads
    rows = len(cohort) * copies
    for rate in RATES:
        # The loop makes fewer copies, yet enough to gain from a tumour's staying in the cache.
        together = np.repeat(np.arange(len(cohort)), 10 if rate < 0.2 else 4)
        dtype = cohort.augment(rate).dtype
        for shuffle, order in ((False, together), (True, np.random.default_rng(0).permutation(together))):
            drain(cohort, rate, 1, shuffle, threads)
            ours, single, theirs, filled = race(
                setting.repeats,
                (rows, partial(drain, cohort, rate, copies, shuffle, threads)),
                (rows, partial(drain, cohort, rate, copies, shuffle, 1)),
                (len(order), partial(loop.run, rate, order)),
                (200 * threads * _BATCH, partial(_fill, cohort.layout.width, dtype, 200, threads)),
            )
            alone = median(single) / median(theirs)
            note = f"{alone:.0f}x on one thread, as the loop is; memory fills at {median(filled):,.0f} rows/s"
            case = f"{rate:.0%}, {'shuffled' if shuffle else 'copies together'}"
            yield Row(case, ours, "rows/s", "NumPy loop", theirs, note=note)
    copies = -(-setting.pick(50_000, 1_000_000) // len(cohort))
    _, loaded, peak = watched(
        f"for batch in cohort.augment(0.1, {copies}, shuffle=True, threads={threads}): pass",
        before=f"cohort = oncorigin.Cohort.load({str(path)!r}); cohort.features([0])",
    )
    yield Row(f"memory above the loaded cohort, {copies * len(cohort):,} rows", [peak - loaded], "MB")
