"""Users' small tables as people save them, read by polars into columns of text.

polars takes a tenth of a second to import, so it loads only when a table is read.
"""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.errors import InputError
from oncorigin.engine.io.bulk import as_text
from oncorigin.engine.io.columnar import arrow_batches, arrow_columns, is_arrow
from oncorigin.engine.io.files import InputFile, decode
from oncorigin.engine.io.headers import Accepts, Header, find_header, split_rows, with_row_names

if TYPE_CHECKING:
    import polars as pl

_SPARE_COLUMNS = 4  # read past the header's width, to notice rows that are too long
_BLOCK_CELLS = 1 << 21

type Spelling = Callable[[str], float]


class Limits(NamedTuple):
    """The most that a table may hold. Empty lines count, since reading them takes time too."""

    megabytes: int = 256
    lines: int = 2_000_000
    cells: int = 32_000_000

    def check(self, name: str, size: int, lines: int, width: int) -> None:
        for found, most, unit in zip((size / 2**20, lines, lines * width), self, ("MB", "lines", "cells"), strict=True):
            if found > most:
                raise InputError(f"{name}: is larger than the limit of {most:,} {unit}")


SMALL = Limits()


@dataclass(frozen=True)
class Rows:
    """A table as trimmed text, "" where a cell is empty. `cells` has a column for each name of `header`."""

    name: str
    header: list[str]
    cells: pl.DataFrame
    lines: Integers  # of each row in its file, from 1
    unit: str = "line"

    def __len__(self) -> int:
        return len(self.lines)

    def column(self, at: int) -> pl.Series:
        return self.cells.to_series(at)

    @cached_property
    def rows(self) -> list[list[str]]:
        """The cells as Python lists, for tables of a few rows."""
        return [list(row) for row in self.cells.iter_rows()]

    def error(self, row: int, cause: str, column: int | None = None) -> InputError:
        place = "" if column is None else f", column {self.header[column] or column + 1!r}"
        return InputError(f"{self.name}, {self.unit} {self.lines[row]}{place}: {cause}")

    def take(self, rows: Integers) -> Rows:
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def select(self, columns: Sequence[int]) -> Rows:
        return replace(self, header=[self.header[at] for at in columns], cells=self.cells[:, list(columns)])

    def numbers(self, columns: Sequence[int], spelled: Spelling) -> Floats:
        """These columns as a float64 matrix, a row a row.

        `spelled` is asked once about each distinct cell that is no plain number. It returns a number or NaN, or
        raises a ValueError that says what the cell should be.
        """
        import polars as pl

        if not len(self) or not columns:
            return np.empty((len(self), len(columns)))
        series = self.cells.get_columns()
        texts = pl.concat([series[at] for at in columns], rechunk=True)
        values = texts.cast(pl.Float64, strict=False).to_numpy(writable=True)
        odd, known = np.flatnonzero(~np.isfinite(values)), {}
        for text in texts[odd].unique(maintain_order=True):
            try:
                known[text] = float(spelled(text))
            except ValueError as error:
                column, row = divmod(texts.index_of(text) or 0, len(self))
                raise self.error(row, f"{text[:40]!r} is not {error}", columns[column]) from None
        if known:
            values[odd] = texts[odd].replace_strict(known, return_dtype=pl.Float64).to_numpy()
        return values.reshape(len(columns), len(self)).T

    @classmethod
    def of(cls, name: str, table: pa.Table, first_row: int = 1) -> Rows:
        """An Arrow table as text. A whole number has no decimals, though its column holds floats."""
        import polars as pl

        try:
            table.validate(full=True)
        except pa.ArrowInvalid as error:
            raise InputError(f"{name}: corrupt ({error})") from error
        frame = pl.DataFrame({str(at): _as_texts(column) for at, column in enumerate(table.columns)})
        rows = cls(name, table.column_names, frame, np.arange(len(frame)) + first_row, "row")
        return rows.take(np.flatnonzero(_filled(frame, 0)))


def _as_texts(column: pa.ChunkedArray) -> pl.Series:
    import polars as pl

    try:
        series = pl.Series(column)
        texts = series.cast(pl.String)
    except pl.exceptions.PolarsError, pl.exceptions.PanicException:  # such as lists, which no reader here uses
        return pl.Series([as_text(value) for value in column.to_pylist()], dtype=pl.String)
    if series.dtype.is_float():
        texts = series.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return texts.str.strip_chars().fill_null("")


def _filled(frame: pl.DataFrame, first: int) -> np.ndarray:
    """Whether each row has text in a column from `first` on."""
    import polars as pl

    if frame.width <= first:
        return np.zeros(len(frame), bool)
    return frame[:, first:].select(pl.any_horizontal(pl.all() != "")).to_series().to_numpy()


