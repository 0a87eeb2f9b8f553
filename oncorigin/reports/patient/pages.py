"""Putting each sample's page together, and the index."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np

from oncorigin import __version__
from oncorigin.engine.arrays import Flags, Texts
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.errors import name_some
from oncorigin.engine.genome.assays import EXOME, GENOME, UNKNOWN
from oncorigin.engine.runtime import progress
from oncorigin.models.covariates import aligned_covariates
from oncorigin.models.devices import Device
from oncorigin.models.explain.tissues import attribute_tissues
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.model import Model
from oncorigin.reports.patient import charts
from oncorigin.reports.patient.answer import Answer, answer_of
from oncorigin.reports.patient.evidence import Witness, reads_of
from oncorigin.reports.patient.words import Names, chance

INDEX = "index.html"
_ASSAY_NAMES = {GENOME: "whole genome", EXOME: "exome", UNKNOWN: "not given"}
_MOST_FROM_BLOOD = 6


class Run(NamedTuple):
    """One model's samples and answers. It starts with the fields of `routing.Group`."""

    model: Model
    cohort: Cohort
    matched: Cohort
    files: Texts
    recognised: Flags
    predictions: Predictions
    rate: float | None
    has_prior: bool


class IndexRow(NamedTuple):
    sample: str
    page: str
    answer: Answer
    model: str


@cache
def templates() -> jinja2.Environment:
    loader = jinja2.FileSystemLoader(Path(__file__).with_name("templates"))
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, auto_reload=False)
    environment.filters["chance"] = chance
    environment.globals |= {"version": __version__, "chart_width": charts.WIDTH, "chart_height": charts.HEIGHT}
    return environment


def page_names(samples: Sequence[str]) -> list[str]:
    """File names that are safe anywhere, and distinct even where letter case is ignored or a name comes twice."""
    stems = [re.sub(r"[^A-Za-z0-9._-]+", "_", name).strip("._-")[:80] for name in samples]
    uses, repeats = Counter(stem.lower() for stem in (*stems, Path(INDEX).stem)), Counter[str]()
    pages = []
    for name, stem in zip(samples, stems, strict=True):
        digest = hashlib.sha256((name + "\n" * repeats[name]).encode()).hexdigest()[:12]
        is_plain = stem == name and uses[stem.lower()] == 1
        pages.append(f"{stem}.html" if is_plain else f"{stem or 'sample'}+{digest}.html")
        repeats[name] += 1
    return pages


def _taken_into_account(run: Run) -> Iterator[str]:
    """For each sample, what else the answer rests on."""
    model, cohort = run.model, run.matched
    columns = model.details["covariate_columns"]
    values = aligned_covariates(cohort, model.details["covariates"], columns)
    is_copy_number = np.array([name.startswith("copy_number") for name in columns], bool)
    for sex, row in zip(cohort.covariates(["sex"]).values[:, 0], values, strict=True):
        facts = [] if np.isnan(sex) else ["female" if sex else "male"]
        if "age" in columns and not np.isnan(age := row[columns.index("age")]):
            facts.append(f"age {age:g}")
        facts += ["copy number"] * bool(np.isfinite(row[is_copy_number]).any())
        facts += [f"{run.rate:.3g} of the tumour's SNVs (--rate)"] if run.rate else []
        yield ", ".join(facts + ["a prior"] * run.has_prior)


def _provenance(run: Run, sample: int, facts: str) -> dict[str, str]:
    model, assay, build = run.model, run.cohort.assays[sample].name, run.cohort.layout.describe().get("build")
    source = ", told from where the variants lie" if run.recognised[sample] else ", as given" * (assay != UNKNOWN)
    lines = {
        "File": run.files[sample] or "none",
        "Build": build or "none needed",
        "Assay": model.modality.assay_title or _ASSAY_NAMES.get(assay, assay) + source,
        "Model": f"{model.name or 'not stored'}, with {len(set(model.answer_tissues))} tissues",
        "Version": f"oncorigin {__version__}",
        "Also used": facts or "nothing",
        "Read": model.modality.describe_input(run.matched, sample),
    }
    return {name: str(text) for name, text in lines.items()}


def _write_run(folder: Path, run: Run, pages: Sequence[str], device: Device) -> Iterator[IndexRow]:
    model, predictions, template = run.model, run.predictions, templates().get_template("patient.html")
    names, witness = Names(model), Witness(model, run.matched)
    attributions = attribute_tissues(model, run.matched, predictions.top_tissues, run.rate, device)
    for sample, (found, facts) in enumerate(zip(attributions, _taken_into_account(run), strict=True)):
        answer = answer_of(model, names, predictions, sample)
        from_blood = [
            variant.name + (f" ({reads})" if (reads := reads_of(variant)) else "")
            for variant in (witness.variants.from_blood(sample) if witness.variants and found else ())
        ]
        html = template.render(
            sample=predictions.samples[sample],
            answer=answer,
            evidence=found and witness.evidence(found),
            baseline=found and found.baseline_probability,
            charts=list(charts.charts_of(model.columns, found.row, witness.typical(found.tissue)[0])) if found else [],
            from_blood=name_some(dict.fromkeys(from_blood), _MOST_FROM_BLOOD),
            provenance=_provenance(run, sample, facts),
        )
        (folder / pages[sample]).write_text(html, "utf-8", errors="replace")  # a path need not be Unicode
        yield IndexRow(predictions.samples[sample], pages[sample], answer, model.name)


def write_patient_pages(folder: Path, runs: Sequence[Run], device: Device) -> None:
    """A page for each sample, and for several samples an index."""
    pages, rows = page_names([sample for run in runs for sample in run.predictions.samples]), list[IndexRow]()
    with progress("Writing pages", len(pages)) as advance:
        for run in runs:
            for row in _write_run(folder, run, pages[len(rows) :], device):
                rows.append(row)
                advance(1)
    if len(rows) > 1:
        rows.sort(key=lambda row: row.sample)
        (folder / INDEX).write_text(templates().get_template(INDEX).render(rows=rows), "utf-8")
