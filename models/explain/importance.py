"""Attributions averaged by type, as in Danyi et al."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.explain.attribution import Attributions
from oncorigin.models.inference.prediction import attribute, shown_layout
from oncorigin.models.inference.scoring import joined
from oncorigin.models.model import Model

TOP = {"bins": 1, "spectrum": 2, "drivers": 2, "probes": 5}


def log_modulus(values: np.ndarray) -> np.ndarray:
    """sign(f) x log(|f| + 1), with each row's positive and negative values scaled apart to [-1, 1]."""
    logs = np.sign(values) * np.log1p(np.abs(values))
    reach = np.where(logs > 0, logs.max(axis=1, keepdims=True), -logs.min(axis=1, keepdims=True))
    return np.divide(logs, reach, out=np.zeros_like(logs), where=reach > 0)


@dataclass(frozen=True)
class Importance:
    """Mean attributions of the samples that were explained as each type."""

    rate: float
    types: list[str]
    raw: np.ndarray  # (types, features)
    scaled: np.ndarray  # the mean of `log_modulus`

    def top(self, layout: Any) -> list[tuple[int, str, int]]:
        """Each type's leading features of each block, as (type, block, feature)."""
        return [
            (at, name, block.start + feature)
            for at, row in enumerate(self.raw)
            for name, block in layout.spans.items()
            for feature in np.argsort(-row[block], kind="stable")[: TOP[name]].tolist()
        ]


@dataclass(frozen=True)
class Explanation:
    """Integrated gradients of some samples."""

    samples: list[str]
    explained: list[str]  # the type, for each sample
    layout: Any
    attributions: Attributions
    importance: Importance

    @property
    def feature_names(self) -> list[str]:
        return list(self.layout.names)

    @classmethod
    def of(
        cls,
        model: Model,
        cohort: Cohort,
        rows: np.ndarray,
        rate: float,
        target: int,
        seed: int,
        device: Any,
        threads: int | None,
    ) -> Explanation:
        """Of one draw at `rate` of each of a matched cohort's samples `rows`. The model is not told the rate."""
        draws = cohort.augment(rate, seed=seed, samples=rows, batch_size=None, threads=threads)
        layout, parts, targets = shown_layout(model), [], []
        sums = np.zeros((2, len(model.types), layout.width))
        for _, own, found in attribute(model, draws, None, np.full(len(cohort), target), device):
            parts.append(found)
            targets.append(own)
            sums += np.eye(len(model.types), dtype=np.float32)[own].T @ np.stack(
                [found.values, log_modulus(found.values)]
            )
        explained = np.concatenate(targets)
        present, counts = np.unique(explained, return_counts=True)
        means = (sums[:, present] / counts[:, None]).astype(np.float32)
        importance = Importance(rate, [model.types[at] for at in present], *means)
        attributions = joined(parts)
        return cls(
            [cohort.samples[at] for at in rows], [model.types[at] for at in explained], layout, attributions, importance
        )
