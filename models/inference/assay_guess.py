"""Telling a whole genome, an exome and a gene panel apart, by what was declared and by where the variants lie."""

from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from oncorigin.engine.arrays import Flags, Integers, Texts, ranges, to_numpy
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.genome.builds import BUILDS, Genome
from oncorigin.engine.genome.exons import cancer_genes, coding_exons
from oncorigin.engine.genome.stretches import Spans, places_of

GENOME, EXOME, PANEL = ASSAYS = ("whole genome", "exome", "gene panel")
_DECLARED = {"genome": GENOME, "exome": EXOME, "panel": PANEL}
# Each assay's share of SNVs outside coding exons, in those of other genes, and in those of cancer genes. An exome's
# and a panel's are those of a sample at its least typical: with many calls off target, or with little but drivers.
_SHARES = np.array([[0.984, 0.015, 0.001], [0.4, 0.48, 0.12], [0.3, 0.1, 0.6]])
_EVIDENCE = 5.0  # a log-likelihood ratio of about 150 to 1
_MOST_SNVS = 500  # of a sample: more would not change the answer
_SPLICE_REGION = 10
_known = WeakKeyDictionary[MutationCohort, Flags]()  # every fit and evaluation of a study asks again


@cache
def _exons(genome: Genome) -> tuple[Spans, Spans]:
    """Those of all genes, and those of cancer genes."""
    exons = coding_exons(genome)
    return exons.spans.widened(_SPLICE_REGION).merged(), exons.select(cancer_genes()).widened(_SPLICE_REGION).merged()


def _inside(spans: Spans, places: Integers) -> Integers:
    return spans.bases_before(places + 1) - spans.bases_before(places)


def possible_assays(cohort: MutationCohort) -> Flags:
    """(samples, `ASSAYS`): those that each sample's SNVs could come from. All can where there are no positions."""
    genome = cohort.layout.genome
    if not genome or genome.name not in BUILDS:
        return np.ones((len(cohort), len(ASSAYS)), bool)
    if cohort not in _known:
        sizes, taken = cohort.sizes, cohort.sizes.clip(max=_MOST_SNVS)
        sample = np.repeat(np.arange(len(cohort)), taken)
        rows = (sizes.cumsum() - sizes)[sample] + ranges(0 * taken, taken) * sizes[sample] // taken[sample]
        places = places_of(*(to_numpy(cohort.tables["snvs"], name)[rows] for name in ("chromosome", "position")))
        region = sum(_inside(spans, places) for spans in _exons(BUILDS[genome.name]))
        counts = np.bincount(sample * 3 + region, minlength=3 * len(cohort)).reshape(-1, 3)
        likelihoods = counts @ np.log(_SHARES).T
        _known[cohort] = likelihoods > likelihoods.max(axis=1, keepdims=True) - _EVIDENCE
    return _known[cohort]


def guess_assays(cohort: MutationCohort) -> Texts:
    """What each sample's SNVs come from, to judge by where they lie; "" where that does not tell."""
    possible = possible_assays(cohort)
    return np.where(possible.sum(axis=1) == 1, np.array(ASSAYS, object)[possible.argmax(axis=1)], "")


def declared_assays(cohort: MutationCohort) -> Texts:
    """The kind of assay that the sheet or `--assay` gave each sample; "" where they gave none."""
    return np.array([_DECLARED.get(assay.kind, "") for assay in cohort.assays], object)


def wrong_assays(cohort: MutationCohort, accepted: list[str]) -> Texts:
    """For each sample, why it is of none of the `accepted` assays, or "". With none named, all are accepted."""
    reasons = np.full(len(cohort), "", object)
    if not accepted:
        return reasons
    wanted = f"the model is for {' or '.join(accepted)} data"
    possible, declared = possible_assays(cohort).copy(), declared_assays(cohort)
    possible[declared == PANEL, ASSAYS.index(PANEL)] |= possible[declared == PANEL, ASSAYS.index(EXOME)]  # any genes
    for at in np.flatnonzero(~possible[:, np.isin(ASSAYS, accepted)].any(axis=1)):
        reasons[at] = f"the SNVs lie as in {' or '.join(np.array(ASSAYS)[possible[at]])} data, and {wanted}"
    for at in np.flatnonzero(~np.isin(declared, ["", *accepted])):
        reasons[at] = f"the assay is given as {declared[at]}, and {wanted}; `predict auto` picks a model that fits"
    return reasons
