"""The cohort that users hold, whichever its kind: storing it, joining and splitting it, and describing it."""

import hashlib
import json
import zlib
from abc import abstractmethod
from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Integers, to_numpy
from oncorigin.engine.cohorts.covariates import covariates_of
from oncorigin.engine.cohorts.drawing import Blocks, Drawing
from oncorigin.engine.cohorts.drawing import Features as Features
from oncorigin.engine.cohorts.drawing import check_seed as check_seed
from oncorigin.engine.cohorts.samples import Selection
from oncorigin.engine.cohorts.samples import donor_in_name as donor_in_name
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome.assays import UNKNOWN, Assay
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.sampling.batches import Covariates
from oncorigin.engine.storage import folders

if TYPE_CHECKING:
    import anndata
    import polars as pl

_KINDS = {
    "mutations": ("oncorigin.engine.cohorts.mutations", "MutationCohort"),
    "methylation": ("oncorigin.engine.cohorts.methylation", "MethylationCohort"),
}
_DISTINCTIVE = 10  # two donors can well share all of fewer SNVs than this
# Tables with a row for each sample, and what stands in a column that one of several joined cohorts lacks.
_BY_SAMPLE = {"sheet": "", "tally": 0, "copy_number": np.nan}


def cohort_class(kind: str) -> type[Cohort]:
    module, name = _KINDS[kind]
    return getattr(import_module(module), name)


def as_cohort(cohort: Cohort | PathLike) -> Cohort:
    return cohort if isinstance(cohort, Cohort) else Cohort.load(cohort)


