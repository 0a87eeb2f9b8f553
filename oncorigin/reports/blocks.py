"""How each block of features is drawn. A block without a figure of its own gets bars of its leading features."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from oncorigin.engine.arrays import Floats
from oncorigin.models.explain.columns import Columns
from oncorigin.reports import figures

_LEADING = 8


def leading_bars(labels: list[str], rows: Mapping[str, Floats], measure: str) -> Figure:
    """For each row, the features that lie farthest from zero."""
    panels = {}
    for name, values in rows.items():
        leading = np.argsort(-np.abs(values), kind="stable")[:_LEADING]
        panels[name] = {labels[at]: float(values[at]) for at in leading}
    return figures.bars(panels, measure)


def attribution_figure(columns: Columns, block: str, rows: Mapping[str, Floats], measure: str) -> Figure:
    """`rows` holds the block's own columns, for each type or sample."""
    if block == "spectrum":
        return figures.spectra(rows, measure)
    if block == "bins":
        return figures.tracks(columns.bins_per_chromosome, rows, measure, signed=True)
    return leading_bars(columns.labels[columns.spans[block]], rows, measure)
