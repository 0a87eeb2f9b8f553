"""The sections that show a model's metrics for each type."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from oncorigin.models.details import Json
from oncorigin.models.evaluation.results import SETTING
from oncorigin.reports import figures
from oncorigin.reports.page import Page, percent

MEASURES = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "PPV", "npv": "NPV"}
MEASURES |= {"roc_auc": "ROC area", "pr_auc": "PR area"}


def setting_of(result: Json) -> Json:
    return {key: result[key] for key in SETTING if key in result and key != "rate_known"}


def setting_name(result: Json) -> str:
    """What sets one of `results` apart: its rate, or its tumour fraction and depth."""
    if "depth" not in result:
        return percent(result["rate"])
    thinned = f", {percent(result['rate'])} kept" * (result["rate"] < 1)
    return f"{percent(result['tumour_fraction'])} tumour, {result['depth']:,}x{thinned}"


def confusion_shares(result: Json) -> np.ndarray:
    counts = np.array(result["confusion"])
    return counts / counts.sum(axis=1, keepdims=True).clip(1)


def add_type_table(page: Page, name: str, result: Json, caption: str) -> None:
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


def add_f1_and_confusion(page: Page, name: str, types: Sequence[str], results: Sequence[Json], unit: str) -> None:
    """`results` has one entry for each rate, in order."""
    scores = np.array([[row["f1"] for row in result["per_type"]] for result in results], float).T
    rates = [setting_name(result) for result in results]
    records = [
        {"type": type_, **dict(zip(rates, row.tolist(), strict=True))} for type_, row in zip(types, scores, strict=True)
    ]
    if len(results) > 1:  # else the table of types has it all
        caption = "F1 of each type." if "depth" in results[0] else f"F1 of each type, by the share of {unit} kept."
        page.figure(f"{name}f1", records, caption, lambda: figures.heat_maps({"": scores}, types, rates, "F1"))
    counts = [
        {**setting_of(result), "true_type": types[row], "predicted": types[column], "draws": int(count)}
        for result in results
        for (row, column), count in np.ndenumerate(np.array(result["confusion"]))
        if count
    ]
    of_unit = "" if "depth" in results[0] else f" of {unit}"
    shares = [(rate + of_unit, confusion_shares(result)) for rate, result in zip(rates, results, strict=True)]
    for at in range(0, len(shares), 2):
        pair = dict(shares[at : at + 2])
        caption = "Confusion: rows are true types, columns the top predicted type."
        page.figure(
            f"{name}confusion",
            counts,
            caption,
            partial(figures.heat_maps, pair, types, types, "share of the row"),
        )


def add_curves(page: Page, name: str, result: Json, caption: str) -> None:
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
