"""Positions on a chromosome, from the text of a table's cells."""

import re

import numpy as np
import pyarrow as pa

from oncorigin.engine.io.bulk import map_text, text_buffers
from oncorigin.engine.jit import i64, kernel, u64

LAST_POSITION = 2**31 - 1


@kernel
def _parse_digits(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    """Plain whole numbers; -1 for anything else."""
    numbers = np.empty(len(offsets) - 1, np.int64)
    for row in range(len(numbers)):
        number, odd = 0, offsets[row + 1] - offsets[row] > 12
        for at in range(u64(offsets[row]), u64(offsets[row + 1])):
            digit = i64(data[at]) - 48
            number, odd = number * 10 + digit, odd | (digit < 0) | (digit > 9)
        numbers[row] = -1 if odd else number
    return numbers


def whole_position(text: str) -> int:
    """`1,234,567`, `123.0` or R's exact `1.2e+07`; else -1. Excel's `1.2E+07` has lost digits, and is refused.

    >>> whole_position("1,234,567"), whole_position("1.2E+07")
    (1234567, -1)
    """
    if (excel := re.fullmatch(r"\d\.(\d+)E\+0(\d)", text)) and len(excel[1]) >= int(excel[2]):
        text = text.lower()
    if re.fullmatch(r"\d{1,3}(,\d{3}){1,3}|\d{1,12}(\.0+)?|\d(\.\d+)?e\+?0?\d", text):
        number = float(text.replace(",", ""))
        return int(number) if number.is_integer() else -1
    return -1


def parse_positions(column: pa.Array) -> np.ndarray:
    """`whole_position` of every cell, as int64. An empty cell gives 0."""
    if pa.types.is_integer(column.type):
        return (column.fill_null(0) if column.null_count else column).to_numpy().astype(np.int64)
    positions = _parse_digits(*text_buffers(column))
    if len(odd := np.flatnonzero(positions < 0)):
        positions[odd] = map_text(column.take(odd), whole_position, np.int64)
    return positions
