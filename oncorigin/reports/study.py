"""The sections of a study's report."""

import warnings
from collections.abc import Sequence

import numpy as np
from scipy import stats

from oncorigin.models.details import Json as Row
from oncorigin.models.evaluation.results import flat
from oncorigin.models.explain.columns import Columns
from oncorigin.models.explain.importance import Importance
from oncorigin.models.modalities import MODALITIES
from oncorigin.reports import figures
from oncorigin.reports.by_type import MEASURES, add_curves, add_f1_and_confusion, add_type_table
from oncorigin.reports.evaluation import add_evaluation, add_subgroups
from oncorigin.reports.importance import add_importance
from oncorigin.reports.page import Page, percent

_ORDER = (
    "full-trained",
    "baseline",
    "augmented",
    "early",
    "multi-branch",
    "consecutive",
    "paper",
    "default",
    "default-rate-told",
    "cross-validation",
)
_COMPARED = (
    ("baseline", "full-trained"),
    ("early", "baseline"),
    ("multi-branch", "early"),
    ("consecutive", "early"),
    ("default", "early"),
    ("default-rate-told", "early"),
    ("default", "paper"),
)


def result_rows(done: Sequence[Row]) -> list[Row]:
    """A row for each experiment, rate and split. Only the default model is also scored with the rate told."""
    rows = [
        {
            "experiment": cell["experiment"] + "-rate-told" * result["rate_known"],
            "rate": result["rate"],
            "split": cell["split"],
            "accuracy": result["accuracy"],
            "copies": cell["copies"],
            "validation_accuracy": cell["validation_accuracy"],
            **{key: value for key, value in flat(result).items() if key != "rate_known"},
        }
        for cell in done
        for result in cell["results"]
        if not result["rate_known"] or cell["experiment"] == "default"
    ]
    return sorted(rows, key=lambda row: (_ORDER.index(row["experiment"]), row["rate"], row["copies"] or 0))


def _by_split(rows: Sequence[Row], measure: str = "accuracy") -> dict[str, dict[float, list[float]]]:
    found: dict[str, dict[float, list[float]]] = {}
    for row in rows:
        name = row["experiment"] + f" {row.get('copies')}x" * (row["experiment"] == "augmented")
        found.setdefault(name, {}).setdefault(row["rate"], []).append(row[measure])
    return found


def paired_tests(rows: Sequence[Row]) -> list[Row]:
    """Paired t-tests of accuracy across the splits."""
    scores, tests = _by_split(rows), []
    for first, second in (*((name, "baseline") for name in scores if name.startswith("augmented")), *_COMPARED):
        for rate in sorted(scores.get(first, {}).keys() & scores.get(second, {}).keys()):
            ours, theirs = np.array(scores[first][rate]), np.array(scores[second][rate])
            with warnings.catch_warnings(action="ignore"):  # equal differences leave p undefined
                test = stats.ttest_rel(ours, theirs)
            numbers = {"gain": (ours - theirs).mean(), "t": test.statistic, "p": test.pvalue}
            numbers = {key: float(value) if np.isfinite(value) else None for key, value in numbers.items()}
            tests.append({"experiment": first, "against": second, "rate": rate, **numbers})
    return tests


def _add_accuracy(page: Page, rows: Sequence[Row], unit: str) -> None:
    rates = sorted({row["rate"] for row in rows})

    def table(measure: str, caption: str) -> dict[str, dict[float, float]]:
        means = {
            name: {rate: float(np.mean(own)) for rate, own in cells.items()}
            for name, cells in _by_split(rows, measure).items()
        }
        page.table(
            measure,
            [{"experiment": name, **{percent(rate): own.get(rate) for rate in rates}} for name, own in means.items()],
            caption,
        )
        return means

    def plot(name: str, chosen: Sequence[str], caption: str) -> None:
        curves = {one: (list(means[one]), list(means[one].values())) for one in chosen}
        records = [
            {"experiment": one, "rate": rate, "accuracy": value} for one in chosen for rate, value in means[one].items()
        ]
        page.figure(name, records, caption, lambda: figures.by_rate(curves, unit))

    page.heading("Accuracy")
    means = table(
        "accuracy", f"Top-1 accuracy on the test samples, by the share of {unit} kept: the mean of the splits."
    )
    if "baseline" in means:
        plot(
            "augmentation",
            [name for name in means if name.startswith(("full", "baseline", "augmented"))],
            "What retraining and augmentation do for the baseline.",
        )
    plot("models", [name for name in means if not name.startswith(("full", "augmented"))], "The models compared.")
    table("top2", "Top-2 accuracy.")
    table("top3", "Top-3 accuracy.")
    caption = "Paired t-tests of accuracy across splits. The splits overlap and the tests are many, so p is optimistic."
    page.table("t_tests", paired_tests(rows), caption)


def _add_cross_validation(page: Page, folds: Sequence[Row]) -> None:
    records = []
    for measure, name in {"accuracy": "accuracy", **MEASURES}.items():
        if len(values := [fold[measure] for fold in folds if fold[measure] is not None]) > 1:
            centre, spread = float(np.mean(values)), float(np.std(values, ddof=1))
            reach = float(stats.t.ppf(0.975, len(values) - 1)) * spread / len(values) ** 0.5
            records.append(
                {"measure": name, "mean": centre, "SD": spread, "95% from": centre - reach, "to": centre + reach}
            )
    if records:
        page.heading("Cross-validation of the paper's recipe")
        page.table(
            "cross_validation",
            records,
            f"{len(folds)} folds of the first split's training samples; probes are selected inside each.",
        )


def _importance(cell: Row) -> Importance:
    kept = cell["importance"]
    return Importance(kept["rate"], kept["types"], np.array(kept["raw"]), np.array(kept["scaled"]))


def add_study(page: Page, done: Sequence[Row], featured: str, extent: str) -> None:
    """`featured` names the experiment that is shown by type, and `extent` says how much of the protocol was run."""
    rows, first, modality = result_rows(done), done[0], MODALITIES[done[0]["kind"]]
    folds = [row for row in rows if row["experiment"] == "cross-validation"]
    page.text(
        f"The experiments of {modality.paper.citation} on {len(first['types'])} types, beside oncorigin's default "
        f"model. Sparse samples are tissue samples thinned at random, not plasma. {extent}"
    )
    _add_accuracy(page, [row for row in rows if row["experiment"] != "cross-validation"], modality.unit)
    _add_cross_validation(page, folds)
    cells = [cell for cell in done if cell["experiment"] == featured and cell["split"] == first["split"]]
    results = sorted(
        (row for cell in cells for row in cell["results"] if not row["rate_known"]), key=lambda row: row["rate"]
    )
    page.heading(f"By type: the {featured} model on {first['split']}")
    add_type_table(page, "types", results[-1], f"At {percent(results[-1]['rate'])}.")
    add_curves(page, "curves", results[-1], "ROC and precision-recall curves of each type.")
    add_f1_and_confusion(page, "", first["types"], results, modality.unit)
    *sparse, full = sorted(
        (cell for cell in cells if "importance" in cell), key=lambda cell: cell["importance"]["rate"]
    )
    layout = Columns(**full["columns"])
    add_importance(page, layout, _importance(full), _importance(sparse[0]) if sparse else None)
    for cell in (cell for cell in done if cell["subgroups"] or "outside" in cell):
        page.heading(f"The {cell['experiment']} model of {cell['split']}, on subgroups and outside")
        add_subgroups(page, cell, f"{cell['experiment']}_")
        if "outside" in cell:
            page.heading("The outside cohort")
            add_evaluation(page, cell["outside"], f"{cell['experiment']}_outside_")
