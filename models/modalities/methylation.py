"""Beta values of probes."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from oncorigin.engine.arrays import Floats, Integers, Texts
from oncorigin.engine.cohorts.methylation import MethylationCohort, ProbeLayout
from oncorigin.models.explain.columns import Columns
from oncorigin.models.inference.limits import Limits
from oncorigin.models.modalities.base import DrawRange, Modality, Paper, spread_rates
from oncorigin.models.modalities.overview import Overview, methylation_overview

if TYPE_CHECKING:
    from oncorigin.models.recipes.default import DefaultRecipe
    from oncorigin.models.training.setup import TrainingSetup
    from oncorigin.models.training.splits import Split


def likeness(betas: Floats, typical: Floats) -> Floats:
    """Each row's highest correlation, over its observed probes, with a tissue's mean betas; 0 if it is constant."""
    observed, means = ~np.isnan(betas), np.nan_to_num(typical, nan=0.5).T
    count, centred = observed.sum(axis=1, keepdims=True, dtype=np.float32).clip(1), np.where(observed, betas, 0)
    centred -= centred.sum(axis=1, keepdims=True) / count
    centred *= observed
    seen = observed.astype(np.float32)
    spread = np.vecdot(centred, centred)[:, None] * (seen @ means**2 - (seen @ means) ** 2 / count)
    return (centred @ means / np.sqrt(spread.clip(1e-6))).max(axis=1)


def _mean_betas(betas: Floats) -> Floats:
    """NaN for a probe that no sample has."""
    with np.errstate(invalid="ignore"):
        return np.nansum(betas, axis=0) / np.sum(~np.isnan(betas), axis=0)


class Methylation(Modality[MethylationCohort, ProbeLayout]):
    kind = "methylation"
    title = assay_title = "DNA methylation"
    unit = "probes"
    paper = Paper(
        "Zheng and Xu (2020)",
        architectures=("probes",),
        epochs=30,
        batch_size=128,
        learning_rate=1e-3,
        decay=0.96,
        layers=2,
        units=64,
        l2=0.0,
        searches_grid=True,
    )
    evaluation_rates = (0.1, 0.25, 0.5, 1.0)
    sparse_rate = 0.5
    rate_can_be_told = False
    refused_options = (
        "assay",
        "copy_number",
        "architecture",
        "noise",
        "noise_spectrum",
        "targets",
        "tumour_fraction",
        "depth",
        "blood",
    )

    def draw_range(self, cohort: MethylationCohort, rows: Integers, noise: float) -> DrawRange:
        lowest = min(max(0.01, 5 / cohort.layout.width), 0.5)
        return DrawRange(spread_rates(lowest, 2, 100), [0.0], lowest)

    def default_setup(
        self, recipe: DefaultRecipe, cohort: MethylationCohort, split: Split, seed: int, threads: int | None
    ) -> TrainingSetup:
        from oncorigin.models.recipes.methylation import methylation_setup

        return methylation_setup(recipe, cohort, split, seed, threads)

    def paper_inputs(
        self, cohort: MethylationCohort, rows: Integers, labels: Integers, threads: int | None
    ) -> tuple[MethylationCohort, Floats]:
        from oncorigin.engine.methylation.selection import compare_tissues

        statistics = compare_tissues(cohort.betas, rows, labels, threads)
        kept = statistics.significant()
        return cohort.with_probes(kept), statistics.mean[kept].astype(np.float32)

    def neutral_row(self, cohort: MethylationCohort, rows: Integers, threads: int | None) -> Floats:
        return np.nan_to_num(_mean_betas(cohort.betas[rows]), nan=0.5).astype(np.float32)

    def typical_rows(
        self, cohort: MethylationCohort, rows: Integers, labels: Integers, types: int, threads: int | None
    ) -> Floats:
        return np.array([_mean_betas(cohort.betas[rows[labels == at]]) for at in range(types)])

    def ready_models(self, cohort: MethylationCohort, files: Texts) -> tuple[MethylationCohort, Texts]:
        return cohort, np.full(len(cohort), "methylation", object)

    def fit_limits(
        self,
        cohort: MethylationCohort,
        matched: MethylationCohort,
        rows: Integers,
        validated: Integers,
        rate: float,
        typical: Floats,
        threads: int | None,
    ) -> Limits:
        some = matched.features(rows[:: len(rows) // 1000 + 1])
        least_likeness = 0.6 * float(np.quantile(likeness(some, typical), 0.01))
        return Limits(self.unit, max(int(np.quantile(validated, 0.01)), 1), 2**31, [], 1.0, least_likeness)

    def unlike_training(
        self,
        limits: Limits,
        cohort: MethylationCohort,
        matched: MethylationCohort,
        typical: Floats,
        threads: int | None,
        rows: Integers | None = None,
    ) -> Texts:
        odd = np.zeros(len(cohort), bool)
        for batch in matched.augment(1.0, batch_size=None, samples=rows, threads=threads):
            odd[batch.sample] = likeness(batch.counts, typical) < limits.likeness
        reasons = np.full(len(cohort), "", object)
        reasons[odd & limits.covers(matched.sizes)] = "the betas are unlike those of any tissue that the model knows"
        return reasons

    def lacking(self, matched: MethylationCohort, sample: int) -> list[str]:
        missing = matched.layout.width - matched.sizes[sample]
        return [f"values for the {missing:,} of the model's probes that have none"] if missing > 1 else []

    def rates_for_sets(self, layout: ProbeLayout, sizes: Integers, told: Floats) -> Floats:
        return sizes / layout.width

    def reading_options(self, layout: ProbeLayout) -> Mapping[str, object]:
        return {"probes": layout.names}

    def columns(self, layout: ProbeLayout) -> Columns:
        """A probe's label has its gene, where a manifest gave one."""
        genes = layout.genes or [""] * layout.width
        labels = [f"{name} {gene}".rstrip() for name, gene in zip(layout.names, genes, strict=True)]
        return Columns.of(layout, labels=labels)

    def overview(self, cohort: MethylationCohort) -> Overview:
        return methylation_overview(cohort)

    def describe_input(self, cohort: MethylationCohort, sample: int) -> str:
        return f"{cohort.sizes[sample]:,} of the model's {cohort.layout.width:,} probes have a value."
