"""One printable page for each sample."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.features.layout import Layout
from oncorigin.models.inference.prediction import Predictions, attribute, shown_layout
from oncorigin.models.model import Model
from oncorigin.reports import figures
from oncorigin.reports.importance import feature_label
from oncorigin.reports.page import Page

_EVIDENCE = 8
_TRACK_POINTS = 150


def page_names(samples: list[str]) -> list[str]:
    """File names that are safe anywhere, and distinct even where letter case is ignored."""
    stems = [re.sub(r"[^A-Za-z0-9._-]+", "_", name).strip("._-")[:80] for name in samples]
    uses = Counter(stem.lower() for stem in stems)
    return [
        f"{stem}.html"
        if stem == name and uses[stem.lower()] == 1
        else f"{stem or 'sample'}+{hashlib.sha256(name.encode()).hexdigest()[:12]}.html"
        for name, stem in zip(samples, stems, strict=True)
    ]


@dataclass
class _Patient:
    page: Page
    model: Model
    record: Mapping[str, Any]

    def verdict(self, size: int, facts: Mapping[str, Any]) -> None:
        record, page, unit = self.record, self.page, self.model.domain.unit
        if record["reason"]:
            page.verdict("Uncertain: no call", record["reason"][0].upper() + record["reason"][1:] + ".", doubt=True)
        else:
            page.verdict(
                record["call"], f"Probability {_probability(record['p1'])}, from {size:,} {unit}.", doubt=False
            )
        if record["type1"] is None:
            return
        top = [
            {"type": record[f"type{at}"], "probability": _probability(record[f"p{at}"])}
            for at in (1, 2, 3)
            if record[f"type{at}"]
        ]
        told = ", ".join(f"{name} {value}" for name, value in facts.items() if value is not None)
        page.table(
            "",
            top,
            f"The 90% set: {record['set90'].replace(';', ', ')}." + f" Taken into account: {told}." * bool(told),
        )
        if held := self.model.reliability_at(size):
            right = f", and {held['call_precision']:.1%} of the calls were right" if held["called"] else ""
            page.text(
                f"On thinned samples with {held['from']:,} to {held['to']:,} {unit} from {held['donors']:,} validation "
                f"donors, the model's top type was right for {held['accuracy']:.1%}; "
                f"it made a call for {held['called']:.1%}{right}. "
                f"It knows {len(self.model.types)} types, and can mistake any other for one of them."
            )
        else:
            page.text(f"No validation sample had about {size:,} {unit}, so the model's reliability here is not known.")

    def profile(self, values: np.ndarray) -> None:
        layout, name = self.model.layout, self.record["type1"]
        typical = self.model.typical[self.model.types.index(name)]
        self.page.heading(f"The sample against {name}")
        if not isinstance(layout, Layout):
            caption = "Each observed probe's beta value, against the type's mean in the training samples."
            self.page.figure(
                "",
                [],
                caption,
                lambda: figures.agreement(typical, values, f"mean beta of {name}", "beta of the sample"),
            )
            return
        rows = {"this sample": values * 100 / layout.sizes(values[None]), f"typical {name}": typical / 10}
        spectrum, bins = (
            {title: row[layout.spans[block]] for title, row in rows.items()} for block in ("spectrum", "bins")
        )
        self.page.figure("", [], "The spectrum of substitutions.", lambda: figures.spectra(spectrum, "% of SNVs"))
        if layout.bins:
            self.page.figure(
                "", [], "Where the SNVs lie.", lambda: figures.tracks(layout, bins, "% of SNVs", _TRACK_POINTS)
            )

    def evidence(self, values: np.ndarray, attributions: np.ndarray, probability: float, baseline: float) -> None:
        layout, name, order = shown_layout(self.model), self.record["type1"], np.argsort(-attributions, kind="stable")

        def listed(features: np.ndarray, sign: int) -> dict[str, float]:
            telling = (at for at in features[:_EVIDENCE] if attributions[at] * sign > 0)
            digits = 2 if values.dtype.kind == "f" else 0
            return {f"{feature_label(layout, at)} ({values[at]:.{digits}f})": float(attributions[at]) for at in telling}

        sums = ", ".join(
            f"{block} {attributions[columns].sum():+.2f}"
            for block, columns in layout.spans.items()
            if columns.stop > columns.start
        )
        start = "an average sample" if self.model.details["recipe"] == "default" else "all zeros"
        caption = (
            f"Integrated gradients, with the sample's own value in brackets. From {start} ({baseline:.2f}) to this one "
            f"({probability:.2f}, before any sex or prior), the probability moves by: {sums}."
        )
        panels = {"for": listed(order, 1), "against": listed(order[::-1], -1)}
        self.page.heading(f"Evidence for and against {name}")
        self.page.figure("", [], caption, lambda: figures.bars(panels, "change in probability", one_scale=True))

    def tally(self, cohort: Cohort, sample: int) -> None:
        self.page.heading("Input")
        if not isinstance(cohort, MutationCohort):
            self.page.text(f"{cohort.sizes[sample]:,} of the model's {cohort.layout.width:,} probes have a value.")
            return
        tally = cohort.tally(sample)
        dropped = (
            ", ".join(f"{reason.replace('_', ' ')} {count:,}" for reason, count in tally["dropped"].items()) or "none"
        )
        bare = f" SNVs without a context: {tally['snvs_without_context']:,}." * (cohort.layout.channels == 96)
        self.page.text(
            f"Records: {tally['records']:,}. Used: {tally['used']:,}, giving {cohort.sizes[sample]:,} SNVs. "
            f"Dropped: {dropped}.{bare}"
        )


def _probability(share: float) -> str:
    return "over 0.999" if share > 0.9995 else "under 0.001" if share < 0.0005 else f"{share:.3f}"


def write_patient_pages(
    folder: Path, model: Model, cohort: Cohort, predictions: Predictions, facts: Mapping[str, Any], device: Any
) -> None:
    """`cohort` is in the model's layout. `facts` is what the user told of the samples."""
    records, names, draws = predictions.records(), page_names(cohort.samples), cohort.augment(1.0, batch_size=8)
    for samples, _, found in attribute(model, draws, facts["rate"], predictions.probabilities.argmax(axis=1), device):
        for at, (sample, values) in enumerate(zip(samples.tolist(), draws.take(samples).counts, strict=True)):
            patient = _Patient(
                Page(f"Tissue of origin: {cohort.samples[sample]}", folder, backed=False), model, records[sample]
            )
            patient.verdict(int(cohort.sizes[sample]), facts)
            if records[sample]["type1"] is not None:
                patient.profile(values)
                patient.evidence(values, found.values[at], found.probability[at], found.baseline_probability[at])
            patient.tally(cohort, sample)
            patient.page.write(names[sample])
