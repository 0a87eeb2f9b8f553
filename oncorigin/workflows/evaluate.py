"""Evaluating a model on donors that it has not seen."""

import json
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.cohorts.base import Cohort, as_cohort, check_seed
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.engine.errors import InputError, check_whole, name_some, refuse_given
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.plans import MILLION, rate_to_ppm
from oncorigin.models.devices import choose_devices
from oncorigin.models.evaluation.embeddings import Embeddings
from oncorigin.models.evaluation.evaluator import DRAWS, Evaluator
from oncorigin.models.evaluation.maps import some_rows
from oncorigin.models.evaluation.results import Evaluation
from oncorigin.models.evaluation.truth import Truth
from oncorigin.models.modalities import MODALITIES
from oncorigin.models.model import Model, as_model
from oncorigin.models.options import cut_to_targets
from oncorigin.models.training.labels import finest_labels, labelled_by
from oncorigin.models.training.splits import held_out_rows

_MOST_SETTINGS = 200


def check_rates(rates: Sequence[float] | float | None, kind: str) -> list[float]:
    chosen = np.array(MODALITIES[kind].evaluation_rates if rates is None else rates, object, ndmin=1).tolist()
    if not chosen:
        raise InputError("give at least one rate")
    return list(dict.fromkeys(rate_to_ppm(rate) / MILLION for rate in chosen))


def unseen_rows(
    model: Model, cohort: Cohort, matched: Cohort, split: str | None, uncut: Cohort | None = None
) -> Integers:
    """The samples to score: the split's test samples, or else all whose donors are new to the model."""
    rows = held_out_rows(cohort, split) if split else np.arange(len(cohort))
    if not len(rows := rows[finest_labels(cohort)[rows] != ""]):
        raise InputError("no sample to score has a cancer type; ingest with --samples and a sheet that gives types")
    seen = model.has_seen(matched)[rows]
    if uncut is not None:
        seen |= model.has_seen(uncut)[rows]
    if seen.all() or (split and seen.any()):
        own = model.details["split"]
        advice = f"use --split {own}" if own in cohort.sheet.column_names and own != split else "use other donors"
        if split and not own:
            advice = "leave out --split, to use the split stored with the model"
        raise InputError(
            f"{seen.sum():,} of the {len(rows):,} samples to score are from donors that the model was trained or "
            f"validated on, by name or by their data ({name_some(cohort.donors[rows[seen]], 3)}); {advice}"
        )
    if seen.any():
        log.info("Left out: %s samples from donors that the model was trained or validated on", f"{seen.sum():,}")
    rows = rows[~seen]
    truth, labels = Truth(model, cohort), finest_labels(cohort)
    unknown = sorted(set(labels[rows[truth.tissue_of_sample[rows] < 0]]))
    if (truth.tissue_of_sample[rows] < 0).all():
        raise InputError(
            f"the model knows none of the cohort's types ({name_some(unknown, 4)}); it has {name_some(model.types, 40)}"
        )
    if unknown:
        log.warning("Types that the model does not know are reported apart, not scored: %s", name_some(unknown))
    return rows


def _unseen_blood(model: Model, blood: Cohort) -> Cohort:
    lent = set(model.tables["blood_donors"]["donor"].to_pylist()) if "blood_donors" in model.tables else set()
    if not any(unseen := [donor not in lent for donor in blood.donors]):
        raise InputError("the model was trained with every donor of --blood; give a cohort of other donors")
    return blood if all(unseen) else blood.subset(np.array(unseen))


def _listed[Number](given: Number | Sequence[Number] | None) -> list[Number | None]:
    return list(dict.fromkeys(np.array(given, object, ndmin=1).tolist())) or [None]


def _grid_around(settings: Sequence[Steps]) -> list[Steps]:
    """The given tumour fractions and depths; where only one is given, others on both sides of it as well."""
    first = settings[0]
    fractions = sorted({steps.tumour_fractions[0] for steps in settings})
    depths = sorted({steps.depth or 0 for steps in settings})
    if len(fractions) == 1:
        fractions = sorted({min(float(f"{fractions[0] * times:.6g}"), 1.0) for times in (0.1, 0.3, 1, 3, 10)})
    if len(depths) == 1:
        depths = sorted({int(np.clip(depths[0] * times, first.fewest_reads, 10_000_000)) for times in (0.2, 1, 5)})
    return [replace(first, tumour_fraction=fraction, depth=depth) for depth, fraction in product(depths, fractions)]


