"""Accuracy and calibration on the public cohorts' test donors, beside the papers' recipes and two plain classifiers."""

import time
from collections import Counter
from collections.abc import Iterator
from statistics import mean
from typing import Any

import numpy as np
from joblib import Parallel, delayed, parallel_config

import oncorigin
from bench import classifiers
from bench.cohorts import real
from bench.measure import Setting, Table
from oncorigin.models.evaluation import metrics
from oncorigin.models.evaluation.evaluator import Answers, Evaluator
from oncorigin.models.inference.scoring import joined, where
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.recipes.default import DefaultRecipe
from oncorigin.models.recipes.paper import PaperRecipe
from oncorigin.models.training.job import TrainingJob
from oncorigin.models.training.splits import TEST, Split, make_split, split_of

# For each cohort and rate, the accuracy aimed at with the rate told and with it hidden.
TARGETS: dict[str, dict[float, tuple[float, ...]]] = {
    "genomes": {0.02: (0.79, 0.75), 0.1: (0.92, 0.88), 0.7: (0.97, 0.95)},
    "spectra": {0.02: (0.61, 0.56), 0.1: (0.76, 0.71), 0.7: (0.85, 0.81)},
    "exomes": {0.25: (0.44, 0.41), 1.0: (0.62, 0.58)},
    "methylation": {0.5: (0.86,), 1.0: (0.95,)},
}
_STRESS_RATE = {"genomes": 0.1, "spectra": 0.1}
Record = dict[str, Any]


def _error(answers: Answers) -> float:
    return metrics.calibration_error(answers.right, answers.probabilities.max(axis=1))


def _peers(cohort: oncorigin.Cohort, split: Split, rate: float, quick: bool) -> dict[str, float]:
    """Each is trained at the very rate that it is tested at."""
    mutations = cohort.kind == "mutations"
    recipe = PaperRecipe.of(cohort, None, rate, epochs=1 if quick else None)
    evaluator = Evaluator(TrainingJob(cohort, split, recipe, threads=1).model(), cohort, split.rows(TEST))
    paper = float(next(evaluator.answers(rate))[1].right.mean())
    return {"paper": paper, **(classifiers.accuracies(cohort, split, rate, quick) if mutations else {})}


