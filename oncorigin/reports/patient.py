"""One printable page for each sample."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.devices import Device
from oncorigin.models.explain.importance import attribute
from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.model import Model
from oncorigin.reports import figures
from oncorigin.reports.blocks import COMPARISONS, Comparison
from oncorigin.reports.page import Page

_EVIDENCE = 8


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
        record, page, unit = self.record, self.page, self.model.limits.unit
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

    def profile(self, values: np.ndarray, size: int) -> None:
        columns, name = self.model.columns, self.record["type1"]
        typical = self.model.typical[self.model.types.index(name)]
        self.page.heading(f"The sample against {name}")
        for block, (caption, draw) in COMPARISONS.items():
            if block in columns.spans:
                own = columns.own_columns[columns.spans[block]]
                self.page.figure(
                    "", [], caption, partial(draw, Comparison(columns, name, values[own], typical[own], size))
                )

    def evidence(self, values: np.ndarray, attributions: np.ndarray, probability: float, baseline: float) -> None:
        layout, name, order = self.model.columns, self.record["type1"], np.argsort(-attributions, kind="stable")

        def listed(features: np.ndarray, sign: int) -> dict[str, float]:
            telling = (at for at in features[:_EVIDENCE] if attributions[at] * sign > 0)
            own = values[layout.own_columns].astype(float).round(2)
            return {f"{layout.labels[at]} ({own[at]:.10g})": float(attributions[at]) for at in telling}

        sums = ", ".join(f"{block} {attributions[columns].sum():+.2f}" for block, columns in layout.spans.items())
        start = "an average sample" if self.model.details["recipe"] == "default" else "all zeros"
        caption = (
            f"Integrated gradients, with the sample's own value in brackets. From {start} ({baseline:.2f}) to this one "
            f"({probability:.2f}, before any sex or prior), the probability moves by: {sums}."
        )
        panels = {"for": listed(order, 1), "against": listed(order[::-1], -1)}
        self.page.heading(f"Evidence for and against {name}")
        self.page.figure("", [], caption, lambda: figures.bars(panels, "change in probability", one_scale=True))


def _probability(share: float) -> str:
    return "over 0.999" if share > 0.9995 else "under 0.001" if share < 0.0005 else f"{share:.3f}"


def write_patient_pages(
    folder: Path, model: Model, cohort: Cohort, predictions: Predictions, facts: Mapping[str, Any], device: Device
) -> None:
    """`cohort` is in the model's layout. `facts` is what the user told of the samples."""
    records, names, draws = predictions.records(), page_names(cohort.samples), cohort.augment(1.0, batch_size=8)
    scorer, tops = model.scorer(cohort, device), predictions.probabilities.argmax(axis=1)
    for batch, _, found in attribute(model, cohort, draws, facts["rate"], tops, device):
        for at, (sample, values) in enumerate(zip(batch.sample.tolist(), scorer.rows(batch), strict=True)):
            page = Page(f"Tissue of origin: {cohort.samples[sample]}", folder, backed=False)
            patient, size = _Patient(page, model, records[sample]), int(cohort.sizes[sample])
            patient.verdict(size, facts)
            if records[sample]["type1"] is not None:
                patient.profile(values, size)
                patient.evidence(values, found.values[at], found.probability[at], found.baseline_probability[at])
            page.heading("Input")
            page.text(model.modality.describe_input(cohort, sample))
            page.write(names[sample])
