"""The top of a page: the answer, how far to trust it, and the runners-up."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from oncorigin.models.inference.prediction import Predictions
from oncorigin.models.inference.track_record import Tally, TrackRecord, tally_of
from oncorigin.models.model import Model
from oncorigin.reports.patient.words import Names, chance, counted, percent, sentence

_SHOWN_TISSUES, _SHOWN_TYPES = 4, 3
_NO_OUTSIDE_FIGURE = "There is no figure from outside patients."


class Candidate(NamedTuple):
    name: str
    probability: float


@dataclass
class Answer:
    called: bool = False
    tissues: list[Candidate] = field(default_factory=list)  # the most probable first; none for a refused sample
    called_type: str = ""
    type_note: str = ""
    why_not: str = ""
    would_help: str = ""
    record: list[str] = field(default_factory=list)  # sentences on how such answers have fared


def _right(tally: Tally) -> str:
    low, high = tally.interval
    share = percent(tally.right / tally.calls)
    return f"{tally.right:,} of {tally.calls:,} times: {share} (95% interval {low:.0%} to {high:.0%})"


def _track_record(record: TrackRecord, tissue: str, name: str, called: bool) -> list[str]:
    own, overall = tally_of(record, tissue, called=called), tally_of(record, called=called)
    subject, any_subject = (f"A call of {name}", "A call of any tissue")
    if not called:
        subject, any_subject = f"A best guess of {name} that fell short of a call", "Such a guess of any tissue"
    lines = [] if record["outside"] else [_NO_OUTSIDE_FIGURE]
    lines.append(f"{subject} was right {_right(own)}." if own.calls else f"{subject} has never been tested.")
    if overall.calls > own.calls:
        lines.append(f"{any_subject} was right {_right(overall)}.")
    return [*lines, f"Tested on {record['patients']}."]


def _validation_record(model: Model, size: int) -> list[str]:
    unit, held = model.limits.unit, model.reliability_at(size)
    if not held:
        return [_NO_OUTSIDE_FIGURE, f"No validation sample had about {size:,} {unit}, so there is none from those."]
    text = (
        f"In thinned samples with {held['from']:,} to {held['to']:,} {unit}, from {counted(held['donors'], 'donor')} "
        f"held out of the model's own cohort, the top type was right in {percent(held['accuracy'])}."
    )
    precision, low, high = held["call_precision"], held["call_precision_low"], held["call_precision_high"]
    if precision is not None and low is not None and high is not None:
        text += (
            f" Of {counted(held['calls'], 'call')}, {percent(precision)} were right "
            f"(95% interval {low:.0%} to {high:.0%})."
        )
    return [_NO_OUTSIDE_FIGURE, text]


def _type_note(types: list[Candidate], tissue: str, is_called: bool) -> str:
    """A type that is named after its tissue says nothing more than the tissue does."""
    likely = [kind for kind in types[:_SHOWN_TYPES] if kind.probability >= 0.05 and kind.name != tissue]
    listed = [f"{name} ({chance(probability)})" for name, probability in likely]
    if not listed or (is_called and types[0].name == tissue):
        return ""
    return f"Type: {listed[0]}" if is_called else f"The type is not clear. Possible: {'; '.join(listed)}"


def answer_of(model: Model, names: Names, predictions: Predictions, sample: int) -> Answer:
    reason = predictions.reasons[sample]
    answer = Answer(called=bool(predictions.tissue_called[sample]))
    if not answer.called:
        answer.why_not, _, answer.would_help = map(sentence, names.within(reason).partition("; "))
    shares = predictions.tissue_probabilities[sample]
    if np.isnan(shares[0]):
        return answer

    order = np.argsort(-shares, kind="stable")[:_SHOWN_TISSUES]
    answer.tissues = [Candidate(names(predictions.tissues[at]), float(shares[at])) for at in order if shares[at] > 0]
    tissue, name = predictions.tissues[order[0]], names(predictions.tissues[order[0]])
    if answer.called:
        own = zip(model.types, model.tissues, predictions.probabilities[sample].tolist(), strict=True)
        types = [Candidate(names(kind), share) for kind, home, share in own if home == tissue]
        types.sort(key=lambda candidate: -candidate.probability)
        answer.type_note = _type_note(types, name, is_called=not reason)
        answer.called_type = types[0].name if answer.type_note and not reason else ""
    if model.track_record:
        answer.record = _track_record(model.track_record, tissue, name, answer.called)
    else:
        answer.record = _validation_record(model, int(predictions.sizes[sample]))
    return answer
