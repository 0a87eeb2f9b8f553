"""A model's answer for each sample of a cohort."""

from __future__ import annotations  # so that `inspect.signature` needs no polars

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from oncorigin.engine.arrays import Flags, Floats, Integers, Texts
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.models.devices import Device
from oncorigin.models.guards.kinds import GUARDS, REFUSED_AT, tissue_of_output
from oncorigin.models.inference.advice import what_would_help
from oncorigin.models.inference.limits import Doubts
from oncorigin.models.inference.scoring import Scored, Scorer, joined
from oncorigin.models.inference.stored_program import scorer_for
from oncorigin.models.model import Model

if TYPE_CHECKING:
    import polars as pl

UNCERTAIN = "uncertain"
RULED_OUT = "the data points to a type that the sex or prior rules out"
_NOTHING_TO_READ = "the sample has no variant that the model reads; a larger assay or tumour tissue would help"
_SHOWN = 3

type Record = dict[str, str | int | float | None]


def _score_whole(scorer: Scorer, matched: Cohort, rate: float, threads: int | None) -> tuple[Scored, Flags]:
    """Each sample as it is, and whether the model can read anything in it. An indel alone is something."""
    parts, has_counts = [], []
    for batch in matched.whole_batches(threads=threads):
        parts.append(scorer.score(batch, rate))
        has_counts.append((parts[-1].sizes > 0) | (batch.counts > 0).any(axis=1))
    return joined(parts), np.concatenate(has_counts)


def answers_and_doubts(model: Model, scored: Scored) -> tuple[Floats, Doubts]:
    """The probabilities of the types and of the tissues without one, which add up to 1; and those of the guards."""
    names = model.details["extra_outputs"]
    is_guard = np.array([tissue_of_output(name) is None for name in names], bool)  # a recipe may add its own
    of_types = (1 - scored.extra.sum(axis=1, keepdims=True, dtype=float)).clip(1e-6)
    answers = np.hstack([model.calibration.probabilities(scored) * of_types, scored.extra[:, ~is_guard]])
    doubts = {name: scored.extra[:, at] for at, name in enumerate(names) if is_guard[at]}
    return answers / answers.sum(axis=1, keepdims=True), doubts


def _unfit(model: Model, cohort: Cohort, matched: Cohort, doubts: Doubts, threads: int | None) -> Texts:
    """Why a sample is the wrong kind of data for the model, or ""."""
    reasons = model.unlike_training(cohort, matched, threads)
    for at in np.flatnonzero((matched.sizes > model.limits.most) & (reasons == "")):
        reasons[at] = model.limits.wrong_size(matched.sizes[at])
    for name, shares in doubts.items():
        if name in GUARDS and GUARDS[name].refuses:
            reasons[(shares >= REFUSED_AT) & (reasons == "") & model.limits.covers(matched.sizes)] = GUARDS[name].reason
    return reasons


