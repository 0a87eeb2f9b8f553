"""Tables as people save them: any usual separator, a title above the header, empty rows, any letter case."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from oncorigin.engine.arrays import read_only
from oncorigin.engine.errors import InputError
from oncorigin.engine.io.files import LONGEST_LINE, InputFile, decode

MISSING = frozenset(["", ".", "na", "n/a", "nan", "null", "none", "#n/a"])
CODED = pa.dictionary(pa.int32(), pa.binary())  # for columns with few distinct values
_SEPARATORS = "\t,;| "
_MOST_TITLE_LINES = 1000
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))


class RowError(Exception):
    """A fault in row `row` of a block. Whoever knows where the block began turns it into an `InputError`."""

    def __init__(self, row: int, cause: str) -> None:
        self.row, self.cause = row, cause


def plain(name: str) -> str:
    """A column name without case, spacing or punctuation."""
    return re.sub(r"[\W_]+", "", name.lower())


def find_columns(cells: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """For each role, the first column that bears its most preferred name."""
    places = {plain(cell): at for at, cell in reversed(list(enumerate(cells)))}
    found = {role: [places[plain(name)] for name in names if plain(name) in places] for role, names in aliases.items()}
    return {role: columns[0] for role, columns in found.items() if columns}


def split_rows(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[list[str]]:
    if separator == " ":  # runs of spaces, as in aligned text
        lines = (line.strip(" \r\n") for line in lines)
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting):
        yield [cell.strip() for cell in row]


class Header(NamedTuple):
    cells: list[str]
    separator: str
    line: int  # from 1
    start: int  # the bytes of `head` that the line takes
    end: int


def find_header(file: InputFile, accepts: Callable[[list[str]], object]) -> Header | None:
    """The first line that some separator splits into cells that `accepts` takes."""
    start = 0
    for number, line in enumerate(islice(io.BytesIO(file.head), _MOST_TITLE_LINES), 1):
        text = line.decode("utf-8", "replace").replace("\r", "")
        for separator in [mark for mark in _SEPARATORS if mark in text.strip(" ")] or ["\t"]:
            cells = next(split_rows([text], separator), [])
            if any(cells) and accepts(cells):
                return Header(cells, separator, number, start, start + len(line))
            if separator == "\t":  # a line with tabs is split by nothing else
                break
        start += len(line)
    return None


@contextmanager
def _reading_arrow(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.name}: cut off or corrupt ({error})") from error


def _open_arrow(file: InputFile) -> Any:
    """A Parquet reader, or a mapped table. Opened once: a very wide file's footer takes seconds to read."""
    if file.columnar is None and file.magic.startswith(b"PAR1"):
        import pyarrow.parquet as pq

        file.columnar = pq.ParquetFile(file.path, pre_buffer=False, page_checksum_verification=True)
    elif file.columnar is None:
        reader = pa.ipc.open_file if file.magic.startswith(b"ARROW1") else pa.ipc.open_stream
        file.columnar = reader(pa.memory_map(file.name)).read_all()
        file.columnar.validate(full=True)
    return file.columnar


def arrow_batches(file: InputFile, columns: list[str] | None = None, rows: int = 1 << 18) -> Iterator[pa.Table]:
    """A Parquet or Arrow file in pieces. The first piece is empty, and shows the columns."""
    with _reading_arrow(file):
        if isinstance(data := _open_arrow(file), pa.Table):
            schema, batches = data.schema, data.select(columns or data.column_names).to_batches(rows)
        else:
            schema, batches = data.schema_arrow, data.iter_batches(rows, columns=columns)
        yield pa.Table.from_batches([], schema)
        yield from (pa.Table.from_batches([batch]) for batch in batches)


def arrow_columns(file: InputFile) -> tuple[int, Callable[[list[str]], pa.Table]]:
    """A Parquet or Arrow file's number of rows, and a function that reads whole columns."""
    data = _open_arrow(file)

    def read(columns: list[str]) -> pa.Table:
        with _reading_arrow(file):
            return data.select(columns) if isinstance(data, pa.Table) else data.read(columns)

    return (len(data) if isinstance(data, pa.Table) else data.metadata.num_rows), read


def is_arrow(file: InputFile) -> bool:
    return file.magic.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"))


def as_text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


class Rows(NamedTuple):
    """A small table as text. Every row is as long as the header."""

    name: str
    header: list[str]
    rows: list[list[str]]
    lines: list[int]

    def error(self, row: int, cause: str) -> InputError:
        return InputError(f"{self.name}, line {self.lines[row]}: {cause}")

    @classmethod
    def of(cls, name: str, table: pa.Table) -> Rows:
        rows = [list(map(as_text, row)) for row in zip(*(cells.to_pylist() for cells in table.columns), strict=True)]
        return cls(name, table.column_names, rows, list(range(1, len(rows) + 1)))


def has_row_names(width: int, rows: Sequence[Sequence[str]]) -> bool:
    """R leaves out the name of its row names, so that rows are one cell longer than the header's `width`.

    A few longer rows are stray cells, and taking them for that would shift every column.
    """
    return 2 * sum(len(row) == width + 1 and bool(row[-1]) for row in rows) >= max(len(rows), 1)


