"""From a network's scores to probabilities that mean what they say, and to conformal sets."""

import math
from dataclasses import dataclass, replace

import numpy as np

from oncorigin.models.inference.scoring import Scored, where

COVERAGE = 0.9
_KNOTS = 6
_PULL = 0.5  # toward a flat curve at temperature 1, in donors: it decides only where they are few


def _softmax(logits: np.ndarray) -> np.ndarray:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _terms(knots: list[float], scored: Scored) -> np.ndarray:
    """The log temperature is linear in these: piecewise in the log size, and in the log rate if known."""
    hats = [np.interp(np.log1p(scored.sizes), knots, peak) for peak in np.eye(len(knots))]
    return np.stack([*hats, np.log(np.where(scored.rate > 0, scored.rate, 1)) / 2], axis=1)


def _fit_temperature(knots: list[float], scored: Scored, truth: np.ndarray, donors: int, lowest: float) -> list[float]:
    from scipy.optimize import minimize

    terms, scores = _terms(knots, scored), scored.scores.astype(float)
    ideal = truth[:, None] == np.arange(scores.shape[1])
    steps = np.diff(np.eye(len(knots) + 1)[:-1], axis=0)
    pull = _PULL * (steps.T @ steps + np.eye(len(knots) + 1) / len(knots)) / donors

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        """The Brier score. Log loss would let a few tumours that look like another type flatten every answer."""
        logits = scores * np.exp(-terms @ weights)[:, None]
        shares = _softmax(logits)
        misses, drift = shares - ideal, shares * ((shares * logits).sum(axis=1, keepdims=True) - logits)
        slope = 2 * (misses * drift).sum(axis=1) @ terms / len(truth)
        return (misses**2).sum(axis=1).mean() + weights @ pull @ weights, slope + 2 * pull @ weights

    bounds = [(lowest, 8)] * len(knots) + [(-3, 8 if lowest < 0 else 0)]  # the last term is never positive
    # Where the scores are so sharp that every share is 0 or 1, there is no slope to follow.
    start = min((np.r_[np.full(len(knots), level), 0] for level in (0, 2, 4, 6)), key=lambda point: loss(point)[0])
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x.round(6).tolist()


def _floor(shares_of_truth: np.ndarray) -> float:
    """The split-conformal threshold: a new donor's type falls below it with chance at most 1 - COVERAGE."""
    rank = math.floor((len(shares_of_truth) + 1) * (1 - COVERAGE) + 1e-9)
    return float(np.sort(shares_of_truth)[rank - 1]) if rank else 0.0


@dataclass(frozen=True)
class Calibration:
    knots: list[float]
    hidden: list[float]  # the weights of `_terms`, when the rate is hidden
    known: list[float]
    rates: list[float]
    floors: list[float]  # of the conformal set, at each of `rates`
    hidden_floor: float

    @classmethod
    def fit(
        cls,
        hidden: Scored,
        known: Scored,
        labels: np.ndarray,
        donors: np.ndarray,
        seed: int,
        *,
        may_sharpen: bool = True,
    ) -> Calibration:
        """From validation draws at several rates. `labels` and `donors` are by sample.

        Without `may_sharpen` no temperature is below 1, for draws that stand for only some of the types.
        """
        truth, donor = labels[known.sample], np.unique(donors, return_inverse=True)[1][known.sample]
        knots = np.unique(np.quantile(np.log1p(known.sizes), np.linspace(0.02, 0.98, _KNOTS)).round(2)).tolist()
        weights = (
            _fit_temperature(knots, scored, truth, len(set(donor)), -3 if may_sharpen else 0)
            for scored in (hidden, known)
        )
        fitted = cls(knots, next(weights), next(weights), np.unique(known.rate).tolist(), [], 0.0)
        shuffled = np.random.default_rng(seed).permutation(len(truth))

        def floor(scored: Scored, rows: np.ndarray) -> float:
            one_each = rows[np.unique(donor[rows], return_index=True)[1]]  # a donor's draws are not exchangeable
            return _floor(fitted.probabilities(where(scored, one_each))[np.arange(len(one_each)), truth[one_each]])

        floors = [floor(known, shuffled[known.rate[shuffled] == rate]) for rate in fitted.rates]
        return replace(fitted, floors=floors, hidden_floor=floor(hidden, shuffled))

    def temperatures(self, scored: Scored) -> np.ndarray:
        terms = _terms(self.knots, scored)
        return np.exp(np.where(scored.rate > 0, terms @ self.known, terms @ self.hidden))

    def probabilities(self, scored: Scored) -> np.ndarray:
        return _softmax(scored.scores / self.temperatures(scored)[:, None])

    def sets(self, probabilities: np.ndarray, rate: np.ndarray) -> np.ndarray:
        """Which types are in each row's 90% set. The top type always is."""
        at_rate = np.interp(np.log(np.maximum(rate, 1e-9)), np.log(self.rates), self.floors)
        floors = np.where(rate > 0, at_rate, self.hidden_floor)
        return probabilities >= np.minimum(floors, probabilities.max(axis=1))[:, None]
