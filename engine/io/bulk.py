"""Chosen columns of a large text table, a block at a time, as the Arrow arrays that kernels read."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.csv
from numpy.typing import DTypeLike

from oncorigin.engine.arrays import read_only
from oncorigin.engine.io.files import NOT_TEXT, text_of
from oncorigin.engine.io.headers import split_rows

CODED = pa.dictionary(pa.int32(), pa.binary())  # for columns with few distinct values


class RowError(Exception):
    """A fault in row `row` of a block. Whoever knows where the block began turns it into an `InputError`."""

    def __init__(self, row: int, cause: str) -> None:
        self.row, self.cause = row, cause


def as_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else str(value).strip()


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
    try:
        values = column.dictionary.to_pylist()
    except UnicodeDecodeError:  # a damaged Parquet file
        return distinct(column.dictionary_decode().cast(pa.string()).view(pa.binary()))
    indices = column.indices
    if indices.null_count:
        values, indices = [*values, None], indices.cast(pa.int32()).fill_null(len(values))
    codes = indices.to_numpy()
    if column.dictionary.type == pa.binary() and all(value and value.isascii() for value in values):
        return [value.decode().strip() for value in values], codes  # a million probe names come this way
    for at, value in enumerate(values):
        if isinstance(value, bytes) and (value := text_of(value)) is None:
            raise RowError(int(np.argmax(codes == at)), NOT_TEXT)
        values[at] = as_text(value)
    return values, codes


def map_text(column: pa.Array, function: Callable[[str], object], dtype: DTypeLike) -> np.ndarray:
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
