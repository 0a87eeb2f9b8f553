"""The columns that attributions are shown on: a layout's blocks, then the covariates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np

from oncorigin.engine.arrays import Floats
from oncorigin.engine.cohorts.base import Features


@dataclass(frozen=True)
class Columns:
    """Every field is plain, so `asdict` gives JSON."""

    names: list[str]
    labels: list[str]  # as figures show them
    widths: dict[str, int]  # of each block that has any column, in order
    homes: list[int]  # for each column of the network's rows, the one here that it counts for
    bins_per_chromosome: list[int]

    @classmethod
    def of(
        cls,
        layout: Features,
        labels: Sequence[str] = (),
        homes: Sequence[int] = (),
        bins_per_chromosome: Sequence[int] = (),
    ) -> Columns:
        widths = {name: span.stop - span.start for name, span in layout.spans.items() if span.stop > span.start}
        names = list(layout.names)
        return cls(names, list(labels or names), widths, list(homes or range(len(names))), list(bins_per_chromosome))

    def with_covariates(self, names: Sequence[str]) -> Columns:
        if not names:
            return self
        return replace(
            self,
            names=[*self.names, *names],
            labels=[*self.labels, *names],
            widths={**self.widths, "covariates": len(names)},
            homes=[*self.homes, *range(self.width, self.width + len(names))],
        )

    @property
    def width(self) -> int:
        return len(self.names)

    @cached_property
    def spans(self) -> dict[str, slice]:
        ends = accumulate(self.widths.values())
        return {name: slice(end - width, end) for (name, width), end in zip(self.widths.items(), ends, strict=True)}

    @cached_property
    def own_columns(self) -> np.ndarray:
        """For each column here, its own place in the network's rows."""
        return np.unique(self.homes, return_index=True)[1]

    def gather(self, attributions: Floats) -> Floats:
        """(rows, the network's columns) to (rows, these columns)."""
        if len(self.homes) == self.width:
            return attributions
        gathered = attributions[:, self.own_columns]
        for column in np.setdiff1d(np.arange(len(self.homes)), self.own_columns):
            gathered[:, self.homes[column]] += attributions[:, column]
        return gathered