def _parse(text: str, separator: str, width: int) -> pl.DataFrame:
    """The first `width` cells of each line."""
    import polars as pl

    def read(lines: str) -> pl.DataFrame:
        data = f"{separator.join(map(str, range(width)))}\n{lines}".encode()
        options = {"infer_schema": False, "truncate_ragged_lines": True, "empty_string_is_null": False}
        return pl.read_csv(data, separator=separator, **options)  # type: ignore[arg-type]

    if separator != " " and not re.search(f'(?m)(?:^|[{separator}]) +"', text if ' "' in text else ""):
        try:
            return read(text)
        except pl.exceptions.PolarsError:
            pass
    # polars knows neither aligned columns nor a quotation mark inside a cell (5" tumour), so write these its way.
    strict = io.StringIO()
    rows = split_rows(io.StringIO(text, newline=None), separator)
    csv.writer(strict, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(rows)
    return read(strict.getvalue())


def _whole_cells(blocks: Iterator[bytes]) -> Iterator[bytes]:
    """Blocks that do not end inside a quoted cell of several lines."""
    for block in blocks:
        yield block + b"".join(islice(blocks, block.count(b'"') % 2))


def _text_rows(name: str, text: str, header: Header, line: int, headed: bool) -> Rows:
    """One block without its empty rows, comments and repeats of the header."""
    import polars as pl

    width = len(header.cells)
    try:
        frame = _parse(text, header.separator, width + _SPARE_COLUMNS)
    except (csv.Error, pl.exceptions.PolarsError) as error:
        raise InputError(f"{name}, from line {line}: cannot be split into cells ({str(error)[:80]})") from error
    table = Rows(name, header.cells + [""] * _SPARE_COLUMNS, frame, np.arange(len(frame)) + line)
    if '"' in text and len(frame) != text.count("\n", 0, -1) + 1:
        swallows = pl.all().str.contains("\n") & (
            pl.all().str.count_matches(header.separator, literal=True) >= width - 1
        )
        if (unclosed := frame.select(pl.any_horizontal(swallows)).to_series()).any():
            raise table.error(unclosed.arg_true()[0], "a quotation mark is not closed on its line")
    frame = frame.select(pl.all().str.strip_chars().fill_null(""))
    first = frame.to_series(0)
    kept = _filled(frame, 1) | ((first != "") & ~first.str.starts_with("#")).to_numpy()
    if headed:
        for row in (first == header.cells[0]).arg_true() if header.cells[0] else ():
            kept[row] &= list(frame.row(row)[:width]) != header.cells
        if (long := _filled(frame, width)).any():
            raise table.error(int(long.argmax()), f"has more cells than the header's {width}")
        frame = frame[:, :width]
    return Rows(name, table.header[: frame.width], frame, table.lines).take(np.flatnonzero(kept))


def row_blocks(file: InputFile, header: Header | None, headed: bool = True, limits: Limits = SMALL) -> Iterator[Rows]:
    """A table in pieces, so that a reader can keep only what it needs. Parquet and Arrow files have no `header`."""
    size, lines = 0, 0
    if header is None:
        width = len(next(arrow_batches(file)).columns)
        limits.check(file.name, 0, arrow_columns(file)[0], width)
        for piece in arrow_batches(file, rows=max(_BLOCK_CELLS // max(width, 1), 1000) // 8):
            limits.check(file.name, size := size + piece.nbytes, 0, 0)
            yield Rows.of(file.name, piece, lines + 1)
            lines += len(piece)
        return
    header = with_row_names(file, header) if headed else header
    width = len(header.cells)
    # Each block costs time for each column, so a wide table has larger blocks.
    blocks = file.blocks(header.end if headed else header.start, min(max(width << 12, _BLOCK_CELLS), 1 << 24))
    yield _text_rows(file.name, "", header, header.line, headed)
    for block in _whole_cells(blocks):
        line = header.line + headed + lines
        size, lines = size + len(block), lines + block.count(b"\n")
        limits.check(file.name, size, lines, width)
        yield _text_rows(file.name, decode(file.name, block, line), header, line, headed)


def join_rows(blocks: Iterable[Rows]) -> Rows:
    import polars as pl

    first, *rest = pieces = list(blocks)
    cells = pl.concat([piece.cells for piece in (rest or pieces)])
    return replace(first, cells=cells, lines=np.concatenate([piece.lines for piece in pieces]))


def locate(file: InputFile, accepts: Sequence[Accepts], wanted: str) -> Header | None:
    """The header by the first of `accepts` that finds one; None for a Parquet or Arrow file that has it."""
    if is_arrow(file):
        names = next(arrow_batches(file)).column_names
        if any(accept(names) for accept in accepts):
            return None
    else:
        file.require_text()
        if header := next(filter(None, (find_header(file, accept) for accept in accepts)), None):
            return header
        decode(file.name, file.head)
    raise InputError(f"{file.name}: found no {wanted}")


def read_rows(file: InputFile, accepts: Accepts, wanted: str, headed: bool = True) -> Rows:
    """Read a small table whole, from the first line that `accepts` takes.

    Without `headed`, that line is also the first row. `wanted` describes the line, for the error if there is none.
    """
    return join_rows(row_blocks(file, locate(file, [accepts], wanted), headed))
