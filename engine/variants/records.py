"""What every reader of calls hands on: a block's records, with their text left where it was read."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike

from oncorigin.engine.io.bulk import RowError, map_text, text_buffers
from oncorigin.engine.jit import kernel, step, u64

# What became of a record. A cohort's tally has a column for each.
REASONS = (
    "used",
    "failed_filter",
    "not_somatic",
    "not_carried",
    "not_a_substitution",
    "other_contig",
    "multi_base",
    "duplicate",
    "reference_mismatch",
    "not_lifted",
)
USED, FILTERED, NOT_SOMATIC, NOT_CARRIED, NOT_SUBSTITUTION, OTHER_CONTIG, MULTI_BASE = range(7)
DUPLICATE, MISMATCH, NOT_LIFTED = range(7, 10)

UNKNOWN_BASE, NO_BASE = 4, 5
BASES = np.full(256, NO_BASE, np.uint8)  # by byte: 0 to 3 for A, C, G, T
BASES[list(b"ACGTNacgtn")] = [0, 1, 2, 3, UNKNOWN_BASE] * 2
SPACE, COMMA, DASH = b" ,-"

# What a file may say of a variant beside its place and alleles: `allele_fraction`, `depth`, `consequence`,
# `protein_change`. A column that the file lacks is absent.
type Details = dict[str, np.ndarray | pa.Array]


class Spans(NamedTuple):
    """Pieces of text: piece i is `data[starts[i]:stops[i]]`."""

    starts: np.ndarray
    stops: np.ndarray
    data: np.ndarray

    @classmethod
    def of(cls, column: pa.Array) -> Spans:
        offsets, data = text_buffers(column)
        return cls(offsets[:-1], offsets[1:], data)

    def frozen(self) -> Spans:
        """Read-only, as Arrow's are, so that one compiled form of a kernel serves both."""
        self.starts.flags.writeable = self.stops.flags.writeable = False
        return self


@kernel
def _run_starts(offsets: np.ndarray, data: np.ndarray) -> np.ndarray:
    """The cells that differ from the one above."""
    starts, count = np.empty(len(offsets) - 1, np.int32), 0
    for row in range(len(starts)):
        start, size = u64(offsets[row]), u64(offsets[row + 1] - offsets[row])
        differs = row == 0 or u64(offsets[row] - offsets[row - 1]) != size
        for at in range(start, start if differs else start + size):
            differs |= data[at] != data[at - size]
        starts[count] = row
        count += differs
    return starts[:count]


def map_runs(column: pa.Array, function: Callable[[str], object], dtype: DTypeLike) -> np.ndarray:
    """As `map_text`, and faster where a cell is mostly the same as the one above, as in a VCF's CHROM and FILTER."""
    if column.type != pa.binary():
        return map_text(column, function, dtype)
    starts = _run_starts(*text_buffers(column))
    try:
        values = map_text(column.take(starts), function, dtype)
    except RowError as error:
        raise RowError(int(starts[error.row]), error.cause) from None
    return np.repeat(values, np.diff(starts, append=len(column)))


@step
def without_spaces(data: np.ndarray, start: int, stop: int) -> tuple[int, int]:
    while start < stop and data[start] == SPACE:
        start += 1
    while start < stop and data[stop - 1] == SPACE:
        stop -= 1
    return start, stop


@step
def allele_in(data: np.ndarray, start: int, stop: int) -> tuple[int, int, bool]:
    """An allele's span, and whether the cell gives one. A table's dash is an allele of no bases."""
    start, stop = without_spaces(data, start, stop)
    if stop - start == 1 and data[start] == DASH:
        return start, start, True
    return start, stop, start < stop


@step
def changed_bases(ref: np.ndarray, first: int, alt: np.ndarray, low: int, size: int) -> int:
    """How many bases differ between two alleles of one size; not above 0 if either has anything but bases."""
    changed = 0
    for offset in range(size):
        old, new = BASES[ref[first + offset]], BASES[alt[low + offset]]
        changed += -size if max(old, new) == NO_BASE else old != new and max(old, new) < 4
    return changed


@dataclass
class Records:
    """A block of input. A call is one record as one sample has it."""

    chromosome: pa.Array
    position: pa.Array
    ref: pa.Array
    alt: pa.Array
    passed: np.ndarray | None  # of each record: whether its FILTER is one to keep
    context: Spans | None
    file: np.ndarray  # of each record, within the block
    samples: list[tuple[int, str | None]]  # file and name; None holds the records that no sample carries
    sample: np.ndarray  # of each call
    reason: np.ndarray  # of each call: `USED`, unless the caller's status or the genotype rules it out
    carried: np.ndarray | None = None  # of each call: bit i is set if the sample carries allele i
    record: np.ndarray | None = None  # of each call; by default call i is record i
    # Given calls and an ALT of each (from 1), their details. Only the variants that count are parsed.
    details: Callable[[np.ndarray, np.ndarray], Details] | None = None
    builds: set[str] = field(default_factory=set)
    annotations: dict[str, list[tuple[int, str]]] = field(default_factory=dict)  # sheet cells, by sample