@dataclass(frozen=True, repr=False)
class Predictions:
    """For each sample of a cohort, in its order.

    A sample that is refused, as empty or as the wrong kind of data, has NaN for every probability. One that is merely
    uncertain keeps them. They assume a tumour of one of the model's tissues; `doubts` has the chances that it is not.

    >>> import oncorigin
    >>> predictions = oncorigin.predict(model, cohort)
    >>> predictions.samples[1], predictions.calls[1]
    ('SIM0002', 'sim-colon')
    """

    samples: list[str]
    types: list[str]
    probabilities: Floats  # (samples, types); what they lack of 1 belongs to tissues without a type
    sets: Flags  # (samples, types): membership of the 90% conformal set
    sizes: Integers
    unit: str
    reasons: list[str]  # why no type is called; "" if one is
    tissues: list[str]
    tissue_probabilities: Floats  # (samples, tissues)
    tissue_called: Flags
    doubts: Doubts  # each guard's probability
    model: str  # its name

    @classmethod
    def of(
        cls,
        model: Model,
        cohort: Cohort,
        matched: Cohort,
        rate: float | None,
        weights: Floats,
        device: Device | None,
        threads: int | None,
    ) -> Predictions:
        """`matched` is `cohort` in the model's layout. `weights` come from `type_weights` or `sample_weights`."""
        limits, types, scorer = model.limits, len(model.types), scorer_for(model, matched, device)
        scored, has_counts = _score_whole(scorer, matched, rate or 0, threads)
        plain, doubts = answers_and_doubts(model, scored)
        answers = (plain + np.finfo(float).tiny) * weights
        answers /= answers.sum(axis=1, keepdims=True)
        tissues, tissue_of = np.unique(model.answer_tissues, return_inverse=True)
        by_tissue = answers @ np.eye(len(tissues))[tissue_of]

        unfit = _unfit(model, cohort, matched, doubts, threads)
        refused = (unfit != "") | ~has_counts
        reasons, of_tissue = (
            limits.refusals(shares, matched.sizes, unfit, doubts) for shares in (answers[:, :types], by_tissue)
        )
        ruled_out = ((plain * (weights == 0)).sum(axis=1) >= limits.call_at) & limits.covers(matched.sizes) & ~refused
        tissue_called = (of_tissue == "") & ~ruled_out & ~refused
        reasons[tissue_called & (reasons != "")] = f"the tissue is clear, but {limits.unsure}"
        reasons = np.where(of_tissue != "", of_tissue, reasons)
        if doubts:  # models from before the guards give the very reasons that they always gave
            for at in np.flatnonzero(reasons == limits.unsure).tolist():
                advice = what_would_help(model, matched, scorer.covariates[at], at)
                reasons[at] = f"{_rivals(tissues.tolist(), by_tissue[at], limits.call_at)}; {advice}"
        reasons[ruled_out] = RULED_OUT
        reasons[~has_counts & limits.covers(matched.sizes) & (unfit == "")] = _NOTHING_TO_READ

        among_types = answers[:, :types] / answers[:, :types].sum(axis=1, keepdims=True).clip(np.finfo(float).tiny)
        sets = model.sets(among_types, scored.sizes, scored.rate) & (weights[..., :types] > 0) & ~refused[:, None]
        answers[refused] = by_tissue[refused] = np.nan
        return cls(
            samples=cohort.samples,
            types=model.types,
            probabilities=answers[:, :types],
            sets=sets,
            sizes=matched.sizes,
            unit=cohort.unit,
            reasons=reasons.tolist(),
            tissues=tissues.tolist(),
            tissue_probabilities=by_tissue,
            tissue_called=tissue_called,
            doubts=doubts,
            model=model.name,
        )

    def __repr__(self) -> str:
        counts = f"{self.tissue_called.sum():,} with a tissue called, {self.refused.sum():,} refused"
        return f"<Predictions of {len(self.samples):,} samples: {counts}>"

    @property
    def refused(self) -> Flags:
        return np.isnan(self.tissue_probabilities[:, 0])

    @property
    def calls(self) -> list[str]:
        """Each sample's type, or `uncertain`."""
        tops = self.probabilities.argmax(axis=1)
        return [UNCERTAIN if reason else self.types[top] for top, reason in zip(tops, self.reasons, strict=True)]

    @property
    def top_tissues(self) -> list[str | None]:
        """Each sample's most probable tissue; None if it was refused."""
        tops = self.tissue_probabilities.argmax(axis=1)
        return [None if refused else self.tissues[top] for top, refused in zip(tops, self.refused, strict=True)]

    @property
    def tissue_calls(self) -> list[str]:
        """Each sample's tissue, or `uncertain`."""
        pairs = zip(self.top_tissues, self.tissue_called, strict=True)
        return [tissue if tissue and called else UNCERTAIN for tissue, called in pairs]

    def records(self) -> list[Record]:
        """The rows that `oncorigin predict` prints."""
        records = []
        orders = np.argsort(-self.probabilities, kind="stable").tolist()
        columns = zip(self.calls, self.top_tissues, self.tissue_calls, orders, strict=True)
        for at, (call, tissue, tissue_call, order) in enumerate(columns):
            record: Record = {"sample": self.samples[at], "call": call}
            for place in range(_SHOWN):
                shown = tissue is not None and place < len(order)
                record[f"type{place + 1}"] = self.types[order[place]] if shown else None
                record[f"p{place + 1}"] = float(self.probabilities[at, order[place]]) if shown else None
            record |= {
                self.unit: int(self.sizes[at]),
                "set90": ";".join(self.types[one] for one in order if self.sets[at, one]),
                "reason": self.reasons[at],
                "tissue": tissue,
                "tissue_p": None if tissue is None else min(float(self.tissue_probabilities[at].max()), 1.0),
                "tissue_call": tissue_call,
                "model": self.model,
            }
            records.append(record)
        return records

    def to_polars(self) -> pl.DataFrame:
        """The same as a frame."""
        import polars as pl

        shares = dict.fromkeys([*(f"p{place + 1}" for place in range(_SHOWN)), "tissue_p"], pl.Float64)
        texts = dict.fromkeys([*(f"type{place + 1}" for place in range(_SHOWN)), "tissue"], pl.String)
        return pl.DataFrame(self.records(), schema_overrides=shares | texts)


def _rivals(tissues: Sequence[str], shares: Floats, call_at: float) -> str:
    second, first = np.argsort(shares)[-2:] if len(shares) > 1 else (0, 0)
    if shares[first] >= call_at:
        return (
            f"{tissues[first]} fits best, but only just, and the sample may also be of no tissue that the model knows"
        )
    return f"no tissue reaches a probability of {call_at}: {tissues[first]} fits best, and then {tissues[second]}"
