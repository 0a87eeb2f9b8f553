"""Which experiments each paper ran."""

import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.executor import run_jobs
from oncorigin.models.details import Json
from oncorigin.models.modalities import Methylation, Mutations
from oncorigin.models.modalities.base import Paper
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.search import CALLS, GRID
from oncorigin.models.training.setup import Recipe
from oncorigin.models.training.splits import TEST, TRAIN, Split, folds_of, split_of
from oncorigin.workflows.experiments import Experiment

_INTEGRATIONS = ("early", "multi-branch", "consecutive")
_FOLDS = 10


@dataclass(frozen=True)
class Preset:
    name: str
    levels: tuple[int, ...]  # of augmentation
    epochs: int | None  # on an augmented set; None for the paper's
    calls: int  # of the search


PRESETS = {"quick": Preset("quick", (10, 50), 8, 0), "full": Preset("full", (10, 20, 30, 40, 50), None, CALLS)}


@dataclass(frozen=True)
class Protocol(ABC):
    """A paper's experiments, beside the default recipe."""

    cohort: Cohort
    splits: dict[str, Split]
    preset: Preset
    rates: tuple[float, ...]
    seed: int
    device: str
    subgroup: str | None
    outside: Cohort | None

    featured = "paper"  # the experiment that the report shows by type

    @abstractmethod
    def first_experiments(self) -> list[Experiment]: ...

    def later_experiments(self, done: Sequence[Json]) -> list[Experiment]:
        """Those that depend on the first ones' results."""
        return []

    @property
    def shortcuts(self) -> str:
        """How the preset cuts the paper's training short, as the end of a sentence."""
        return ""

    @property
    def trials(self) -> int:
        """Of each search."""
        return self.preset.calls

    def middling_recipe(self) -> PaperRecipe:
        """A short fit whose steps take about as long as the study's."""
        return PaperRecipe.of(self.cohort, epochs=5)

    def job(self, split: Split, recipe: Recipe) -> TrainingJob:
        return TrainingJob(self.cohort, split, recipe, self.seed, self.device, threads=1)

    def on_each_split(
        self, name: str, recipe: Recipe, rates: Sequence[float], explains: bool = False, in_depth: bool = False
    ) -> list[Experiment]:
        """Explanations, subgroups and the outside cohort are for the first split's model only."""
        calls = self.preset.calls if isinstance(recipe, PaperRecipe) else 0
        first, *others = (
            Experiment(name, column, self.job(split, recipe), tuple(rates), calls)
            for column, split in self.splits.items()
        )
        first = replace(first, subgroup=self.subgroup, outside=self.outside) if in_depth else first
        return [replace(first, explains=explains), *others]

    def estimate(self) -> tuple[int, float]:
        """The number of fits, and their seconds on one worker, from a short trial."""
        experiments = self.first_experiments() + self.later_experiments([])
        fits = [
            (min(one.calls, self.trials) + 1, one.job.recipe.steps(len(one.job.split.rows(TRAIN))))
            for one in experiments
            if isinstance(one.job.recipe, PaperRecipe)
        ]
        trainer = replace(experiments[0].job, recipe=self.middling_recipe(), device="auto").trainer()
        trainer.fit()  # compiles
        began = time.perf_counter()
        trainer.fit()
        seconds_a_step = (time.perf_counter() - began) / trainer.setup.steps
        return sum(count for count, _ in fits), sum(count * steps * seconds_a_step for count, steps in fits)

    def run(self, pool: Executor, folder: Path) -> list[Json]:
        done = run_jobs(pool, "Experiments", Experiment.result, [(one, folder) for one in self.first_experiments()])
        later = [(one, folder) for one in self.later_experiments(done)]
        return done + run_jobs(pool, "Integrations", Experiment.result, later)


class AugmentationProtocol(Protocol):
    """Danyi et al.: retraining at each rate, augmentation, and three ways to join the blocks."""

    featured = "early"

    @property
    def shortcuts(self) -> str:
        levels = " and ".join(map(str, self.preset.levels))
        return f", {self.preset.epochs} epochs on augmented sets, and only the levels {levels}" * bool(
            self.preset.epochs
        )

    def middling_recipe(self) -> PaperRecipe:
        recipe = super().middling_recipe()
        return replace(recipe, stacks=(replace(recipe.stacks[0], layers=2, units=512),)) if self.trials else recipe

    def _paper(self, name: str, architecture: str, rate: float, copies: int) -> list[Experiment]:
        # Without augmentation an epoch is short, and cutting their number would only weaken the baseline.
        epochs = self.preset.epochs and max(self.preset.epochs, 50 // copies)
        recipe = PaperRecipe.of(self.cohort, architecture, rate, copies, epochs)
        explains = name == self.featured and rate in (min(self.rates), max(self.rates))
        return self.on_each_split(name, recipe, self.rates if name == "full-trained" else [rate], explains)

    def first_experiments(self) -> list[Experiment]:
        baseline = "baseline" if self.cohort.layout.bins else "early"  # spectra have nothing else to go by
        experiments = self.on_each_split("default", DefaultRecipe(), self.rates, in_depth=True)
        experiments += self._paper("full-trained", baseline, 1.0, 1)
        for rate in self.rates:
            experiments += self._paper("baseline", baseline, rate, 1)
            for copies in self.preset.levels if rate < 1 else ():
                experiments += self._paper("augmented", baseline, rate, copies)
        return experiments

    def later_experiments(self, done: Sequence[Json]) -> list[Experiment]:
        """At each rate, the level of augmentation that did best on the validation samples."""
        experiments = []
        for rate in self.rates:
            tried = [one for one in done if one["experiment"] == "augmented" and one["results"][0]["rate"] == rate]
            scores = {
                level: mean([one["validation_accuracy"] for one in tried if one["copies"] == level] or [0])
                for level in self.preset.levels
            }
            copies = max(reversed(scores), key=scores.__getitem__) if rate < 1 else 1
            for architecture in _INTEGRATIONS[: None if self.cohort.layout.bins else 1]:
                experiments += self._paper(architecture, architecture, rate, copies)
        return experiments


class CrossValidationProtocol(Protocol):
    """Zheng and Xu: one network, cross-validated and then tested."""

    @property
    def trials(self) -> int:
        return len(GRID)

    def _folds(self, recipe: PaperRecipe) -> list[Experiment]:
        """Each fold of the first split's training samples is tested in turn; probes are selected without it."""
        split = next(iter(self.splits.values()))
        rows, experiments = split.rows(TRAIN), []
        folds = folds_of(self.cohort, rows, _FOLDS, self.seed)
        for fold in np.unique(folds).tolist():
            parts = np.where(split.parts == TEST, "", split.parts)
            parts[rows[folds == fold]] = TEST
            job = self.job(split_of(self.cohort, parts), recipe)
            experiments.append(Experiment("cross-validation", f"fold{fold + 1}", job, (1.0,)))
        return experiments

    def first_experiments(self) -> list[Experiment]:
        recipe = PaperRecipe.of(self.cohort)
        return [
            *self.on_each_split("default", DefaultRecipe(), self.rates, in_depth=True),
            *self.on_each_split("paper", recipe, self.rates, explains=True, in_depth=True),
            *self._folds(recipe),
        ]


PROTOCOLS: dict[Paper, type[Protocol]] = {
    Mutations.paper: AugmentationProtocol,
    Methylation.paper: CrossValidationProtocol,
}
