"""Settling each sample's assay, by which `predict auto` picks its model."""

from collections import Counter, defaultdict

import numpy as np

from oncorigin.engine.arrays import Texts
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome import assays
from oncorigin.engine.genome.builds import BUILDS
from oncorigin.models.inference.assay_guess import EXOME, GENOME, guess_assays

_RECOGNISED = {GENOME: assays.GENOME, EXOME: assays.EXOME}


def _fill_from_majority(found: Texts, groups: Texts, wanted: np.ndarray) -> None:
    """Give the samples `wanted` the assay that most samples of their group were recognised as, if there is one."""
    votes = defaultdict[str, Counter[str]](Counter)
    for group, assay in zip(groups, found, strict=True):
        votes[group][assay] += 1
    for at in np.flatnonzero(wanted & (found == "")):
        ((assay, count),) = votes[groups[at]].most_common(1)
        found[at] = assay if 2 * count > votes[groups[at]].total() else ""


def with_recognised_assays(cohort: MutationCohort, files: Texts) -> MutationCohort:
    """The cohort, with `genome` or `exome` for each sample that declares no assay. Anything else is an error.

    A sample too small to tell goes with most samples of its file, and an empty one with most of the cohort.
    """
    genome, declared = cohort.layout.genome, np.array([assay.name for assay in cohort.assays], object)
    if genome and genome.name not in BUILDS:
        raise InputError(f"the calls are on a custom genome, and the ready models on {' or '.join(BUILDS)}")
    if not (undeclared := declared == assays.UNKNOWN).any():
        return cohort
    found = np.array([_RECOGNISED.get(guess, "") for guess in guess_assays(cohort)], object)
    _fill_from_majority(found, files, undeclared)
    _fill_from_majority(found, np.full(len(cohort), "", object), cohort.sizes + cohort.indel_counts == 0)
    if len(lost := np.flatnonzero(undeclared & (found == ""))):
        where = f"{files[lost[0]]}: " if files[lost[0]] else ""
        names = f"sample{'s' * (len(lost) > 1)} {name_some((cohort.samples[at] for at in lost), 3)}"
        cause = (
            f"the variants of {names} are too few, or too much in cancer genes, to show a whole genome or an exome"
            if genome
            else f"a spectrum does not show which assay made it ({names})"
        )
        choices = f"genome, exome, {', '.join(assays.PANELS)} or a BED file" if genome else "genome for a whole genome"
        raise InputError(f"{where}{cause}; give --assay ({choices}), or an `assay` column in the sheet")
    return cohort.with_columns(assay=np.where(undeclared, found, declared))
