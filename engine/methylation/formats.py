"""Methylation matrices and per-sample files, as portals, GenomeStudio and R write them."""

import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.files import InputFile, decode
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.io.sheet import sample_column
from oncorigin.engine.io.tables import (
    MISSING,
    Dialect,
    Header,
    RowError,
    arrow_columns,
    distinct,
    find_header,
    has_row_names,
    plain,
    split_rows,
    whole,
)
from oncorigin.engine.methylation.manifest import probe_name
from oncorigin.engine.methylation.sequencing import open_sequencing
from oncorigin.engine.methylation.source import Block, Blocks

DETECTED_BELOW = 0.01  # a beta with a higher detection p-value is missing
_BLOCK_VALUES = 1 << 24
_P_VALUE = re.compile(
    r"(.*?)[ ._-]*(?:detection|det(?:ection)?[ ._]*p(?:[ ._-]*val(?:ue)?)?|p[ ._-]*val(?:ue)?)s?(?:[._]+\d+)?",
    re.IGNORECASE,
)
_BETA = re.compile(r"(.*?)[ ._-]*(?:avg[ ._])?beta(?:[ ._]values?)?", re.IGNORECASE)
_CONTROL_PROBE = re.compile(r"rs\d{3}|nv-|ctl_")
_FRACTION = re.compile(r"-?0?[.,]\d+")
_ANNOTATIONS = {"chromosome", "chr", "chrom", "start", "end", "pos", "position", "mapinfo", "genomiccoordinate"}
_ANNOTATIONS |= {"strand", "gene", "genesymbol", "ucscrefgenename", "index", "probeid", "probeida", "probeidb"}


def _value_columns(cells: Sequence[str], key: int) -> list[tuple[str, int, int | None]]:
    """Each sample's name, its column of betas, and its column of detection p-values if it has one."""
    tests = {at for at, cell in enumerate(cells) if _P_VALUE.fullmatch(cell)}
    columns = {at: match[1] for at, cell in enumerate(cells) if at != key and (match := _BETA.fullmatch(cell))}
    first = key + 1 if any(cells[key + 1 :]) else 0  # what stands before the probes is row numbers, unless it is all
    others = [at for at, cell in enumerate(cells) if first <= at != key and cell and plain(cell) not in _ANNOTATIONS]
    others, names = [at for at in others if at not in tests], tuple(columns.values())
    marked = any("avg" in cells[at].lower() for at in columns) or all(cells[at].startswith(names) for at in others)
    if not marked:  # such as a sample named TGF_beta among others
        columns = {at: cells[at] for at in others}
    owners = {match[1]: at for at in tests if (match := _P_VALUE.fullmatch(cells[at]))}
    owners.pop("", None)  # a bare `Detection Pval` belongs to the column before it
    return [(name, at, owners.get(name, at + 1 if at + 1 in tests else None)) for at, name in columns.items()]


def _number(text: str) -> float:
    if text.lower() in MISSING:
        return np.nan
    return float(text.removeprefix("<").replace(",", "."))  # `<1E-16`, and decimal commas


def _numbers(column: pa.Array, label: str) -> np.ndarray:
    if not pa.types.is_floating(column.type):
        try:
            column = column.cast(pa.float32())
        except pa.ArrowException:
            texts, codes = distinct(column)
            numbers = np.empty(len(texts), np.float32)
            for at, text in enumerate(texts):
                try:
                    numbers[at] = _number(text)
                except ValueError:
                    raise RowError(
                        int(np.argmax(codes == at)), f"{text[:30]!r} in column {label!r} is not a number"
                    ) from None
            return numbers[codes]
    return column.to_numpy(zero_copy_only=False)


def _holds_numbers(column: pa.ChunkedArray) -> bool:
    return any(_FRACTION.fullmatch(cell or "") for cell in column.to_pylist())


def _whole_header(file: InputFile, start: int, separator: str, cells: list[str]) -> list[str]:
    return [""] * has_row_names(len(cells), _rows_after(file, start, separator, 1000)) + cells


