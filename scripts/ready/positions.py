"""Each type's regional profile, from SNV counts that were summed over its tumours.

Sums say nothing of how one tumour differs from the next, and a model that assumed no difference would be far too sure
of a large sample. So a type is a cloud in the few directions in which the types differ. The clouds' sizes are the same
for every type. They were chosen on the training and validation donors of `genomes`, each scored by profiles made
without it.
"""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from oncorigin.engine.arrays import Floats, Integers, offsets_of
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.builds import AUTOSOMES, chromosome_code
from oncorigin.engine.genome.stretches import places_of
from scripts.ready.data import SPLIT, Data

_WINDOW, _PIECES = 100_000, 10
_LEAST_MAPPABLE = 0.5
# The variance between one type's tumours: in every direction; as a share of that between types; and toward an even
# spread, which is where false calls pull.
_OWN_VARIANCE, _SHARE_OF_BETWEEN, _TOWARD_EVEN = 1e-4, 0.15, 0.015
ANY_TISSUE, EVEN = "any tissue", "even"


class Profiles(NamedTuple):
    """The arrays of the same names in `GenomeNetwork`. `centres` and `spreads` have a row for each of `names`."""

    names: list[str]
    mappable: Floats
    common: Floats
    directions: Floats
    centres: Floats
    spreads: Floats
    shares: Floats  # (names, bins)


def _places(table: pl.DataFrame, column: str) -> Integers:
    codes = {name: chromosome_code(name) for name in table["chrom"].unique()}
    return places_of(table["chrom"].replace_strict(codes).to_numpy(), table[column].to_numpy())


def window_counts(data: Data) -> tuple[Integers, dict[str, Floats]]:
    """The windows' starts on GRCh38, and each type's SNVs in them without those of validation and test donors.

    Not every tumour of `genomes` is in the sums, so all are taken out, and the training donors are put back. That
    also gives a profile to the myeloid type, which the sums lack.
    """
    pooled = data.table("cohorts/pooled_density.grch38")
    pooled = pooled[np.argsort(_places(pooled, "start"))]
    starts = _places(pooled, "start")
    counts = {name: pooled[name].to_numpy().astype(float) for name in pooled.columns[2:]}
    calls = data.table("cohorts/genomes").join(data.sheet("cohorts/genomes"), on="sample")
    offsets = data.chain("GRCh38").lift_places(_places(calls, "pos")) - 1
    window = np.searchsorted(starts, offsets, "right") - 1
    calls = calls.with_columns(window=window).filter((window >= 0) & (offsets - starts[window] < _WINDOW))
    for (name,), own in sorted(calls.group_by("cancer_type")):
        every, training = (
            np.bincount(chosen["window"], minlength=len(starts))
            for chosen in (own, own.filter(pl.col(SPLIT) == "train"))
        )
        counts[name] = (counts.get(name, 0) - every).clip(0) + training
    return starts, counts


def _windows_to_bins(data: Data, starts: Integers, layout: Layout) -> sparse.csr_array:
    """(windows, bins): the share of each window that lies in each bin of the layout's build."""
    places = (starts[:, None] + np.arange(_WINDOW // _PIECES // 2, _WINDOW, _WINDOW // _PIECES)).ravel()
    assert layout.genome
    assert layout.bin_size
    if layout.genome.name != "GRCh38":
        places = data.chain(layout.genome.name).lift_places(places)
    kept = np.flatnonzero((places >= 0) & (places >> 32 < AUTOSOMES))
    bins = (
        offsets_of(np.array(layout.bins_per_chromosome))[places[kept] >> 32] + places[kept] % 2**32 // layout.bin_size
    )
    return sparse.csr_array((np.full(len(kept), 1 / _PIECES), (kept // _PIECES, bins)), (len(starts), layout.bins))


def _denoised(deviations: Floats, noise: Floats) -> Floats:
    """The best linear guess at each type's true deviations. One with few SNVs leans on those that it resembles."""
    values, vectors = np.linalg.eigh(deviations @ deviations.T - np.diag(noise))
    signal = vectors * values.clip(0) @ vectors.T
    return signal @ np.linalg.solve(signal + np.diag(noise), deviations)


def fit_profiles(data: Data, layout: Layout) -> Profiles:
    """Besides the types there is `ANY_TISSUE`, a cloud as wide as all of them together, and `EVEN`, for false calls."""
    starts, by_type = data.once("window counts", lambda: window_counts(data))
    to_bins = _windows_to_bins(data, starts, layout)
    mappable = to_bins.sum(axis=0) * _WINDOW / layout.bin_size
    used = mappable >= _LEAST_MAPPABLE
    mappable *= used
    counts = (np.array(list(by_type.values())) @ to_bins)[:, used]
    totals = counts.sum(axis=1)
    common = np.average(counts / totals[:, None], axis=0, weights=np.sqrt(totals))

    # On this scale, the counting noise of n SNVs has the variance 1 / n in every direction.
    scale = np.sqrt(common)
    types = _denoised((counts / totals[:, None] - common) / scale, used.sum() / totals)
    deviations = np.vstack([types, np.zeros_like(common), (mappable[used] / mappable.sum() - common) / scale])
    _, lengths, basis = np.linalg.svd(deviations, full_matrices=False)
    basis = basis[lengths > 1e-3].T
    *of_types, _, even = deviations @ basis
    between = np.transpose(of_types) @ np.array(of_types) / len(of_types)
    within, turn = np.linalg.eigh(_SHARE_OF_BETWEEN * between + _TOWARD_EVEN * np.outer(even, even))
    basis = basis @ turn
    centres = deviations @ basis
    variances = np.tile(within + _OWN_VARIANCE, (len(centres), 1))
    variances[-2:] += (centres[:-2] ** 2).mean(axis=0)

    directions, shares = np.zeros((layout.bins, basis.shape[1])), np.zeros((len(centres), layout.bins))
    directions[used] = basis * (mappable[used] / scale)[:, None]
    shares[:, used] = (common + deviations * scale).clip(0) / mappable[used]
    shares /= shares.sum(axis=1, keepdims=True)
    return Profiles([*by_type, ANY_TISSUE, EVEN], mappable, shares[-2], directions, centres, np.sqrt(variances), shares)
