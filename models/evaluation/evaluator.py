"""Scoring a model on draws of samples whose types are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Flags, Floats, Integers, Texts
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.steps import NO_STEPS, Steps
from oncorigin.engine.errors import InputError
from oncorigin.engine.runtime import progress
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.plans import Copies, noise_to_ppm, rate_to_ppm
from oncorigin.models.details import Json
from oncorigin.models.devices import Device
from oncorigin.models.evaluation import metrics
from oncorigin.models.evaluation.results import Evaluation
from oncorigin.models.evaluation.truth import Truth
from oncorigin.models.inference.prediction import answers_and_doubts
from oncorigin.models.inference.scoring import Scored, Scorer, joined, where
from oncorigin.models.model import Model
from oncorigin.models.training.labels import finest_labels

DRAWS = 10
MOST_SUBGROUPS = 50
_GRID_DRAWS = 3


class Answers(NamedTuple):
    """A model's answers to draws in one setting. The classes are its types, or else its tissues."""

    sample: Integers
    sizes: Integers
    truth: Integers  # -1 for a class that the model does not know
    probabilities: Floats
    called: Flags
    sets: Flags
    true_tissue: Integers  # likewise
    top_tissue: Integers
    tissue_called: Flags

    @property
    def right(self) -> Flags:
        return self.probabilities.argmax(axis=1) == self.truth


class _Verdicts(NamedTuple):
    """What the pooled measures need of `Answers`, without its columns for every type."""

    sample: Integers
    sizes: Integers
    right: Flags
    called: Flags
    confidence: Floats

    @classmethod
    def of(cls, answers: Answers) -> _Verdicts:
        return cls(answers.sample, answers.sizes, answers.right, answers.called, answers.probabilities.max(axis=1))


def subgroups(cohort: Cohort, rows: np.ndarray, column: str | None) -> dict[str, np.ndarray]:
    cells = cohort.column(column) if column else np.full(len(cohort), "")
    folded = np.array([cell.casefold() for cell in cells])
    spellings = {cell.casefold(): cell for cell in sorted(set(cells[rows]) - {""})}
    if len(spellings) > MOST_SUBGROUPS:
        raise InputError(f"column {column!r} has {len(spellings):,} values; subgroups are limited to {MOST_SUBGROUPS}")
    return {name: folded == key for key, name in spellings.items()}


def _plasma_setting(steps: Steps) -> Json:
    return {} if steps.depth is None else {"tumour_fraction": steps.tumour_fractions[0], "depth": steps.depth}


