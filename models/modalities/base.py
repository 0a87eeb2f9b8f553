"""What the trainer, the evaluator, the explainer and the reports ask of a kind of data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Floats, Integers, Texts
from oncorigin.engine.cohorts.base import Cohort, Features
from oncorigin.models.explain.columns import Columns
from oncorigin.models.inference.limits import Limits
from oncorigin.models.modalities.overview import Overview
from oncorigin.models.options import refuse_given

if TYPE_CHECKING:
    from oncorigin.models.explain.variants import GeneVariants
    from oncorigin.models.recipes.default import DefaultRecipe
    from oncorigin.models.training.setup import TrainingSetup
    from oncorigin.models.training.splits import Split


@dataclass(frozen=True)
class Paper:
    """The published method that the paper recipe follows, with its settings."""

    citation: str
    architectures: tuple[str, ...]  # the first is the default
    epochs: int
    batch_size: int
    learning_rate: float
    decay: float  # of the learning rate, every 1,000 steps
    layers: int
    units: int
    l2: float
    searches_grid: bool  # else its search is Bayesian


@dataclass(frozen=True)
class DrawRange:
    """How sparse and how noisy the draws are that one model for every sparsity learns from."""

    rates: list[float]  # a row takes one of these at random
    noises: list[float]
    lowest_rate: float  # to validate and calibrate at


def spread_rates(lowest: float, lean: float, whole: int) -> list[float]:
    """Rates from `lowest` to 1, log-uniform for a `lean` of 1 and higher above it, and `whole` more of exactly 1."""
    return (lowest ** (np.linspace(0, 1, 256) ** lean)).tolist() + [1.0] * whole


class Modality[Samples: Cohort, Layout: Features](ABC):
    """`rows` are always positions of samples in a cohort, and `labels` their types as numbers."""

    kind: str
    title: str
    assay_title: str = ""  # what a page gives as the assay, where samples declare none
    unit: str  # what a sample's size counts
    paper: Paper
    evaluation_rates: tuple[float, ...]
    sparse_rate: float  # at which `explain` shows a second set of attributions
    rate_can_be_told: bool  # else a sample shows its own coverage
    refused_options: tuple[str, ...] = ()  # of training and evaluation, which would do nothing

    def refuse_options(self, **options: object) -> None:
        """Raise if any of these options was given and does nothing for this kind of data."""
        refused = {name: value for name, value in options.items() if name in self.refused_options}
        refuse_given(f"other kinds of data than {self.kind}", **refused)

    @abstractmethod
    def draw_range(self, cohort: Samples, rows: Integers, noise: float) -> DrawRange:
        """For these training samples. `noise` is the highest share of false calls."""

    @abstractmethod
    def default_setup(
        self, recipe: DefaultRecipe, cohort: Samples, split: Split, seed: int, threads: int | None
    ) -> TrainingSetup: ...

    def paper_inputs(
        self, cohort: Samples, rows: Integers, labels: Integers, threads: int | None
    ) -> tuple[Samples, Floats | None]:
        """The features that the paper's network reads, and what stands in for each if it can be missing."""
        return cohort, None

    def neutral_row(self, cohort: Samples, rows: Integers, threads: int | None) -> Floats:
        """The row that says nothing about the type."""
        return np.zeros(cohort.layout.width, np.float32)

    def has_data(self, cohort: Samples) -> Flags:
        """Which samples have anything to learn from or to go by."""
        return cohort.sizes > 0

    @abstractmethod
    def typical_rows(
        self, cohort: Samples, rows: Integers, labels: Integers, types: int, threads: int | None
    ) -> Floats:
        """(types, features): the average training sample of each type."""

    def frequency_tables(self, cohort: Samples, rows: Integers, tissues: Texts) -> Mapping[str, pa.Table]:
        """What a model stores of how common single findings are. `tissues` has that of each of the samples `rows`."""
        return {}

    def gene_variants(self, matched: Samples) -> GeneVariants | None:
        """The variants that a sample's page can name. Without any, it names single columns."""
        return None

    @abstractmethod
    def ready_models(self, cohort: Samples, files: Texts) -> tuple[Samples, Texts]:
        """The cohort with each sample's assay settled, and the name of the ready model for each sample."""

    @abstractmethod
    def fit_limits(
        self,
        cohort: Samples,
        matched: Samples,
        rows: Integers,
        validated: Integers,
        rate: float,
        typical: Floats,
        threads: int | None,
    ) -> Limits:
        """From the training samples, and the sizes and the highest rate of the validation draws.

        `cohort` is as the user gave it, and `matched` the same samples in the model's layout.
        """

    @abstractmethod
    def unlike_training(
        self,
        limits: Limits,
        cohort: Samples,
        matched: Samples,
        typical: Floats,
        threads: int | None,
        rows: Integers | None = None,
    ) -> Texts:
        """For each sample, why no draw of it can be called, or "". Only the samples `rows` need be looked at."""

    @abstractmethod
    def lacking(self, matched: Samples, sample: int) -> list[str]:
        """What more of this kind of data the model could read of a sample, as phrases for the user."""

    def rates_for_sets(self, layout: Layout, sizes: Integers, told: Floats) -> Floats:
        """The rate that chooses each draw's conformal threshold."""
        return told

    def reading_options(self, layout: Layout) -> Mapping[str, object]:
        """What `ingest` should know when it reads files for a model of this layout."""
        return {}

    def counted_for(self, layout: Layout, cohort: Samples, threads: int | None) -> Samples:
        """Samples that were just read from files, in a model's layout."""
        return cohort.matching(layout, threads)

    @abstractmethod
    def columns(self, layout: Layout) -> Columns:
        """The features that a model's attributions are shown on."""

    @abstractmethod
    def overview(self, cohort: Samples) -> Overview:
        """What the cohort's page shows of each sample."""

    @abstractmethod
    def describe_input(self, cohort: Samples, sample: int) -> str:
        """What was read of one sample, for its page."""
