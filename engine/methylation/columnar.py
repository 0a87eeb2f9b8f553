"""Methylation matrices in Parquet or Arrow files, or in memory."""

from collections.abc import Callable, Iterator

import pyarrow as pa

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.bulk import RowError, as_text
from oncorigin.engine.io.columnar import arrow_batches, arrow_columns
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.methylation.blocks import Matrix, has_probes, with_samples_in_rows
from oncorigin.engine.methylation.columns import value_columns
from oncorigin.engine.methylation.manifest import probe_name
from oncorigin.engine.methylation.source import Block, Blocks

_BLOCK_VALUES = 1 << 24
_FIRST_ROWS = 200


def open_arrow(name: str, file: InputFile | None, start: pa.Table, keys: pa.Table) -> Blocks | None:
    """The table's values, or None if it holds no methylation.

    `start` is the whole table, or only has the columns of `file`. `keys` holds the first columns of text.
    """
    header = start.column_names
    if len(set(header)) < len(header):
        raise InputError(f"{name}: two columns have the same name")
    rows, read = arrow_columns(file) if file else (start.num_rows, start.select)
    if has_probes(header):
        others = [cell for cell in header if not probe_name(cell)][:100]
        cells = dict(zip(others, _first_cells(name, read(others), 20), strict=True))
        width = max(map(header.index, others), default=-1) + 1
        first_rows = [
            [cells[cell][row] if cell in cells else "" for cell in header[:width]] for row in range(min(rows, 20))
        ]
        matrix = with_samples_in_rows(header, first_rows)
    else:
        first = zip(keys.column_names, _first_cells(name, keys, _FIRST_ROWS), strict=True)
        key = next((header.index(cell) for cell, cells in first if any(map(probe_name, cells))), None)
        if key is None:
            return None
        matrix = Matrix(header, key, value_columns(name, header, _value_cells(name, file, start, key)))
    return (lambda _: _blocks(name, matrix, rows, read)) if matrix.columns else None


def _first_cells(name: str, table: pa.Table, rows: int) -> list[list[str]]:
    try:
        return [[as_text(value) for value in column.to_pylist()] for column in table.slice(0, rows).columns]
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: corrupt ({error})") from error


def _value_cells(name: str, file: InputFile | None, start: pa.Table, key: int) -> dict[int, list[str]]:
    """The first cells of every column but the probes'; the more columns, the fewer."""
    rows = min(max(100_000 // start.num_columns, 10), _FIRST_ROWS)
    top = next(filter(len, arrow_batches(file, rows=rows)), start) if file else start
    return {at: cells for at, cells in enumerate(_first_cells(name, top, rows)) if at != key}


def _blocks(name: str, matrix: Matrix, rows: int, read: Callable[[list[str]], pa.Table]) -> Iterator[Block]:
    """A few whole columns at a time, which bounds memory whatever the table's shape."""
    size, down = max(_BLOCK_VALUES // max(rows, 1), 1), list[str]()
    for first in range(0, len(matrix.columns), size):
        part = matrix._replace(columns=matrix.columns[first : first + size])
        wanted = sorted({at for column in part.columns for at in (matrix.key, *column.places) if at is not None})
        table = read([matrix.header[at] for at in wanted])
        # polars hands over string views, which few Arrow functions take.
        pieces = (column.cast(pa.string()) if "string" in str(column.type) else column for column in table.columns)
        try:
            columns = dict(zip(wanted, pieces, strict=True))
            down = down or part.row_names(columns)
            yield part.block(columns, down)
        except RowError as error:
            raise InputError(f"{name}, row {error.row + 1}: {error.cause}") from None
        except pa.ArrowException as error:
            raise InputError(f"{name}: its columns must hold numbers or text ({error})") from None
