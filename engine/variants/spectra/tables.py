"""SBS96 count tables, with channels in rows or in columns."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome.channels import CHANNELS
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.sheet import sample_column
from oncorigin.engine.io.tables import Rows, find_header, read_rows
from oncorigin.engine.variants.snvs import MOST_SNVS

_INDEX = {name: at for at, name in enumerate(CHANNELS)}
# A[C>T]G, A.C.T.G as R mangles it, ACG>T, ACG>ATG, C>T ACG, and ICAMS's ACGT.
_SPELLINGS = [
    re.compile(pattern.replace("_", "[ACGT]"))
    for pattern in (
        r"(?:SNV\.)?(?P<l>_)[\[(.](?P<r>_)(?:>|->|\.)(?P<a>_)[\]).](?P<t>_)",
        r"(?P<l>_)(?P<r>_)(?P<t>_)>?(?P<a>_)",
        r"(?P<l>_)(?P<r>_)(?P<t>_)>(?P=l)(?P<a>_)(?P=t)",
        r"(?P<r>_)>(?P<a>_)\W(?P<l>_)(?:(?P=r)|\.)(?P<t>_)",
    )
]


class Spectra(NamedTuple):
    samples: list[str]
    counts: np.ndarray


def channel_index(name: str) -> int | None:
    match = next(filter(None, (spelling.fullmatch(name.upper()) for spelling in _SPELLINGS)), None)
    return match and _INDEX.get(f"{match['l']}[{match['r']}>{match['a']}]{match['t']}")


def has_channels(cells: list[str]) -> bool:
    """Whether this is a header of channels."""
    return sum(channel_index(cell) is not None for cell in cells[:200]) >= 48


def _row_channel(cells: list[str]) -> tuple[int, int] | None:
    """The channel that starts a row, and the cells that it takes: PCAWG gives class and context apart."""
    for skip, size in ((0, 1), (0, 2), (1, 1)):
        if (index := channel_index(" ".join(cells[skip : skip + size]))) is not None:
            return index, skip + size
    return None


def starts_with_channels(rows: list[list[str]]) -> bool:
    return sum(_row_channel(row) is not None for row in rows[:5]) >= 3


def is_spectrum_text(file: InputFile) -> bool:
    return bool(find_header(file, lambda cells: has_channels(cells) or (_row_channel(cells) and len(cells) > 1)))


def read_spectrum_rows(file: InputFile) -> Rows:
    if find_header(file, has_channels) or not (first := find_header(file, _row_channel)):
        return read_rows(file, lambda cells: not file.head or has_channels(cells), "header of 96 channels")
    above = [line for line in file.head[: first.start].splitlines() if line.strip(b" \t,;")]
    marks = first.separator.encode()
    if not above or above[-1].count(marks) < len(first.cells) - 2:  # one unnamed spectrum
        table = read_rows(file, _row_channel, "channels", headed=False)
        return replace(table, header=[""] * len(table.header))
    file.head = file.head[file.head.rindex(above[-1], 0, first.start) :]
    return read_rows(file, lambda cells: len(cells) >= len(first.cells) - 1, "header of sample names")


def _parse(table: Rows) -> tuple[list[str], np.ndarray]:
    """Sample names, and their 96 cells as text."""
    if has_channels(table.header):
        places = [(channel_index(cell), at) for at, cell in enumerate(table.header)]
        column = sample_column(table.header, [at for index, at in places if index is None])
        names = ["" if column is None else row[column] for row in table.rows]
        found = [(index, [row[at] for row in table.rows]) for index, at in places if index is not None]
    else:
        starts = [_row_channel(row) for row in table.rows]
        if None in starts:
            raise table.error(at := starts.index(None), f"{table.rows[at][0]!r} is not one of the 96 channels")
        first = max(start[1] for start in starts if start)
        columns = [at for at in range(first, len(table.header)) if table.header[at] or table.rows[0][at]]
        names = [table.header[at] for at in columns]
        found = [
            (start[0], [row[at] for at in columns]) for start, row in zip(starts, table.rows, strict=True) if start
        ]
    indices = [index for index, _ in found]
    if wrong := [name for at, name in enumerate(CHANNELS) if indices.count(at) != 1]:
        raise InputError(f"{table.name}: needs each of the 96 channels once; missing or repeated: {name_some(wrong)}")
    return names, np.array([cells for _, cells in sorted(found)], object).T


def _numbers(table: Rows, whole: bool) -> Spectra:
    names, cells = _parse(table)
    counts = np.empty(cells.shape)
    for (sample, channel), cell in np.ndenumerate(cells):
        try:
            number = float(cell.replace(",", "") if re.fullmatch(r"\d{1,3}(,\d{3})+", cell) else cell)
        except ValueError:
            number = -1
        if not 0 <= number <= MOST_SNVS or (whole and number % 1):
            need = "a whole count of SNVs (shares cannot be subsampled)" if whole else "a weight"
            raise InputError(f"{table.name}: {CHANNELS[channel]} of sample {names[sample]!r} is {cell!r}, not {need}")
        counts[sample, channel] = number
    return Spectra(names, counts)


def parse_spectra(table: Rows) -> Spectra:
    names, counts = _numbers(table, whole=True)
    if "" in names and len(names) > 1:
        raise InputError(f"{table.name}: spectrum number {names.index('') + 1} has no sample name")
    return Spectra(names, counts.astype(np.int64))


def read_one_spectrum(path: str) -> np.ndarray:
    with InputFile(path) as file:
        names, weights = _numbers(read_spectrum_rows(file), whole=False)
    if len(names) != 1:
        raise InputError(f"{path}: holds {len(names)} spectra, where one is needed")
    return weights[0]
