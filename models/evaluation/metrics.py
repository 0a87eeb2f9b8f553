"""Every measure of a classifier that the reports show, from true types and probabilities."""

from itertools import pairwise
from typing import Any, TypedDict

import numpy as np

_CALIBRATION_BINS = 15
_CURVE_POINTS = 60
_FEW_DONORS = 5  # right, or wrong, for resampling to go by
_Z_95 = 1.959964
_SIZE_EDGES = (0, *(step * 10**power for power in range(9) for step in (5, 10, 20)))


type Measures = dict[str, Any]  # as `metrics.json` holds them
_SizeRange = TypedDict("_SizeRange", {"from": int, "to": int})


class Calls(TypedDict):
    """How many draws got a call, and how many of those were right."""

    called: float  # a share of the draws
    calls: int
    called_donors: int
    call_precision: float | None
    call_precision_low: float | None
    call_precision_high: float | None


class SizeRow(_SizeRange, Calls):
    """How a model did on the draws in one range of sizes."""

    donors: int
    draws: int
    accuracy: float


def _ratio(top: float, bottom: float) -> float | None:
    return float(top / bottom) if bottom else None


def _mean(values: list[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return _ratio(sum(defined), len(defined))


def confusion_matrix(truth: np.ndarray, predicted: np.ndarray, types: int) -> np.ndarray:
    """Rows are true types."""
    return np.bincount(truth * types + predicted, minlength=types * types).reshape(types, types)


def per_type(confusion: np.ndarray) -> list[Measures]:
    rows, total = [], confusion.sum()
    for right, present, named in zip(confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0), strict=True):
        rejected = total - present - named + right
        rows.append(
            {
                "draws": int(present),
                "sensitivity": _ratio(right, present),
                "specificity": _ratio(rejected, total - present),
                "ppv": _ratio(right, named),
                "npv": _ratio(rejected, total - named),
                "f1": _ratio(2 * right, present + named),
            }
        )
    return rows


def overall(rows: list[Measures]) -> dict[str, float | None]:
    """Means over the types that are present, as in Zheng and Xu. Macro F1 also counts types wrongly named."""
    names = [name for name in ("sensitivity", "specificity", "ppv", "npv", "roc_auc", "pr_auc") if name in rows[0]]
    means: dict[str, float | None] = {name: _mean([row[name] for row in rows if row["draws"]]) for name in names}
    return {"macro_f1": _mean([row["f1"] for row in rows]), **means}


def curves(positive: np.ndarray, scores: np.ndarray) -> Measures:
    """The ROC and precision-recall curves, thinned, with their exact areas (the latter as average precision)."""
    if positive.all() or not positive.any():
        return {"roc_auc": None, "pr_auc": None, "curve": None}
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-1))  # ties make one threshold
    right = np.cumsum(positive[order])[ends]
    recall, fallout = np.r_[0, right / right[-1]], np.r_[0, (ends + 1 - right) / (len(scores) - right[-1])]
    precision = np.r_[1, right / (ends + 1)]
    walked = recall + np.sqrt(fallout)
    kept = np.unique(np.searchsorted(walked, np.linspace(0, walked[-1], _CURVE_POINTS)))
    points = {"sensitivity": recall, "false_positive_rate": fallout, "ppv": precision}
    return {
        "roc_auc": float(np.trapezoid(recall, fallout)),
        "pr_auc": float(np.diff(recall) @ precision[1:]),
        "curve": {name: values[kept].round(4).tolist() for name, values in points.items()},
    }


