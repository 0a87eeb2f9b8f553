"""The sections that show what a model goes by."""

import re
from functools import partial

import numpy as np
from matplotlib.figure import Figure

from oncorigin.engine.io.tsv import Record
from oncorigin.models.explain.columns import Columns
from oncorigin.models.explain.importance import Explanation, Importance
from oncorigin.reports import figures
from oncorigin.reports.blocks import attribution_figure
from oncorigin.reports.page import Page, percent

_MOST_TYPES = 36
_HEAT_FEATURES = 60
_TABLE_NAMES = {"spectrum": "channels", "bins": "bins"}


def _file_name(block: str, place: int) -> str:
    """A user's name for a block may not be fit for a path."""
    return block if re.fullmatch(r"[a-z0-9_]{1,60}", block) else f"number-{place + 1}"


def _records(types: list[str], names: list[str], values: np.ndarray, **more: float) -> list[Record]:
    return [
        {**more, "type": type_, **dict(zip(names, row, strict=True))}
        for type_, row in zip(types, values.tolist(), strict=True)
    ]


def _add_heat_maps(page: Page, layout: Columns, full: Importance, sparse: Importance) -> None:
    page.heading("Full against sparse")
    place = [sparse.types.index(name) if name in sparse.types else -1 for name in full.types]
    thinned = np.vstack([sparse.scaled, np.full(layout.width, np.nan)])[place]
    for number, (name, block) in enumerate(layout.spans.items()):
        chosen = block.start + np.argsort(-np.abs(full.scaled[:, block]).max(axis=0), kind="stable")[:_HEAT_FEATURES]
        labels = [layout.labels[at] for at in chosen]
        panels = {1.0: full.scaled[:, chosen], sparse.rate: thinned[:, chosen]}
        records = [
            record for rate, values in panels.items() for record in _records(full.types, labels, values, rate=rate)
        ]
        titled = {f"{percent(rate)} kept": values for rate, values in panels.items()}
        caption = f"The leading features of {name}, in the order of the full data: means after log-modulus scaling."
        page.figure(
            f"full_against_sparse_{_file_name(name, number)}",
            records,
            caption,
            partial(figures.heat_maps, titled, full.types, labels, "scaled attribution", signed=True),
        )


def leading_features(layout: Columns, importance: Importance) -> Figure:
    panels: dict[str, dict[str, float]] = {name: {} for name in importance.types[:_MOST_TYPES]}
    for at, _, feature in importance.top(layout):
        if at < _MOST_TYPES:
            panels[importance.types[at]][layout.labels[feature]] = float(importance.raw[at, feature])
    return figures.bars(panels, "mean attribution")


def block_figure(layout: Columns, importance: Importance, block: str) -> Figure:
    rows = dict(zip(importance.types[:_MOST_TYPES], importance.raw[:, layout.spans[block]], strict=False))
    return attribution_figure(layout, block, rows, "mean attribution")


def add_importance(page: Page, layout: Columns, full: Importance, sparse: Importance | None) -> None:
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
            "feature": layout.labels[feature],
            "attribution": float(full.raw[at, feature]),
        }
        for at, block, feature in full.top(layout)
    ]
    caption = "The top features of each block."
    page.figure("top_features", top, caption, lambda: leading_features(layout, full))
    if sparse:
        _add_heat_maps(page, layout, full, sparse)
    _add_blocks(page, layout, full)


def _add_blocks(page: Page, layout: Columns, full: Importance) -> None:
    page.heading("Block by block")
    shares = [
        {"type": name, **{block: float(row[span].sum()) for block, span in layout.spans.items()}}
        for name, row in zip(full.types, full.raw, strict=True)
    ]
    page.table("by_block", shares, "How far each block moves a type's probability, on average.")
    for at, (block, span) in enumerate(layout.spans.items()):
        page.figure(
            _TABLE_NAMES.get(block) or f"block_{_file_name(block, at)}",
            _records(full.types, layout.names[span], full.raw[:, span]),
            f"Mean attributions of {block}. Positive values speak for the type.",
            partial(block_figure, layout, full, block),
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