class Cohort(Drawing):
    """Samples, in order of name, with their sheet and their data. Make one with `oncorigin.ingest`."""

    kind: ClassVar[str]
    unit: ClassVar[str]  # what `sizes` counts
    layout_class: ClassVar[Any]
    layout: Any

    def __init__(self, tables: Mapping[str, pa.Table], layout: Features, notes: Mapping[str, Any]) -> None:
        self.tables, self.layout, self.notes = tables, layout, dict(notes)

    @staticmethod
    def load(path: PathLike) -> Cohort:
        """Open a stored cohort, of this or any earlier release. Its data is mapped, not read."""
        stored = folders.Stored(path, "cohort")
        kind = cohort_class(stored.manifest["kind"])
        return kind(stored, kind.layout_class.from_json(stored.manifest["layout"]), stored.manifest["notes"])

    @property
    def path(self) -> Path | None:
        """The folder that the cohort's data was opened from."""
        tables = self.tables.maps[-1] if isinstance(self.tables, ChainMap) else self.tables
        return tables.path if isinstance(tables, folders.Stored) else None

    def save(self, path: PathLike, *, force: bool = False) -> None:
        """Store the cohort in a new folder. `force` replaces an earlier cohort there."""
        self.stored_at(Output(path, "ingest", force, (self,)))

    def stored_at(self, output: Output) -> Cohort:
        """Save and reopen, which frees the memory. Without a path, the cohort as it is."""
        if output.path is None:
            return self
        details = {"kind": self.kind, "layout": self.layout.to_json(), "notes": self.notes}
        folders.save(output, "cohort", details, self.tables)
        opened = Cohort.load(output.path)
        opened.layout = self.layout  # with the user's own blocks, whose code is not stored
        return opened

    def __reduce__(self) -> tuple[object, ...]:
        if isinstance(self.tables, folders.Stored):  # other processes map the same files
            return Cohort.load, (self.tables.path.resolve(),)
        return type(self), (dict(self.tables), self.layout, self.notes)

    def __repr__(self) -> str:
        types = len(set(self.labels) - {""})
        return f"<Cohort of {len(self):,} samples: {self.kind}, {self.layout.width:,} features, {types} types>"

    def with_tables(self, layout: Features | None = None, **tables: pa.Table) -> Self:
        """The same cohort with some tables replaced. The others are shared, and stay unread until they are used."""
        earlier = self.tables.maps if isinstance(self.tables, ChainMap) else [self.tables]
        return type(self)(ChainMap(tables, *earlier), layout or self.layout, self.notes)

    @property
    def feature_names(self) -> list[str]:
        return list(self.layout.names)

    @property
    @abstractmethod
    def sizes(self) -> Integers:
        """Each sample's number of SNVs, or of probes with a value."""

    @cached_property
    def assays(self) -> list[Assay]:
        """Each sample's assay."""
        return [Assay(UNKNOWN, None)] * len(self)

    @cached_property
    def known(self) -> Flags:
        """(samples, blocks): False where a sample cannot fill a block, so that its zeros there are no evidence."""
        return np.ones((len(self), len(self.layout.spans)), bool)

    def known_columns(self) -> Flags | None:
        """(samples, features): False where a count is unknown, or lies outside the assay. None if there is none."""
        return None

    def covariates(self, names: Iterable[str], allow_absent: bool = False) -> Covariates:
        """Facts about each sample: their `names`, and their `values` as float32 (samples, names), NaN where unknown.

        A name is `sex` (1 for female, 0 for male), `age`, `copy_number` (all its arms and genes, or one of them as
        `copy_number:8q`), `assay` (its megabases), `burden` (the whole sample's SNVs a megabase), `known:BLOCK` (1 if
        the sample can fill that block), or a column of numbers in the sheet. With `allow_absent`, a column that the
        sheet lacks is unknown, and no error.

        >>> cohort.covariates(["sex", "age"]).values.shape == (len(cohort), 2)
        True
        """
        return covariates_of(self, names, allow_absent)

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

    @staticmethod
    def union(cohorts: Sequence[Cohort | PathLike]) -> Cohort:
        """One cohort of the samples of several, in the first one's blocks. No sample's name may be in two.

        >>> len(Cohort.union([cohort.subset(range(10)), cohort.subset(range(10, 30))]))
        30
        """
        parts = [as_cohort(cohort) for cohort in cohorts]
        if len(kinds := {part.kind for part in parts}) != 1:
            raise InputError(
                f"a union needs cohorts of one kind, and these hold {' and '.join(sorted(kinds)) or 'none'}"
            )
        if any("donor" in part.sheet.column_names for part in parts):
            parts = [part.with_columns(donor=part.donors) for part in parts]
        by_sample = {name: table for name in _BY_SAMPLE if (table := _stacked(parts, name)) is not None}
        return type(parts[0])._joined(parts, by_sample)._in_order()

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

    @abstractmethod
    def matching(self, layout: Any, threads: int | None = None) -> Self:
        """This cohort in a model's layout. Raises an error that names the difference if it cannot be."""

    @property
    def data_hashes(self) -> Integers:
        """A hash of each sample's data, which recognises it under another name."""
        return to_numpy(self.tables["samples"], "signature")

    def copies_of(self, data_hashes: Integers) -> Flags:
        """Which samples have the very data of one of these hashes."""
        return np.isin(self.data_hashes, data_hashes) & (self.sizes >= _DISTINCTIVE)

    @cached_property
    def fingerprint(self) -> str:
        """Changes with the data, the layout or the sheet. It tells whether saved work may be resumed."""
        if isinstance(self.tables, folders.Stored):
            checksums = self.tables.manifest["tables"]
        else:
            checksums = {name: _checksum(table) for name, table in self.tables.items()}
        described = json.dumps([self.layout.to_json(), checksums], sort_keys=True).encode()
        return hashlib.blake2b(described, digest_size=16).hexdigest()

    def to_polars(self, blocks: Blocks | None = None) -> pl.DataFrame:
        """The table of `oncorigin features`: `sample`, then a column a feature; null where a count is unknown.

        >>> cohort.to_polars().shape == (len(cohort), 1 + len(cohort.feature_names))
        True
        """
        import polars as pl

        from oncorigin.engine.export.features import feature_table

        return pl.DataFrame(feature_table(self, blocks).to_arrow())

    def to_anndata(self, blocks: Blocks | None = None) -> anndata.AnnData:
        """The features as `X`, the sheet as `obs`, and each feature's block in `var`. It needs the extra `anndata`.

        >>> cohort.to_anndata().shape == (len(cohort), len(cohort.feature_names))
        True
        """
        from oncorigin.engine.export.features import feature_table

        return feature_table(self, blocks).to_anndata(self.sheet)

    def _sample_facts(self) -> dict[str, Iterable[object]]:
        return {}

    def info(self) -> dict[str, Any]:
        """What `oncorigin info --json` prints."""
        facts = {
            "sample": self.samples,
            self.unit: self.sizes.tolist(),
            "cancer_type": [label or None for label in self.labels],
            "donor": self.donors,
            **self._sample_facts(),
        }
        return {
            "kind": self.kind,
            **self.layout.describe(),
            "features": self.layout.width,
            f"total_{self.unit}": int(self.sizes.sum()),
            "cancer_types": dict(sorted(Counter(self.labels[self.labels != ""]).items())),
            "columns": self.sheet.column_names,
            **self.notes,
            "samples": [dict(zip(facts, row, strict=True)) for row in zip(*facts.values(), strict=True)],
        }


def _stacked(parts: Sequence[Cohort], name: str) -> pa.Table | None:
    """The parts' tables of this name, one under another, with the columns of all."""
    tables = [part.tables.get(name) for part in parts]
    types = {field.name: field.type for table in tables if table is not None for field in table.schema}
    if not types:
        return None

    def column_of(part: Cohort, table: pa.Table | None, column: str) -> pa.Array:
        if table is None or column not in table.column_names:
            return pa.repeat(pa.scalar(_BY_SAMPLE[name], types[column]), len(part))
        return table[column].combine_chunks().cast(types[column])

    pairs = list(zip(parts, tables, strict=True))
    return pa.table({column: pa.concat_arrays([column_of(*pair, column) for pair in pairs]) for column in types})


def _checksum(table: pa.Table) -> int:
    checksum = zlib.crc32(str(table.column_names).encode())
    for buffer in (buffer for column in table.columns for chunk in column.chunks for buffer in chunk.buffers()):
        checksum = zlib.crc32(buffer or b"", checksum)
    return checksum
