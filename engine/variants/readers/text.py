"""Parts of kernels that read words and numbers from the bytes of a field.

A word is compared by its hash, which folds case: each byte, with bit 5 set, is a digit of a number in base 131 that
wraps at 64 bits. A kernel then holds its vocabulary as a sorted array of integers.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.jit import i64, kernel, step
from oncorigin.engine.variants.records import COMMA, Spans, without_spaces

_ZERO, _POINT, _MINUS, _PLUS, _EXPONENT, _PERCENT = b"0.-+e%"
_POWERS_OF_TEN = 10.0 ** np.arange(-60, 61)
ABSENT = -1


class Vocabulary(NamedTuple):
    hashes: np.ndarray
    meanings: np.ndarray

    @classmethod
    def of(cls, words: Mapping[str, int]) -> Vocabulary:
        pairs = sorted((word_hash(word), meaning) for word, meaning in words.items())
        return cls(*np.array(pairs, np.int64).reshape(-1, 2).T.copy())


def word_hash(word: str) -> int:
    number = 0
    for byte in word.encode():
        number = (number * 131 + (byte | 32) + 2**63) % 2**64 - 2**63
    return number


@step
def hash_until(data: np.ndarray, at: int, stop: int, end: int, other_end: int, number: int) -> tuple[int, int]:
    """Go on with the hash `number` up to either byte. Returns the hash and where it stopped."""
    while at < stop and data[at] != end and data[at] != other_end:
        number, at = number * 131 + (i64(data[at]) | 32), at + 1
    return number, at


@step
def meaning_of(vocabulary: Vocabulary, number: int) -> int:
    low, high = 0, len(vocabulary.hashes)
    while low < high:
        middle = (low + high) >> 1
        if vocabulary.hashes[middle] == number:
            return vocabulary.meanings[middle]
        if vocabulary.hashes[middle] < number:
            low = middle + 1
        else:
            high = middle
    return ABSENT


@step
def number_in(data: np.ndarray, at: int, stop: int) -> float:
    """A number such as `12`, `0.3`, `0,3`, `8.2e-04` or `30.7%` (which is 0.307). NaN for all else, negatives too."""
    value, exponent, digits, after_point = 0.0, 0, 0, False
    if at < stop and data[stop - 1] == _PERCENT:
        at, stop = without_spaces(data, at, stop - 1)
        exponent = -2
    while at < stop and data[at] | 32 != _EXPONENT:
        if 0 <= data[at] - _ZERO <= 9:
            value, digits, exponent = value * 10 + (data[at] - _ZERO), digits + 1, exponent - after_point
        elif (data[at] == _POINT or data[at] == COMMA) and not after_point:
            after_point = True
        else:
            return np.nan
        at += 1
    if at < stop:
        power, sign = 0, -1 if at + 1 < stop and data[at + 1] == _MINUS else 1
        at += 2 if at + 1 < stop and (sign < 0 or data[at + 1] == _PLUS) else 1
        while at < stop and 0 <= data[at] - _ZERO <= 9:
            power, at = min(power * 10 + i64(data[at]) - _ZERO, 1000), at + 1
        exponent += sign * power
    if not digits or at < stop or abs(exponent) > 60:
        return np.nan
    return value * _POWERS_OF_TEN[exponent + 60]


@step
def listed_number(data: np.ndarray, at: int, stop: int, index: int) -> tuple[float, float, int]:
    """Of numbers with commas between them: the one at `index`, their sum, and how many there are."""
    chosen, total, count = np.nan, 0.0, 0
    while at <= stop:
        end = at
        while end < stop and data[end] != COMMA:
            end += 1
        number = number_in(data, at, end)
        if count == index:
            chosen = number
        total, count, at = total + (number if number > 0 else 0.0), count + 1, end + 1
    return chosen, total, count


@kernel
def _parse_cells(cells: Spans, rows: np.ndarray) -> np.ndarray:
    numbers = np.empty(len(rows), np.float32)
    for index, row in enumerate(rows):
        start, stop = without_spaces(cells.data, i64(cells.starts[row]), i64(cells.stops[row]))
        numbers[index] = number_in(cells.data, start, stop)
    return numbers


def numbers_of(column: pa.Array, rows: np.ndarray) -> np.ndarray:
    """The cells `rows` of a table's column as float32, NaN where a cell holds no number."""
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.asarray(column.to_numpy(zero_copy_only=False)[rows], np.float32)
    return _parse_cells(Spans.of(column), rows)


def read_support(fraction: np.ndarray, depth: np.ndarray) -> dict[str, np.ndarray]:
    """Allele fractions and depths as a cohort stores them. What cannot be one is unknown."""
    return {
        "allele_fraction": np.where((fraction >= 0) & (fraction <= 1), fraction, np.float32("nan")),
        "depth": np.where((depth > 0) & (depth < 1e9), depth, 0).astype(np.uint32),
    }
