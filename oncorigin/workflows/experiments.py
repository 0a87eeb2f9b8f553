"""The papers' experiments, as cells that each fit and score one model and are kept once finished."""

import time
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.executor import open_executor, run_jobs
from oncorigin.engine.io.resume import job_key, remembered
from oncorigin.models.devices import choose_devices
from oncorigin.models.evaluation.evaluator import Evaluator
from oncorigin.models.explain.importance import Explanation
from oncorigin.models.model import Model
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.search import CALLS, GRID, search
from oncorigin.models.training.splits import TEST, TRAIN, Split, folds_of, split_of
from oncorigin.models.training.train import Fit, Recipe
from oncorigin.workflows.evaluate import unseen_rows

INTEGRATIONS = ("early", "multi-branch", "consecutive")
FOLDS = 10
Done = dict[str, Any]  # a finished cell


@dataclass(frozen=True)
class Preset:
    name: str
    levels: tuple[int, ...]  # of augmentation
    epochs: int | None  # on an augmented set; None for the paper's
    calls: int  # of the search


PRESETS = {"quick": Preset("quick", (10, 50), 8, 0), "full": Preset("full", (10, 20, 30, 40, 50), None, CALLS)}


@dataclass(frozen=True)
class Cell:
    experiment: str
    split: str
    fit: Fit
    rates: tuple[float, ...]  # to score at
    calls: int = 0
    explains: bool = False
    subgroup: str | None = None
    outside: Cohort | None = None

    def _model(self, folder: Path) -> Model:
        if not self.calls:
            return self.fit.model()
        with open_executor(None, 1) as pool:
            return search(self.fit, folder, pool, self.calls)

    def _run(self, folder: Path) -> Done:
        fit, model, device = self.fit, self._model(folder), choose_devices(self.fit.device)[0]
        evaluator = Evaluator(model, fit.cohort, fit.split.rows(TEST), seed=fit.seed, device=device, threads=1)
        done = {"experiment": self.experiment, "split": self.split, "copies": getattr(fit.recipe, "copies", None)}
        done |= {
            "validation_accuracy": model.details["validation_accuracy"],
            **evaluator.measure(self.rates, self.subgroup),
        }
        if self.outside is not None:
            rows = unseen_rows(model, self.outside, model.matched(self.outside, 1), None)
            done["outside"] = replace(evaluator, cohort=self.outside, rows=rows).measure(self.rates)
        if self.explains:
            rate = getattr(fit.recipe, "rate", 1.0)
            found = Explanation.of(model, evaluator.matched, evaluator.rows, rate, -1, fit.seed, device, 1)
            means = found.importance
            done["importance"] = {
                "rate": rate,
                "types": means.types,
                "raw": means.raw.tolist(),
                "scaled": means.scaled.tolist(),
            }
            done["layout"] = found.layout.to_json()
        return done

    def result(self, folder: Path) -> Done:
        name = f"{self.experiment}-{job_key([self.fit.key, self.rates])}"
        return remembered(folder / f"{name}.json", lambda: self._run(folder / name))


