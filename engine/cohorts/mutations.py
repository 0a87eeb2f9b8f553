"""A cohort of somatic SNVs, or of their spectra alone."""

import zlib
from collections import ChainMap
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import to_numpy, to_table
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.runtime import thread_count
from oncorigin.engine.sampling.noise import NoiseSpectrum, spectrum_weights
from oncorigin.engine.sampling.plans import Copies
from oncorigin.engine.sampling.sampler import Encoded, MutationSampler
from oncorigin.engine.variants.details import details_table
from oncorigin.engine.variants.snvs import GROUPS, MOST_SNVS, Snvs, find_cells

_NO_CELLS = np.zeros(0, np.uint16)


class MutationCohort(Cohort):
    kind = "mutations"
    unit = "snvs"
    layout_class = Layout
    layout: Layout

    @classmethod
    def from_snvs(
        cls,
        sheet: pa.Table,
        snvs: Snvs,
        layout: Layout,
        tally: pa.Table,
        notes: Mapping[str, Any],
        threads: int,
        indels: pa.Table | None = None,
    ) -> Self:
        """`snvs` must be sorted and free of repeats."""
        edges, columns = snvs.pack(threads)
        runs = pairwise(snvs.offsets.tolist())
        signatures = [zlib.crc32(columns["position"][low:high].data) | high - low << 32 for low, high in runs]
        tables = {"sheet": sheet, "tally": tally, "snvs": details_table(columns)}
        if indels is not None:
            tables["indels"] = indels
        return cls._from_edges(tables, edges, signatures, layout, notes, threads)

    @classmethod
    def from_spectra(cls, sheet: pa.Table, counts: np.ndarray, notes: Mapping[str, Any]) -> Self:
        """`counts` has a row a sample and the 96 channels in order."""
        sizes = np.pad(counts.reshape(-1, 6, 16), ((0, 0), (0, 0), (0, 1))).reshape(-1, GROUPS)
        edges = np.pad(sizes.cumsum(axis=1), ((0, 0), (1, 0)))
        signatures = [zlib.crc32(row.astype("<u8")) | int(row[-1]) << 32 for row in edges]
        tables = {"sheet": sheet, "tally": to_table(used=counts.sum(axis=1, dtype=np.int64))}
        return cls._from_edges(tables, edges, signatures, Layout(None), notes, 1)

    @classmethod
    def _from_edges(
        cls,
        tables: dict[str, pa.Table],
        edges: np.ndarray,
        signatures: list[int],
        layout: Layout,
        notes: Mapping[str, Any],
        threads: int,
    ) -> Self:
        if edges[:, -1].max() > MOST_SNVS:
            name = tables["sheet"]["sample"][int(edges[:, -1].argmax())]
            raise InputError(f"sample {name} has more than {MOST_SNVS:,} SNVs, the limit")
        samples = to_table(edges=edges.astype(np.uint32), signature=np.array(signatures, np.uint64))
        return cls({**tables, "samples": samples}, layout, notes).recount(layout, threads)

    def recount(self, layout: Layout, threads: int | None = None) -> Self:
        """The same SNVs under other bins, genes or channels. A draw keeps the same SNVs as before."""
        if layout.genome and layout.genome != self.layout.genome:
            raise InputError(f"the cohort has {self.layout_differences(layout)[0]}")
        cells = _NO_CELLS
        if layout.genome:
            chromosomes, positions = (to_numpy(self.tables["snvs"], name) for name in ("chromosome", "position"))
            cells = find_cells(chromosomes, positions, layout.cells.starts, layout.cells.cell, thread_count(threads))
        # Full rows let a draw above 50% subtract what it leaves out; for a small sample that saves nothing.
        large = np.flatnonzero(self.sizes >= layout.width) if layout.genome else np.arange(0)
        total_rows, highest = np.full(len(self), -1), self.sizes.copy()
        tables = {
            "cells": to_table(cell=cells),
            "totals": to_table(counts=np.zeros((0, layout.width), np.uint32)),
            "bounds": to_table(total_row=total_rows.copy(), highest=highest.copy()),
        }
        cohort = type(self)(ChainMap(tables, self.tables), layout, self.notes)  # type: ignore[arg-type]
        totals = np.empty((len(large), layout.width), np.uint32)
        total_rows[large] = np.arange(len(large))
        for batch in cohort.draws(Copies(large), threads=threads):
            totals[total_rows[batch.sample]] = batch.counts
        highest[large] = totals.max(axis=1)
        tables.update(totals=to_table(counts=totals), bounds=to_table(total_row=total_rows, highest=highest))
        return cohort

    def layout_differences(self, layout: Layout) -> list[str]:
        """What keeps this cohort from serving `layout`. Collapsing 96 channels to 6 is no obstacle."""
        own = replace(self.layout, channels=min(self.layout.channels, layout.channels))
        return layout.differences(own if layout.genome else Layout(None, own.channels))

    def matching(self, layout: Layout, threads: int | None = None) -> Self:
        if layout == self.layout:
            return self
        if differences := self.layout_differences(layout.without_hotspots()):
            advice = "; contexts come from --reference" if self.layout.channels < layout.channels else ""
            raise InputError(f"the cohort does not match the model: it has {'; '.join(differences)}{advice}")
        return self.recount(layout, threads)

    @property
    def edges(self) -> np.ndarray:
        return to_numpy(self.tables["samples"], "edges")

    @cached_property
    def sizes(self) -> np.ndarray:
        return self.edges[:, -1].astype(np.int64)

    @cached_property
    def without_context(self) -> np.ndarray:
        """Each sample's number of SNVs that are missing from the 96 channels."""
        return np.diff(self.edges.astype(np.int64))[:, 16::17].sum(axis=1)

    def snvs(self) -> Snvs:
        if "snvs" not in self.tables:
            raise InputError("the cohort was made from spectra, so it has no positions")
        table = self.tables["snvs"]
        return Snvs.unpack(self.edges, *(to_numpy(table, name) for name in table.column_names[:3]))

    def places_in_genes(self) -> tuple[np.ndarray, np.ndarray]:
        """The sample and the place (chromosome << 32 | position) of each SNV that is inside a gene."""
        at = np.flatnonzero(to_numpy(self.tables["cells"], "cell") > self.layout.bins)
        chromosomes, positions = (to_numpy(self.tables["snvs"], name)[at] for name in ("chromosome", "position"))
        return np.searchsorted(self.sizes.cumsum(), at, side="right"), chromosomes.astype(np.int64) << 32 | positions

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

    def info(self) -> dict[str, Any]:
        info = super().info()
        info.pop("records_of_no_sample", None)
        return {**info, **self.tally(), "samples": info.pop("samples")}

    def _sampler(self, seed: int, noise_spectrum: NoiseSpectrum | None) -> MutationSampler:
        bounds = self.tables["bounds"]
        encoded = Encoded(
            self.name_keys,
            np.r_[0, self.sizes.cumsum()],
            self.edges,
            to_numpy(self.tables["cells"], "cell"),
            self.layout.cells.members if self.layout.genome else np.zeros(1, np.uint32),
            to_numpy(bounds, "total_row"),
            to_numpy(self.tables["totals"], "counts"),
        )
        noise = None if noise_spectrum is None else spectrum_weights(noise_spectrum)
        return MutationSampler(self.layout, encoded, to_numpy(bounds, "highest"), seed, noise)
