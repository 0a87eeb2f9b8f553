"""Attributions averaged by type, as in Danyi et al."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from oncorigin.engine.cohorts.base import Cohort, Features
from oncorigin.engine.errors import check_whole
from oncorigin.engine.runtime import progress
from oncorigin.engine.sampling.batches import Batch
from oncorigin.engine.sampling.stream import Draws
from oncorigin.models.devices import Device
from oncorigin.models.explain.attribution import Attributions, integrated_gradients
from oncorigin.models.explain.columns import Columns
from oncorigin.models.inference.scoring import joined
from oncorigin.models.model import Model

if TYPE_CHECKING:
    import polars as pl

_LEADING = {"bins": 1, "probes": 5}  # features of a block that are listed for each type
_LEADING_OF_OTHERS = 2


def attribute(
    model: Model, cohort: Cohort, draws: Draws, rate: float | None, targets: np.ndarray, device: Device | None
) -> Iterator[tuple[Batch, np.ndarray, Attributions]]:
    """For each batch of a matched cohort's draws: the batch, the types explained, and attributions on `model.columns`.

    `targets` has a type for each sample of the cohort, or -1 for the most probable one.
    """
    scorer = model.scorer(cohort, device)
    with progress("Explaining", draws.rows) as advance:
        for batch in draws:
            scored = scorer.score(batch, rate or 0)
            target = np.where(targets[scored.sample] < 0, scored.scores.argmax(axis=1), targets[scored.sample])
            temperature = model.calibration.temperatures(scored)
            found = integrated_gradients(
                scorer.network, scorer.rows(batch), scored.rate, target, temperature, device=device, types=scorer.types
            )
            yield batch, target, found._replace(values=model.columns.gather(found.values))
            advance(len(target))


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

    def top(self, layout: Columns | Features) -> list[tuple[int, str, int]]:
        """Each type's leading features of each block, as (type, block, feature)."""
        return [
            (at, name, block.start + feature)
            for at, row in enumerate(self.raw)
            for name, block in layout.spans.items()
            for feature in np.argsort(-row[block], kind="stable")[: _LEADING.get(name, _LEADING_OF_OTHERS)].tolist()
        ]


@dataclass(frozen=True, repr=False)
class Explanation:
    """Integrated gradients of some samples.

    `attributions.values` is (samples, features). A row adds up to the probability of the type that was `explained`,
    less the baseline's, within `attributions.error`.
    """

    samples: list[str]
    explained: list[str]  # the type, for each sample
    layout: Columns
    attributions: Attributions
    importance: Importance

    @property
    def feature_names(self) -> list[str]:
        return list(self.layout.names)

    def __repr__(self) -> str:
        blocks = ", ".join(self.layout.spans)
        return f"<Explanation of {len(self.samples):,} samples: {self.layout.width:,} features in {blocks}>"

    def to_polars(self, top: int | None = None) -> pl.DataFrame:
        """A row for each attribution that is not zero, with a sample's largest first.

        The columns are `sample`, `type`, `block`, `feature` and `attribution`. `top` keeps as many of each sample.

        >>> oncorigin.explain(model, cohort).to_polars(top=3).height == 3 * len(cohort)
        True
        """
        import polars as pl

        values = self.attributions.values
        order = np.argsort(-np.abs(values), axis=1, kind="stable")[
            :, : None if top is None else check_whole("top", top)
        ]
        rows, ranks = np.nonzero(np.take_along_axis(values, order, axis=1))
        features = order[rows, ranks]
        blocks = pl.Series([name for name, width in self.layout.widths.items() for _ in range(width)])
        return pl.DataFrame(
            {
                "sample": pl.Series(self.samples).gather(rows),
                "type": pl.Series(self.explained).gather(rows),
                "block": blocks.gather(features),
                "feature": pl.Series(self.layout.names).gather(features),
                "attribution": values[rows, features],
            }
        )

    @classmethod
    def of(
        cls,
        model: Model,
        cohort: Cohort,
        rows: np.ndarray,
        rate: float,
        target: int,
        seed: int,
        device: Device | None,
        threads: int | None,
    ) -> Explanation:
        """Of one draw at `rate` of each of a matched cohort's samples `rows`. The model is not told the rate."""
        draws = cohort.augment(rate, seed=seed, samples=rows, batch_size=None, threads=threads)
        layout, parts, targets = model.columns, [], []
        sums = np.zeros((2, len(model.types), layout.width))
        for _, own, found in attribute(model, cohort, draws, None, np.full(len(cohort), target), device):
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
