"""A model's answer for each sample of a cohort."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.devices import Device
from oncorigin.models.inference.limits import CALL_AT, UNSURE
from oncorigin.models.inference.scoring import joined
from oncorigin.models.model import Model

UNCERTAIN = "uncertain"
_SHOWN = 3


@dataclass(frozen=True)
class Predictions:
    """For each sample of a cohort, in its order."""

    samples: list[str]
    types: list[str]
    probabilities: np.ndarray  # (samples, types); NaN for a sample that is refused as unfit
    sets: np.ndarray  # (samples, types): membership of the 90% conformal set
    sizes: np.ndarray
    unit: str
    reasons: list[str]  # why there is no call; "" if there is one

    @classmethod
    def of(
        cls,
        model: Model,
        cohort: Cohort,
        matched: Cohort,
        rate: float | None,
        weights: np.ndarray,
        device: Device,
        threads: int | None,
    ) -> Predictions:
        draws = matched.augment(1.0, batch_size=None, threads=threads)
        scorer = model.scorer(matched, device)
        scored = joined(scorer.score(batch, rate or 0) for batch in draws)
        plain = model.calibration.probabilities(scored)
        shares = (plain + np.finfo(float).tiny) * weights
        shares /= shares.sum(axis=1, keepdims=True)
        reasons = model.limits.refusals(shares, matched.sizes, model.unlike_training(cohort, matched, threads))
        is_fit = np.isin(reasons, ["", UNSURE])  # a sample that is merely uncertain keeps its probabilities
        sets = model.sets(shares, scored.sizes, scored.rate) & (weights > 0) & is_fit[:, None]
        ruled_out = (plain @ (weights == 0) >= CALL_AT) & is_fit
        reasons[ruled_out] = "the data points to a type that the sex or prior rules out"
        shares[~is_fit] = np.nan
        return cls(cohort.samples, model.types, shares, sets, matched.sizes, cohort.unit, reasons.tolist())

    @property
    def calls(self) -> list[str]:
        tops = self.probabilities.argmax(axis=1)
        return [UNCERTAIN if reason else self.types[top] for top, reason in zip(tops, self.reasons, strict=True)]

    def records(self) -> list[dict[str, Any]]:
        """The rows that `oncorigin predict` prints."""
        records = []
        for at, (call, order) in enumerate(
            zip(self.calls, np.argsort(-self.probabilities, kind="stable").tolist(), strict=True)
        ):
            record: dict[str, Any] = {"sample": self.samples[at], "call": call}
            shares = self.probabilities[at].tolist()
            for place in range(_SHOWN):
                shown = place < len(order) and shares[0] == shares[0]
                record[f"type{place + 1}"], record[f"p{place + 1}"] = (
                    (self.types[order[place]], shares[order[place]]) if shown else (None, None)
                )
            members = ";".join(self.types[one] for one in order if self.sets[at, one])
            records.append({**record, self.unit: int(self.sizes[at]), "set90": members, "reason": self.reasons[at]})
        return records
