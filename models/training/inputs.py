"""The samples that a model is trained on: several cohorts as one, and the steps of their draws."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.cohorts.base import Cohort, as_cohort
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.runtime import log
from oncorigin.engine.sampling.plans import MILLION, RATE, Plan
from oncorigin.models.training.splits import TEST, TRAIN, VALIDATION, Split, folds_of, read_parts

type Cohorts = Cohort | PathLike | Sequence[Cohort | PathLike]
_WITH_BLOOD = 0.5  # of the draws, so that the model also serves samples without any


def as_one_cohort(cohorts: Cohorts, split_column: str | None = None) -> Cohort:
    """Several cohorts are joined, with a sheet column `cohort`. One donor id is one donor in all of them."""
    if isinstance(cohorts, str) or not isinstance(cohorts, Sequence):
        return as_cohort(cohorts)
    if len(parts := list(map(as_cohort, cohorts))) == 1:
        return parts[0]
    if len({part.fingerprint for part in parts}) < len(parts):
        raise InputError("one cohort is given twice")
    names = [part.path.resolve().name if part.path else "" for part in parts]
    if "" in names or len(set(names)) < len(names):
        names = [f"{name or 'cohort'}-{at + 1}" for at, name in enumerate(names)]
    uses = Counter(sample for part in parts for sample in part.samples)
    for at, (part, name) in enumerate(zip(parts, names, strict=True)):
        try:
            columns = {split_column: part.column(split_column)} if split_column else {}
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        if any(uses[sample] > 1 for sample in part.samples):
            columns["sample"] = np.array([f"{one} ({name})" if uses[one] > 1 else one for one in part.samples])
        parts[at] = part.with_columns(cohort=name, **columns)
    joined = Cohort.union(parts)
    if lost := [block for block in parts[0].layout.spans if block not in joined.layout.spans]:
        log.warning("Not every cohort can fill the blocks %s, so none is trained on them", ", ".join(lost))
    return joined


def with_training_blood(steps: Steps, cohort: Cohort, split: Split, seed: int) -> Steps:
    """Only some of the blood donors lend their variants to training, so that `evaluate` has others to use."""
    if steps.blood is None:
        return steps
    blood = as_cohort(steps.blood)
    if split.column and split.column.lower() in map(str.lower, blood.sheet.column_names):
        usable = read_parts(blood, split.column) == TRAIN
    else:
        usable = folds_of(blood, blood.indices(), 5, seed) < 4
    held_out = set(cohort.donors[np.isin(split.parts, [VALIDATION, TEST])])
    usable &= [donor not in held_out for donor in blood.donors]
    if not usable.any():
        raise InputError("every donor of --blood is held out for validation or testing")
    return replace(steps, blood=blood.subset(usable), blood_share=_WITH_BLOOD)


@dataclass(frozen=True)
class Unthinned:
    """Another plan's draws, each at a rate of 1: for when a tumour fraction and a depth decide what is seen."""

    plan: Plan

    @property
    def rows(self) -> int:
        return self.plan.rows

    @property
    def extremes(self) -> tuple[Integers, int, int]:
        samples, _, noise = self.plan.extremes
        return samples, MILLION, noise

    def draws(self, rows: Integers) -> Integers:
        draws = self.plan.draws(rows)
        draws[RATE] = MILLION
        return draws
