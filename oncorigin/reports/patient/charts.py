"""The shapes of a page's small charts, which the template puts into SVG. Matplotlib is too slow for 500 pages."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Floats, offsets_of
from oncorigin.engine.genome.builds import CHROMOSOMES
from oncorigin.engine.genome.channels import CLASSES
from oncorigin.models.explain.columns import Columns
from oncorigin.reports.patient.words import percent

WIDTH, HEIGHT = 960, 100  # of the drawing, which is stretched to fit
_FEWEST_FOR_SPECTRUM, _FEWEST_FOR_TRACK, _MOST_PROBES = 20, 500, 96


class Chart(NamedTuple):
    """The sample as bars, and the tissue's typical sample as marks across them."""

    title: str
    top: str  # the value at the top of the axis
    bars: list[str]  # a path for each group of bars
    marks: str
    groups: list[tuple[str, float]]  # each one's label, and its share of the width
    coloured: bool  # in the usual colours of the six substitution classes


def _paths(own: Floats, typical: Floats, ends: list[int], top: float) -> tuple[list[str], str]:
    step = WIDTH / len(own)
    lefts, width = ((np.arange(len(own)) + 0.12) * step).tolist(), 0.76 * step
    heights, levels = ((HEIGHT * (1 - values / top)).tolist() for values in (own, typical))
    bars = [f"M{x:.1f} {HEIGHT}V{y:.1f}h{width:.1f}V{HEIGHT}z" for x, y in zip(lefts, heights, strict=True)]
    marks = "".join(f"M{x:.1f} {y:.1f}h{width:.1f}" for x, y in zip(lefts, levels, strict=True) if y == y)
    return ["".join(bars[low:high]) for low, high in pairwise([0, *ends])], marks


def _of_shares(title: str, own: Floats, typical: Floats, groups: dict[str, int], coloured: bool) -> Chart:
    own, typical = (values / np.maximum(values.sum(), 1e-9) for values in (own, typical))
    top = float(np.nanmax([own, typical]))
    paths = _paths(own, typical, np.cumsum(list(groups.values())).tolist(), top)
    return Chart(title, percent(top), *paths, [(label, size / len(own)) for label, size in groups.items()], coloured)


def _track(own: Floats, typical: Floats, per_chromosome: list[int]) -> Chart:
    """Bins are pooled within each chromosome, into about a hundred bars in all."""
    sizes = [max(round(100 * count / len(own)), 1) for count in per_chromosome]
    firsts = offsets_of(np.array(per_chromosome))
    starts = np.concatenate(
        [np.linspace(*ends, size, endpoint=False) for ends, size in zip(pairwise(firsts), sizes, strict=True)]
    )
    own, typical = (np.add.reduceat(values, starts.astype(int).clip(max=len(own) - 1)) for values in (own, typical))
    groups = dict(zip(CHROMOSOMES, sizes, strict=False))
    return _of_shares("Share of the SNVs along each chromosome", own, typical, groups, coloured=False)


def _betas(own: Floats, typical: Floats) -> Chart:
    order = np.argsort(typical, kind="stable")
    order = order[~np.isnan(own[order])]
    shown = order[np.linspace(0, len(order) - 1, min(len(order), _MOST_PROBES)).astype(int)]
    label = f"{len(shown)} of {len(order):,} probes" if len(shown) < len(order) else f"{len(shown)} probes"
    paths = _paths(own[shown], typical[shown], [len(shown)], 1.0)
    return Chart("Methylation (beta)", "1", *paths, [(f"{label}, in order of the tissue's mean", 1.0)], False)


def charts_of(columns: Columns, row: Floats, typical: Floats) -> Iterator[Chart]:
    """For those blocks that have a chart, and enough data to show anything."""

    def block(name: str) -> tuple[Floats, Floats]:
        own = columns.own_columns[columns.spans.get(name, slice(0, 0))]
        return row[own].astype(float), typical[own]

    for own, usual in map(block, ("spectrum", "classes")):
        if own.sum() >= _FEWEST_FOR_SPECTRUM:
            title = "Share of each base change" + ", by its neighbours" * (len(own) > len(CLASSES))
            yield _of_shares(title, own, usual, dict.fromkeys(CLASSES, len(own) // len(CLASSES)), coloured=True)
            break
    if block("bins")[0].sum() >= _FEWEST_FOR_TRACK:
        yield _track(*block("bins"), columns.bins_per_chromosome)
    if np.isfinite(block("probes")[0]).any():
        yield _betas(*block("probes"))
