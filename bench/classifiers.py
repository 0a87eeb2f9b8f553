"""Logistic regression and gradient-boosted trees, trained on draws at one rate and tuned on validation donors."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

import oncorigin
from oncorigin.models.evaluation.evaluator import DRAWS
from oncorigin.models.training.splits import PARTS, Split

_TRAINING_ROWS = 12_000
_BINS_FOR_TREES = 10  # single bins are nearly all empty, and too many to split on


def _for_logistic(counts: np.ndarray, layout: Any) -> Any:
    sizes = layout.sizes(counts)[:, None].astype(np.float32) + 1
    bins, spectrum, genes = (counts[:, block].astype(np.float32) for block in layout.spans.values())
    burden = np.log(sizes)
    columns = [
        np.sqrt(bins / sizes) * 3,
        np.sqrt(spectrum / sizes) * 10,
        np.log1p(genes) * 2,
        burden - 4,
        (burden - 4) ** 2 / 4,
    ]
    return sparse.csr_array(np.hstack(columns)) if layout.bins else np.hstack(columns)


def _for_trees(counts: np.ndarray, layout: Any) -> np.ndarray:
    sizes = layout.sizes(counts)[:, None].astype(np.float32) + 1
    bins, spectrum, genes = (counts[:, block].astype(np.float32) for block in layout.spans.values())
    coarse = np.add.reduceat(bins, range(0, layout.bins, _BINS_FOR_TREES), axis=1) if layout.bins else bins
    return np.hstack([coarse / sizes, spectrum / sizes, genes, sizes])


def accuracies(cohort: oncorigin.Cohort, split: Split, rate: float, quick: bool) -> dict[str, float]:
    """On the same test draws as `evaluate` makes."""
    rows = [split.rows(part) for part in PARTS]
    copies = [1] * 3 if rate == 1 or quick else [-(-_TRAINING_ROWS // len(rows[0])), 3, DRAWS]
    batches = [
        cohort.augment(rate, each, samples=own, batch_size=len(own) * each)[0]
        for own, each in zip(rows, copies, strict=True)
    ]
    labels = [split.labels[batch.sample] for batch in batches]
    train, validation, test = zip(
        (_for_logistic(batch.counts, cohort.layout) for batch in batches), labels, strict=True
    )
    with warnings.catch_warnings(action="ignore"):
        fits = [
            LogisticRegression(C=strength / copies[0], max_iter=200).fit(*train) for strength in (0.1, 0.5, 2.5, 12)
        ]
    logistic = max(fits, key=lambda fit: fit.score(*validation)).score(*test)
    train, validation, test = zip((_for_trees(batch.counts, cohort.layout) for batch in batches), labels, strict=True)
    settings = {
        "max_leaf_nodes": 12,
        "max_features": 0.3,
        "max_bins": 32,
        "l2_regularization": 5,
        "min_samples_leaf": 10 + 2 * copies[0],
    }
    trees = HistGradientBoostingClassifier(
        max_iter=3 if quick else 300, early_stopping=True, random_state=0, **settings
    )
    return {
        "logistic": logistic,
        "boosted trees": trees.fit(*train, X_val=validation[0], y_val=validation[1]).score(*test),
    }
