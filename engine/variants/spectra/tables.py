"""Tables of substitution counts, with channels in rows or in columns. Finer channels are added up to the 96."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome.channels import CHANNELS
from oncorigin.engine.io.columnar import is_arrow
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.headers import MISSING, Header, find_header, header_above, rows_after
from oncorigin.engine.io.matrices import is_number, is_row_numbers, is_summary, sample_column
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.io.tables import Rows, join_rows, row_blocks
from oncorigin.engine.variants.snvs import MOST_SNVS
from oncorigin.engine.variants.spectra.channels import letters_of, read_channels
from oncorigin.engine.variants.spectra.summaries import without_summaries

_FIRST_ROWS = 96
_MOST_CHANNELS = 6144  # SigProfiler's pentanucleotides by strand
_FOUR_BASES = re.compile(rb"(?i)[ACGT](?:(?:[^\w\n]|[_px]| at | in ){0,5}[ACGT]){3}")  # a quick first look
_LABEL_PLACES = 8  # a row's label is among its first cells, or its last


class Spectra(NamedTuple):
    samples: list[str]
    counts: np.ndarray  # a row a sample, a column for each of the 96 channels


def has_channels(cells: Sequence[str]) -> bool:
    """Whether this is a header of channels."""
    return len(cells) >= 48 and sum(channel >= 0 for channel in read_channels(cells[:400])) >= 48


def _label_places(width: int) -> list[int]:
    return sorted({*range(min(width, _LABEL_PLACES)), *range(max(width - 3, 0), width)})


def _label_columns(rows: Sequence[Sequence[str]]) -> tuple[int, ...]:
    """The columns that together give each row a channel of its own: PCAWG has strand, class and context apart."""
    places = _label_places(min(map(len, rows), default=0))
    lettered = [at for at in places if 2 * sum(letters_of(row[at]) is not None for row in rows) > len(rows)]

    def distinct_channels(columns: tuple[int, ...]) -> int:
        labels = list({" ".join(row[at] for at in columns) for row in rows})
        return sum(channel >= 0 for channel in read_channels(labels))

    choices = [columns for size in (1, 2, 3) for columns in combinations(lettered[:5], size)]
    best = max(choices, key=distinct_channels, default=())
    # Rows of calls have bases too, but their channels repeat at random.
    return best if distinct_channels(best) >= max(0.8 * len(rows), 3) else ()


def starts_with_channels(rows: Sequence[Sequence[str]]) -> bool:
    return bool(_label_columns(rows))


def _has_label(cells: list[str]) -> bool:
    ends = [cells[at] for at in _label_places(len(cells))]
    return any(map(is_number, ends)) and sum(len(letters_of(cell) or "") for cell in ends) >= 4


def _first_channel_row(file: InputFile) -> Header | None:
    """A header with samples named `A`, `C`, `G`, `T` and `1` passes for such a row, so those after it decide."""
    if not _FOUR_BASES.search(file.head) or not (first := find_header(file, _has_label)):
        return None
    while file.head.count(b"\n", first.start) <= 24 and len(file.head) < 1 << 24 and file.extend_head():
        pass
    rows = [row for row in rows_after(file, first.start, first.separator, _FIRST_ROWS) if len(row) > 1]
    if len(rows) < 8 or not (columns := _label_columns(rows)):
        return None

    def is_row(cells: list[str]) -> bool:
        return len(cells) > columns[-1] and len(letters_of(" ".join(cells[at] for at in columns)) or "") >= 4

    return find_header(file, is_row)


def is_spectrum_text(file: InputFile) -> bool:
    return bool(find_header(file, has_channels) or _first_channel_row(file))


def read_spectrum_rows(file: InputFile) -> Rows:
    if is_arrow(file) or (header := find_header(file, has_channels)):
        return join_rows(row_blocks(file, None if is_arrow(file) else header))
    if not (first := _first_channel_row(file)):
        raise InputError(f"{file.name}: found no header or column of the 96 channels")
    if header := header_above(file, first):
        return join_rows(row_blocks(file, header))
    table = join_rows(row_blocks(file, first, headed=False))  # one unnamed spectrum
    return replace(table, header=[""] * len(table.header))


def _count(cell: str) -> float:
    if not re.fullmatch(r"[1-9]\d{0,2}([,' \xa0\u202f]\d{3})+|\d+,(\d{1,2}|\d{4,})|0,\d+", cell):
        raise ValueError("a count")
    return float(re.sub(r"\D", "", cell) if re.fullmatch(r"[1-9].*\D\d{3}", cell) else cell.replace(",", "."))


def _checked(table: Rows, columns: Sequence[int], whole: bool) -> Floats:
    values = table.numbers(columns, _count)
    if len(bad := np.argwhere((values < 0) | (values > MOST_SNVS) | (whole & (values % 1 > 0)))):
        row, at = bad[0].tolist()
        need = "a whole count of SNVs (shares cannot be subsampled)" if whole else "a weight"
        raise table.error(row, f"{table.column(columns[at])[row]!r} is not {need}", columns[at])
    return values


def _samples_in_rows(table: Rows, whole: bool) -> tuple[list[str], list[str], Floats]:
    channels = read_channels(table.header)
    columns = [at for at, channel in enumerate(channels) if channel >= 0]
    others = [at for at, channel in enumerate(channels) if channel < 0]
    key = sample_column(table.header, others, table.cells.head(1000).rows())
    names = [""] * len(table) if key is None else table.column(key).to_list()
    rows = [row for row, name in enumerate(names) if not is_summary(name) or len(names) == 1]
    _checked(table.take(np.array(rows, np.int64)), columns, whole)
    return names, [table.header[at] for at in columns], _checked(table, columns, whole=False)


def _samples_in_columns(table: Rows, whole: bool) -> tuple[list[str], list[str], Floats]:
    places = _label_places(len(table.header))
    ends = table.select(places).cells.head(_MOST_CHANNELS).rows()
    if not (keys := [places[at] for at in _label_columns(ends) or _label_columns(ends[:_FIRST_ROWS])]):
        raise InputError(f"{table.name}: found no header or column of the 96 channels")
    labels = [" ".join(cells).strip() for cells in table.select(keys).rows]
    rows = [row for row, label in enumerate(labels) if not is_summary(label)]
    table, labels = table.take(np.array(rows, np.int64)), [labels[row] for row in rows]
    if -1 in (channels := read_channels(labels)):
        raise table.error(at := channels.index(-1), f"{labels[at]!r} is not one of the channels")
    first_rows = zip(*table.cells.head(_FIRST_ROWS).rows(), strict=True)
    columns = [at for at, cells in enumerate(first_rows) if at not in keys and _holds_counts(table.header[at], cells)]
    _checked(table, [at for at in columns if not is_summary(table.header[at]) or len(columns) == 1], whole)
    return [table.header[at] for at in columns], labels, _checked(table, columns, whole=False).T


def _holds_counts(name: str, cells: Sequence[str]) -> bool:
    """Not row numbers, nor annotation. A named column of empty cells is a sample's, and so an error later."""
    if all(cell.lower() in MISSING for cell in cells):
        return bool(name)
    return any(map(is_number, cells)) and not is_row_numbers(name, cells)


