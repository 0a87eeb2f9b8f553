"""The cohort that users hold, whichever its kind: storing it and describing it."""

from __future__ import annotations  # for `inspect` and notebooks: some are of modules that load later

import hashlib
import json
import zlib
from abc import abstractmethod
from collections import ChainMap, Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Integers, to_numpy
from oncorigin.engine.cohorts.covariates import covariates_of
from oncorigin.engine.cohorts.drawing import Blocks, Drawing
from oncorigin.engine.cohorts.drawing import Features as Features
from oncorigin.engine.cohorts.drawing import check_seed as check_seed
from oncorigin.engine.cohorts.editing import Editing
from oncorigin.engine.cohorts.feature_table import feature_table
from oncorigin.engine.cohorts.samples import donor_in_name as donor_in_name
from oncorigin.engine.errors import InputError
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


def cohort_class(kind: str) -> type[Cohort]:
    module, name = _KINDS[kind]
    return getattr(import_module(module), name)


def as_cohort(cohort: Cohort | PathLike) -> Cohort:
    return cohort if isinstance(cohort, Cohort) else Cohort.load(cohort)


class Cohort(Editing, Drawing):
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
        return type(parts[0])._union(parts)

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

        return pl.DataFrame(feature_table(self, blocks).to_arrow())

    def to_anndata(self, blocks: Blocks | None = None) -> anndata.AnnData:
        """The features as `X`, the sheet as `obs`, and each feature's block in `var`. It needs the extra `anndata`.

        >>> cohort.to_anndata().shape == (len(cohort), len(cohort.feature_names))
        True
        """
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


def _checksum(table: pa.Table) -> int:
    checksum = zlib.crc32(str(table.column_names).encode())
    for buffer in (buffer for column in table.columns for chunk in column.chunks for buffer in chunk.buffers()):
        checksum = zlib.crc32(buffer or b"", checksum)
    return checksum
