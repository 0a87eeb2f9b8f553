"""Methylation matrices and per-sample files in text, as portals, GenomeStudio and R write them."""

import re
from collections.abc import Iterator

import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.bulk import Dialect, RowError
from oncorigin.engine.io.files import InputFile, decode
from oncorigin.engine.io.headers import (
    Header,
    find_header,
    has_row_names,
    plain,
    rows_after,
    split_rows,
    with_row_names,
)
from oncorigin.engine.io.matrices import is_number
from oncorigin.engine.methylation.blocks import Matrix, has_probes, with_samples_in_rows
from oncorigin.engine.methylation.columns import BETA, value_columns
from oncorigin.engine.methylation.manifest import probe_name
from oncorigin.engine.methylation.source import Block, Blocks

_CONTROL_PROBE = re.compile(r"rs\d{3}|nv-|ctl_")
_FRACTION = re.compile(r"-?0?[.,]\d+")
_SERIES_BEGINS, _SERIES_ENDS = b"!series_matrix_table_begin", b"!series_matrix_table_end"
_FIRST_ROWS = 200
_HAS_PROBE = re.compile(rb"(?i)cg\d{8}|ch\.\w+\.\d")


def open_arrays(file: InputFile) -> Blocks | None:
    """The file's values, or None if it is not a table of arrays' probes."""
    if file.magic.startswith(b"IDAT"):
        raise InputError(
            f"{file.name}: an IDAT file holds raw intensities; make betas of it first, with SeSAMe or minfi"
        )
    # A GEO series describes its samples at length before its table.
    while (
        file.head.startswith((b"!", b'"!')) and b"\n" + _SERIES_BEGINS not in file.head[:-65536] and file.extend_head()
    ):
        pass
    while file.head.count(b"\n") < 4 and file.extend_head():
        pass
    first = (
        find_header(file, lambda cells: len(cells) > 1 and any(map(probe_name, cells)))
        if _HAS_PROBE.search(file.head)
        else None
    )
    if first and has_probes(first.cells):
        header = with_row_names(file, first)
        matrix = with_samples_in_rows(header.cells, rows_after(file, header.end, header.separator, 20))
        return lambda _: _blocks(file, header, matrix)
    if first:
        return _open_probes_in_rows(file, first)
    if other := find_header(file, lambda cells: len(cells) > 1 and any(map(BETA.fullmatch, cells))):
        names = [row[0] for row in rows_after(file, other.end, other.separator, 3)]
        raise InputError(
            f"{file.name}: its probes ({name_some(names)}) are not the cg probes of a 27K, 450K or EPIC array"
        )
    return None


def _is_other_probe(row: list[str]) -> bool:
    """A row of values above the first CpG, such as a control probe's, is no header."""
    return bool(any(map(_CONTROL_PROBE.match, row[:2])) or any(map(_FRACTION.fullmatch, row)))


def _headers_above(file: InputFile, first: Header) -> list[list[str]]:
    """The lines above the first probe that could be a header, being about as wide."""
    width, lines = len(first.cells), decode(file.name, file.head[: first.start]).splitlines()
    rows = (next(split_rows([line], first.separator), []) for line in lines)
    # Above one column of values, R writes a single quoted name.
    lone_names = width == 2 and b'"' in file.head[: first.start]
    named = (row for row in rows if any(row[1:]) or (lone_names and len(row) == 1))
    fitting = [row for row in named if abs(len(row) - width) <= 1 and not _is_other_probe(row)]
    # Samples may be numbered, but under a line of names a line of numbers is one of values.
    return [row for row in fitting if len(row) < 2 or not all(map(is_number, row[1:]))] or fitting


def _open_probes_in_rows(file: InputFile, first: Header) -> Blocks:
    """The header, if there is one, is the last line of about that width above the first probe."""
    key, width = next(at for at, cell in enumerate(first.cells) if probe_name(cell)), len(first.cells)
    rows = rows_after(file, first.start, first.separator, 1000)
    if above := _headers_above(file, first):
        cells = [""] * has_row_names(len(above[-1]), rows) + above[-1]
    elif any(first.cells[key + 2 :]):
        raise InputError(
            f"{file.name}, line {first.line}: several columns of values, and no header that names the samples"
        )
    else:
        cells = [""] * (key + 1) + ["beta"] * (key + 1 < width)
    cells += [""] * (width - len(cells))
    rows = [
        row + [""] * (len(cells) - len(row)) for row in rows[:_FIRST_ROWS] if key < len(row) and probe_name(row[key])
    ]
    first_cells = {at: [row[at] for row in rows] for at in range(len(cells)) if at != key}
    columns = value_columns(file.name, cells, first_cells)
    if len(above) > 1 and plain(above[-2][0]) == "hybridizationref" and len(above[-2]) == len(cells):
        columns = [column._replace(name=above[-2][column.value]) for column in columns]  # legacy TCGA
    if not columns:
        raise InputError(f"{file.name}: has probes and no column of values")
    header = Header(cells, first.separator, first.line - 1, first.start, first.start)
    return lambda _: _blocks(file, header, Matrix(cells, key, columns))


def _blocks(file: InputFile, header: Header, matrix: Matrix) -> Iterator[Block]:
    used = sorted({at for column in matrix.columns for at in column.places})
    keyed = () if matrix.key is None else ((matrix.key, pa.binary()),)
    as_numbers, as_text = (
        Dialect(header.separator, len(header.cells), (*keyed, *((at, kind) for at in used)), (matrix.key or 0) + 1)
        for kind in (pa.float32(), pa.binary())
    )
    line, is_series, ended = header.line + 1, _SERIES_BEGINS in file.head, False
    # Each block costs time for each column, so a wide table has larger blocks.
    for text in file.blocks(header.end, max(1 << 23, min(len(header.cells) << 13, 1 << 26))):
        text, end, _rest = text.partition(_SERIES_ENDS)
        ended |= bool(end)
        if not text.strip():
            continue
        try:
            try:
                table = as_numbers.parse(text)
            except pa.ArrowInvalid:  # some cell is not a plain number
                table = as_text.parse(text)
            yield matrix.block(table, matrix.row_names(table))
        except RowError as error:
            raise InputError(f"{file.name}, line {line + error.row}: {error.cause}") from None
        line += len(table[used[0]])
    if is_series and not ended:
        raise InputError(f"{file.name}: cut off: the line {_SERIES_ENDS.decode()} is missing")