def _read(table: Rows, whole: bool) -> Spectra:
    names, labels, values = (_samples_in_rows if has_channels(table.header) else _samples_in_columns)(table, whole)
    channels = np.array(read_channels(labels))
    times = np.bincount(channels, minlength=len(CHANNELS))
    wrong = [label for label, count in Counter(labels).items() if count > 1]
    wrong = wrong or [CHANNELS[at] for at in np.flatnonzero((times != np.median(times)) | (times == 0))]
    if wrong:
        raise InputError(f"{table.name}: needs each of its channels once; missing or repeated: {name_some(wrong)}")
    kept = without_summaries(table.name, names, values)
    by_channel = values[kept][:, np.argsort(channels)].reshape(len(kept), len(CHANNELS), times[0])
    return Spectra([names[at] for at in kept], by_channel.sum(axis=2))


def parse_spectra(table: Rows) -> Spectra:
    """The samples of a table from `read_spectrum_rows`, and their whole counts in the 96 channels."""
    names, counts = _read(table, whole=True)
    if "" in names and len(names) > 1:
        raise InputError(f"{table.name}: spectrum number {names.index('') + 1} has no sample name")
    if len(heavy := np.flatnonzero(counts.sum(axis=1) > MOST_SNVS)):
        raise InputError(f"{table.name}: sample {names[heavy[0]]!r} has more than the limit of {MOST_SNVS:,} SNVs")
    return Spectra(names, counts.astype(np.int64))


def read_one_spectrum(path: PathLike) -> Floats:
    """The weights of the 96 channels, from a table of one spectrum."""
    with InputFile(path) as file:
        names, weights = _read(read_spectrum_rows(file), whole=False)
    if len(names) != 1:
        raise InputError(f"{path}: holds {len(names)} spectra, where one is needed")
    return weights[0]