def read_rows(
    file: InputFile, accepts: Callable[[list[str]], object], wanted: str, headed: bool = True, largest: int = 256 << 20
) -> Rows:
    """Read a small table whole. Without `headed`, the accepted line is also the first row."""
    if is_arrow(file):
        table = Rows.of(file.name, pa.concat_tables(arrow_batches(file)))
        if not accepts(table.header):
            raise InputError(f"{file.name}: found no {wanted}")
        return table
    file.require_text()
    if not (header := find_header(file, accepts)):
        decode(file.name, file.head)
        raise InputError(f"{file.name}: found no {wanted}")
    data = bytearray()
    for block in file.blocks(header.start):
        data += block
        if len(data) > largest:
            raise InputError(f"{file.name}: is larger than the limit of {largest >> 20} MB")
    text = io.StringIO(decode(file.name, bytes(data), header.line), newline=None)
    table = Rows(file.name, header.cells, [], [])
    width = len(header.cells)
    try:
        for line, row in islice(enumerate(split_rows(text, header.separator), header.line), headed, None):
            if not any(row) or (row[0].startswith("#") and not any(row[1:])) or (headed and row == header.cells):
                continue
            if any("\n" in cell and cell.count(header.separator) >= width - 1 for cell in row):
                raise InputError(f"{file.name}, line {line}: a quotation mark is not closed on its line")
            table.rows.append(row)
            table.lines.append(line)
    except csv.Error as error:
        raise InputError(f"{file.name}: a quotation mark is never closed ({error})") from error
    if not headed:
        width = max([width, *map(len, table.rows)])
    elif has_row_names(width, table.rows):
        table.header.insert(0, "")
        width += 1
    for at, row in enumerate(table.rows):
        if any(row[width:]):
            raise table.error(at, f"has {len(row)} cells, and the header {width}")
        row[width:] = [""] * (width - len(row))
    return table


@dataclass(frozen=True)
class Dialect:
    """How to read chosen columns of a large table's lines in bulk."""

    separator: str
    width: int
    columns: tuple[tuple[int, pa.DataType], ...]
    least: int  # shorter rows are an error; editors do strip empty cells from the end
    quoted: bool = True

    def parse(self, block: bytes) -> dict[int, pa.Array]:
        """The columns, with one row for each line. Blank lines and comments are rows of empty cells."""
        if self.separator != " ":
            try:
                columns = self._parse(block, self.separator, self.quoted)
                rows = len(next(iter(columns.values())))
                if not self.quoted or b'"' not in block or rows >= block.count(b"\n", 0, -1) + 1:
                    return columns  # else a stray quotation mark has swallowed lines
            except pa.ArrowInvalid:
                pass
        return self._parse(self._regular(block), "\t", quoted=False)

    def _parse(self, block: bytes, separator: str, quoted: bool) -> dict[int, pa.Array]:
        types = {str(column): kind for column, kind in self.columns}
        names = list(map(str, range(self.width)))
        table = pyarrow.csv.read_csv(
            pa.py_buffer(block),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            pyarrow.csv.ParseOptions(delimiter=separator, quote_char=quoted and '"', ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(include_columns=list(types), column_types=types),
        )
        return {int(name): whole(table[name]) for name in types}

    def _regular(self, block: bytes) -> bytes:
        """Rewrite the lines with exactly `width` tab-separated cells, or say which line cannot be."""
        lines = block.decode("latin-1").replace("\r", "").removesuffix("\n").split("\n")
        for row, line in enumerate(lines):
            cells = next(split_rows([line], self.separator, self.quoted), [])
            if line.startswith("#CHROM"):
                raise RowError(row, "a second header: were several files joined into one?")
            if not any(cells) or line.startswith("#"):
                cells = []
            elif len(cells) < self.width and row == len(lines) - 1 and not block.endswith(b"\n"):
                raise RowError(row, f"cut off: the last line has {len(cells)} of {self.width} columns")
            elif len(cells) < self.least or any(cells[self.width :]):
                raise RowError(row, f"has {len(cells)} columns, where {self.width} are expected")
            cells = [cell.replace("\t", " ") for cell in cells[: self.width]]
            lines[row] = "\t".join(cells + [""] * (self.width - len(cells)))
        return "\n".join([*lines, ""]).encode("latin-1")


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def distinct(column: pa.Array) -> tuple[list[str], np.ndarray]:
    """A column's distinct values as trimmed text, and each row's index among them."""
    if not pa.types.is_dictionary(column.type):
        column = column.dictionary_encode()
    values = column.dictionary.to_pylist()
    indices = column.indices
    if indices.null_count:
        values, indices = [*values, None], indices.cast(pa.int32()).fill_null(len(values))
    codes = indices.to_numpy()
    for at, value in enumerate(values):
        try:
            values[at] = as_text(value.decode("utf-8") if isinstance(value, bytes) else value)
        except UnicodeDecodeError:
            raise RowError(int(np.argmax(codes == at)), "not UTF-8 text; save the file as UTF-8") from None
    return values, codes


def map_text(column: pa.Array, function: Callable[[str], Any], dtype: Any) -> np.ndarray:
    """`function` of every cell, called once for each distinct value."""
    values, codes = distinct(column)
    results = np.array([function(value) for value in values], dtype)
    return np.full(len(codes), results[0]) if len(results) == 1 else results.take(codes)


def text_buffers(column: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """A column as kernels read text: cell i is `data[offsets[i]:offsets[i + 1]]`."""
    if column.type not in (pa.binary(), pa.string()):
        column = column.cast(pa.binary() if "binary" in str(column.type) else pa.string())
    if column.null_count:
        column = column.fill_null("")
    _, offsets, data = column.buffers()
    ends = np.frombuffer(offsets or bytes(4), np.int32)[column.offset : column.offset + len(column) + 1]
    return read_only(ends), read_only(np.frombuffer(data or b"", np.uint8))