class Trial:
    """The default model of each split of one cohort, and its answers on the test donors."""

    def __init__(self, name: str, cohort: oncorigin.Cohort, setting: Setting) -> None:
        self.name, self.cohort, self.setting, self.steps = name, cohort, setting, setting.pick(20, None)
        self.splits = [make_split(cohort, f"split{at + 1}", 0) for at in range(setting.pick(1, 3))]
        began = time.perf_counter()
        self.models = [TrainingJob(cohort, split, DefaultRecipe(steps=self.steps)).model() for split in self.splits]
        self.seconds = (time.perf_counter() - began) / len(self.splits)
        self.answers: dict[tuple[float, bool], list[Answers]] = {}
        for evaluator in map(self._evaluator, self.models, self.splits, strict=False):
            for rate in MODALITIES[cohort.kind].evaluation_rates:
                for told, answers in evaluator.answers(rate):
                    self.answers.setdefault((rate, told), []).append(answers)

    def _evaluator(self, model: oncorigin.Model, split: Split, **options: Any) -> Evaluator:
        return Evaluator(model, self.cohort, split.rows(TEST), **options)

    def accuracy(self) -> Iterator[Record]:
        cases = list(TARGETS[self.name].items())[-self.setting.pick(1, 3) :]
        jobs = (
            delayed(_peers)(self.cohort, split, rate, self.setting.quick) for rate, _ in cases for split in self.splits
        )
        with parallel_config("loky", inner_max_num_threads=1):
            scored = iter(Parallel(self.setting.pick(1, self.setting.threads))(jobs))
        for rate, targets in cases:
            by_split = [next(scored) for _ in self.splits]
            peers = {name: mean(scores[name] for scores in by_split) for name in by_split[0]}
            for told, target in zip((True, False)[-len(targets) :], targets, strict=True):
                parts, pooled = self.answers[rate, told], joined(self.answers[rate, told])
                resampled = metrics.bootstrap(pooled.right, self.cohort.donors[pooled.sample])
                yield {
                    "cohort": self.name,
                    "kept": f"{rate:.0%}",
                    "rate": "told" if told else "hidden",
                    "default": mean(float(part.right.mean()) for part in parts),
                    "SE": float(resampled.std()),
                    "95% interval": "{:.3f} to {:.3f}".format(*np.quantile(resampled, [0.025, 0.975])),
                    "target": f"{target:.2f}",
                    "split1 alone": float(parts[0].right.mean()),
                    **(peers if told or len(targets) == 1 else {}),
                }

    def calibration(self) -> Iterator[Record]:
        told = self.cohort.kind == "mutations"
        groups = {
            f"{rate:.0%}{', told' * told}": joined(self.answers[rate, told])
            for rate in MODALITIES[self.cohort.kind].evaluation_rates
        }
        groups["all, hidden" if told else "all"] = joined(
            [part for (_, known), parts in self.answers.items() for part in parts if not known]
        )
        for name, answers in groups.items():
            calls = metrics.calls(answers.right, answers.called, self.cohort.donors[answers.sample])
            covered = answers.sets[np.arange(len(answers.truth)), answers.truth]
            yield {
                "cohort": self.name,
                "kept": name,
                "ECE": _error(answers),
                "called": calls["called"],
                "calls right": calls["call_precision"],
                "90% set holds it": float(covered.mean()),
                "set size": f"{answers.sets.sum(axis=1).mean():.1f}",
            }

    def noise(self) -> Iterator[Record]:
        split, rate = self.splits[0], _STRESS_RATE[self.name]
        clean = TrainingJob(self.cohort, split, DefaultRecipe(steps=self.steps, noise=0)).model()
        for trained, model in (("with", self.models[0]), ("without", clean)):
            for spectrum in ("flat", "blood"):
                record: Record = {
                    "cohort": f"{self.name}, {rate:.0%}",
                    "trained": f"{trained} false calls",
                    "spectrum": spectrum,
                }
                for share in (0, 0.1, 0.3, 0.5):
                    answers = next(self._evaluator(model, split, noise=share, noise_spectrum=spectrum).answers(rate))[1]
                    record[f"{share:.0%} false"] = float(answers.right.mean())
                yield record

    def unseen(self) -> Record:
        left_out = self.splits[0].types[1::5]
        strange = np.isin(self.cohort.labels, left_out)
        model = TrainingJob(
            self.cohort,
            split_of(self.cohort, np.where(strange, "", self.splits[0].parts)),
            DefaultRecipe(steps=self.steps),
        ).model()
        evaluator = Evaluator(model, self.cohort, np.flatnonzero(strange))
        called = {
            f"called at {rate:.0%}": float(next(evaluator.answers(rate))[1].called.mean()) for rate in (0.1, 0.25, 1.0)
        }
        return {"cohort": self.name, "types left out": ", ".join(left_out), **called}

    def metastases(self) -> Iterator[Record]:
        answers = joined(self.answers[1.0, False])
        answers = where(answers, self.cohort.column("sample_type")[answers.sample] == "metastatic")
        tissues = self.cohort.labels[answers.sample]
        for tissue, count in Counter(tissues).most_common():
            yield {"tissue": tissue, "tested": count, "right": int(answers.right[tissues == tissue].sum())}


def run(setting: Setting) -> Iterator[Table]:
    cohorts = {name: real(name, setting) for name in setting.pick(["genomes"], TARGETS)}
    if not (trials := [Trial(name, cohort, setting) for name, cohort in cohorts.items() if cohort]):
        yield Table("accuracy: skipped, since the public cohorts are absent; set ONCORIGIN_DATA", [])
        return
    times = ", ".join(f"{trial.seconds:.0f} s on {trial.name}" for trial in trials)
    yield Table(
        f"Top-1 accuracy on test donors, mean of the splits. A default fit takes {times}.",
        [row for trial in trials for row in trial.accuracy()],
    )
    yield Table(
        "Calibration, calls and conformal sets, splits pooled.",
        [row for trial in trials for row in trial.calibration()],
    )
    noisy = [row for trial in trials if trial.name in _STRESS_RATE for row in trial.noise()]
    yield Table("Accuracy with simulated false calls, on split1's test donors, rate hidden.", noisy)
    yield Table(
        "How often a type that the model never saw gets a call, which is always wrong.",
        [trial.unseen() for trial in trials if trial.cohort.kind == "mutations"],
    )
    for trial in (trial for trial in trials if trial.name == "methylation"):
        yield Table(
            "Metastases among the methylation test samples, all probes, splits pooled.", list(trial.metastases())
        )
