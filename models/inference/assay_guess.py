"""Telling a whole genome, an exome and a gene panel apart, by what was declared and by where the variants lie."""

from collections.abc import Iterator
from functools import cache
from weakref import WeakKeyDictionary

import numpy as np

from oncorigin.engine.arrays import Flags, Integers, Texts, ranges, to_numpy
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.cohorts.mutations.assays import rows_by_assay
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
_NEAR_TARGETS, _FEWEST_STRAYS = 200, 3  # reads reach some way past a panel's targets
_known = WeakKeyDictionary[MutationCohort, dict[str, Flags]]()  # every fit and evaluation of a study asks again


@cache
def _exons(genome: Genome) -> tuple[Spans, Spans]:
    """Those of all genes, and those of cancer genes."""
    exons = coding_exons(genome)
    return exons.spans.widened(_SPLICE_REGION).merged(), exons.select(cancer_genes()).widened(_SPLICE_REGION).merged()


def _inside(spans: Spans, places: Integers) -> Integers:
    return spans.bases_before(places + 1) - spans.bases_before(places)


def _possible_on(cohort: MutationCohort, build: str) -> Flags:
    """(samples, `ASSAYS`), if the positions are taken to be on this build."""
    known = _known.setdefault(cohort, {})
    if build not in known:
        sizes, taken = cohort.sizes, cohort.sizes.clip(max=_MOST_SNVS)
        sample = np.repeat(np.arange(len(cohort)), taken)
        rows = (sizes.cumsum() - sizes)[sample] + ranges(0 * taken, taken) * sizes[sample] // taken[sample]
        places = places_of(*(to_numpy(cohort.tables["snvs"], name)[rows] for name in ("chromosome", "position")))
        region = sum(_inside(spans, places) for spans in _exons(BUILDS[build]))
        counts = np.bincount(sample * 3 + region, minlength=3 * len(cohort)).reshape(-1, 3)
        likelihoods = counts @ np.log(_SHARES).T
        known[build] = likelihoods > likelihoods.max(axis=1, keepdims=True) - _EVIDENCE
    return known[build]


def possible_assays(cohort: MutationCohort) -> Flags:
    """(samples, `ASSAYS`): those that each sample's SNVs could come from. All can where there are no positions."""
    genome = cohort.layout.genome
    if not genome or genome.name not in BUILDS:
        return np.ones((len(cohort), len(ASSAYS)), bool)
    return _possible_on(cohort, genome.name)


def guess_assays(cohort: MutationCohort) -> Texts:
    """What each sample's SNVs come from, to judge by where they lie; "" where that does not tell."""
    possible = possible_assays(cohort)
    return np.where(possible.sum(axis=1) == 1, np.array(ASSAYS, object)[possible.argmax(axis=1)], "")


def declared_assays(cohort: MutationCohort) -> Texts:
    """The kind of assay that the sheet or `--assay` gave each sample; "" where they gave none."""
    return np.array([_DECLARED.get(assay.kind, "") for assay in cohort.assays], object)


def _outside_their_panels(cohort: MutationCohort) -> Iterator[tuple[int, str]]:
    """Each sample that has most of its variants outside the panel that it declares, with the reason."""
    for assay, rows in rows_by_assay(cohort.assays).items():
        if cohort.layout.genome and _DECLARED.get(assay.kind) == PANEL and assay.targets:
            variants = cohort.variant_table.of_samples(rows)
            is_stray = _inside(assay.targets.widened(_NEAR_TARGETS).merged(), variants.place) == 0
            strays, sizes = np.bincount(variants.sample[is_stray], minlength=len(rows)), np.diff(variants.offsets)
            for at in np.flatnonzero((strays >= _FEWEST_STRAYS) & (2 * strays > sizes)):
                found = f"{strays[at]:,} of the {sizes[at]:,} variants lie outside the targets of {assay.name}"
                yield rows[at], f"{found}; check the assay and the build"


def _on_the_other_build(cohort: MutationCohort) -> Iterator[tuple[int, str]]:
    """An exome or a panel that is read on the wrong build misses the exons, and would pass for a whole genome."""
    genome, as_genome = cohort.layout.genome, guess_assays(cohort) == GENOME
    for other in BUILDS.keys() - {genome.name} if genome and as_genome.any() else ():
        for at in np.flatnonzero(as_genome & ~_possible_on(cohort, other)[:, ASSAYS.index(GENOME)]):
            yield (
                int(at),
                f"the SNVs miss the exons of this build and lie in those of {other}; check the build (--build)",
            )


def wrong_assays(cohort: MutationCohort, accepted: list[str]) -> Texts:
    """For each sample, why it is of none of the `accepted` assays, or "". With none named, all are accepted."""
    reasons = np.full(len(cohort), "", object)
    if not accepted:
        return reasons
    wanted = f"the model is for {' or '.join(accepted)} data"
    possible, declared = possible_assays(cohort).copy(), declared_assays(cohort)
    possible[declared == PANEL, ASSAYS.index(PANEL)] |= possible[declared == PANEL, ASSAYS.index(EXOME)]  # any genes
    for at in np.flatnonzero(~possible[:, np.isin(ASSAYS, accepted)].any(axis=1)):
        against = f"the assay is given as {declared[at]}; check --assay or the sheet" if declared[at] else wanted
        reasons[at] = f"the SNVs lie as in {' or '.join(np.array(ASSAYS)[possible[at]])} data, and {against}"
    for row, reason in (*_outside_their_panels(cohort), *_on_the_other_build(cohort)):
        reasons[row] = reason
    for at in np.flatnonzero(~np.isin(declared, ["", *accepted])):
        advice = "`predict auto` picks a model that fits" if cohort.layout.genome else "give its calls, not a spectrum"
        reasons[at] = f"the assay is given as {declared[at]}, and {wanted}; {advice}"
    return reasons