@dataclass(frozen=True)
class Protocol:
    cohort: Cohort
    splits: dict[str, Split]
    preset: Preset
    rates: tuple[float, ...]
    seed: int
    device: str
    subgroup: str | None
    outside: Cohort | None

    def _fit(self, split: Split, recipe: Recipe) -> Fit:
        return Fit(self.cohort, split, recipe, self.seed, self.device, threads=1)

    def _on_each_split(
        self, experiment: str, recipe: Recipe, rates: Sequence[float], explains: bool = False, in_depth: bool = False
    ) -> list[Cell]:
        """Explanations, subgroups and the outside cohort are for the first split's model only."""
        calls = self.preset.calls if isinstance(recipe, PaperRecipe) else 0
        first, *others = (
            Cell(experiment, name, self._fit(split, recipe), tuple(rates), calls) for name, split in self.splits.items()
        )
        first = replace(first, subgroup=self.subgroup, outside=self.outside) if in_depth else first
        return [replace(first, explains=explains), *others]

    def _paper(self, experiment: str, architecture: str, rate: float, copies: int) -> list[Cell]:
        # Without augmentation an epoch is short, and cutting their number would only weaken the baseline.
        epochs = self.preset.epochs and max(self.preset.epochs, 50 // copies)
        recipe = PaperRecipe.of(self.cohort, architecture, rate, copies, epochs)
        explains = experiment == "early" and rate in (min(self.rates), max(self.rates))
        return self._on_each_split(experiment, recipe, self.rates if experiment == "full-trained" else [rate], explains)

    def _cross_validation(self, recipe: PaperRecipe) -> list[Cell]:
        """Each fold of the first split's training samples is tested in turn; probes are selected without it."""
        split = next(iter(self.splits.values()))
        rows, cells = split.rows(TRAIN), []
        folds = folds_of(self.cohort, rows, FOLDS, self.seed)
        for fold in np.unique(folds).tolist():
            parts = np.where(split.parts == TEST, "", split.parts)
            parts[rows[folds == fold]] = TEST
            cells.append(
                Cell("cross-validation", f"fold{fold + 1}", self._fit(split_of(self.cohort, parts), recipe), (1.0,))
            )
        return cells

    def first_cells(self) -> list[Cell]:
        methylation = self.cohort.kind == "methylation"
        cells = self._on_each_split("default", DefaultRecipe(), self.rates, in_depth=True)
        if methylation:
            recipe = PaperRecipe.of(self.cohort)
            return cells + self._on_each_split("paper", recipe, self.rates, True, True) + self._cross_validation(recipe)
        baseline = "baseline" if self.cohort.layout.bins else "early"  # spectra have nothing else to go by
        cells += self._paper("full-trained", baseline, 1.0, 1)
        for rate in self.rates:
            cells += self._paper("baseline", baseline, rate, 1)
            for copies in self.preset.levels if rate < 1 else ():
                cells += self._paper("augmented", baseline, rate, copies)
        return cells

    def integration_cells(self, done: Sequence[Done]) -> list[Cell]:
        """At each rate, the level of augmentation that did best on the validation samples."""
        if self.cohort.kind == "methylation":
            return []
        cells = []
        for rate in self.rates:
            tried = [cell for cell in done if cell["experiment"] == "augmented" and cell["results"][0]["rate"] == rate]
            scores = {
                level: mean([cell["validation_accuracy"] for cell in tried if cell["copies"] == level] or [0])
                for level in self.preset.levels
            }
            copies = max(reversed(scores), key=scores.__getitem__) if rate < 1 else 1
            for architecture in INTEGRATIONS[: None if self.cohort.layout.bins else 1]:
                cells += self._paper(architecture, architecture, rate, copies)
        return cells

    def estimate(self) -> tuple[int, float]:
        """The number of fits, and their seconds on one worker, from a short trial of a network of middling size."""
        cells = self.first_cells() + self.integration_cells([])
        most = len(GRID) if self.cohort.kind == "methylation" else self.preset.calls
        fits = [
            (min(cell.calls, most) + 1, cell.fit.recipe.steps(len(cell.fit.split.rows(TRAIN))))
            for cell in cells
            if isinstance(cell.fit.recipe, PaperRecipe)
        ]
        recipe = PaperRecipe.of(self.cohort, epochs=5)
        if self.preset.calls and self.cohort.kind == "mutations":
            recipe = replace(recipe, stacks=(replace(recipe.stacks[0], layers=2, units=512),))
        trainer = replace(cells[0].fit, recipe=recipe, device="auto").trainer()
        trainer.fit()  # compiles
        began = time.perf_counter()
        trainer.fit()
        each = (time.perf_counter() - began) / trainer.course.steps
        return sum(count for count, _ in fits), sum(count * steps * each for count, steps in fits)

    def run(self, pool: Executor, folder: Path) -> list[Done]:
        done = run_jobs(pool, "Experiments", Cell.result, [(cell, folder) for cell in self.first_cells()])
        return done + run_jobs(
            pool, "Integrations", Cell.result, [(cell, folder) for cell in self.integration_cells(done)]
        )
