"""xlsx workbooks as tab-separated text, so that every reader of text reads them too."""

import re
import zipfile
import zlib
from collections.abc import Iterable
from functools import reduce
from pathlib import Path

import fastexcel
import polars as pl

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import PathLike

MOST_MEGABYTES = 256  # unpacked
MOST_CELLS = 16_000_000
_LAST_CELL = re.compile(rb'<dimension ref="(?:\w+:)?([A-Z]{1,3})(\d{1,7})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,7})"[^>]*(?<!/)><(?!/c>)')


def workbook_as_text(path: PathLike) -> bytes:
    """The first worksheet."""
    try:
        _check_size(path)
        book = fastexcel.read_excel(Path(path).read_bytes())
        tabs = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names)
        table = pl.DataFrame(next(tabs))
        goes_on = len(table) and any(pl.DataFrame(tab).head(1).rows() == table.head(1).rows() for tab in tabs)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, StopIteration) as error:
        raise InputError(f"{path}: not a readable xlsx workbook ({str(error).partition('\n')[0]})") from error
    if goes_on:
        raise InputError(f"{path}: its table goes on in another worksheet, and only the first is read; join them")
    return table.write_csv(separator="\t", include_header=False).encode()


def _check_size(path: PathLike) -> None:
    """The reader makes room for a whole rectangle, so one stray cell far from the table would take gigabytes."""
    with zipfile.ZipFile(path) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_MEGABYTES << 20:
            raise InputError(f"{path}: unpacks to more than the limit of {MOST_MEGABYTES} MB; save it as CSV")
        for sheet in (archive.read(name) for name in archive.namelist() if "worksheets/" in name):
            # The stated size counts cells that are only formatted, which cost nothing.
            if 0 < _cells_up_to(_LAST_CELL.finditer(sheet, 0, 4096)) <= MOST_CELLS:
                continue
            if (cells := _cells_up_to(_FILLED_CELL.finditer(sheet))) > MOST_CELLS:
                raise InputError(
                    f"{path}: a worksheet spans {cells:,} cells, more than the limit of {MOST_CELLS:,}; "
                    "delete any stray cell far from the table, or save it as CSV"
                )


def _cells_up_to(cells: Iterable[re.Match[bytes]]) -> int:
    """The size of the rectangle from A1 that holds these cells."""
    columns, rows = set[bytes](), 0
    for cell in cells:
        columns.add(cell[1])
        rows = max(rows, int(cell[2]))
    numbers = (reduce(lambda number, letter: 26 * number + letter - 64, letters, 0) for letters in columns)
    return rows * max(numbers, default=0)
