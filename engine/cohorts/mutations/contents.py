"""What a cohort of mutations holds, whatever blocks it is counted in."""

from __future__ import annotations  # for `inspect` and notebooks: some are of modules that load later

from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from oncorigin.engine.arrays import Flags, Integers, to_numpy
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.variants.table import CONTEXTS, NO_CONTEXT, VariantTable

if TYPE_CHECKING:
    import polars as pl


class MutationContents(Cohort):
    """The part of `MutationCohort` that reads its variants, and the account of their records."""

    kind = "mutations"
    unit = "snvs"
    layout_class = Layout
    layout: Layout

    @property
    def variant_table(self) -> VariantTable:
        """Every variant, as the arrays that blocks read."""
        snvs, indels = (self.tables.get(name) if self.layout.genome else None for name in ("snvs", "indels"))
        return VariantTable(self.layout.genome, self.edges, snvs, indels, self._indels_stored, self.samples)

    def variants(self) -> pl.DataFrame:
        """Every variant, by sample.

        The columns are `sample`, `chrom`, `pos`, `ref` and `alt` as in a MAF; `class` (snv, multi_base, insertion or
        deletion; a multi-base change has a row for each base); an SNV's `substitution`, `context` and `channel`; and
        `allele_fraction`, `depth`, `consequence` and `protein_change`, null where the file did not give them.

        >>> cohort.variants().height == int(cohort.sizes.sum())  # this cohort has no indels
        True
        """
        return self._with_positions().to_polars()

    def _with_positions(self) -> VariantTable:
        if not self.layout.genome:
            raise InputError("the cohort was made from spectra, so it has no positions")
        return self.variant_table

    @property
    def edges(self) -> Integers:
        return to_numpy(self.tables["samples"], "edges")

    @cached_property
    def sizes(self) -> Integers:
        return self.edges[:, -1].astype(np.int64)

    @property
    def _indels_stored(self) -> Flags:
        samples = self.tables["samples"]
        stored = "indels_stored" in samples.column_names and self.layout.genome  # version 1 kept no indels
        return to_numpy(samples, "indels_stored") > 0 if stored else np.zeros(len(self), bool)

    @cached_property
    def indel_counts(self) -> Integers:
        """Each sample's number of indels, and 0 where that is not known."""
        indels = self.tables.get("indels") if self.layout.genome else None
        return np.bincount(to_numpy(indels, "sample") if indels else np.arange(0), minlength=len(self))

    @cached_property
    def without_context(self) -> Integers:
        """Each sample's number of SNVs that are missing from the 96 channels."""
        return np.diff(self.edges.astype(np.int64))[:, NO_CONTEXT::CONTEXTS].sum(axis=1)

    def tally(self, sample: int | None = None) -> dict[str, Any]:
        """The records read, used, and dropped by reason: of one sample, or of all."""
        table, rows = self.tables["tally"], slice(None) if sample is None else sample
        counts = {reason: int(to_numpy(table, reason)[rows].sum()) for reason in table.column_names}
        for reason, count in self.notes.get("records_of_no_sample", {}).items() if sample is None else ():
            counts[reason] = counts.get(reason, 0) + count
        return {
            "records": sum(counts.values()),
            "used": counts.pop("used"),
            "dropped": {reason: count for reason, count in counts.items() if count},
            "snvs_without_context": int(self.without_context[rows].sum()),
        }

    def _sample_facts(self) -> dict[str, Iterable[object]]:
        indels = np.where(self._indels_stored, self.indel_counts.astype(object), np.array(None))
        return {"indels": indels.tolist(), "assay": [assay.name for assay in self.assays]}

    def info(self) -> dict[str, Any]:
        info = super().info()
        info.pop("records_of_no_sample", None)
        info["total_indels"] = int(self.indel_counts.sum()) if self._indels_stored.any() else None
        info["assays"] = dict(Counter(assay.name for assay in self.assays))
        return {**info, **self.tally(), "samples": info.pop("samples")}