@dataclass
class Evaluator:
    """Scores the samples `rows` of a cohort."""

    model: Model
    cohort: Cohort
    rows: Integers
    draws: int = DRAWS
    seed: int = 0
    noise: float = 0.0
    noise_spectrum: NoiseSpectrum = "flat"
    device: Device | None = None
    threads: int | None = None

    @cached_property
    def matched(self) -> Cohort:
        return self.model.matched(self.cohort, self.threads)

    @cached_property
    def unlike_training(self) -> Texts:
        return self.model.unlike_training(self.cohort, self.matched, self.threads)

    @cached_property
    def truth(self) -> Truth:
        return Truth(self.model, self.cohort)

    @cached_property
    def by_tissue(self) -> bool:
        return self.truth.is_by_tissue(self.rows)

    @property
    def classes(self) -> list[str]:
        return self.truth.tissues if self.by_tissue else self.model.types

    @cached_property
    def _scorer(self) -> Scorer:
        return self.model.scorer(self.matched, self.device)

    @cached_property
    def _donors(self) -> Integers:
        return np.unique(self.cohort.donors, return_inverse=True)[1]

    def _answers_to(self, scored: Scored) -> Answers:
        model, truth, unlike = self.model, self.truth, self.unlike_training[scored.sample]
        shares, doubts = answers_and_doubts(model, scored)
        of_tissues, true_tissue = truth.by_tissue(shares), truth.tissue_of_sample[scored.sample]
        tissue_called = model.limits.refusals(of_tissues, scored.sizes, unlike, doubts) == ""
        of_types = model.calibration.probabilities(scored)
        sets = model.sets(of_types, scored.sizes, scored.rate)
        if self.by_tissue:
            of_classes = true_tissue, of_tissues, tissue_called, truth.by_tissue(sets * 1.0) > 0
        else:
            called = model.limits.refusals(shares[:, : len(model.types)], scored.sizes, unlike, doubts) == ""
            of_classes = truth.type_of_sample[scored.sample], of_types, called, sets
        return Answers(scored.sample, scored.sizes, *of_classes, true_tissue, of_tissues.argmax(axis=1), tissue_called)

    def answers(
        self, rate: float, steps: Steps = NO_STEPS, most_draws: int | None = None
    ) -> Iterator[tuple[bool, Answers]]:
        """With the rate hidden, then with it told. There is none to tell if a sample's reads decide what is seen."""
        is_random = rate < 1 or self.noise or steps
        copies = min(self.draws, most_draws or self.draws) if is_random else 1
        plan = Copies(self.rows, rate_to_ppm(rate), copies, noise_to_ppm(self.noise))
        batches = self.matched.draws(plan, self.seed, None, self.threads, self.noise_spectrum, steps=steps)
        if self.model.modality.rate_can_be_told and steps.depth is None:
            yield from zip((False, True), map(self._answers_to, self._scorer.score_twice(batches)), strict=True)
        else:
            yield False, self._answers_to(joined(self._scorer.score(batch, 0) for batch in batches))

    def _summary(self, every: Answers) -> Json:
        own, placed = where(every, every.truth >= 0), where(every, every.true_tissue >= 0)
        donors, tissue_donors = self._donors[own.sample], self._donors[placed.sample]
        return {
            **metrics.summarise(self.classes, own.truth, own.probabilities, own.called, own.sets, donors),
            "median_size": float(np.median(own.sizes)),
            **metrics.summarise_tissues(
                self.truth.tissues, placed.true_tissue, placed.top_tissue, placed.tissue_called, tissue_donors
            ),
        }

    def _unknown_types(self, every: Answers) -> Iterator[Json]:
        """A sample that has only a tissue may well be of a known type, if the model has that tissue."""
        has_type = self.cohort.labels[every.sample] != ""
        strange = where(every, (every.truth < 0) & (has_type | (every.true_tissue < 0)))
        for name in sorted(set(labels := finest_labels(self.cohort)[strange.sample])):
            own = where(strange, labels == name)
            yield {"type": name, "samples": len(set(own.sample)), "called": float(own.called.mean())}

    def plasma_grid(self, rate: float, settings: Sequence[Steps]) -> list[Json]:
        """A few measures at each tumour fraction and depth."""
        rows = []
        with progress("Simulating plasma", len(settings)) as advance:
            for steps in settings:
                ((_, every),) = self.answers(rate, steps, _GRID_DRAWS)
                own, placed = where(every, every.truth >= 0), where(every, every.true_tissue >= 0)
                rows.append(
                    {
                        **_plasma_setting(steps),
                        "accuracy": float(own.right.mean()),
                        "tissue_accuracy": float(np.mean(placed.top_tissue == placed.true_tissue)),
                        "tissue_called": float(placed.tissue_called.mean()),
                        "median_size": float(np.median(own.sizes)),
                    }
                )
                advance(1)
        return rows

    def measure(
        self, rates: Sequence[float], subgroup: str | None = None, settings: Sequence[Steps] = (NO_STEPS,)
    ) -> Evaluation:
        """Every measure at each rate, with each of these settings of the other steps."""
        found: dict[str, list[Json]] = {"results": [], "subgroups": [], "unknown_types": [], "plasma_grid": []}
        groups, hidden = subgroups(self.cohort, self.rows, subgroup), []
        with progress("Evaluating", len(rates) * len(settings)) as advance:
            for rate, steps in product(rates, settings):
                for is_told, answers in self.answers(rate, steps):
                    head = {"rate": rate, "rate_known": is_told, **_plasma_setting(steps)}
                    found["unknown_types"] += [head | row for row in self._unknown_types(answers)]
                    found["results"].append(head | self._summary(answers))
                    for name, members in groups.items():
                        if ((own := where(answers, members[answers.sample])).truth >= 0).any():
                            found["subgroups"].append({"subgroup": name, **head, **self._summary(own)})
                    if not is_told:
                        hidden.append(where(_Verdicts.of(answers), answers.truth >= 0))
                advance(1)
        pooled = joined(hidden)
        return Evaluation(
            kind=self.model.kind,
            recipe=self.model.details["recipe"],
            level="tissue" if self.by_tissue else "type",
            types=self.classes,
            samples=len(self.rows),
            noise=float(self.noise),
            call_at=self.model.limits.call_at,
            subgroup_column=subgroup,
            **found,
            pooled_ece=metrics.calibration_error(pooled.right, pooled.confidence),
            by_size=metrics.by_size(pooled.sizes, pooled.right, pooled.called, self._donors[pooled.sample]),
        )
