"""A cohort's features as one table, with a named column for each."""

import csv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, to_table
from oncorigin.engine.cohorts.base import Cohort, as_cohort
from oncorigin.engine.cohorts.covariates import Covariates
from oncorigin.engine.cohorts.drawing import Blocks
from oncorigin.engine.errors import InputError
from oncorigin.engine.io.files import LONGEST_LINE
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.tsv import write_matrix

if TYPE_CHECKING:
    import anndata

_MARK = {b"oncorigin": b"features"}


def write_wide_parquet(path: Path, keys: Mapping[str, Sequence[str]], names: Sequence[str], matrix: np.ndarray) -> None:
    """The columns `keys`, then one named column for each of the matrix's."""
    _write_parquet(path, pa.Table.from_arrays([*map(pa.array, keys.values()), *_columns(matrix)], [*keys, *names]))


def _columns(matrix: np.ndarray) -> list[pa.ChunkedArray]:
    return to_table(**{str(at): column for at, column in enumerate(matrix.T)}).columns


def _write_parquet(path: Path, table: pa.Table) -> None:
    import pyarrow.parquet as pq

    pq.write_table(table, path, compression="zstd", use_dictionary=False, write_statistics=False)


@dataclass(frozen=True)
class FeatureTable:
    source: Cohort
    cohort: Cohort  # in the blocks that were asked for
    values: np.ndarray  # (samples, features)
    known: Flags | None
    facts: Covariates

    @property
    def names(self) -> list[str]:
        return [*self.cohort.layout.names, *self.facts.names]

    def to_arrow(self) -> pa.Table:
        columns = _columns(self.values)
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

    def was_written_to(self, file: Path) -> bool:
        """Whether a TSV file is a table of features: it starts with bins, or has this table's rows and first columns.

        Other samples' spectra or betas under the same header may be the user's own data.
        """
        with file.open(encoding="utf-8", errors="replace", newline="") as lines:
            header = lines.readline(LONGEST_LINE).rstrip("\n").split("\t")
            if header[:3] == ["sample", "chr1.0", "chr1.1"]:
                return True
            if header[:2] not in (["sample", self.names[0]], ["sample", self.source.layout.names[0]]):
                return False
            names = [next(csv.reader([line.partition("\t")[0]], delimiter="\t")) for line in lines]
        return [name.lstrip("'") for cells in names for name in cells] == [
            name.lstrip("'") for name in self.cohort.samples
        ]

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
    return FeatureTable(source, cohort, values, cohort.known_columns(), cohort.covariates(facts))


def _is_our_parquet(file: Path) -> bool:
    import pyarrow.parquet as pq

    try:
        return pq.read_schema(file).metadata == _MARK
    except pa.ArrowException:
        return False


def write_features(
    cohort: Cohort | PathLike,
    output: PathLike,
    *,
    blocks: Blocks | None = None,
    threads: int | None = None,
    force: bool = False,
) -> None:
    """Write a row for each sample: `sample`, then a named column for each feature.

    Parameters
    ----------
    output
        A name that ends in .parquet or .tsv.
    blocks
        The blocks to count in, by default the cohort's own, and any of the facts `sex`, `age`, `copy_number`, `assay`
        and `burden`. A count that a sample cannot fill, or that lies outside its assay, is empty.

    >>> write_features(cohort, "features.tsv", blocks=["spectrum", "indels"])
    """
    if (suffix := Path(output).suffix.lower()) not in (".parquet", ".tsv"):
        raise InputError(f"{output}: the name must end in .parquet or .tsv")
    cohort = as_cohort(cohort)
    table = feature_table(cohort, blocks, threads)
    is_ours = _is_our_parquet if suffix == ".parquet" else table.was_written_to
    with Output(output, "features", force, (cohort,), is_ours).writing() as file:
        if suffix == ".parquet":
            _write_parquet(file, table.to_arrow().replace_schema_metadata(_MARK))
        else:
            write_matrix(file, {"sample": cohort.samples}, table.names, table.to_matrix())