def ranks(truth: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """The true type's place in each row, from 0. Ties go to the earlier type, as with `argmax`."""
    own = probabilities[np.arange(len(truth)), truth][:, None]
    ahead = (probabilities > own) | (probabilities == own) & (np.arange(probabilities.shape[1]) < truth[:, None])
    return ahead.sum(axis=1)


def calibration_bins(right: np.ndarray, confidence: np.ndarray) -> list[dict[str, float]]:
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    members = (bins == at for at in np.unique(bins))
    return [
        {"confidence": float(confidence[own].mean()), "accuracy": float(right[own].mean()), "draws": int(own.sum())}
        for own in members
    ]


def calibration_error(right: np.ndarray, confidence: np.ndarray) -> float:
    return sum(
        row["draws"] * abs(row["confidence"] - row["accuracy"]) for row in calibration_bins(right, confidence)
    ) / len(right)


def bootstrap(right: np.ndarray, donors: np.ndarray, repeats: int = 1000) -> np.ndarray:
    """The accuracy of resampled cohorts. Donors are resampled whole, since their draws are not independent."""
    donor = np.unique(donors, return_inverse=True)[1]
    hits, draws, rng = np.bincount(donor, right), np.bincount(donor), np.random.default_rng(0)
    picks = (rng.integers(len(hits), size=len(hits)) for _ in range(repeats))
    return np.array([hits[chosen].sum() / draws[chosen].sum() for chosen in picks])


def share_interval(share: float, count: int) -> tuple[float, float]:
    """Wilson's 95% interval of a share among `count` independent cases. Unlike a bootstrap, it is not empty at 100%.

    >>> [round(end, 2) for end in share_interval(1.0, 19)]
    [0.83, 1.0]
    """
    pull = _Z_95**2 / count
    centre, reach = share + pull / 2, (pull * share * (1 - share) + pull**2 / 4) ** 0.5
    return max((centre - reach) / (1 + pull), 0.0), min((centre + reach) / (1 + pull), 1.0)


def accuracy_interval(right: np.ndarray, donors: np.ndarray) -> tuple[float, float]:
    """A 95% interval. Where nearly all are right, resampling finds too little spread, and Wilson's widens it."""
    low, high = np.quantile(bootstrap(right, donors), [0.025, 0.975]).tolist()
    if (count := len(np.unique(donors))) * min(right.mean(), 1 - right.mean()) >= _FEW_DONORS:
        return low, high
    least, most = share_interval(float(right.mean()), count)
    return min(low, least), max(high, most)


def calls(right: np.ndarray, called: np.ndarray, donors: np.ndarray) -> Calls:
    """The interval counts each called donor once, since a donor's draws are not independent."""
    precision, called_donors = _ratio(right[called].sum(), called.sum()), len(set(donors[called]))
    low, high = (None, None) if precision is None else share_interval(precision, called_donors)
    return Calls(
        called=float(called.mean()),
        calls=int(called.sum()),
        called_donors=called_donors,
        call_precision=precision,
        call_precision_low=low,
        call_precision_high=high,
    )


def by_size(sizes: np.ndarray, right: np.ndarray, called: np.ndarray, donors: np.ndarray) -> list[SizeRow]:
    """Accuracy and calls for draws of each range of sizes."""
    rows: list[SizeRow] = []
    for low, high in pairwise(_SIZE_EDGES):
        if (own := (low <= sizes) & (sizes < high)).any():
            rows.append(
                {
                    "from": low,
                    "to": high - 1,
                    "donors": len(set(donors[own])),
                    "draws": int(own.sum()),
                    "accuracy": float(right[own].mean()),
                    **calls(right[own], called[own], donors[own]),
                }
            )
    return rows


def summarise(
    types: list[str],
    truth: np.ndarray,
    probabilities: np.ndarray,
    called: np.ndarray,
    sets: np.ndarray,
    donors: np.ndarray,
) -> Measures:
    """All measures of one set of draws. `donors` numbers each draw's donor."""
    place, confidence = ranks(truth, probabilities), probabilities.max(axis=1)
    confusion, right = confusion_matrix(truth, probabilities.argmax(axis=1), len(types)), place == 0
    rows = [
        {
            "type": name,
            "donors": len(np.unique(donors[truth == at])),
            **row,
            **curves(truth == at, probabilities[:, at]),
        }
        for at, (name, row) in enumerate(zip(types, per_type(confusion), strict=True))
    ]
    low, high = accuracy_interval(right, donors)
    return {
        "accuracy": float(right.mean()),
        "accuracy_low": low,
        "accuracy_high": high,
        "top2": float((place < 2).mean()),
        "top3": float((place < 3).mean()),
        **overall(rows),
        "ece": calibration_error(right, confidence),
        **calls(right, called, donors),
        "set_coverage": float(sets[np.arange(len(truth)), truth].mean()),
        "set_size": float(sets.sum(axis=1).mean()),
        "donors": len(np.unique(donors)),
        "draws": len(truth),
        "per_type": rows,
        "confusion": confusion.tolist(),
        "calibration": calibration_bins(right, confidence),
    }


def summarise_tissues(
    tissues: list[str], truth: np.ndarray, predicted: np.ndarray, called: np.ndarray, donors: np.ndarray
) -> Measures:
    """The measures by tissue, of the draws whose tissue the model knows."""
    right = truth == predicted
    rows = [
        {"tissue": name, "donors": len(np.unique(donors[truth == at])), **row}
        for at, (name, row) in enumerate(
            zip(tissues, per_type(confusion_matrix(truth, predicted, len(tissues))), strict=True)
        )
    ]
    low, high = accuracy_interval(right, donors)
    return {
        "tissue_accuracy": float(right.mean()),
        "tissue_accuracy_low": low,
        "tissue_accuracy_high": high,
        "tissue_macro_recall": overall(rows)["sensitivity"],
        "tissue_donors": len(np.unique(donors)),
        **{f"tissue_{name}": value for name, value in calls(right, called, donors).items()},
        "per_tissue": [row for row in rows if row["draws"]],
    }
