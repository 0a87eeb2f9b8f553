"""Scoring a model on draws of samples whose types are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError
from oncorigin.engine.runtime import progress
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.models.devices import Device
from oncorigin.models.evaluation import metrics
from oncorigin.models.inference.scoring import joined, where
from oncorigin.models.model import Model
from oncorigin.models.training.labels import number_labels

DRAWS = 10
MOST_SUBGROUPS = 50


class Answers(NamedTuple):
    """A model's answers to draws at one rate."""

    sample: np.ndarray
    sizes: np.ndarray
    truth: np.ndarray  # -1 for a type that the model does not know
    probabilities: np.ndarray
    called: np.ndarray
    sets: np.ndarray

    @property
    def right(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1) == self.truth


class _Verdicts(NamedTuple):
    """What the pooled measures need of `Answers`, without its columns for every type."""

    sample: np.ndarray
    sizes: np.ndarray
    right: np.ndarray
    called: np.ndarray
    confidence: np.ndarray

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


@dataclass
class Evaluator:
    model: Model
    cohort: Cohort
    rows: np.ndarray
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
    def unlike_training(self) -> np.ndarray:
        return self.model.unlike_training(self.cohort, self.matched, self.threads)

    @cached_property
    def _donors(self) -> np.ndarray:
        return np.unique(self.cohort.donors, return_inverse=True)[1]

    def answers(self, rate: float) -> Iterator[tuple[bool, Answers]]:
        """With the rate hidden, then with it told, if the modality has a rate to tell."""
        model, copies = self.model, 1 if rate == 1 and not self.noise else self.draws
        batches = self.matched.augment(
            rate,
            copies,
            seed=self.seed,
            batch_size=None,
            samples=self.rows,
            noise=self.noise,
            noise_spectrum=self.noise_spectrum,
            threads=self.threads,
        )
        labels = number_labels(self.cohort.labels, model.types)
        for known, scored in enumerate(model.scorer(self.matched, self.device).score_twice(batches)):
            if not known or model.modality.rate_can_be_told:
                shares = model.calibration.probabilities(scored)
                doubts = dict(zip(model.details["extra_outputs"], scored.extra.T, strict=True))
                called = model.limits.refusals(shares, scored.sizes, self.unlike_training[scored.sample], doubts) == ""
                sets = model.sets(shares, scored.sizes, scored.rate)
                yield bool(known), Answers(scored.sample, scored.sizes, labels[scored.sample], shares, called, sets)

    def _summary(self, answers: Answers) -> dict[str, Any]:
        columns = answers.truth, answers.probabilities, answers.called, answers.sets, self._donors[answers.sample]
        return {**metrics.summarise(self.model.types, *columns), "median_size": float(np.median(answers.sizes))}

    def _unknown_types(self, strange: Answers) -> Iterator[dict[str, Any]]:
        for name in sorted(set(labels := self.cohort.labels[strange.sample])):
            own = where(strange, labels == name)
            yield {"type": name, "samples": len(set(own.sample)), "called": float(own.called.mean())}

    def measure(self, rates: Sequence[float], subgroup: str | None = None) -> dict[str, Any]:
        """What `metrics.json` holds."""
        found: dict[str, Any] = {"results": [], "subgroups": [], "unknown_types": []}
        groups, hidden = subgroups(self.cohort, self.rows, subgroup), []
        with progress("Evaluating", len(rates)) as advance:
            for rate in rates:
                for known, every in self.answers(rate):
                    head, answers = {"rate": rate, "rate_known": known}, where(every, every.truth >= 0)
                    found["unknown_types"] += [head | row for row in self._unknown_types(where(every, every.truth < 0))]
                    found["results"].append(head | self._summary(answers))
                    for name, members in groups.items():
                        if len((own := where(answers, members[answers.sample])).sample):
                            found["subgroups"].append({"subgroup": name, **head, **self._summary(own)})
                    if not known:
                        hidden.append(_Verdicts.of(answers))
                advance(1)
        pooled = joined(hidden)
        return {
            "kind": self.model.kind,
            "recipe": self.model.details["recipe"],
            "types": self.model.types,
            "samples": len(self.rows),
            "noise": float(self.noise),
            "subgroup_column": subgroup,
            **found,
            "pooled_ece": metrics.calibration_error(pooled.right, pooled.confidence),
            "by_size": metrics.by_size(pooled.sizes, pooled.right, pooled.called, self._donors[pooled.sample]),
        }
