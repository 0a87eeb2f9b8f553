"""Describing a stored cohort or model."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.storage.folders import read_manifest

type Described = Mapping[str, Any]

_COUNTS = {"snvs": "SNVs", "indels": "indels", "probes": "probes"}
_TOLD_APART = ("kind", "samples", "reliability", "settings", "formats", "build")
# What `ingest` leaves to `info`, since the user chose it or has just been told.
_DETAILS = {"bin_size", "bins", "sex_bins", "genes", "blocks", "features", "columns", "cancer_types", "probes"}
_DETAILS |= {f"total_{key}" for key in _COUNTS}
_BRIEF_NAMES, _MOST_NAMES = 8, 40


def info(path: PathLike | Cohort, *, report: PathLike | None = None, force: bool = False) -> dict[str, Any]:
    """What a cohort, a model or a ready-trained model holds.

    `report` gets a page to check a cohort by eye: one file if it ends in `.html`, else a folder with `report.html`
    and its numbers as TSV. `force` replaces an earlier report.

    >>> info(cohort, report="check.html")["kind"]
    'mutations'
    """
    from oncorigin.models.model import Model, is_ready_name

    if not isinstance(path, Cohort) and (is_ready_name(path) or read_manifest(path)["format"] == "oncorigin model"):
        if report is not None:
            raise InputError(f"{path}: is a model, and --report is for cohorts; `evaluate` reports on a model")
        return Model.load(path).info()
    cohort = path if isinstance(path, Cohort) else Cohort.load(path)
    described = cohort.info()
    if report is not None:
        _write_report(cohort, described, report, force)
    return described


def _write_report(cohort: Cohort, described: Described, report: PathLike, force: bool) -> None:
    from oncorigin.reports.cohort.page import CohortPage, is_cohort_page

    is_file = Path(report).suffix.lower() in (".html", ".htm")
    with Output(report, "info", force, (cohort,), is_cohort_page if is_file else None).writing() as staged:
        page = CohortPage(cohort, [("samples", _samples(described)), *facts(described)])
        if is_file:
            page.write(staged.parent, staged.name, backed=False)
        else:
            page.write(staged, "report.html", backed=True)


def summary(described: Described, whole: bool = False) -> Iterator[str]:
    """`info` as a few lines for a person to read; with `whole`, all but each sample's."""
    yield f"{'Model' if 'recipe' in described else 'Cohort'} of {described['kind']}: {_samples(described)}"
    yield from (f"  {name}: {text}" for name, text in facts(described, whole))


def _samples(described: Described) -> str:
    samples = described["samples"]
    donors, types = len({sample.get("donor") for sample in samples}), len(described.get("cancer_types", ()))
    text = _counted(len(samples), "sample")
    text += f" of {_counted(donors, 'donor')}" * (donors < len(samples) and "donor" in samples[0])
    return text + f", {_counted(types, 'type')}" * bool(types)


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def facts(described: Described, whole: bool = False) -> Iterator[tuple[str, str]]:
    """Pairs of a name and a text."""
    if formats := described.get("formats"):
        yield "read as", name_some(f"{name} in {_counted(files, 'file')}" for name, files in formats.items())
    if build := described.get("build"):
        yield "build", build
    for key, unit in _COUNTS.items():
        if sizes := [size for sample in described["samples"] if (size := sample.get(key)) is not None]:
            yield f"{unit} a sample", _spread(sizes)
        if key != "indels" and (empty := [one["sample"] for one in described["samples"] if one.get(key) == 0]):
            yield f"samples with no {unit}", name_some(empty, _BRIEF_NAMES if whole else 3)
    for key, value in described.items():
        if key in _TOLD_APART or value in (None, [], {}) or not (whole or _is_news(key, value)):
            continue
        if (key, value) == ("channels", 6) and "recipe" not in described:
            value = "6, not 96, since the calls have no contexts and there was no --reference"
        if isinstance(value, dict):
            value = name_some((f"{name} {_text(one)}" for name, one in value.items()), _MOST_NAMES)
        yield key.replace("_", " ").replace("snvs", "SNVs"), _text(value)


def _is_news(key: str, value: object) -> bool:
    is_usual = (key, value) == ("channels", 96) or (
        key == "assays" and isinstance(value, dict) and {*value} == {"unknown"}
    )
    return bool(value) and key not in _DETAILS and not is_usual


def _spread(sizes: list[int]) -> str:
    if min(sizes) == max(sizes):
        return f"{sizes[0]:,}"
    low, middle, high = np.quantile(sizes, [0.25, 0.5, 0.75])
    half = f", middle half {low:,.0f} to {high:,.0f}" * (len(sizes) >= 8)
    return f"median {middle:,.0f}{half}, from {min(sizes):,} to {max(sizes):,}"


def _text(value: object) -> str:
    if isinstance(value, list):
        return name_some((one.get("file", one) if isinstance(one, dict) else one for one in value), 12) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.3f}" if isinstance(value, float) else f"{value:,}" if isinstance(value, int) else str(value)
