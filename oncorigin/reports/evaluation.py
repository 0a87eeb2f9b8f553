"""The sections that show a model's metrics."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from oncorigin.models.inference.limits import CALL_AT
from oncorigin.models.modalities import MODALITIES
from oncorigin.reports import figures
from oncorigin.reports.page import Page, percent

_OVERVIEW = {
    "rate": "kept",
    "rate_known": "rate told",
    "accuracy": "accuracy",
    "interval": "95% interval",
    "top2": "top 2",
    "top3": "top 3",
    "macro_f1": "macro F1",
    "ece": "ECE",
    "called": "called",
    "call_precision": "calls right",
    "set_coverage": "90% set holds it",
    "set_size": "set size",
}
MEASURES = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "PPV", "npv": "NPV"}
MEASURES |= {"roc_auc": "ROC area", "pr_auc": "PR area"}
Result = Mapping[str, Any]


def flat(result: Result) -> dict[str, Any]:
    """A result's single numbers."""
    return {key: value for key, value in result.items() if not isinstance(value, list | dict)}


def _overview(
    page: Page, name: str, results: Sequence[Result], kind: str, caption: str, first: Mapping[str, str]
) -> None:
    rows = [{**flat(row), "interval": f"{row['accuracy_low']:.2f} to {row['accuracy_high']:.2f}"} for row in results]
    columns = {key: text for key, text in _OVERVIEW.items() if key != "rate_known" or MODALITIES[kind].rate_can_be_told}
    page.table(name, rows, caption, {**first, **columns})


def add_type_table(page: Page, name: str, result: Result, caption: str) -> None:
    rows = [{key: value for key, value in row.items() if key != "curve"} for row in result["per_type"] if row["draws"]]
    rows.append(
        {
            **{key: result[key] for key in ("donors", "draws", *MEASURES)},
            "type": "mean of types",
            "f1": result["macro_f1"],
        }
    )
    caption += f" Plain accuracy is {result['accuracy']:.3f}; the mean PPV does not see calls of types that are absent."
    page.table(name, rows, caption, {"type": "type", "donors": "donors", **MEASURES, "f1": "F1"})


def add_f1_and_confusion(page: Page, name: str, types: Sequence[str], results: Sequence[Result], unit: str) -> None:
    """`results` has one entry for each rate, in order."""
    scores = np.array([[row["f1"] for row in result["per_type"]] for result in results], float).T
    rates = [percent(result["rate"]) for result in results]
    records = [
        {"type": type_, **dict(zip(rates, row.tolist(), strict=True))} for type_, row in zip(types, scores, strict=True)
    ]
    page.figure(
        f"{name}f1",
        records,
        f"F1 of each type, by the share of {unit} kept.",
        lambda: figures.heat_maps({"": scores}, types, rates, "F1"),
    )
    counts = [
        {"rate": result["rate"], "true_type": types[row], "predicted": types[column], "draws": int(count)}
        for result in results
        for (row, column), count in np.ndenumerate(np.array(result["confusion"]))
        if count
    ]
    matrices = {f"{rate} of {unit}": np.array(result["confusion"]) for rate, result in zip(rates, results, strict=True)}
    shares = [(title, matrix / matrix.sum(axis=1, keepdims=True).clip(1)) for title, matrix in matrices.items()]
    for at in range(0, len(shares), 2):
        pair = dict(shares[at : at + 2])
        caption = "Confusion: rows are true types, columns the top predicted type."
        page.figure(
            f"{name}confusion",
            counts,
            caption,
            partial(figures.heat_maps, pair, types, types, "share of the row"),
        )


def add_curves(page: Page, name: str, result: Result, caption: str) -> None:
    curves = {row["type"]: row["curve"] for row in result["per_type"] if row["curve"]}
    if not curves:
        return
    records = [
        {"type": type_, **dict(zip(curve, point, strict=True))}
        for type_, curve in curves.items()
        for point in zip(*curve.values(), strict=True)
    ]
    roc = {type_: (curve["false_positive_rate"], curve["sensitivity"]) for type_, curve in curves.items()}
    recall = {type_: (curve["sensitivity"], curve["ppv"]) for type_, curve in curves.items()}
    panels = [("1 - specificity", "sensitivity", roc), ("recall", "precision", recall)]
    page.figure(name, records, caption, lambda: figures.unit_squares(panels))


