"""What a model was trained for, and the rule by which a sample gets a call."""

from dataclasses import dataclass

import numpy as np

CALL_AT = 0.8
UNSURE = f"no type reaches a probability of {CALL_AT}"


@dataclass(frozen=True)
class Limits:
    unit: str
    fewest: int
    most: int
    assays: list[str]  # empty if the training samples did not tell
    without_context: float  # the highest share that is accepted
    likeness: float = 0.0  # the lowest that is accepted, for methylation

    def covers(self, sizes: np.ndarray) -> np.ndarray:
        return (self.fewest <= sizes) & (sizes <= self.most)

    def refusals(self, probabilities: np.ndarray, sizes: np.ndarray, unlike: np.ndarray) -> np.ndarray:
        """The rule of a call: for each row, why it gets none, or "" if it gets one."""
        distinct, which = np.unique(sizes, return_inverse=True)
        wrong_size = np.array([self._wrong_size(size) for size in distinct.tolist()], object)[which]
        unsure = np.array([UNSURE, ""], object)[(probabilities.max(axis=1) >= CALL_AT).astype(int)]
        return np.select([unlike != "", wrong_size != ""], [unlike, wrong_size], unsure)

    def _wrong_size(self, size: int) -> str:
        if size < self.fewest:
            return f"too few {self.unit}: {size:,}, and the model needs {self.fewest:,}"
        if size > self.most:
            return (
                f"too many {self.unit}: {size:,}, beyond the {self.most:,} that the model knows; are they "
                "germline, or less sparse than it was trained for?"
            )
        return ""
