"""The reports' figures, as functions that return a Matplotlib figure: save it, change it, or show it in a notebook."""

from __future__ import annotations  # for `inspect` and notebooks: some are of modules that load later

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from oncorigin.engine.errors import InputError, check_choice
from oncorigin.models.details import Json
from oncorigin.models.modalities import MODALITIES
from oncorigin.reports import figures
from oncorigin.reports.by_type import confusion_shares, setting_name, setting_of
from oncorigin.reports.page import STYLE

if TYPE_CHECKING:
    from oncorigin.models.evaluation.embeddings import Embeddings
    from oncorigin.models.explain.importance import Explanation
    from oncorigin.models.model import Model

__all__ = ["accuracy", "attributions", "calibration", "confusion", "embedding_map", "history", "plasma"]
_FEWEST_IN_A_BIN = 10
_HISTORY_POINTS = 200


def _styled[**Arguments](draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    @wraps(draw)
    def styled(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Figure:
        with matplotlib.rc_context(STYLE):  # type: ignore[arg-type]
            return draw(*arguments, **keywords)

    return styled


def _results(evaluation: Json, rate_known: bool) -> list[Json]:
    """From the sparsest to the richest."""
    chosen = (result for result in evaluation["results"] if result["rate_known"] == rate_known)
    return sorted(chosen, key=lambda result: list(setting_of(result).values()))


def richest(evaluation: Json) -> Json:
    return _results(evaluation, False)[-1]


def calibrated_results(evaluation: Json) -> list[Json]:
    return _results(evaluation, True) or _results(evaluation, False)


@_styled
def accuracy(evaluation: Json) -> Figure:
    """Accuracy as the samples are thinned.

    >>> figure = oncorigin.plots.accuracy(oncorigin.evaluate(model, cohort, rates=[0.1, 1]))
    >>> figure.savefig("accuracy.svg")
    """
    hidden, told = _results(evaluation, False), _results(evaluation, True)
    lines = {"top 1": (hidden, "accuracy"), "top 2": (hidden, "top2"), "top 3": (hidden, "top3")}
    if told:
        lines["top 1, rate told"] = told, "accuracy"
    curves = {name: ([row["rate"] for row in rows], [row[key] for row in rows]) for name, (rows, key) in lines.items()}
    return figures.by_rate(curves, MODALITIES[evaluation["kind"]].unit)


@_styled
def plasma(evaluation: Json) -> Figure:
    """Accuracy and calls by tissue over the tumour fraction, with a line for each depth."""
    if not (grid := evaluation["plasma_grid"]):
        raise InputError("the evaluation has no simulated plasma; give `evaluate` a tumour_fraction and a depth")
    by_depth = {f"{row['depth']:,}x": [own for own in grid if own["depth"] == row["depth"]] for row in grid}
    panels = {
        title: {
            depth: ([row["tumour_fraction"] for row in rows], [row[measure] for row in rows])
            for depth, rows in by_depth.items()
        }
        for measure, title in (("tissue_accuracy", "top tissue is right"), ("tissue_called", "a tissue is called"))
    }
    return figures.line_panels(panels, "tumour fraction", shares=True)


@_styled
def confusion(evaluation: Json, rate: float | None = None) -> Figure:
    """True types in rows, against the top predicted type. By default at the highest rate, which is not told."""
    results = [result for result in _results(evaluation, False) if rate in (None, result["rate"])]
    if not results:
        raise InputError(f"the evaluation has no result at the rate {rate}")
    panel, types = {setting_name(results[-1]): confusion_shares(results[-1])}, evaluation["types"]
    return figures.heat_maps(panel, types, types, "share of the row")


@_styled
def calibration(evaluation: Json) -> Figure:
    """The stated probability of the top type, against how often it was right."""
    curves = {}
    for result in calibrated_results(evaluation):
        bins = [row for row in result["calibration"] if row["draws"] >= _FEWEST_IN_A_BIN]
        curves[setting_name(result)] = [row["confidence"] for row in bins], [row["accuracy"] for row in bins]
    return figures.unit_squares([("top probability", "accuracy", curves)], diagonal=True)


@_styled
def history(model: Model) -> Figure:
    """The loss as training went on. Training draws are varied and decoyed, so theirs may lie above validation's."""
    steps = model.history
    spans = steps.group_by((steps["step"] - 1) // -(-steps.height // _HISTORY_POINTS), maintain_order=True)
    means = [(span["step"].mean(), span["loss"].mean()) for _, span in spans]
    checks = steps.drop_nulls("validation_loss")
    curves = {
        "training": tuple(np.array(means, float).T),
        "validation": (checks["step"].to_list(), checks["validation_loss"].to_list()),
    }
    figure = figures.line_panels({"loss": curves}, "step")
    figure.axes[0].lines[1].set_marker("o")
    return figure


@_styled
def attributions(explanation: Explanation, block: str | None = None) -> Figure:
    """Each type's leading features; or with `block`, each type's mean attributions in that block."""
    from oncorigin.reports.importance import block_figure, leading_features

    if block is None:
        return leading_features(explanation.layout, explanation.importance)
    block = check_choice("the block", block, explanation.layout.spans)
    return block_figure(explanation.layout, explanation.importance, block)


@_styled
def embedding_map(embeddings: Embeddings) -> Figure:
    """A t-SNE map of up to 1,200 of the samples, coloured by label."""
    from oncorigin.models.evaluation.maps import neighbour_map, some_rows

    rows = some_rows(len(embeddings.samples))
    return figures.labelled_map(neighbour_map(embeddings.values[rows]), [embeddings.labels[row] for row in rows])
