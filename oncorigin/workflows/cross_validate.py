"""K-fold cross-validation by donor."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from oncorigin.engine.arrays import Integers, Texts
from oncorigin.engine.cohorts.base import Cohort, check_seed
from oncorigin.engine.errors import InputError, check_whole, refuse_given
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.tsv import write_records
from oncorigin.engine.runtime import log, progress
from oncorigin.models.evaluation.results import SETTING, Evaluation
from oncorigin.models.training.inputs import Cohorts, as_one_cohort
from oncorigin.models.training.labels import TYPE_COLUMN, finest_labels, labelled_by
from oncorigin.models.training.splits import TEST, TRAIN, folds_of
from oncorigin.models.training.train import train
from oncorigin.workflows.evaluate import check_rates, evaluate

_PART = "cross_validation_part"
_MEASURES = ("accuracy", "tissue_accuracy", "macro_f1", "ece")
_ALSO_FOR_SCORING = ("targets", "tumour_fraction", "depth", "min_reads", "blood", "device", "threads")


@dataclass(frozen=True, repr=False)
class CrossValidation:
    """Each fold's evaluation, by a model that was trained and validated on the other folds."""

    evaluations: list[Evaluation]
    folds: pl.DataFrame  # `sample`, `donor`, and the `fold`, from 1, that it is tested in

    def __repr__(self) -> str:
        best = self.summary().filter(~pl.col("rate_known")).row(-1, named=True)
        accuracy = f"{best['accuracy']:.3f} (SD {best['accuracy_sd']:.3f})"
        return f"<CrossValidation in {len(self.evaluations)} folds: accuracy {accuracy} at rate {best['rate']:g}>"

    def to_polars(self, table: str = "results") -> pl.DataFrame:
        """One of the evaluations' tables, after a column `fold`."""
        frames = [
            one.to_polars(table).select(pl.lit(at).alias("fold"), pl.all())
            for at, one in enumerate(self.evaluations, 1)
        ]
        return pl.concat(frames, how="diagonal_relaxed")

    def summary(self) -> pl.DataFrame:
        """For each setting, the main measures' means and standard deviations over the folds."""
        results = self.to_polars()
        setting = [column for column in SETTING if column in results.columns]
        measures = [own for name in _MEASURES for own in (pl.mean(name), pl.std(name).alias(f"{name}_sd"))]
        return results.group_by(setting).agg(measures).sort(setting)


def _deal_folds(cohort: Cohort, labels: Texts, count: int, seed: int) -> Integers:
    """From 1; 0 for a sample without a label."""
    rows, folds = np.flatnonzero(labels != ""), np.zeros(len(cohort), np.int64)
    if (donors := len(set(cohort.donors[rows]))) < count:
        raise InputError(f"{count} folds need as many donors with a label, and the cohort has {donors}")
    folds[rows] = folds_of(cohort, rows, count, seed) + 1
    return folds


def _write(folder: Path, found: CrossValidation) -> None:
    from oncorigin.reports.page import Page

    write_records(folder / "results.tsv", found.to_polars().to_dicts())
    write_records(folder / "folds.tsv", found.folds.to_dicts())
    (folder / "metrics.json").write_text(json.dumps(found.evaluations), "utf-8")
    page = Page("Cross-validation", folder)
    page.text(
        f"{found.folds['donor'].n_unique():,} donors in {len(found.evaluations)} folds. Each fold is scored by a model "
        "that was trained and validated on the others. Lower rates are samples thinned at random, not plasma."
    )
    caption = (
        "Means and standard deviations over the folds. The folds share training donors, so SD is no standard error."
    )
    page.table("summary", found.summary().to_dicts(), caption)
    by_fold = found.to_polars().select("fold", pl.selectors.by_name(*SETTING, require_all=False), "donors", *_MEASURES)
    page.table("by_fold", by_fold.to_dicts(), "Each fold apart.")
    page.write()


def cross_validate(
    cohort: Cohorts,
    output: PathLike | None = None,
    *,
    folds: int = 5,
    rates: Sequence[float] | None = None,
    label_column: str = TYPE_COLUMN,
    seed: int = 0,
    force: bool = False,
    **training: Any,
) -> CrossValidation:
    """Deal the donors into folds within each type, and score each fold by a model of the others.

    A fifth of each model's donors validate it. A tested sample that proves to be a twin of one of them is left out.

    Parameters
    ----------
    output
        A folder for `results.tsv`, `folds.tsv`, `metrics.json` and a report.
    rates
        As for `evaluate`.
    training
        The options of `train`, such as `network`. Steps of a draw, such as `targets`, also apply to the scoring.

    >>> oncorigin.cross_validate(cohort, folds=2, rates=[1], steps=20).to_polars()["fold"].to_list()
    [1, 1, 2, 2]
    """
    destination = Output(output, "cross-validate", force, (cohort, *training.values()))
    refuse_given("train; cross-validation deals its own folds", split=training.pop("split", None))
    cohort, count = as_one_cohort(cohort), check_whole("folds", folds, 2, 1000)
    rates = rates if rates is None else check_rates(rates, cohort.kind)
    labelled = labelled_by(cohort, label_column)
    fold_of = _deal_folds(labelled, finest_labels(labelled), count, check_seed(seed))
    scoring = {name: value for name, value in training.items() if name in _ALSO_FOR_SCORING}
    evaluations = []
    with progress("Folds", count) as advance:
        for fold in range(1, count + 1):
            log.info("Fold %d of %d", fold, count)
            dealt = cohort.with_columns(**{_PART: np.select([fold_of == fold, fold_of > 0], [TEST, TRAIN], "")})
            model = train(dealt, split=_PART, label_column=label_column, seed=seed, **training)
            stored = model.tables["samples"].to_pylist()
            tested = cohort.subset([row["sample"] for row in stored if row["part"] == TEST])
            evaluations.append(evaluate(model, tested, rates=rates, seed=seed, **scoring))
            advance(1)
    dealt_folds = pl.DataFrame({"sample": cohort.samples, "donor": cohort.donors.tolist(), "fold": fold_of})
    found = CrossValidation(evaluations, dealt_folds.filter(pl.col("fold") > 0))
    if destination:
        with destination.writing() as folder:
            _write(folder, found)
    return found
