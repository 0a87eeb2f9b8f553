"""Writing a cohort's features to a file."""

import csv
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oncorigin.engine.cohorts.base import Cohort, as_cohort
from oncorigin.engine.cohorts.drawing import Blocks
from oncorigin.engine.cohorts.feature_table import FeatureTable, columns_of, feature_table
from oncorigin.engine.errors import InputError
from oncorigin.engine.io.files import LONGEST_LINE
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.tsv import write_matrix

if TYPE_CHECKING:
    pass

_MARK = {b"oncorigin": b"features"}


def write_wide_parquet(path: Path, keys: Mapping[str, Sequence[str]], names: Sequence[str], matrix: np.ndarray) -> None:
    """The columns `keys`, then one named column for each of the matrix's."""
    _write_parquet(path, pa.Table.from_arrays([*map(pa.array, keys.values()), *columns_of(matrix)], [*keys, *names]))


def _write_parquet(path: Path, table: pa.Table) -> None:
    import pyarrow.parquet as pq

    pq.write_table(table, path, compression="zstd", use_dictionary=False, write_statistics=False)


def _is_our_tsv(table: FeatureTable, source: Cohort, file: Path) -> bool:
    """Whether a TSV file is a table of features: it starts with bins, or has this table's rows and first columns.

    Other samples' spectra or betas under the same header may be the user's own data.
    """
    with file.open(encoding="utf-8", errors="replace", newline="") as lines:
        header = lines.readline(LONGEST_LINE).rstrip("\n").split("\t")
        if header[:3] == ["sample", "chr1.0", "chr1.1"]:
            return True
        if header[:2] not in (["sample", table.names[0]], ["sample", source.layout.names[0]]):
            return False
        names = [next(csv.reader([line.partition("\t")[0]], delimiter="\t")) for line in lines]
    return [name.lstrip("'") for cells in names for name in cells] == [
        name.lstrip("'") for name in table.cohort.samples
    ]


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
    is_ours = _is_our_parquet if suffix == ".parquet" else partial(_is_our_tsv, table, cohort)
    with Output(output, "features", force, (cohort,), is_ours).writing() as file:
        if suffix == ".parquet":
            _write_parquet(file, table.to_arrow().replace_schema_metadata(_MARK))
        else:
            write_matrix(file, {"sample": cohort.samples}, table.names, table.to_matrix())
