"""Writing tables as text that spreadsheets, R and pandas all read as it was meant."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

Record = Mapping[str, Any]
_FORMULA = re.compile(r"\s*[=+\-@]")
_VALUES_A_BLOCK = 1 << 21


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return "'" + value if _FORMULA.match(value) else value
    if value is None or value != value:
        return ""
    return f"{value:.6g}" if isinstance(value, float | np.floating) else str(value)


def write_rows(file: IO[str], rows: Iterable[Iterable[Any]]) -> None:
    csv.writer(file, delimiter="\t", lineterminator="\n").writerows(map(_cell, row) for row in rows)


def write_records(path: Path, records: Sequence[Record]) -> None:
    columns = list(dict.fromkeys(column for record in records for column in record))
    with path.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [columns, *([record.get(column) for column in columns] for record in records)])


def write_matrix(path: Path, keys: Mapping[str, Sequence[Any]], names: Sequence[str], matrix: np.ndarray) -> None:
    """The columns `keys`, then the matrix. Arrow turns the numbers into text, a block at a time."""
    import pyarrow.compute as pc

    heads, step = zip(*keys.values(), strict=True), max(_VALUES_A_BLOCK // len(names), 1)
    with path.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [[*keys, *names]])
        for start in range(0, len(matrix), step):
            cells = pa.array(matrix[start : start + step].ravel(), from_pandas=True).cast(pa.string()).fill_null("")
            rows = pa.ListArray.from_arrays(np.arange(0, len(cells) + 1, len(names), dtype=np.int32), cells)
            for line, head in zip(pc.binary_join(rows, "\t").to_pylist(), heads, strict=False):
                write_rows(start_of_line := io.StringIO(), [head])
                file.write(f"{start_of_line.getvalue()[:-1]}\t{line}\n")
