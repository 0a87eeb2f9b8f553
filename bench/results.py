"""The results as Markdown tables and a chart."""

import os
import platform
from collections.abc import Mapping, Sequence
from importlib import metadata
from pathlib import Path
from statistics import median

import psutil

from bench.measure import Row, Setting, Table, installed

Entry = tuple[str, Row | Table]
_PACKAGES = ("oncorigin", "numpy", "numba", "pyarrow", "jax", "flax", "scipy", "sklearn", "torch", "captum")


def _figure(values: Sequence[float]) -> str:
    middle = median(values)
    spread = f" ±{(max(values) - min(values)) / 2 / middle:.0%}" if len(values) > 1 else ""
    return (f"{float(f'{middle:.3g}'):,.0f}" if middle >= 100 else f"{middle:.3g}") + spread


def _record(name: str, row: Row) -> dict[str, str]:
    return {
        "benchmark": name,
        "case": row.case,
        "oncorigin": f"{_figure(row.ours)} {row.unit}" if row.ours else "skipped",
        "peer": row.peer and f"{row.peer}: {_figure(row.theirs) if row.theirs else 'skipped, not installed'}",
        "ratio": f"{row.ratio:.{2 if row.ratio < 10 else 0}f}x" if row.ratio else "",
        "note": row.note,
    }


def markdown(records: Sequence[Mapping[str, object]]) -> str:
    columns = list(dict.fromkeys(column for record in records for column in record))
    cells = (
        [
            f"{value:.3f}" if isinstance(value, float) else "" if value is None else str(value)
            for value in map(record.get, columns)
        ]
        for record in records
    )
    return "\n".join("| " + " | ".join(row) + " |" for row in [columns, ["---"] * len(columns), *cells])


def as_text(name: str, entry: Row | Table) -> str:
    if isinstance(entry, Table):
        return f"\n{entry.title}\n\n{markdown(entry.records)}\n" if entry.records else entry.title
    return " | ".join(filter(None, _record(name, entry).values()))


def _machine(setting: Setting) -> str:
    import jax

    lines = Path("/proc/cpuinfo").read_text().splitlines() if Path("/proc/cpuinfo").exists() else []
    processor = next(
        (line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.processor()
    )
    versions = ", ".join(
        f"{name} {metadata.version(name.replace('sklearn', 'scikit-learn'))}" for name in _PACKAGES if installed(name)
    )
    return (
        f"{processor}, {setting.threads} of {os.cpu_count()} cores, {psutil.virtual_memory().total / 2**30:.0f} GB; "
        f"JAX on {jax.devices()[0].device_kind}. Python {platform.python_version()}, {versions}. "
        f"Rates are the median of {setting.repeats}, ± half their range; a figure without ± was measured once."
        + " These are the small inputs of --quick."
        * setting.quick
    )


def _chart(path: Path, rows: Sequence[tuple[str, Row]]) -> None:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    figure = Figure((9, 0.24 * len(rows) + 0.8), layout="constrained")
    axes, ratios = figure.subplots(), [row.ratio or 1 for _, row in rows]
    bars = axes.barh(
        range(len(rows)),
        [ratio - 1 for ratio in ratios],
        left=1,
        color=["#1b62a5" if ratio >= 1 else "#c2412d" for ratio in ratios],
    )
    axes.bar_label(bars, [_record(*entry)["ratio"] for entry in rows], padding=3, size=8)
    axes.set_yticks(range(len(rows)), [f"{name}: {row.case} ({row.peer})" for name, row in rows], size=8)
    axes.set(
        xscale="log",
        xlabel="times as fast as the peer",
        xlim=(min(*ratios, 1) / 2.5, max(ratios) * 2.5),
        ylim=(len(rows) - 0.4, -0.6),
    )
    axes.axvline(1, color="black", linewidth=0.8)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "bench"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})


def write(folder: Path, found: Sequence[Entry], setting: Setting) -> None:
    rows = [(name, entry) for name, entry in found if isinstance(entry, Row)]
    parts = [_machine(setting), *([markdown([_record(*row) for row in rows])] if rows else [])]
    parts += [as_text(name, entry).strip() for name, entry in found if isinstance(entry, Table)]
    (folder / "results.md").write_text("\n\n".join(parts) + "\n", "utf-8")
    if raced := [(name, row) for name, row in rows if row.ratio]:
        _chart(folder / "ratios.svg", raced)
