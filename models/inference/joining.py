"""The answers of several models, or of one model on two builds, as one table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from oncorigin.models.inference.prediction import Predictions, Record


@dataclass(frozen=True, repr=False)
class JoinedPredictions(Predictions):
    """`types` and `tissues` are those of all the models. One that a sample's model lacks has a probability of 0."""

    parts: Sequence[Predictions]  # each model's own

    def records(self) -> list[Record]:
        """With mutations and methylation together, a row has both `snvs` and `probes`, and one of them is empty."""
        records = [record for part in self.parts for record in part.records()]
        units = sorted({part.unit for part in self.parts}, reverse=True)
        columns = [own for name in records[0] for own in (units if name in units else [name])]
        return [{name: records[at].get(name) for name in columns} for at in _by_name(self.parts)]


def _by_name(parts: Sequence[Predictions]) -> list[int]:
    samples = [sample for part in parts for sample in part.samples]
    return sorted(range(len(samples)), key=samples.__getitem__)


def _widened(values: np.ndarray, names: list[str], wanted: list[str]) -> np.ndarray:
    """A refused sample's row stays NaN throughout."""
    wide = np.zeros((len(values), len(wanted)), values.dtype)
    wide[:, [wanted.index(name) for name in names]] = values
    refused = np.isnan(values[:, 0])
    wide[refused] = values[refused, :1]
    return wide


def join_predictions(parts: Sequence[Predictions]) -> Predictions:
    """All the samples, in order of name."""
    if len(parts) == 1:
        return parts[0]
    order = _by_name(parts)
    types = list(dict.fromkeys(name for part in parts for name in part.types))
    tissues = sorted({name for part in parts for name in part.tissues})
    guards = dict.fromkeys(name for part in parts for name in part.doubts)

    def stacked(columns: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate(list(columns))[order]

    return JoinedPredictions(
        samples=stacked(np.array(part.samples, object) for part in parts).tolist(),
        types=types,
        probabilities=stacked(_widened(part.probabilities, part.types, types) for part in parts),
        sets=stacked(_widened(part.sets, part.types, types) for part in parts),
        sizes=stacked(part.sizes for part in parts),
        unit=", ".join(dict.fromkeys(part.unit for part in parts)),
        reasons=stacked(np.array(part.reasons, object) for part in parts).tolist(),
        tissues=tissues,
        tissue_probabilities=stacked(_widened(part.tissue_probabilities, part.tissues, tissues) for part in parts),
        tissue_called=stacked(part.tissue_called for part in parts),
        doubts={name: stacked(part.doubts.get(name, 0.0 * part.sizes) for part in parts) for name in guards},
        model=", ".join(dict.fromkeys(part.model for part in parts)),
        parts=parts,
    )