def _write_report(folder: Path, measured: Evaluation, evaluator: Evaluator) -> None:
    from oncorigin.reports.evaluation import add_evaluation, add_map
    from oncorigin.reports.page import Page

    (folder / "metrics.json").write_text(json.dumps(measured), "utf-8")
    page = Page("Evaluation", folder)
    add_evaluation(page, measured)
    rows = evaluator.rows[some_rows(len(evaluator.rows))]
    add_map(page, Embeddings.of(evaluator.model, evaluator.matched, rows, evaluator.device, evaluator.threads))
    page.write()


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
    noise_spectrum: NoiseSpectrum | None = None,
    targets: Assay | PathLike | None = None,
    tumour_fraction: float | Sequence[float] | None = None,
    depth: int | Sequence[int] | None = None,
    min_reads: int | None = None,
    blood: Cohort | PathLike | None = None,
    seed: int = 0,
    device: str = "auto",
    threads: int | None = None,
    force: bool = False,
) -> Evaluation:
    """Score a model on draws of samples from donors that it has not seen.

    Parameters
    ----------
    output
        A folder for `metrics.json` and a report.
    split
        Score the samples that this sheet column marks as test. By default, every donor that is new to the model.
    rates
        The shares of each sample's variants or probes to score at. With any of the steps below, the default is 1.
    draws
        Of each sample, in each setting.
    subgroup
        A sheet column, whose every value is also reported apart.
    noise, noise_spectrum
        The share of false calls in each draw, and their spectrum.
    targets
        Cut the samples to this panel, `exome` or BED file.
    tumour_fraction, depth, min_reads
        See the samples as plasma would show them, at each pair of a fraction and a depth.
    blood
        Add to each draw the variants of a donor of this cohort whom the model was not trained with.

    >>> measured = oncorigin.evaluate(model, cohort, rates=[0.1])
    >>> measured["results"][0]["tissue_accuracy"] > 0.8
    True
    """
    destination = Output(output, "evaluate", force, (model, cohort, noise_spectrum, targets, blood))
    whole = as_cohort(cohort)
    model = as_model(model, whole)
    model.check_kind(whole)
    model.modality.refuse_options(
        noise=noise or None,
        noise_spectrum=noise_spectrum,
        targets=targets,
        tumour_fraction=tumour_fraction,
        blood=blood,
    )
    if not noise:
        refuse_given("draws with --noise", noise_spectrum=noise_spectrum)
    whole = labelled_by(whole, model.details["label_column"])
    lenders = None if blood is None else _unseen_blood(model, as_cohort(blood))
    pairs = product(_listed(tumour_fraction), _listed(depth))
    settings = [Steps(None, fraction, reads, min_reads, lenders) for fraction, reads in pairs]
    rates = check_rates(1.0 if rates is None and (settings[0] or targets is not None) else rates, whole.kind)
    if len(rates) * len(settings) > _MOST_SETTINGS:
        raise InputError(f"the rates, tumour fractions and depths make over {_MOST_SETTINGS} settings, the limit")

    evaluator = Evaluator(
        model,
        cut_to_targets(whole, targets),
        np.arange(0),
        check_whole("draws", draws, 1, 10_000),
        check_seed(seed),
        noise,
        "flat" if noise_spectrum is None else noise_spectrum,
        choose_devices(device, threads)[0],
        threads,
    )
    evaluator.rows = unseen_rows(model, whole, evaluator.matched, split, None if targets is None else whole)
    if reasons := [reason for reason in evaluator.unlike_training[evaluator.rows] if reason]:
        log.warning(
            "%d of the samples are unlike the training data and get no call; in one, %s", len(reasons), reasons[0]
        )
    if evaluator.by_tissue:
        log.info("Most samples have a tissue that the model knows, but none of its types, so all is scored by tissue")
    measured = evaluator.measure(rates, subgroup, settings)
    measured["targets"] = None if targets is None else getattr(targets, "name", None) or Path(str(targets)).name
    measured["blood_donors"] = 0 if lenders is None else len(set(lenders.donors))
    if depth is not None:
        measured["plasma_grid"] = evaluator.plasma_grid(max(rates), _grid_around(settings))
    if destination:
        with destination.writing() as folder:
            _write_report(folder, measured, evaluator)
    return measured


def embed(
    model: Model | PathLike, cohort: Cohort | PathLike, *, device: str = "auto", threads: int | None = None
) -> Embeddings:
    """Each whole sample as a point in the model's last hidden layer.

    A network of your own is asked for its `embed(rows)`; without that method, the points are its logits.

    >>> len(oncorigin.embed(model, cohort).values) == len(cohort)
    True
    """
    cohort = as_cohort(cohort)
    model = as_model(model, cohort)
    matched = model.matched(cohort, threads)
    return Embeddings.of(model, matched, matched.indices(), choose_devices(device, threads)[0], threads)