def add_subgroups(page: Page, measured: Result, name: str = "") -> None:
    if not (groups := measured["subgroups"]):
        return
    page.heading(f"Subgroups by {measured['subgroup_column']}")
    ordered = sorted(groups, key=lambda row: row["subgroup"])
    _overview(
        page,
        f"{name}subgroups",
        ordered,
        measured["kind"],
        "Each subgroup apart.",
        {"subgroup": "subgroup", "donors": "donors"},
    )
    top = max(row["rate"] for row in groups)
    for at, row in enumerate(row for row in ordered if row["rate"] == top and not row["rate_known"]):
        add_type_table(page, f"{name}subgroup_{at + 1}_types", row, f"Subgroup {row['subgroup']}, at {percent(top)}.")


def add_evaluation(page: Page, measured: Result, name: str = "") -> None:
    """`name` starts the names of the TSV files, where one page has several evaluations."""
    kind, unit = measured["kind"], MODALITIES[measured["kind"]].unit
    results = sorted(measured["results"], key=lambda row: row["rate"])
    hidden = [result for result in results if not result["rate_known"]]
    noise = f" False calls, simulated, make up {percent(measured['noise'])} of each draw." * bool(measured["noise"])
    page.text(
        f"The {measured['recipe']} recipe's model of {len(measured['types'])} types, on {measured['samples']:,} "
        f"samples from donors that it has not seen. Lower rates are these samples thinned at random, not plasma.{noise}"
        f" Accuracy scores every draw's top type, called or not. A call needs a probability of {CALL_AT}."
    )
    page.heading("Accuracy")
    _overview(
        page, f"{name}results", results, kind, "Intervals resample donors. ECE is the expected calibration error.", {}
    )
    lines = {"top 1": (hidden, "accuracy"), "top 2": (hidden, "top2"), "top 3": (hidden, "top3")}
    if MODALITIES[kind].rate_can_be_told:
        lines["top 1, rate told"] = [row for row in results if row["rate_known"]], "accuracy"
    curves = {
        title: ([row["rate"] for row in rows], [row[key] for row in rows]) for title, (rows, key) in lines.items()
    }
    if len(hidden) > 1:
        page.figure(
            f"{name}results",
            list(map(flat, results)),
            "Accuracy as the samples are thinned.",
            lambda: figures.by_rate(curves, unit),
        )
    page.heading("By type")
    add_type_table(page, f"{name}types", hidden[-1], f"At {percent(hidden[-1]['rate'])}.")
    add_curves(
        page,
        f"{name}curves",
        hidden[-1],
        f"ROC and precision-recall curves of each type, at {percent(hidden[-1]['rate'])}.",
    )
    add_f1_and_confusion(page, name, measured["types"], hidden, unit)
    _add_trust(page, measured, [row for row in results if row["rate_known"]] or hidden, name)
    add_subgroups(page, measured, name)
    if strange := [row for row in measured["unknown_types"] if not row["rate_known"]]:
        page.heading("Types that the model does not know")
        columns = {"type": "type", "samples": "samples", "rate": "kept", "called": "called"}
        caption = "These are not in the figures above. Every call of them is wrong."
        page.table(f"{name}unknown_types", strange, caption, columns)


def _add_trust(page: Page, measured: Result, judged: Sequence[Result], name: str) -> None:
    page.heading("Can the probabilities be trusted?")
    bins = [{"rate": result["rate"], **row} for result in judged for row in result["calibration"]]
    filled = {
        percent(result["rate"]): [row for row in result["calibration"] if row["draws"] >= 10] for result in judged
    }
    points = {
        rate: ([row["confidence"] for row in rows], [row["accuracy"] for row in rows]) for rate, rows in filled.items()
    }
    told = ", rate told" * MODALITIES[measured["kind"]].rate_can_be_told
    caption = f"Stated against real accuracy at each rate{told}, in bins of at least 10 draws."
    panels = [("top probability", "accuracy", points)]
    page.figure(f"{name}calibration", bins, caption, lambda: figures.unit_squares(panels, diagonal=True))
    columns = {"from": f"{MODALITIES[measured['kind']].unit} from", "to": "to", "donors": "donors"}
    columns |= {key: _OVERVIEW[key] for key in ("accuracy", "called", "call_precision")}
    caption = f"All rates pooled, rate not told: ECE {measured['pooled_ece']:.3f}."
    page.table(f"{name}by_size", measured["by_size"], caption, columns)
