"""Evaluating a model on donors that it has not seen."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort, as_cohort, check_seed
from oncorigin.engine.errors import InputError, check_whole, name_some
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.plans import MILLION, rate_to_ppm
from oncorigin.models.devices import choose_devices
from oncorigin.models.evaluation.evaluator import DRAWS, Evaluator
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.model import Model, as_model
from oncorigin.models.training.labels import number_labels
from oncorigin.models.training.splits import held_out_rows


def check_rates(rates: Sequence[float] | float | None, kind: str) -> list[float]:
    chosen = np.array(MODALITIES[kind].evaluation_rates if rates is None else rates, object, ndmin=1).tolist()
    if not chosen:
        raise InputError("give at least one rate")
    return list(dict.fromkeys(rate_to_ppm(rate) / MILLION for rate in chosen))


def unseen_rows(model: Model, cohort: Cohort, matched: Cohort, split: str | None) -> np.ndarray:
    """The samples to score: the split's test samples, or else all whose donors are new to the model."""
    rows = held_out_rows(cohort, split) if split else np.arange(len(cohort))
    if not len(rows := rows[cohort.labels[rows] != ""]):
        raise InputError("no sample to score has a cancer type; ingest with --samples and a sheet that gives types")
    seen = model.has_seen(matched)[rows]
    if seen.all() or (split and seen.any()):
        own = model.details["split"]
        advice = f"use --split {own}" if own in cohort.sheet.column_names and own != split else "use other donors"
        if split and not own:
            advice = "leave out --split, to use the split stored with the model"
        raise InputError(
            f"{seen.sum():,} of the {len(rows):,} samples to score are from donors that the model was trained or "
            f"validated on, by name or by identical data ({name_some(cohort.donors[rows[seen]], 3)}); {advice}"
        )
    if seen.any():
        log.info("Left out: %s samples from donors that the model was trained or validated on", f"{seen.sum():,}")
    rows = rows[~seen]
    unknown = Counter(cohort.labels[rows][number_labels(cohort.labels[rows], model.types) < 0])
    if unknown.total() == len(rows):
        raise InputError(
            f"the model knows none of the cohort's types ({name_some(unknown, 4)}); it has {name_some(model.types, 40)}"
        )
    if unknown:
        log.warning("Types that the model does not know are reported apart, not scored: %s", name_some(unknown))
    return rows


def evaluate(
    model: Model | PathLike,
    cohort: Cohort | PathLike,
    output: PathLike | None = None,
    *,
    split: str | None = None,
    rates: Sequence[float] | None = None,
    draws: int = DRAWS,
    subgroup: str | None = None,
    noise: float = 0.0,
    noise_spectrum: NoiseSpectrum = "flat",
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
) -> dict[str, Any]:
    """Return the metrics at each rate, and with `output` write them with a report.

    The other arguments are the options of `oncorigin evaluate`.
    """
    destination = Output(output, "evaluate", force, (model, cohort, noise_spectrum))
    cohort = as_cohort(cohort)
    model, rates = as_model(model, cohort), check_rates(rates, cohort.kind)
    settings = check_whole("draws", draws, 1, 10_000), check_seed(seed), noise, noise_spectrum
    evaluator = Evaluator(model, cohort, np.arange(0), *settings, choose_devices(device, threads)[0], threads)
    evaluator.rows = unseen_rows(model, cohort, evaluator.matched, split)
    if reasons := [reason for reason in evaluator.unlike_training[evaluator.rows] if reason]:
        log.warning(
            "%d of the samples are unlike the training data and get no call; in one, %s", len(reasons), reasons[0]
        )
    measured = evaluator.measure(rates, subgroup)
    if output is not None:
        from oncorigin.reports.evaluation import add_evaluation
        from oncorigin.reports.page import Page

        with destination.writing() as folder:
            (folder / "metrics.json").write_text(json.dumps(measured), "utf-8")
            page = Page("Evaluation", folder)
            add_evaluation(page, measured)
            page.write()
    return measured