def _row_names(table: Any, key: int | None) -> list[str]:
    if key is None:
        return [UNNAMED] * len(next(iter(table.values())))
    texts, codes = distinct(whole(table[key]))
    return [texts[code] for code in codes.tolist()]


def _block(
    table: Any, cells: Sequence[str], down: list[str], columns: Sequence[tuple[str, int, int | None]], wide: bool
) -> Block:
    """`wide` tables have a row a sample; others a row a probe. `down` names the rows."""
    rows = len(down)
    values = np.empty((len(columns), rows), np.float32)
    for row, (_, at, test) in zip(values, columns, strict=True):
        row[:] = _numbers(whole(table[at]), cells[at])
        if test is not None:
            row[_numbers(whole(table[test]), cells[test]) > DETECTED_BELOW] = np.nan
    across = [name for name, *_ in columns]
    if not wide:
        return Block(across, down, values)
    filled = [at for at, name in enumerate(down) if name or not np.isnan(values[:, at]).all()]
    return Block([down[at] for at in filled], across, values.T if len(filled) == rows else values.T[filled])


def _is_wide(cells: Sequence[str]) -> bool:
    return sum(bool(probe_name(cell)) for cell in cells[:50]) >= 2


def _wide_columns(cells: Sequence[str]) -> tuple[int | None, list[tuple[str, int, int | None]]]:
    probes = [(cell, at, None) for at, cell in enumerate(cells) if probe_name(cell)]
    return sample_column(cells, [at for at, cell in enumerate(cells) if not probe_name(cell)]), list(probes)


def open_arrow(name: str, file: InputFile | None, start: pa.Table, keys: pa.Table) -> Blocks | None:
    """`start` is the whole table, or has the columns of `file`. `keys` holds the first columns of text."""
    cells = start.column_names
    if wide := _is_wide(cells):
        key, columns = _wide_columns(cells)
    else:
        named = (name for name in keys.column_names if any(map(probe_name, map(str, keys[name][:200].to_pylist()))))
        key = next(map(cells.index, named), None)
        if key is None:
            return None
        texts = {cell for cell, kind in zip(cells, start.schema.types, strict=True) if "string" in str(kind)}
        labels = {name for name in texts if name not in keys.column_names or not _holds_numbers(keys[name][:200])}
        if not (columns := _value_columns(["" if cell in labels else cell for cell in cells], -1)):
            return None

    def blocks(_: Any) -> Iterator[Block]:
        down: list[str] = []
        for table, part in _arrow_pieces(file, start, key, columns):
            try:
                down = down or _row_names(table, key)
                yield _block(table, cells, down, part, wide)
            except RowError as error:
                raise InputError(f"{name}: {error.cause}") from None

    return blocks


