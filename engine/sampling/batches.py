"""The three ways to write the same draws: dense rows, sparse rows and lists of variants.

Every batch has `sample`, each row's index into `cohort.samples`; the draw's `copy` and `rate`; and `covariates`, the
facts about the sample that were asked for, as float32 (rows, covariates) with NaN where unknown. The arrays are the
reader's to keep: memory is reused only once nothing refers to it.
"""

from __future__ import annotations  # for `inspect` and notebooks: some are of modules that load later

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Floats, Integers, to_table

if TYPE_CHECKING:
    from scipy.sparse import csr_array

LAYOUTS = ("dense", "sparse", "variants")


def _record_batch(batch: AnyBatch, **columns: pa.Array) -> pa.RecordBatch:
    shared = to_table(sample=batch.sample, copy=batch.copy, rate=batch.rate)
    if batch.covariates.shape[1]:
        shared = shared.append_column("covariates", to_table(values=batch.covariates)[0])
    return pa.table({**columns, **dict(zip(shared.column_names, shared.columns, strict=True))}).to_batches()[0]


def _lists(offsets: Integers, values: np.ndarray) -> pa.Array:
    return pa.ListArray.from_arrays(offsets.astype(np.int32), to_table(values=values)[0].chunk(0))


class Covariates(NamedTuple):
    """Facts about each sample of a cohort."""

    names: tuple[str, ...]
    values: Floats  # float32 (samples, names); NaN where unknown


class Batch(NamedTuple):
    """Dense rows."""

    counts: np.ndarray  # (rows, features); for methylation, betas with NaN where a probe is hidden
    sample: Integers
    copy: Integers
    rate: Floats
    covariates: Floats

    def to_arrow(self) -> pa.RecordBatch:
        """The same memory as an Arrow record batch, with `counts` as a fixed-size list."""
        return _record_batch(self, counts=to_table(counts=self.counts)[0].chunk(0))

    def to_csr(self) -> csr_array:
        from scipy.sparse import csr_array

        return csr_array(self.counts)


class SparseBatch(NamedTuple):
    """Row i has the counts `values[indptr[i]:indptr[i + 1]]` in the columns `indices[...]`, which ascend."""

    indptr: Integers
    indices: Integers
    values: Integers
    width: int
    sample: Integers
    copy: Integers
    rate: Floats
    covariates: Floats

    def to_arrow(self) -> pa.RecordBatch:
        """The same memory as an Arrow record batch, with `indices` and `values` as lists."""
        return _record_batch(self, indices=_lists(self.indptr, self.indices), values=_lists(self.indptr, self.values))

    def to_csr(self) -> csr_array:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.indices, self.indptr), shape=(len(self.sample), self.width))


class VariantBatch(NamedTuple):
    """Each draw's variants, padded to one length, for models that attend to them."""

    columns: Integers  # (rows, length, slots): the features that each variant counts for; -1 in an unused slot
    mask: Flags  # (rows, length): False for padding
    variant: Integers  # (rows, length): the row of `cohort.variants()`; -1 for padding, false calls and blood
    width: int
    sample: Integers
    copy: Integers
    rate: Floats
    covariates: Floats

    def to_arrow(self) -> pa.RecordBatch:
        """An Arrow record batch, with `columns` and `variant` as lists without padding."""
        offsets = np.r_[0, self.mask.sum(axis=1).cumsum()]
        return _record_batch(
            self, columns=_lists(offsets, self.columns[self.mask]), variant=_lists(offsets, self.variant[self.mask])
        )

    def to_csr(self) -> csr_array:
        """The rows of counts that these variants make."""
        from scipy.sparse import coo_array

        used = self.columns >= 0
        entries = np.ones(used.sum(), np.int32), (np.nonzero(used)[0], self.columns[used])
        return coo_array(entries, shape=(len(self.sample), self.width)).tocsr()


type AnyBatch = Batch | SparseBatch | VariantBatch
