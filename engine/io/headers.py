"""Finding a table's header, separator and columns, whatever its title lines and letter case."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from oncorigin.engine.io.files import LONGEST_LINE, InputFile, decode_loosely

MISSING = frozenset(["", ".", "na", "n/a", "nan", "null", "none", "#n/a"])
_SEPARATORS = "\t,;| "
_MOST_TITLE_LINES = 1000
_PUNCTUATION = re.compile(r"[\W_]+")
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))

type Accepts = Callable[[list[str]], object]


def plain(name: str) -> str:
    """A column name without case, spacing or punctuation."""
    return _PUNCTUATION.sub("", name.lower())


@lru_cache(maxsize=256)
def _plain_names(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(map(plain, names))


def find_columns(cells: Sequence[str], aliases: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """For each role, the first column that bears its most preferred name.

    >>> find_columns(["Sample ID", "x", "CHR"], {"sample": ["sample", "sample_id"], "donor": ["donor"]})
    {'sample': 0}
    """
    places, found = {plain(cell): at for at, cell in reversed(list(enumerate(cells)))}, {}
    for role, names in aliases.items():
        if not places.keys().isdisjoint(known := _plain_names(tuple(names))):
            found[role] = next(places[name] for name in known if name in places)
    return found


def split_rows(lines: Iterable[str], separator: str, quoted: bool = True) -> Iterator[list[str]]:
    """Trimmed cells, line by line: for a file's first lines, and for the lines that bulk readers refuse."""
    if separator == " ":  # runs of spaces, as in aligned text
        lines = (line.strip(" \r\n") for line in lines)
    for row in csv.reader(lines, delimiter=separator, skipinitialspace=True, quotechar='"' if quoted else None):
        yield [cell.strip() for cell in row]


class Header(NamedTuple):
    cells: list[str]
    separator: str
    line: int  # from 1
    start: int  # the bytes of `head` that the line takes
    end: int


def find_header(file: InputFile, accepts: Accepts) -> Header | None:
    """The first line that some separator splits into cells that `accepts` takes."""
    start = 0
    for number, line in enumerate(islice(io.BytesIO(file.head), _MOST_TITLE_LINES), 1):
        text = decode_loosely(line).replace("\r", "")
        for separator in [mark for mark in _SEPARATORS if mark in text.strip(" ")] or ["\t"]:
            cells = next(split_rows([text], separator), [])
            if any(cells) and accepts(cells):
                return Header(cells, separator, number, start, start + len(line))
            if separator == "\t":  # a line with tabs is split by nothing else
                break
        start += len(line)
    return None


def rows_after(file: InputFile, start: int, separator: str, count: int) -> list[list[str]]:
    """Up to `count` rows that are not empty, from byte `start` of the file's head."""
    lines = (decode_loosely(line).replace("\r", "") for line in io.BytesIO(file.head[start:]))
    rows = (next(split_rows([line], separator), []) for line in lines)
    return list(islice(filter(any, rows), count))


def has_row_names(width: int, rows: Sequence[Sequence[str]]) -> bool:
    """R leaves out the name of its row names, so that rows are one cell longer than the header's `width`.

    A few longer rows are stray cells, and taking them for that would shift every column.
    """
    return 2 * sum(len(row) == width + 1 and bool(row[-1]) for row in rows) >= max(len(rows), 1)


def with_row_names(file: InputFile, header: Header) -> Header:
    """The header with an empty first cell added, where R left out the name of its row names."""
    rows = rows_after(file, header.end, header.separator, 1000)
    return header._replace(cells=[""] * has_row_names(len(header.cells), rows) + header.cells)


def header_above(file: InputFile, first: Header) -> Header | None:
    """The header of a table whose first row of values is `first`: the nearest line above it that is about as wide."""
    end, width = first.start, len(first.cells)
    for back, line in enumerate(reversed(io.BytesIO(file.head[: first.start]).readlines()), 1):
        cells = next(split_rows([decode_loosely(line).replace("\r", "")], first.separator), [])
        if any(cells) and len(cells) >= width - 1:
            return Header(cells, first.separator, first.line - back, end - len(line), end)
        end -= len(line)
    return None
