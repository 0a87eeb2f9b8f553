"""For each layout, making room for a batch, and the job that fills it."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np

from oncorigin.engine.arrays import Floats, Integers, offsets_of
from oncorigin.engine.errors import InputError
from oncorigin.engine.sampling.batches import Batch, SparseBatch, VariantBatch
from oncorigin.engine.sampling.kernels.listing import Listed, close_gaps, list_draws
from oncorigin.engine.sampling.plans import Plan
from oncorigin.engine.sampling.sampler import MutationSampler

MOST_BATCH_BYTES = 16 << 30
_ALIGNMENT = 64  # what XLA needs to use a host array in place
_SHORTEST_LIST = 8

type Labels = tuple[Integers, Integers, Floats, Floats]  # sample, copy, rate and covariates
type Started[Rows] = tuple[Callable[[], None], Callable[[Labels], Rows]]


class Sampler(Protocol):
    @property
    def width(self) -> int: ...

    def dtype_for(self, plan: Plan) -> np.dtype:
        """The smallest type that holds every row of the plan."""

    def fill(self, counts: np.ndarray, progress: Integers, draws: Integers) -> None:
        """Fill rows claimed through `progress[0]` until none is left, counting them in `progress[1]`."""


class Writer[Rows](Protocol):
    @property
    def dtype(self) -> np.dtype: ...

    def start(self, draws: Integers, progress: Integers, spare: list[memoryview]) -> Started[Rows]:
        """The job, which any number of threads may run at once, and the call that then gives the batch."""


def check_batch_bytes(rows: int, size: int, advice: str = "give a smaller batch_size") -> None:
    if size > MOST_BATCH_BYTES:
        raise InputError(f"a batch of {rows:,} rows is over the limit of {MOST_BATCH_BYTES >> 30} GB; {advice}")


@dataclass(frozen=True)
class DenseWriter:
    sampler: Sampler
    dtype: np.dtype

    def start(self, draws: Integers, progress: Integers, spare: list[memoryview]) -> Started[Batch]:
        rows = draws.shape[1]
        size = rows * self.sampler.width * self.dtype.itemsize
        if not spare or len(memory := spare.pop()) != size:
            block = np.empty(size + _ALIGNMENT, np.uint8)
            memory = block[-block.ctypes.data % _ALIGNMENT :][:size].data
        flat = np.frombuffer(memory, self.dtype)
        weakref.finalize(flat, spare.append, memory).atexit = False  # every view keeps `flat` alive
        counts = flat.reshape(rows, self.sampler.width)
        return partial(self.sampler.fill, counts, progress, draws), lambda labels: Batch(counts, *labels)


def _listing_job(
    sampler: MutationSampler, out: Listed, progress: Integers, draws: Integers, most_items: int
) -> Callable[[], None]:
    arrays = sampler.cohort, sampler.columns, sampler.false_calls, sampler.extras
    bounds = sampler.most_columns, most_items, sampler.width
    return partial(list_draws, out, progress, draws, sampler.seed, *arrays, *bounds)


@dataclass(frozen=True)
class SparseWriter:
    sampler: MutationSampler
    dtype = np.dtype(np.int32)

    def start(self, draws: Integers, progress: Integers, spare: list[memoryview]) -> Started[SparseBatch]:
        most, width = self.sampler.most_variants(draws), self.sampler.width
        starts = offsets_of(np.minimum(most * self.sampler.most_columns, width))
        check_batch_bytes(len(most), 8 * starts[-1])
        indices, values = np.empty((2, starts[-1]), np.int32)
        out = Listed(starts, np.empty(len(most), np.int64), indices[:, None], values, as_lists=False)

        def finish(labels: Labels) -> SparseBatch:
            indptr = offsets_of(out.sizes).astype(np.int32)
            close_gaps(indices, starts, out.sizes)
            close_gaps(values, starts, out.sizes)
            return SparseBatch(indptr, indices[: indptr[-1]], values[: indptr[-1]], width, *labels)

        return _listing_job(self.sampler, out, progress, draws, int(most.max(initial=0))), finish


@dataclass(frozen=True)
class VariantWriter:
    sampler: MutationSampler
    length: int | None  # of every list; by default the next power of two, so that a model meets few shapes
    dtype = np.dtype(np.int32)

    def _length_for(self, most: int) -> int:
        return self.length or max(1 << (most - 1).bit_length(), _SHORTEST_LIST)

    def start(self, draws: Integers, progress: Integers, spare: list[memoryview]) -> Started[VariantBatch]:
        rows, most = draws.shape[1], int(self.sampler.most_variants(draws).max(initial=0))
        room, slots = self._length_for(most), self.sampler.most_columns
        check_batch_bytes(rows, rows * room * (4 * slots + 8), "give max_variants, or a smaller batch_size")
        columns, numbers = np.full((rows, room, slots), -1, np.int32), np.full((rows, room), -1, np.int32)
        starts = np.arange(rows + 1) * room
        out = Listed(starts, np.empty(rows, np.int64), columns.reshape(-1, slots), numbers.ravel(), as_lists=True)

        def finish(labels: Labels) -> VariantBatch:
            length = self._length_for(int(out.sizes.max(initial=0)))
            if len(self.sampler.origins):
                numbers[numbers >= 0] = self.sampler.origins[numbers[numbers >= 0]]
            used = (np.ascontiguousarray(values[:, :length]) for values in (columns, numbers))
            return VariantBatch(
                next(used), np.arange(length) < out.sizes[:, None], next(used), self.sampler.width, *labels
            )

        return _listing_job(self.sampler, out, progress, draws, most), finish
