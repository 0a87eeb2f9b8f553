"""The figures of a cohort's page."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from oncorigin.engine.arrays import Flags, Floats, Integers
from oncorigin.engine.genome.channels import CLASSES
from oncorigin.reports.figures import BLUE, CLASS_COLOURS, GREY, RED, WIDTH, short

_MOST_DRAWN = 1500  # more points than this become a picture inside the drawing
_COLOURS = 9


def sizes_by_group(sizes: Integers, groups: Mapping[str, Integers], odd: Flags, label: str) -> Figure:
    """A rising row of dots for each group, with a line at its median. Groups are in order of median."""
    names = sorted(groups, key=lambda name: np.median(sizes[groups[name]]))
    is_crowded = len(names) > 6
    figure = Figure((min(WIDTH, 3 + 1.1 * len(names)), 4.2 if is_crowded else 3), layout="constrained")
    axes = figure.subplots()
    for at, name in enumerate(names):
        rows = groups[name][np.argsort(sizes[groups[name]], kind="stable")]
        across = at + 0.8 * ((np.arange(len(rows)) + 0.5) / len(rows) - 0.5)
        axes.axvspan(at - 0.5, at + 0.5, color="#eef1f4" if at % 2 else "white", linewidth=0, zorder=0)
        area, many = 30 if len(sizes) < 100 else 5, len(sizes) > _MOST_DRAWN
        axes.scatter(across, sizes[rows], area, np.where(odd[rows], RED, BLUE), linewidths=0, rasterized=many)
        axes.hlines(np.median(sizes[rows]), at - 0.4, at + 0.4, "black", linewidth=1)
    lowest, highest = int(sizes.min()), max(int(sizes.max()), 1)
    if highest > 20 * max(lowest, 1):
        axes.set_yscale("symlog", linthresh=1, linscale=0.3)
        axes.set_ylim(lowest / 1.5 or -0.3, highest * 1.5)
    else:
        axes.set_ylim(-0.03 * highest, 1.08 * highest)
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    turn = {"rotation": 60, "ha": "right", "rotation_mode": "anchor"} if is_crowded or max(map(len, names)) > 14 else {}
    axes.set_xticks(range(len(names)), list(map(short, names)), size=8, **turn)  # type: ignore[arg-type]
    axes.set(xlim=(-0.5, len(names) - 0.5), ylabel=label)
    return figure


def _grid(titles: Sequence[str], most_across: int, height: float) -> tuple[Figure, list[Axes]]:
    across = min(most_across, len(titles))
    down = -(-len(titles) // across)
    figure = Figure((min(WIDTH, WIDTH * (across + 0.7) / most_across), down * height + 0.6), layout="constrained")
    each = [figure.add_subplot(down, across, at + 1) for at in range(len(titles))]
    for axes, title in zip(each, titles, strict=True):
        axes.set_title(title, loc="left", pad=2, size=8, y=1)
        axes.tick_params(labelsize=7)
        axes.locator_params(axis="y", nbins=2)
    return figure, each


def spectra(profiles: Mapping[str, Floats]) -> Figure:
    figure, each = _grid(list(profiles), 3, 0.95)
    for axes, shares in zip(each, profiles.values(), strict=True):
        for at, (colour, part) in enumerate(zip(CLASS_COLOURS, np.split(100 * shares, len(CLASSES)), strict=True)):
            axes.stairs(part, np.arange(len(part) + 1) + at * len(part), fill=True, color=colour)
        axes.set(xticks=[], xlim=(0, len(shares)), ylim=(0, 105 * float(shares.max(initial=0.01))))
    keys = [Patch(color=colour, label=name) for colour, name in zip(CLASS_COLOURS, CLASSES, strict=True)]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys), columnspacing=1)
    figure.supylabel("% of SNVs", size=8.5)
    return figure


def beta_histograms(profiles: Mapping[str, Floats]) -> Figure:
    figure, each = _grid(list(profiles), 4, 1.15)
    for axes, shares in zip(each, profiles.values(), strict=True):
        axes.stairs(100 * shares, np.linspace(0, 1, len(shares) + 1), fill=True, color=BLUE)
        axes.set(xticks=[0, 0.5, 1], xlim=(0, 1), ylim=(0, 105 * float(shares.max(initial=0.01))))
    figure.supxlabel("beta", size=8.5)
    figure.supylabel("% of probes", size=8.5)
    return figure


def scatter(places: Floats, explained: Floats, groups: Mapping[str, Integers], odd: Flags) -> Figure:
    """Samples on two axes. The largest groups have colours, and `odd` samples a ring."""
    figure = Figure((7.5, 4.2), layout="constrained")
    axes, many = figure.subplots(), len(places) > _MOST_DRAWN
    area, names = 30 if len(places) < 100 else 7, sorted(groups, key=lambda name: -len(groups[name]))
    colours = [to_hex(colormaps["tab10"](at)) for at in range(10) if at != 7]  # its grey is for the rest
    shown = [(short(name), groups[name], colour) for name, colour in zip(names, colours, strict=False)]
    if len(names) > _COLOURS:
        shown.append(("other types", np.concatenate([groups[name] for name in names[_COLOURS:]]), GREY))
    dots = [
        axes.scatter(
            places[rows, 0],
            places[rows, 1],
            area,
            color=colour,
            alpha=0.6,
            linewidths=0,
            rasterized=many,
            zorder=colour != GREY,
        )
        for _, rows, colour in shown
    ]
    labels = [name for name, *_ in shown]
    if odd.any():
        dots.append(
            axes.scatter(
                places[odd, 0], places[odd, 1], area + 20, facecolors="none", edgecolors="black", linewidths=0.5
            )
        )
        labels.append("odd profile")
    figure.legend(dots, labels, loc="outside right upper", markerscale=1 if area > 7 else 2)
    axes.set(xticks=[], yticks=[])
    axes.set(xlabel=f"first component, {explained[0]:.0%} of the variance", ylabel=f"second, {explained[1]:.0%}")
    return figure
