"""Facts about a sample, such as its sex. They pass through a draw unchanged, as floats beside the counts."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import numpy as np

from oncorigin.engine.arrays import Floats, to_numpy
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.headers import MISSING
from oncorigin.engine.sampling.batches import Covariates

if TYPE_CHECKING:
    from oncorigin.engine.cohorts.base import Cohort

FACTS = ("sex", "age", "copy_number", "assay", "burden")
_COPY_NUMBER, _KNOWN = "copy_number:", "known:"
_SEXES = {"female": 1.0, "f": 1.0, "male": 0.0, "m": 0.0}


def _numbers(cohort: Cohort, column: str) -> Floats:
    def number(sample: str, cell: str) -> float:
        try:
            return np.nan if cell.lower() in MISSING else float(cell)
        except ValueError:
            raise InputError(f"the {column} of sample {sample} is {cell!r}, and a covariate must be a number") from None

    return np.array([number(*pair) for pair in zip(cohort.samples, cohort.column(column), strict=True)])


def _values(cohort: Cohort, name: str, allow_absent: bool) -> Floats:
    unknown, copy_number = np.full(len(cohort), np.nan), cohort.tables.get("copy_number")
    columns = [column.lower() for column in cohort.sheet.column_names]
    if name.startswith(_COPY_NUMBER):
        column = name.removeprefix(_COPY_NUMBER)
        return to_numpy(copy_number, column) if copy_number and column in copy_number.column_names else unknown
    if name.startswith(_KNOWN) and (block := name.removeprefix(_KNOWN)) in cohort.layout.spans:
        return cohort.known[:, list(cohort.layout.spans).index(block)].astype(float)
    if name in ("assay", "burden"):
        megabases = {assay: assay.megabases for assay in set(cohort.assays)}
        sequenced = np.array([megabases[assay] for assay in cohort.assays])
        return sequenced if name == "assay" else cohort.sizes / sequenced
    if name.lower() not in columns:
        if allow_absent or name in FACTS:
            return unknown
        raise InputError(f"{name!r} is not {', '.join(FACTS)} or a column of the sheet ({name_some(columns)})")
    if name == "sex":
        return np.array([_SEXES.get(cell.lower(), np.nan) for cell in cohort.column(name)])
    return _numbers(cohort, name)


def covariates_of(cohort: Cohort, wanted: Iterable[str], allow_absent: bool = False) -> Covariates:
    names: list[str] = []
    for name in wanted:
        if name.lower() == "copy_number":
            stored = cohort.tables.get("copy_number")
            names += [_COPY_NUMBER + column for column in (stored.column_names if stored else ())]
        else:
            names.append(name.lower() if name.lower() in FACTS else name)
    values = np.empty((len(cohort), len(names)), np.float32)
    for column, name in zip(values.T, names, strict=True):
        column[:] = _values(cohort, name, allow_absent)
    return Covariates(tuple(names), values)