def _arrow_pieces(
    file: InputFile | None, start: pa.Table, key: int | None, columns: list[Any]
) -> Iterator[tuple[Any, list[Any]]]:
    """Columnar files are read a few whole columns at a time, which bounds memory whatever their shape."""
    cells = start.column_names
    if len(set(cells)) < len(cells):
        raise InputError(f"{file.name if file else 'the table'}: two columns have the same name")
    rows, read = (start.num_rows, start.select) if file is None else arrow_columns(file)
    size = max(_BLOCK_VALUES // max(rows, 1), 1)
    for first in range(0, len(columns), size):
        part = columns[first : first + size]
        wanted = sorted({at for at in (key, *(at for _, *both in part for at in both)) if at is not None})
        table = read([cells[at] for at in wanted])
        pieces = (column.cast(pa.string()) if "string" in str(column.type) else column for column in table.columns)
        yield dict(zip(wanted, pieces, strict=True)), part


def open_text(file: InputFile) -> Blocks | None:
    """The file's values, or None if it holds no methylation."""
    if file.magic.startswith(b"IDAT"):
        raise InputError(
            f"{file.name}: an IDAT file holds raw intensities; make betas of it first, with SeSAMe or minfi"
        )
    while (
        file.head.startswith((b"!", b'"!'))
        and b"\n!series_matrix_table_begin" not in file.head[:-65536]
        and file.extend_head()
    ):
        pass
    while file.head.count(b"\n") < 4 and file.extend_head():
        pass
    if header := find_header(file, _is_wide):
        cells = _whole_header(file, header.end, header.separator, header.cells)
        return partial(_text_blocks, file, header._replace(cells=cells), *_wide_columns(cells), True)
    if first_row := find_header(file, lambda cells: len(cells) > 1 and any(map(probe_name, (*cells[:2], cells[-1])))):
        return _open_long(file, first_row)
    if other := find_header(file, lambda cells: len(cells) > 1 and any(map(_BETA.fullmatch, cells))):
        names = [row[0] for row in _rows_after(file, other.end, other.separator, 3)]
        raise InputError(
            f"{file.name}: its probes ({name_some(names)}) are not the cg probes of a 27K, 450K or EPIC array"
        )
    return open_sequencing(file)


def _rows_after(file: InputFile, start: int, separator: str, count: int) -> list[list[str]]:
    lines = (line.decode("utf-8", "replace") for line in io.BytesIO(file.head[start:]))
    return list(islice(filter(any, split_rows(lines, separator)), count))


def _is_other_probe(row: list[str]) -> bool:
    """A row of values above the first CpG, such as a control probe's, is no header."""
    return bool(_CONTROL_PROBE.match(row[0]) or any(map(_FRACTION.fullmatch, row[1:])))


def _open_long(file: InputFile, first: Header) -> Blocks:
    """A row a probe. The header, if any, is the last line of that width above the first probe."""
    key, width = next(at for at, cell in enumerate(first.cells) if probe_name(cell)), len(first.cells)
    lines = decode(file.name, file.head[: first.start]).splitlines()
    above = [
        row for row in split_rows(lines, first.separator) if any(row[1:]) or (width == 2 and row == row[:1] and row)
    ]
    above = [row for row in above if abs(len(row) - width) <= 1 and not _is_other_probe(row)]
    cells = [""] * (key + 1) + ["beta"] * (width - key - 1)
    if above and (width > 2 or len(above[-1]) == 2 or b'"' in file.head[: first.start]):
        cells = _whole_header(file, first.start, first.separator, above[-1])
    elif any(first.cells[key + 2 :]):
        raise InputError(
            f"{file.name}, line {first.line}: several columns of values, and no header that names the samples"
        )
    else:
        cells = cells[: key + 2] + [""] * (width - key - 2)
    columns = _value_columns(cells, key)
    if len(above) > 1 and plain(above[-2][0]) == "hybridizationref":  # legacy TCGA names samples a line higher
        columns = [(above[-2][at], at, test) for _, at, test in columns]
    if not columns:
        raise InputError(f"{file.name}: has probes and no column of values")
    header = Header(cells + [""] * (width - len(cells)), first.separator, first.line - 1, first.start, first.start)
    return partial(_text_blocks, file, header, key, columns, False)


def _text_blocks(
    file: InputFile, header: Header, key: int | None, columns: list[Any], wide: bool, _: Any
) -> Iterator[Block]:
    used = sorted({at for _, *both in columns for at in both if at is not None})
    keyed = () if key is None else ((key, pa.binary()),)
    dialects = [
        Dialect(header.separator, len(header.cells), (*keyed, *((at, kind) for at in used)), (key or 0) + 1)
        for kind in (pa.float32(), pa.binary())
    ]
    line, series, ended = header.line + 1, b"!series_matrix_table_begin" in file.head, False
    for text in file.blocks(header.end, max(1 << 23, min(len(header.cells) << 13, 1 << 26))):
        text, end, _rest = text.partition(b"!series_matrix_table_end")
        ended |= bool(end)
        if not text.strip():
            continue
        try:
            try:
                table = dialects[0].parse(text)
            except pa.ArrowInvalid:  # some cell is not a plain number
                table = dialects[-1].parse(text)
            yield _block(table, header.cells, _row_names(table, key), columns, wide)
        except RowError as error:
            raise InputError(f"{file.name}, line {line + error.row}: {error.cause}") from None
        line += len(table[used[0]])
    if series and not ended:
        raise InputError(f"{file.name}: cut off: the line !series_matrix_table_end is missing")
