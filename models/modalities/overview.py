"""What a cohort's page shows of each sample, for each kind of data."""

from dataclasses import dataclass

import numpy as np

from oncorigin.engine.arrays import Flags, Floats, Integers, to_numpy
from oncorigin.engine.cohorts.methylation import MethylationCohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.cohorts.sketches import twin_pairs
from oncorigin.engine.genome.channels import CHANNELS, CLASSES
from oncorigin.engine.variants.table import CONTEXTS, NO_CONTEXT

_TELLING_SNVS = 100  # with fewer, a spectrum is mostly chance
_BETA_STEPS = 20
_MOST_PROBES, _FEWEST_PROBES = 1000, 200  # to compare arrays on, and to find near copies with
_MOST_COMPARED = 20_000  # samples, each with every other
_REPLICATE_DISTANCE = 0.05  # root mean square difference of betas


@dataclass(frozen=True)
class Overview:
    """Every array has a row a sample."""

    block: str  # `spectrum` or `probes`, which chooses how `profiles` are drawn
    profile_names: list[str]
    profiles: Floats  # shares of the channels, or of ranges of beta
    points: Floats  # like samples lie in like directions
    telling: Flags  # whether a sample has enough data for its point to mean much
    dropped: dict[str, Integers]  # records, by reason
    records: Integers
    duplicates: Integers  # (pairs, 2) rows


def _shares(counts: np.ndarray) -> Floats:
    return (counts / counts.sum(axis=1, keepdims=True).clip(1)).astype(np.float32)


def mutation_overview(cohort: MutationCohort) -> Overview:
    by_context = np.diff(cohort.edges.astype(np.int64)).reshape(len(cohort), len(CLASSES), CONTEXTS)
    has_contexts = 2 * cohort.without_context.sum() < cohort.sizes.sum()
    counts = by_context[:, :, :NO_CONTEXT].reshape(len(cohort), -1) if has_contexts else by_context.sum(axis=2)
    tally = {reason: to_numpy(cohort.tables["tally"], reason) for reason in cohort.tables["tally"].column_names}
    return Overview(
        "spectrum",
        list(CHANNELS if has_contexts else CLASSES),
        profiles=_shares(counts),
        points=_shares(counts),
        telling=counts.sum(axis=1) >= _TELLING_SNVS,
        dropped={reason: records for reason, records in tally.items() if reason != "used" and records.any()},
        records=np.sum(list(tally.values()), axis=0),
        duplicates=np.stack(twin_pairs(cohort), axis=1),
    )


def methylation_overview(cohort: MethylationCohort) -> Overview:
    steps = (row[~np.isnan(row)] * _BETA_STEPS for row in cohort.betas)
    counts = np.array([np.bincount(row.astype(int).clip(0, _BETA_STEPS - 1), minlength=_BETA_STEPS) for row in steps])
    betas = cohort.betas[:, _most_variable(cohort.betas)]
    seen = ~np.isnan(betas)
    filled = np.where(seen, betas, np.nansum(betas, axis=0) / seen.sum(axis=0).clip(1)).astype(np.float32)
    telling = 2 * seen.sum(axis=1) > betas.shape[1]
    # Sketches find copies of one array. A second array of the same DNA differs more, and needs the betas.
    replicates = np.flatnonzero(telling)[_replicates(filled[telling], seen[telling])]
    return Overview(
        "probes",
        [f"{step / _BETA_STEPS:g} to {(step + 1) / _BETA_STEPS:g}" for step in range(_BETA_STEPS)],
        profiles=_shares(counts),
        points=filled - filled.mean(axis=1, keepdims=True),  # so that a cosine is a correlation
        telling=telling,
        dropped={},
        records=cohort.sizes,
        duplicates=np.unique(np.concatenate([np.stack(twin_pairs(cohort), axis=1), replicates]), axis=0),
    )


def _most_variable(betas: Floats) -> Integers:
    """The probes that vary most, by up to 100 samples. One that most of them lack comes last."""
    some = betas[:: len(betas) // 100 + 1]
    seen = np.count_nonzero(~np.isnan(some), axis=0).clip(1)
    spread = np.nansum((some - np.nansum(some, axis=0) / seen) ** 2, axis=0) / seen
    return np.sort(np.argsort(-spread + (2 * seen <= len(some)), kind="stable")[:_MOST_PROBES])


def _replicates(betas: Floats, seen: Flags) -> Integers:
    """Pairs of arrays that are as close as two of one DNA, and far closer than two at random."""
    if betas.shape[1] < _FEWEST_PROBES or not 1 < len(betas) <= _MOST_COMPARED:
        return np.empty((0, 2), np.int64)
    squares, nearest = np.vecdot(betas, betas), np.empty(len(betas), np.int64)
    for first in range(0, len(betas), 1000):
        distances = squares - 2 * betas[first : first + 1000] @ betas.T
        np.fill_diagonal(distances[:, first:], np.inf)
        nearest[first : first + 1000] = distances.argmin(axis=1)
    both = seen & seen[nearest]
    distance = np.sqrt(((betas - betas[nearest]) ** 2 * both).sum(axis=1) / both.sum(axis=1))
    usual = np.sqrt(2 * betas.var(axis=0).mean())  # between two samples at random
    close = np.flatnonzero(distance < min(_REPLICATE_DISTANCE, usual / 3))
    return np.sort(np.stack([close, nearest[close]], axis=1), axis=1)
