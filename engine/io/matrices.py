"""Which of a matrix's columns name samples, and which are only row numbers or summaries."""

import re
import warnings
from collections.abc import Sequence

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.errors import InputError
from oncorigin.engine.io.headers import MISSING, find_columns, plain

SAMPLE_NAMES = ("sample", "sample_id", "sample_name", "tumor_sample_barcode", "icgc_sample_id", "samples")
_INDEX = re.compile(r"|unnamed\d*|index|idx|indexlevel\d|level0|row(names?|id|number)?|x\d?|v1|(column)?1|no|n")
_SUMMARY = re.compile(
    r"(row|col(umn)?|grand|cohort|overall)?(total|sum|mean|average|avg|median|sd|std|stdev|stddev|variance)s?"
    r"(of)?(all)?(counts?|mutations|snvs|samples|betas?|values?)?"
)
_NUMBER = re.compile(r"[<-]?(\d[\d.,' ]*|[.,]\d+)(e[-+]?\d+)?", re.IGNORECASE)


def is_number(cell: str) -> bool:
    """Whether a cell looks like a number, with a decimal point or comma."""
    return bool(_NUMBER.fullmatch(cell))


def is_index(name: str) -> bool:
    """Whether a heading is one that R, pandas or Excel gives to a column of row names that had none.

    >>> [is_index(name) for name in ("", "Unnamed: 0", "...1", "T1")]
    [True, True, True, False]
    """
    return bool(_INDEX.fullmatch(plain(name)))


def is_summary(name: str) -> bool:
    """Whether a heading is a statistic's, such as `Total` or `Row mean`."""
    return bool(_SUMMARY.fullmatch(plain(name)))


def check_summary(source: str, name: str, values: Floats, samples: Floats, rounding: float) -> None:
    """Raise unless `values` are a statistic of the rows of `samples`: `SD` may also be a patient's initials."""
    with warnings.catch_warnings(action="ignore"):  # of rows with no value
        spreads = [np.nanvar(samples, axis=0, ddof=lost) for lost in (0, 1)]
        known = [*(of(samples, axis=0) for of in (np.nansum, np.nanmean, np.nanmedian)), *spreads, *np.sqrt(spreads)]
        if not any(np.any(abs(values - one) < rounding) and not np.any(abs(values - one) >= rounding) for one in known):
            raise InputError(
                f"{source}: {name!r} is named like a summary, but is not the sum or mean of the samples; "
                "delete it, or rename it if it is a sample"
            )


def is_row_numbers(name: str, cells: Sequence[str]) -> bool:
    """Whether a column counts its rows: in order under any heading, or in any order under that of an index."""
    cells = [cell.removesuffix(".0") for cell in cells]
    if not all(cell.isascii() and cell.isdigit() and len(cell) < 12 for cell in cells):
        return False
    numbers = list(map(int, cells))
    if is_index(name):
        return len(set(numbers)) == len(numbers)
    return len(numbers) > 2 and numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))


def sample_column(header: Sequence[str], others: Sequence[int], rows: Sequence[Sequence[str]] = ()) -> int | None:
    """Which of a matrix's columns `others`, that hold no values, names its samples; `rows` are its first rows.

    A heading such as `sample` decides. Else it is the first column whose cells are all different, and text if one is.
    """
    others = [at for at in others if not is_summary(header[at])]
    if named := find_columns([header[at] for at in others], {"sample": (*SAMPLE_NAMES, "sample_names", "sample_ids")}):
        return others[named["sample"]]

    def unlikeness(at: int) -> tuple[bool, ...]:
        cells = [row[at] if at < len(row) else "" for row in rows if any(row)]
        is_empty = bool(cells) and all(cell.lower() in MISSING for cell in cells)
        counts_rows = is_row_numbers(header[at], cells) if cells else is_index(header[at])
        return is_empty, counts_rows, all(map(is_number, cells)), len(set(cells)) < len(cells)

    return min(others[:100], key=unlikeness, default=None)
