"""A table's headings and first rows, and its blocks, whether it is text, Parquet, Arrow or in memory."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice, takewhile

import pyarrow as pa

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.bulk import Dialect, as_text
from oncorigin.engine.io.columnar import arrow_batches
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.headers import Header, plain, rows_after, with_row_names
from oncorigin.engine.variants.readers.source import Block
from oncorigin.engine.variants.readers.tables.records import ArrowColumns

_FIRST_ROWS = 50
_SECTION = re.compile(rb'^"?\[', re.MULTILINE)
_EMPTY_SECTION = re.compile(rb"^NA[\t,; ]*(?=\r?$)", re.MULTILINE)


@dataclass
class TextTable:
    file: InputFile
    separator: str
    cells: list[str]
    rows: list[list[str]]  # the first few
    start: int  # the byte of the file's head at which the rows start
    line: int
    quoted: bool
    is_section: bool = False  # it ends where the file's next [Section] starts
    unit = "line"

    @classmethod
    def under(cls, file: InputFile, header: Header, headings: list[str] | None = None) -> TextTable:
        """The table under a header, or with `headings`, the one of which `header` is the first row."""
        start, line = (header.start, header.line) if headings else (header.end, header.line + 1)
        rows = rows_after(file, start, header.separator, _FIRST_ROWS)
        rows = [row for row in takewhile(lambda row: row[0][:1] != "[", rows) if row[0][:1] != "#"]
        cells = list(headings or header.cells)
        if rows and plain(cells[-1]) == "otherinfo":  # older ANNOVAR heads only the first of these columns
            cells += [f"Otherinfo{at}" for at in range(2, max(map(len, rows)) - len(cells) + 2)]
        elif not headings and any(len(row) > len(cells) for row in rows):
            cells = with_row_names(file, header).cells
        # A tab-separated file quotes its cells only if it quotes its header: MAFs hold stray quotation marks.
        quoted = header.separator != "\t" or b'"' in file.head[header.start : header.end]
        return cls(file, header.separator, cells, rows, start, line, quoted)

    @property
    def name(self) -> str:
        return self.file.name

    def parser(self, kinds: Mapping[int, pa.DataType], least: int) -> Dialect:
        return Dialect(self.separator, len(self.cells), tuple(kinds.items()), least, self.quoted)

    def blocks(self, parser: object, ahead: bool = False) -> Iterator[Block]:
        """With `ahead`, from a second opening of the file, so that the first can still be read."""
        if not ahead:
            yield from self._blocks_of(self.file)
            return
        with InputFile(self.file.path) as again:
            while len(again.head) < self.start and again.extend_head():
                pass
            yield from self._blocks_of(again)

    def _blocks_of(self, file: InputFile) -> Iterator[bytes]:
        for block in file.blocks(self.start):
            if not self.is_section:
                yield block
                continue
            end = _SECTION.search(block)
            if own := _EMPTY_SECTION.sub(b"", block[: end.start()] if end else block):
                yield own
            if end:
                return


@dataclass
class ArrowTable:
    file: InputFile | None
    table: pa.Table  # all of it, or a file's columns without rows
    line, unit = 1, "row"

    def __post_init__(self) -> None:
        self.name = self.file.name if self.file else "the table"
        self.cells: list[str] = self.table.column_names
        start = (
            next(islice(arrow_batches(self.file, rows=_FIRST_ROWS), 1, None), self.table) if self.file else self.table
        )
        columns = (_as_texts(column.slice(0, _FIRST_ROWS)) for column in start.columns)
        self.rows = [list(row) for row in zip(*columns, strict=True)]

    def is_nested(self, at: int) -> bool:
        return bool(pa.types.is_nested(self.table.schema.field(at).type))

    def parser(self, kinds: Mapping[int, pa.DataType], least: int) -> ArrowColumns:
        for at in kinds:
            if self.is_nested(at):
                kind = self.table.schema.field(at).type
                raise InputError(
                    f"{self.name}: column {self.cells[at]!r} holds {kind}, where text or numbers are needed"
                )
            if self.cells.count(self.cells[at]) > 1:
                raise InputError(f"{self.name}: has two columns named {self.cells[at]!r}")
        return ArrowColumns(tuple((at, self.cells[at]) for at in kinds))

    def blocks(self, parser: object, ahead: bool = False) -> Iterator[Block]:
        assert isinstance(parser, ArrowColumns)
        if not self.file:
            return iter(self.table.to_batches(1 << 18))
        return islice(arrow_batches(self.file, [name for _, name in parser.names]), 1, None)


def _as_texts(column: pa.ChunkedArray) -> list[str]:
    try:
        return [as_text(cell.decode("latin-1") if isinstance(cell, bytes) else cell) for cell in column.to_pylist()]
    except ValueError, OverflowError:  # such as a time that Python cannot hold, in a column that is never read
        return [""] * len(column)


type Table = TextTable | ArrowTable


def first_cells(table: Table, at: int) -> list[str]:
    """A column's cells in the first rows."""
    return [row[at] if at < len(row) else "" for row in table.rows]
