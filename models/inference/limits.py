"""What a model was trained for, and the rule by which a sample gets a call."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from oncorigin.engine.arrays import Flags, Floats, Integers, Texts
from oncorigin.models.guards.kinds import GUARDS, UNKNOWN_TISSUE

CALL_AT = 0.8

type Doubts = Mapping[str, Floats]  # for some of a network's outputs after the types, each row's probability


@dataclass(frozen=True)
class Limits:
    unit: str
    fewest: int
    most: int
    assays: list[str]  # empty if the training samples did not tell
    without_context: float  # the highest share that is accepted
    likeness: float = 0.0  # the lowest that is accepted, for methylation
    call_at: float = CALL_AT

    @property
    def unsure(self) -> str:
        return f"no type reaches a probability of {self.call_at}"

    def covers(self, sizes: Integers) -> Flags:
        return (self.fewest <= sizes) & (sizes <= self.most)

    def refusals(self, probabilities: Floats, sizes: Integers, unlike: Texts, doubts: Doubts | None = None) -> Texts:
        """The rule of a call: for each row, why it gets none, or "" if it gets one.

        Args:
            probabilities: (rows, answers), given that the sample is none of the things in `doubts`.
            sizes: Each row's SNVs or probes.
            unlike: Why a row is unfit for the model whatever its probabilities, or "".
            doubts: The best answer must reach `call_at` after these have taken their share.

        >>> limits = Limits("SNVs", fewest=5, most=1000, assays=[], without_context=1.0)
        >>> limits.refusals(np.array([[0.9, 0.1]]), np.array([50]), np.array([""]), {"blood": np.array([0.6])})[0][:38]
        'the variants may come from blood cells'
        """
        distinct, which = np.unique(sizes, return_inverse=True)
        wrong_size = np.array([self.wrong_size(size) for size in distinct.tolist()], object)[which]
        best, doubts = probabilities.max(axis=1), doubts or {}
        trust = 1 - sum(doubts.values(), np.zeros(len(best)))
        # The reason is whatever takes most from the best answer: the other answers, or one of the guards.
        causes = np.array([self.unsure, *(GUARDS.get(name, GUARDS[UNKNOWN_TISSUE]).reason for name in doubts)], object)
        cause = causes[np.argmax([trust * (1 - best), *doubts.values()], axis=0)]
        return np.select(
            [unlike != "", wrong_size != "", best * trust >= self.call_at], [unlike, wrong_size, ""], cause
        )

    def wrong_size(self, size: int) -> str:
        """Why a sample of this size gets no call, or ""."""
        if size < self.fewest:
            return f"too few {self.unit}: {size:,}, and the model needs {self.fewest:,}"
        if size > self.most:
            return (
                f"too many {self.unit}: {size:,}, beyond the {self.most:,} that the model knows; are they "
                "germline, or less sparse than it was trained for?"
            )
        return ""
