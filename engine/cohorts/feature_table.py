"""A cohort's features as one table, with a named column for each."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, to_table
from oncorigin.engine.cohorts.covariates import Covariates
from oncorigin.engine.cohorts.drawing import Blocks
from oncorigin.engine.errors import InputError

if TYPE_CHECKING:
    import anndata

    from oncorigin.engine.cohorts.base import Cohort


def columns_of(matrix: np.ndarray) -> list[pa.ChunkedArray]:
    return to_table(**{str(at): column for at, column in enumerate(matrix.T)}).columns


@dataclass(frozen=True)
class FeatureTable:
    cohort: Cohort  # in the blocks that were asked for
    values: np.ndarray  # (samples, features)
    known: Flags | None
    facts: Covariates

    @property
    def names(self) -> list[str]:
        return [*self.cohort.layout.names, *self.facts.names]

    def to_arrow(self) -> pa.Table:
        columns = columns_of(self.values)
        for at in np.flatnonzero(~self.known.all(axis=0)) if self.known is not None else ():
            columns[at] = pa.array(self.values[:, at], mask=~self.known[:, at])  # type: ignore[index]
        facts = [pa.array(column, from_pandas=True) for column in self.facts.values.T]
        return pa.Table.from_arrays([pa.array(self.cohort.samples), *columns, *facts], ["sample", *self.names])

    def to_matrix(self) -> np.ndarray:
        """Floats with NaN if a count is unknown or there are facts, and else the values as they are."""
        if self.known is None and not self.facts.names:
            return self.values
        counts = self.values if self.known is None else np.where(self.known, self.values, np.nan)
        return np.hstack([counts, self.facts.values], dtype=np.float32)

    def to_anndata(self, sheet: pa.Table) -> anndata.AnnData:
        try:
            import anndata
            import pandas as pd
        except ImportError as error:
            raise InputError("to_anndata needs the extra `anndata`: install `oncorigin[anndata]`") from error
        blocks = [name for name, span in self.cohort.layout.spans.items() for _ in range(span.stop - span.start)]
        features = pd.DataFrame({"block": blocks + [name.partition(":")[0] for name in self.facts.names]}, self.names)
        return anndata.AnnData(self.to_matrix(), obs=pd.DataFrame(sheet.to_pydict(), self.cohort.samples), var=features)


def feature_table(source: Cohort, blocks: Blocks | None = None, threads: int | None = None) -> FeatureTable:
    cohort, facts = source.counts_and_facts(blocks, threads)
    values = cohort.features(threads=threads)
    # Signed and wide enough that sums and differences of columns do not wrap.
    values = values if values.dtype.kind == "f" else values.astype(np.int32)
    return FeatureTable(cohort, values, cohort.known_columns(), cohort.covariates(facts))
