"""From the columns of a table, text or Arrow, to a block of values."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Floats
from oncorigin.engine.io.bulk import RowError, distinct, whole
from oncorigin.engine.io.headers import MISSING
from oncorigin.engine.io.matrices import sample_column
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.methylation.columns import DETECTED_BELOW, ValueColumn
from oncorigin.engine.methylation.manifest import probe_name
from oncorigin.engine.methylation.source import Block

SIGNAL_OFFSET = 100  # Illumina's beta is M / (M + U + 100)

type Columns = Mapping[int, pa.Array | pa.ChunkedArray]


class Matrix(NamedTuple):
    """Where a table has what."""

    header: Sequence[str]
    key: int | None  # the column that names the rows
    columns: Sequence[ValueColumn]
    samples_in_rows: bool = False

    def row_names(self, table: Columns) -> list[str]:
        if self.key is None:
            return [UNNAMED] * len(next(iter(table.values())))
        texts, codes = distinct(whole(table[self.key]))
        return [texts[code] for code in codes.tolist()]

    def block(self, table: Columns, down: list[str]) -> Block:
        """The values of `columns`, in the rows that `down` names. A bad cell raises a `RowError`."""

        def numbers(at: int) -> Floats:
            return _numbers(whole(table[at]), self.header[at])

        values = np.empty((len(self.columns), len(down)), np.float32)
        for row, column in zip(values, self.columns, strict=True):
            row[:] = numbers(column.value)
            if column.unmethylated is not None:
                row[:] = _betas(row, numbers(column.unmethylated))
            if column.p_value is not None:
                row[numbers(column.p_value) > DETECTED_BELOW] = np.nan
        across = [column.name for column in self.columns]
        if not self.samples_in_rows:
            return Block(across, down, values, are_betas=self.columns[0].unmethylated is not None)
        filled = [at for at, name in enumerate(down) if name or not np.isnan(values[:, at]).all()]
        return Block([down[at] for at in filled], across, values.T if len(filled) == len(down) else values.T[filled])


def has_probes(header: Sequence[str]) -> bool:
    """Whether this is a header of probes. A row of EPIC v2's manifest names one probe twice, and is not."""
    spellings = {cell for cell in header[:200] if probe_name(cell)}
    return len(set(map(probe_name, spellings))) > 1 or sum("_" in cell for cell in spellings) > 1


def with_samples_in_rows(header: Sequence[str], first_rows: Sequence[Sequence[str]]) -> Matrix:
    are_probes = [bool(probe_name(cell)) for cell in header]
    key = sample_column(header, [at for at, is_probe in enumerate(are_probes) if not is_probe], first_rows)
    return Matrix(
        header, key, [ValueColumn(header[at], at) for at, is_probe in enumerate(are_probes) if is_probe], True
    )


def _betas(methylated: Floats, unmethylated: Floats) -> Floats:
    """Background correction leaves some signals below zero, and a probe with none at all was not measured."""
    methylated, unmethylated = methylated.clip(0), unmethylated.clip(0)
    with np.errstate(invalid="ignore", over="ignore"):
        total = methylated + unmethylated
        return np.where(total > 0, methylated / (total + SIGNAL_OFFSET), np.nan)


def _number(text: str) -> float:
    if text.lower() in MISSING:
        return np.nan
    return float(text.removeprefix("<").replace(",", "."))  # `<1E-16`, and decimal commas


def _numbers(column: pa.Array, label: str) -> Floats:
    try:
        return column.cast(pa.float32()).to_numpy(zero_copy_only=False)
    except pa.ArrowException:
        texts, codes = distinct(column)
    numbers = np.empty(len(texts))
    for at, text in enumerate(texts):
        try:
            numbers[at] = _number(text)
        except ValueError:
            raise RowError(int(np.argmax(codes == at)), f"{text[:30]!r} in column {label!r} is not a number") from None
    with np.errstate(over="ignore"):  # infinity is refused later, with its place
        return numbers.astype(np.float32)[codes]
