"""The sections that show what a model goes by."""

from functools import partial
from typing import Any

import numpy as np

from oncorigin.engine.features.layout import Layout
from oncorigin.models.explain.importance import Explanation, Importance
from oncorigin.reports import figures
from oncorigin.reports.page import Page, percent

_MOST_TYPES = 36
_HEAT_FEATURES = 60
_BLOCKS = {"bins": "bins", "spectrum": "channels", "drivers": "genes", "probes": "probes"}


def feature_label(layout: Any, feature: int) -> str:
    """A probe's name comes with its gene, where a manifest gave one."""
    gene = "" if isinstance(layout, Layout) or not layout.genes else layout.genes[feature]
    return f"{layout.names[feature]} {gene}".rstrip()


def _records(types: list[str], names: list[str], values: np.ndarray, **more: Any) -> list[dict[str, Any]]:
    return [
        {**more, "type": type_, **dict(zip(names, row, strict=True))}
        for type_, row in zip(types, values.tolist(), strict=True)
    ]


def _add_heat_maps(page: Page, layout: Any, full: Importance, sparse: Importance) -> None:
    page.heading("Full against sparse")
    place = [sparse.types.index(name) if name in sparse.types else -1 for name in full.types]
    thinned = np.vstack([sparse.scaled, np.full(layout.width, np.nan)])[place]
    for name, block in layout.spans.items():
        if block.stop == block.start:
            continue
        chosen = block.start + np.argsort(-np.abs(full.scaled[:, block]).max(axis=0), kind="stable")[:_HEAT_FEATURES]
        labels = [feature_label(layout, at) for at in chosen]
        panels = {1.0: full.scaled[:, chosen], sparse.rate: thinned[:, chosen]}
        records = [
            record for rate, values in panels.items() for record in _records(full.types, labels, values, rate=rate)
        ]
        titled = {f"{percent(rate)} kept": values for rate, values in panels.items()}
        caption = f"The leading {_BLOCKS[name]}, in the order of the full data: means after log-modulus scaling."
        page.figure(
            f"full_against_sparse_{name}",
            records,
            caption,
            partial(figures.heat_maps, titled, full.types, labels, "scaled attribution", signed=True),
        )


def add_importance(page: Page, layout: Any, full: Importance, sparse: Importance | None) -> None:
    page.heading("Each type's leading features")
    cut = f" Figures show the first {_MOST_TYPES} types, and the TSV files all." * (len(full.types) > _MOST_TYPES)
    page.text(
        "Integrated gradients share out a type's probability among the features. These are means over the samples "
        "explained as each type; positive values speak for it. They show what the model uses, not what causes a "
        f"cancer.{cut}"
    )
    top = [
        {
            "type": full.types[at],
            "block": block,
            "feature": feature_label(layout, feature),
            "attribution": float(full.raw[at, feature]),
        }
        for at, block, feature in full.top(layout)
    ]
    shown = full.types[:_MOST_TYPES]
    panels = {name: {row["feature"]: row["attribution"] for row in top if row["type"] == name} for name in shown}
    caption = "The top bin, two channels and two genes." if isinstance(layout, Layout) else "The top five probes."
    page.figure("top_features", top, caption, lambda: figures.bars(panels, "mean attribution"))  # type: ignore[arg-type]
    if sparse:
        _add_heat_maps(page, layout, full, sparse)
    if not isinstance(layout, Layout):
        return
    page.heading("Across the spectrum and the genome" if layout.bins else "Across the spectrum")
    channels, bins = (full.raw[:, layout.spans[name]] for name in ("spectrum", "bins"))
    records = _records(full.types, list(layout.names[layout.spans["spectrum"]]), channels)
    page.figure(
        "channels",
        records,
        "Each channel's mean attribution.",
        lambda: figures.spectra(dict(zip(shown, channels, strict=False)), "mean attribution"),
    )
    if layout.bins:
        records = _records(full.types, list(layout.names[: layout.bins]), bins)
        caption = "Each bin's mean attribution: red for the type, blue against."
        page.figure(
            "bins",
            records,
            caption,
            lambda: figures.tracks(layout, dict(zip(shown, bins, strict=False)), "mean attribution", signed=True),
        )


def add_completeness(page: Page, explanation: Explanation) -> None:
    found = explanation.attributions
    page.heading("Completeness")
    page.text(
        "A sample's attributions should add up to its probability less the baseline's. "
        f"The largest error is {found.error.max():.4f}, with at most {found.steps.max():,} steps."
    )
    columns = {"sample": explanation.samples, "type": explanation.explained}
    columns |= {name: values.tolist() for name, values in found._asdict().items() if name != "values"}
    records = [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
    page.table("samples", records, "Each sample's attributions are in attributions.parquet.")
