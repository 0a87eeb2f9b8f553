"""New cohorts from old: other columns, subsets and unions. The old one never changes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Integers
from oncorigin.engine.cohorts.drawing import Features
from oncorigin.engine.cohorts.samples import Samples, Selection
from oncorigin.engine.errors import InputError, name_some

# Tables with a row for each sample, and what stands in a column that one of several joined cohorts lacks.
_BY_SAMPLE = {"sheet": "", "tally": 0, "copy_number": np.nan}


class Editing(Samples, ABC):
    """The part of a cohort that makes other cohorts."""

    @abstractmethod
    def with_tables(self, layout: Features | None = None, **tables: pa.Table) -> Self: ...

    def with_copy_number(self, table: pa.Table) -> Self:
        """With a table that has a row for each sample, and a float column for each arm or gene."""
        if len(table) != len(self):
            raise InputError(f"the copy numbers must have {len(self):,} rows, one a sample, and have {len(table):,}")
        columns = {
            name: table[name].cast("float32").fill_null(np.nan) for name in table.column_names if name != "sample"
        }
        return self.with_tables(copy_number=pa.table(columns))

    def with_columns(self, **columns: str | Sequence[object] | np.ndarray) -> Self:
        """With these columns in the sheet, each one value or one for each sample. `sample` renames the samples.

        >>> cohort.with_columns(centre="ours").column("centre")[0]
        'ours'
        """
        sheet = dict(zip(self.sheet.column_names, self.sheet.columns, strict=True))
        if "sample" in columns:
            sheet["donor"] = pa.array(self.donors, pa.string())  # or the new names would make new donors
        for name, given in columns.items():
            cells = [given] * len(self) if isinstance(given, str) else list(given)
            if len(cells) != len(self):
                raise InputError(f"the column {name!r} must have {len(self):,} values, and has {len(cells):,}")
            sheet[name] = pa.array(["" if cell is None or cell != cell else str(cell) for cell in cells], pa.string())
        changed = self.with_tables(sheet=pa.table(sheet))
        return changed._in_order() if "sample" in columns else changed

    def subset(self, samples: Selection) -> Self:
        """A cohort of these samples: names, positions or a mask. They keep their draws.

        >>> len(cohort.subset(cohort.labels == cohort.labels[0])) < len(cohort)
        True
        """
        if not len(rows := np.unique(self.indices(samples))):
            raise InputError("a subset needs at least one sample")
        return self._of_rows(rows)

    @classmethod
    def _union(cls, parts: Sequence[Self]) -> Self:
        if any("donor" in part.sheet.column_names for part in parts):
            parts = [part.with_columns(donor=part.donors) for part in parts]
        by_sample = {name: table for name in _BY_SAMPLE if (table := _stacked(parts, name)) is not None}
        return cls._joined(parts, by_sample)._in_order()

    def _in_order(self) -> Self:
        order = sorted(range(len(self)), key=self.samples.__getitem__)
        if twice := [self.samples[one] for one, other in pairwise(order) if self.samples[one] == self.samples[other]]:
            raise InputError(
                f"two samples would be named {name_some(twice, 3)}; rename with `with_columns(sample=...)`"
            )
        return self if order == list(range(len(self))) else self._of_rows(np.array(order))

    def _by_sample(self, rows: Integers) -> dict[str, pa.Table]:
        return {
            name: self.tables[name].take(rows)
            for name in _BY_SAMPLE
            if name in self.tables and self.tables[name].num_columns
        }

    @abstractmethod
    def _of_rows(self, rows: Integers) -> Self:
        """The samples at these positions, in this order."""

    @classmethod
    @abstractmethod
    def _joined(cls, parts: Sequence[Self], by_sample: dict[str, pa.Table]) -> Self:
        """The samples of each part in turn."""


def _stacked(parts: Sequence[Editing], name: str) -> pa.Table | None:
    """The parts' tables of this name, one under another, with the columns of all."""
    tables = [part.tables.get(name) for part in parts]
    types = {field.name: field.type for table in tables if table is not None for field in table.schema}
    if not types:
        return None

    def column_of(part: Editing, table: pa.Table | None, column: str) -> pa.Array:
        if table is None or column not in table.column_names:
            return pa.repeat(pa.scalar(_BY_SAMPLE[name], types[column]), len(part))
        return table[column].combine_chunks().cast(types[column])

    pairs = list(zip(parts, tables, strict=True))
    return pa.table({column: pa.concat_arrays([column_of(*pair, column) for pair in pairs]) for column in types})
