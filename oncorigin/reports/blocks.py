"""How each block of features is drawn. A block without a figure of its own gets bars of its leading features."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from matplotlib.figure import Figure

from oncorigin.engine.arrays import Floats
from oncorigin.models.explain.columns import Columns
from oncorigin.reports import figures

_LEADING = 8
_PROFILE_POINTS = 150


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


@dataclass(frozen=True)
class Comparison:
    """One block of a sample beside the same of a type's typical training sample."""

    columns: Columns
    type_name: str
    sample: Floats
    typical: Floats  # counts for each 1,000 SNVs, or mean betas
    size: int  # of the sample

    @property
    def percentages(self) -> dict[str, Floats]:
        # As floats first: products of 16-bit counts wrap around.
        own = self.sample.astype(np.float64) * 100 / max(self.size, 1)
        return {"this sample": own, f"typical {self.type_name}": self.typical / 10}

    def spectrum(self) -> Figure:
        return figures.spectra(self.percentages, "% of SNVs")

    def track(self) -> Figure:
        return figures.tracks(self.columns.bins_per_chromosome, self.percentages, "% of SNVs", _PROFILE_POINTS)

    def betas(self) -> Figure:
        return figures.agreement(self.typical, self.sample, f"mean beta of {self.type_name}", "beta of the sample")


# The blocks that a sample's page sets beside its top type, each with its caption.
COMPARISONS: dict[str, tuple[str, Callable[[Comparison], Figure]]] = {
    "spectrum": ("The spectrum of substitutions.", Comparison.spectrum),
    "bins": ("Where the SNVs lie.", Comparison.track),
    "probes": ("Each observed probe's beta value, against the type's mean in the training samples.", Comparison.betas),
}
