"""A cohort of beta values, whose draws hide probes as a mutation cohort's drop SNVs."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Integers, read_only, to_numpy, to_table
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.drawing import Blocks, listed_blocks
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.engine.errors import InputError, refuse_given
from oncorigin.engine.intrinsics import fetch_add
from oncorigin.engine.jit import kernel, u64
from oncorigin.engine.sampling.kernels.subsets import ONE, draw_key, invert, pick_many
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.plans import COPY, MILLION, RATE, SAMPLE, Plan


@dataclass(frozen=True)
class ProbeLayout:
    names: tuple[str, ...]
    genes: tuple[str, ...] = ()  # of each probe, where a manifest gave them

    @property
    def width(self) -> int:
        return len(self.names)

    @property
    def spans(self) -> dict[str, slice]:
        return {"probes": slice(0, self.width)}

    def sizes(self, rows: np.ndarray) -> np.ndarray:
        return np.count_nonzero(rows == rows, axis=1)

    def describe(self) -> dict[str, object]:
        return {"probes": self.width}

    def to_json(self) -> dict[str, object]:
        return {"probes": self.names, "genes": self.genes}

    @classmethod
    def from_json(cls, stored: Mapping[str, Sequence[str]]) -> Self:
        return cls(tuple(stored["probes"]), tuple(stored["genes"]))


@kernel
def _hide_probes(
    rows: np.ndarray,
    progress: np.ndarray,
    draws: np.ndarray,
    seed: int,
    keys: np.ndarray,
    sizes: np.ndarray,
    betas: np.ndarray,
) -> None:
    """Keep exactly floor(rate x n) of each sample's n observed probes. Threads claim rows as in `count_draws`."""
    masks = np.empty(betas.shape[1] // 64 + 1, np.uint64)
    while True:
        index = fetch_add(progress, 0, 1)
        if index >= len(rows):
            return
        sample, row = draws[SAMPLE, index], rows[index]
        n, own = u64(sizes[sample]), betas[sample]
        kept = n * u64(draws[RATE, index]) // u64(MILLION)
        for probe in range(len(row)):
            row[probe] = own[probe]
        if kept < n:
            mask, seen = masks[: (n >> u64(6)) + ONE], u64(0)
            pick_many(
                mask, n, min(kept, n - kept), draw_key(seed, keys[sample], draws[RATE, index], draws[COPY, index])
            )
            if kept > n - kept:
                invert(mask, n)
            for probe in range(len(row)):
                row[probe] = own[probe] if mask[seen >> u64(6)] >> (seen & u64(63)) & ONE else np.float32(np.nan)
                seen += u64(own[probe] == own[probe])
        fetch_add(progress, 1, 1)


@dataclass(frozen=True)
class ProbeSampler:
    width: int
    seed: int
    arrays: tuple[np.ndarray, ...]

    def dtype_for(self, plan: Plan) -> np.dtype:
        return np.dtype(np.float32)

    def fill(self, counts: np.ndarray, progress: np.ndarray, draws: np.ndarray) -> None:
        _hide_probes(counts, progress, draws, self.seed, *map(read_only, self.arrays))


class MethylationCohort(Cohort):
    kind = "methylation"
    unit = "probes"
    layout_class = ProbeLayout
    layout: ProbeLayout

    @classmethod
    def from_betas(cls, sheet: pa.Table, betas: np.ndarray, layout: ProbeLayout, notes: Mapping[str, object]) -> Self:
        """`betas` is float32, a row a sample, NaN where missing."""
        sizes = np.array([np.count_nonzero(row == row) for row in betas], np.int64)
        hashes = np.array([zlib.crc32(row) for row in betas], np.uint64)
        samples = to_table(observed=sizes, signature=hashes | sizes.astype(np.uint64) << np.uint64(32))
        return cls({"sheet": sheet, "samples": samples, "betas": to_table(betas=betas)}, layout, notes)

    @property
    def betas(self) -> np.ndarray:
        return to_numpy(self.tables["betas"], "betas")

    @cached_property
    def sizes(self) -> np.ndarray:
        return to_numpy(self.tables["samples"], "observed")

    def with_probes(self, columns: Sequence[int] | np.ndarray) -> Self:
        names, genes = ([cells[at] for at in columns if cells] for cells in (self.layout.names, self.layout.genes))
        return self.matching(ProbeLayout(tuple(names), tuple(genes)))

    def matching(self, layout: ProbeLayout, threads: int | None = None) -> Self:
        """The layout's probes in its order, missing where this cohort lacks them."""
        if layout == self.layout:
            return self
        place = {name: at for at, name in enumerate(self.layout.names)}
        columns = np.array([place.get(name, -1) for name in layout.names])
        betas = self.betas.take(columns, axis=1)
        betas[:, columns < 0] = np.nan
        return self.from_betas(self.sheet, betas, layout, self.notes)

    def with_blocks(self, blocks: Blocks, threads: int | None = None) -> Self:
        if listed_blocks(blocks) != ["probes"]:
            raise InputError("--blocks is for mutations; methylation has the one block `probes`")
        return self

    def _of_rows(self, rows: Integers) -> Self:
        by_sample = self._by_sample(rows)
        return self.from_betas(by_sample["sheet"], self.betas[rows], self.layout, {}).with_tables(**by_sample)

    @classmethod
    def _joined(cls, parts: Sequence[Self], by_sample: dict[str, pa.Table]) -> Self:
        """With the probes of all. A probe that a part lacks is missing there."""
        layouts = [part.layout for part in parts]
        genes = {name: gene for one in layouts for name, gene in zip(one.names, one.genes, strict=False) if gene}
        names = tuple(sorted({name for one in layouts for name in one.names}))
        layout = ProbeLayout(names, tuple(genes.get(name, "") for name in names) if genes else ())
        betas = np.concatenate([part.matching(layout).betas for part in parts])
        return cls.from_betas(by_sample["sheet"], betas, layout, {}).with_tables(**by_sample)

    def _sampler(
        self, seed: int, noise_spectrum: NoiseSpectrum | None, steps: Steps, threads: int | None
    ) -> ProbeSampler:
        if noise_spectrum is not None:
            raise InputError("false calls (noise) apply to mutations, not to methylation")
        refuse_given("mutations", targets=steps.targets, tumour_fraction=steps.tumour_fraction, blood=steps.blood)
        return ProbeSampler(self.layout.width, seed, (self.name_keys, self.sizes, self.betas))
