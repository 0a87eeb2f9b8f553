"""Writing tables as text that spreadsheets, R and pandas all read as it was meant.

polars writes matrices. A few rows of results go through the csv module, which is done before polars has loaded.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

Record = Mapping[str, Any]
_FORMULA = re.compile(r"\s*[=+\-@]")
_VALUES_A_BLOCK = 1 << 21


def _cell(value: object) -> str:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    if value is None or value != value:
        return ""
    return f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)


def write_rows(file: IO[str], rows: Iterable[Iterable[object]]) -> None:
    """Text that a spreadsheet would run as a formula gets an apostrophe, and a float six digits."""
    csv.writer(file, delimiter="\t", lineterminator="\n").writerows(map(_cell, row) for row in rows)


def write_records(path: Path, records: Sequence[Record]) -> None:
    """A row for each record, and a column for each key that any has."""
    columns = list(dict.fromkeys(column for record in records for column in record))
    with path.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [columns, *([record.get(column) for column in columns] for record in records)])


def _joined(cells: Iterable[object]) -> str:
    write_rows(line := io.StringIO(), [cells])
    return line.getvalue().removesuffix("\n")


def write_matrix(path: Path, keys: Mapping[str, Sequence[object]], names: Sequence[str], matrix: np.ndarray) -> None:
    """The columns `keys`, then the matrix, whose columns are `names`. NaN is an empty cell."""
    import polars as pl

    heads = pl.Series([_joined(cells) for cells in zip(*keys.values(), strict=True)], dtype=pl.String)
    step = max(_VALUES_A_BLOCK // len(names), 1)
    with path.open("wb") as file:
        file.write(f"{_joined([*keys, *names])}\n".encode())
        for start in range(0, len(matrix), step):
            # As one long column, since polars is slow on the half a million columns of a methylation array.
            block = matrix[start : start + step]
            cells = pl.Series(block.ravel(), nan_to_null=True).cast(pl.String).fill_null("").reshape(block.shape)
            lines = pl.DataFrame({"keys": heads[start : start + step], "values": cells.arr.join("\t")})
            lines.write_csv(file, include_header=False, separator="\t", quote_style="never")
