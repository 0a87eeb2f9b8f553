"""What the default model estimates from whole training tumours: regional profiles and hotspots."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.special import rel_entr

from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.builds import CHROMOSOMES, Region
from oncorigin.engine.sampling.plans import Copies


def with_hotspots(cohort: MutationCohort, rows: np.ndarray, least_donors: int, most: int) -> Layout:
    """The cohort's layout, plus the positions inside its genes that many of these samples' donors share."""
    layout = cohort.layout
    if not layout.regions or not most:
        return layout
    donors = np.full(len(cohort), -1)
    donors[rows] = np.unique(cohort.donors[rows], return_inverse=True)[1]
    owners, places = cohort.places_in_genes()
    pairs = np.unique((places << 20 | donors[owners])[donors[owners] >= 0])
    places, counts = np.unique(pairs >> 20, return_counts=True)
    best = np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts >= least_donors))]
    hotspots = []
    for chromosome, position in (divmod(place, 2**32) for place in np.sort(places[best]).tolist()):
        gene = next(name for name, on, start, end in layout.regions if on == chromosome and start <= position <= end)
        hotspots.append(Region(f"{gene} {CHROMOSOMES[chromosome]}:{position}", chromosome, position, position))
    return layout.with_hotspots(hotspots)


def capped_sums(
    cohort: MutationCohort, rows: np.ndarray, groups: np.ndarray, count: int, threads: int | None
) -> np.ndarray:
    """The summed counts of each group of samples, with hypermutators scaled down to an ordinary burden."""
    weights, group_of = np.zeros(len(cohort)), np.zeros(len(cohort), np.int64)
    group_of[rows] = groups
    for name in set(cohort.labels[rows]):
        own = rows[cohort.labels[rows] == name]
        weights[own] = np.minimum(1, np.quantile(cohort.sizes[own], 0.75) / cohort.sizes[own].clip(1))
    sums = np.zeros((count, cohort.layout.width), np.float32)
    for batch in cohort.draws(Copies(rows), threads=threads):
        for sample, counts in zip(batch.sample, batch.counts, strict=True):
            sums[group_of[sample]] += np.float32(weights[sample]) * counts
    return sums


def log_ratios(sums: np.ndarray, levels: Sequence[Sequence[float]]) -> np.ndarray:
    """(bins, levels x types): the log of each type's share of SNVs in a bin over the average type's.

    A level is (smoothing in bins, prior SNVs in an average bin). The prior shrinks a ratio toward 1.
    """
    totals = sums.sum(axis=1, keepdims=True) + 1
    weights = np.sqrt(totals)
    common = ((sums + 1 / sums.shape[1]) / totals * weights).sum(axis=0) / weights.sum()
    columns = []
    for smoothing, prior in levels:
        observed, expected = sums, totals * common
        if smoothing:  # as sums over the window, so that the prior means the same at every level
            observed, expected = (gaussian_filter1d(part, smoothing) * smoothing * 2.5 for part in (observed, expected))
        ratio = (observed + prior) / (expected + prior)
        columns.append(np.log(ratio / (ratio * common).sum(axis=1, keepdims=True)))
    return np.concatenate(columns).T.astype(np.float32)


def most_telling(counts: np.ndarray, totals: np.ndarray, most: int) -> np.ndarray:
    """The columns of (types, genes) whose counts follow the types' totals least, by the G statistic, in order."""
    expected = np.outer(totals / totals.sum(), counts.sum(axis=0))
    return np.sort(np.argsort(-rel_entr(counts, expected).sum(axis=0), kind="stable")[:most])
