"""The kinds of figure that reports draw. Each takes plain numbers and returns a Matplotlib figure."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import NullLocator

from oncorigin.engine.genome.builds import CHROMOSOMES
from oncorigin.engine.genome.channels import CHANNELS, CLASSES
from oncorigin.reports.page import percent

WIDTH = 9.5
BLUE, RED, GREY = "#1b62a5", "#c2412d", "#8793a0"
CLASS_COLOURS = ("#03bcee", "#010101", "#e32926", "#a8a6a6", "#a1ce63", "#ebc6c4")  # as COSMIC draws them
_LONGEST_LABEL = 30
_MOST_LABELS = 70
_MOST_MAP_NAMES = 40
_MOST_TRACK_POINTS = 3000
Curve = tuple[Sequence[float], Sequence[float]]


def short(label: str) -> str:
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…"


def _panels(
    rows: int, columns: int, height: float, width: float = WIDTH, sharex: bool = False, sharey: bool = False
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey).ravel())


def _draw_lines(axes: Axes, curves: Mapping[str, Curve], marker: str) -> list[Line2D]:
    colours = colormaps["tab10" if len(curves) <= 10 else "tab20"]
    return [
        axes.plot(
            *curve,
            color=colours(at % colours.N),
            linestyle=("-", "--", ":")[at // 20 % 3],
            linewidth=1.3,
            marker=marker,
            markersize=3.5,
        )[0]
        for at, curve in enumerate(curves.values())
    ]


def _legend(figure: Figure, lines: Sequence[Line2D], names: Sequence[str]) -> None:
    if len(names) <= 40:
        figure.legend(lines, list(map(short, names)), loc="outside right upper", ncols=-(-len(names) // 20), fontsize=8)


def by_rate(curves: Mapping[str, Curve], unit: str) -> Figure:
    figure, (axes,) = _panels(1, 1, 3.3, 7.5)
    _legend(figure, _draw_lines(axes, curves, "o"), list(curves))
    rates = sorted({rate for curve in curves.values() for rate in curve[0]})
    axes.set(xscale="log", xlabel=f"share of {unit} kept", ylabel="accuracy")
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.01))
    axes.set_xticks(rates, list(map(percent, rates)))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.grid(axis="y", color="#e6eaee")
    return figure


def line_panels(panels: Mapping[str, Mapping[str, Curve]], across: str, shares: bool = False) -> Figure:
    """A panel for each measure; all have the same curves. With `shares`, both axes hold shares."""
    figure, each = _panels(1, len(panels), 3.2)
    for axes, (measure, curves) in zip(each, panels.items(), strict=True):
        lines = _draw_lines(axes, curves, "o" if shares else "")
        axes.set(xlabel=across, ylabel=measure)
        axes.grid(axis="y", color="#e6eaee")
        if shares:
            ticks = sorted({place for curve in curves.values() for place in curve[0]})
            axes.set(xscale="log", ylim=(-0.02, 1.02))
            axes.set_xticks(ticks, list(map(percent, ticks)))
            axes.xaxis.set_minor_locator(NullLocator())
    _legend(figure, lines, list(curves))
    return figure


def labelled_map(places: np.ndarray, labels: Sequence[str]) -> Figure:
    """Points coloured by label. The commonest labels are written where their points lie thickest."""
    figure, (axes,) = _panels(1, 1, 5.6, 7.5)
    names, which, counts = np.unique(labels, return_inverse=True, return_counts=True)
    palette, reach = colormaps["tab10" if len(names) <= 10 else "tab20"], np.ptp(places, axis=0).max() / 12
    written: list[np.ndarray] = []
    for rank, at in enumerate(np.argsort(-counts, kind="stable")):
        own, colour = places[which == at], palette(rank % palette.N) if names[at] else GREY
        marker = "o^sD"[rank // palette.N % 4]
        axes.scatter(
            own[:, 0],
            own[:, 1],
            s=30 if len(places) < 200 else 10,
            color=colour,
            marker=marker,
            linewidths=0,
            alpha=0.85,
        )
        crowding = (np.linalg.norm(own[:, None] - own, axis=-1) < reach).sum(axis=1)
        free = (
            spot
            for spot in own[np.argsort(-crowding)]
            if all((abs(spot - other) > [reach, reach / 3]).any() for other in written)
        )
        if names[at] and rank < _MOST_MAP_NAMES and (spot := next(free, None)) is not None:
            written.append(spot)
            outline = [withStroke(linewidth=2.2, foreground="white")]
            axes.text(spot[0], spot[1], short(names[at]), ha="center", va="center", size=7.5, path_effects=outline)
    axes.set_axis_off()
    return figure


def unit_squares(panels: Sequence[tuple[str, str, Mapping[str, Curve]]], diagonal: bool = False) -> Figure:
    """Curves between 0 and 1. A panel is (x label, y label, curves); all have the same names."""
    figure, each = _panels(1, len(panels), 3.7, min(WIDTH, 1.5 + 4 * len(panels)))
    for axes, (across, up, curves) in zip(each, panels, strict=True):
        if diagonal:
            axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.8, linestyle=":")
        lines = _draw_lines(axes, curves, "o" if diagonal else "")
        axes.set(xlabel=across, ylabel=up, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    _legend(figure, lines, list(curves))
    return figure


def heat_maps(
    panels: Mapping[str, np.ndarray],
    rows: Sequence[str],
    columns: Sequence[str],
    label: str,
    signed: bool = False,
) -> Figure:
    """Matrices of shares side by side, or if `signed` of any values and one above another, on one scale."""
    count, tall = len(panels), min(0.19 * len(rows), 9) + 0.45
    shape = (count, 1, count * tall + 1.2) if signed else (1, count, max(tall + 1.3, 3))
    figure, each = _panels(*shape, sharex=True, sharey=True)
    reach = max(float(np.nanmax(np.abs(values), initial=1e-9)) for values in panels.values())
    colours, lowest, highest = ("RdBu_r", -reach, reach) if signed else ("Blues", 0, 1)
    for axes, (title, values) in zip(each, panels.items(), strict=True):
        image = axes.imshow(values, aspect="auto", interpolation="none", cmap=colours, vmin=lowest, vmax=highest)
        axes.set_title(title)
        across = len(columns) * (1 if signed else count)
        for axis, names, shown, turn in ((axes.yaxis, rows, len(rows), 0), (axes.xaxis, columns, across, 90)):
            labelled = names if shown <= _MOST_LABELS else []
            axis.set_ticks(range(len(labelled)), list(map(short, labelled)), rotation=turn, fontsize=7.5)
        for (row, column), value in np.ndenumerate(values) if across <= 20 and len(rows) <= 40 and not signed else ():
            if value >= 0.005:
                axes.text(
                    column,
                    row,
                    f"{value:.2f}",
                    ha="center",
                    va="center",
                    size=7,
                    color="white" if value > 0.6 else "black",
                )
    figure.colorbar(image, ax=each, label=label, shrink=min(1, 2.5 / tall / (count if signed else 1)), aspect=25)
    return figure


def _name_panel(axes: Axes, name: str) -> None:
    axes.set_title(short(name), loc="left", pad=2, y=1)


def spectra(rows: Mapping[str, np.ndarray], label: str) -> Figure:
    """The usual bars, one colour a substitution class."""
    figure, each = _panels(len(rows), 1, 0.85 * len(rows) + 0.65, sharex=True)
    for axes, (name, values) in zip(each, rows.items(), strict=True):
        group = len(values) // 6
        for at, colour in enumerate(CLASS_COLOURS):  # one outline a class draws far faster than 96 bars
            edges = (np.arange(at * group, (at + 1) * group)[:, None] + [-0.38, 0.38]).ravel()
            axes.stairs(np.insert(values[at * group :][:group], range(1, group), 0), edges, fill=True, color=colour)
        _name_panel(axes, name)
        axes.set_xlim(-0.7, len(values) - 0.3)
        axes.set_xticks([])
    place = each[-1].get_xaxis_transform()
    for at, name in enumerate(CHANNELS if group > 1 else ()):
        each[-1].text(
            at,
            -0.04,
            name[0] + name[2] + name[6],
            transform=place,
            rotation=90,
            ha="center",
            va="top",
            size=5.5,
            family="monospace",
            in_layout=False,
        )
    each[-1].set_xticks(np.arange(6) * group + (group - 1) / 2, CLASSES, weight="bold")
    each[-1].tick_params(axis="x", pad=17 if group > 1 else 4)
    for axes in each:
        axes.tick_params(axis="x", length=0)
    figure.supylabel(label, size=8.5)
    return figure


def tracks(
    bins_per_chromosome: Sequence[int],
    rows: Mapping[str, np.ndarray],
    label: str,
    points: int = _MOST_TRACK_POINTS,
    signed: bool = False,
) -> Figure:
    """Values along the genome. Neighbouring bins are summed, down to about `points`. If `signed`, red is above zero."""
    figure, each = _panels(len(rows), 1, 0.8 * len(rows) + 0.45, sharex=True)
    ends = np.cumsum([0, *bins_per_chromosome])
    bins = int(ends[-1])
    edges = np.r_[0 : bins : -(-bins // points), bins]
    for axes, (name, values) in zip(each, rows.items(), strict=True):
        for at in range(1, len(ends) - 1, 2):
            axes.axvspan(ends[at], ends[at + 1], color="#eef1f4", linewidth=0)
        summed = np.add.reduceat(values, edges[:-1])
        for part, colour in ((summed.clip(0), RED if signed else BLUE), (summed.clip(max=0), BLUE))[: 1 + signed]:
            axes.fill_between(
                edges, np.r_[part, 0], step="post", color=colour, linewidth=0.4, rasterized=len(part) > 500
            )
        _name_panel(axes, name)
        axes.set_xlim(0, bins)
        axes.tick_params(axis="x", length=0)
    wide = np.flatnonzero(np.diff(ends) > 0.008 * bins)
    each[-1].set_xticks((ends[wide] + ends[wide + 1]) / 2, [CHROMOSOMES[at] for at in wide], size=7)
    each[-1].set_xlabel("chromosome")
    figure.supylabel(label, size=8.5)
    return figure


def bars(panels: Mapping[str, Mapping[str, float]], label: str) -> Figure:
    """Named values as horizontal bars: red for a type, blue against."""
    columns = 3
    rows, longest = -(-len(panels) // columns), max(map(len, panels.values()))
    figure, each = _panels(rows, columns, rows * (0.16 * longest + 0.5) + 0.25)
    for axes, (title, values) in zip(each, panels.items(), strict=False):
        axes.barh(
            range(len(values)), list(values.values()), color=[RED if value > 0 else BLUE for value in values.values()]
        )
        axes.set_yticks(range(len(values)), list(map(short, values)), size=7.5)
        axes.set(title=short(title), ylim=(longest - 0.4, -0.6))
        axes.locator_params(axis="x", nbins=3)
    for axes in each[len(panels) :]:
        axes.remove()
    figure.supxlabel(label, size=8.5)
    return figure
