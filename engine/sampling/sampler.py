"""Binds a mutation cohort's arrays to the counting kernel."""

from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import read_only
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.sampling.counting import count_draws
from oncorigin.engine.sampling.noise import alias_table
from oncorigin.engine.sampling.plans import MILLION, Plan


class Encoded(NamedTuple):
    """What `count_draws` reads, in the order of its arguments."""

    keys: np.ndarray  # a hash of each sample's name
    offsets: np.ndarray  # where each sample's SNVs start
    edges: np.ndarray  # (samples, 103): where each channel group starts within its sample
    cells: np.ndarray  # of each SNV; empty without positions
    members: np.ndarray
    total_rows: np.ndarray  # each sample's row of `totals`, or -1
    totals: np.ndarray  # full counts of the samples with more SNVs than there are features


class MutationSampler:
    def __init__(
        self, layout: Layout, encoded: Encoded, highest: np.ndarray, seed: int, noise: np.ndarray | None = None
    ) -> None:
        """`highest` is each sample's largest count; `noise` is the 96 shares of false calls, if any."""
        self.width = layout.width
        self._sizes, self._highest = np.diff(encoded.offsets), highest
        false_cells = false_channels = np.zeros((1, 2), np.uint32)
        if noise is not None:
            false_channels = alias_table(noise.reshape(layout.channels, -1).sum(axis=1))
            false_cells = alias_table(layout.cells.lengths) if layout.genome else false_cells
        self._seed, self._arrays = seed, tuple(map(read_only, (*encoded, false_cells, false_channels)))
        self._shape = layout.bins, layout.channels

    def dtype_for(self, plan: Plan) -> np.dtype:
        samples, rate, noise = plan.extremes
        kept = self._sizes[samples] * rate // MILLION
        most = np.minimum(kept, self._highest[samples]) + kept * noise // (MILLION - noise) + 1
        return np.dtype(np.uint16 if most.max(initial=0) <= 2**16 - 1 else np.uint32)

    def fill(self, counts: np.ndarray, progress: np.ndarray, draws: np.ndarray) -> None:
        count_draws(counts, progress, draws, self._seed, *(*self._arrays, *self._shape))  # type: ignore[arg-type]
