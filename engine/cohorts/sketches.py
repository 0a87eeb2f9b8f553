"""Recognising a tumour under another name, from a sketch that does not hold its data.

A sketch is 32 keys of 16 bits. Each is a hash of several facts about the sample together: the places of three SNVs, or
the rough values of many channels or probes. Which facts depends on the key's number, not on the sample's name, so two
copies that differ a little still share many keys (locality-sensitive hashing). No key stands for a single call.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Floats, Integers, offsets_of, ranges, read_only, to_numpy
from oncorigin.engine.cohorts.base import Cohort
from oncorigin.engine.cohorts.methylation import MethylationCohort, ProbeLayout
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.genome.stretches import places_of
from oncorigin.engine.jit import kernel, u64
from oncorigin.engine.sampling.kernels.subsets import absorb
from oncorigin.engine.variants.table import CONTEXTS, NO_CONTEXT

# Stored models hold keys, so nothing that they are made by may change.
KEYS = 32
PLACES, SPECTRUM, BETAS = "places", "spectrum", "betas"
_CHANNELS_A_KEY, _PROBES_A_KEY = 48, 16
_FEWEST_CHANNELS = 40  # a spectrum with fewer in use is matched only whole
_FEWEST_SNVS = 10  # two donors can well have the same spectrum of fewer

_TWIN_KEYS = 3  # two unrelated samples share as many by chance once in 10**10
_COPY_KEYS, _COPY_SNVS = 16, 30  # samples this alike and this large are one tumour, even before hotspots are known
_HOTSPOT_TUMOURS = 3
_MOST_HOTSPOTS, _MOST_SNVS_COMPARED = 200_000, 10_000_000
_MOST_PROBES = 256
_MOST_SHARERS = 100  # a key that more samples have tells nothing


@kernel
def _place_keys(chromosomes: Integers, positions: Integers, offsets: Integers, hotspots: Integers) -> Integers:
    """Each key orders the genome in its own way, and hashes the sample's first three SNVs outside hotspots."""
    keys = np.zeros((len(offsets) - 1, KEYS), np.uint16)
    orders = np.array([absorb(1, key) | u64(1) for key in range(KEYS)])
    first, last = np.empty((3, KEYS), np.uint64), ~u64(0)
    for sample in range(len(keys)):
        first[:] = last
        for snv in range(offsets[sample], offsets[sample + 1]):
            place = np.int64(chromosomes[snv]) << 32 | np.int64(positions[snv])
            mixed, is_early = absorb(2, place), False
            for key in range(KEYS):
                is_early |= mixed * orders[key] < first[2, key]
            if not is_early or hotspots[np.searchsorted(hotspots, place)] == place:
                continue
            for key in range(KEYS):
                rank = mixed * orders[key]
                for slot in range(3):  # insert it in order; a second allele at one place is passed over
                    if rank == first[slot, key]:
                        break
                    if rank < first[slot, key]:
                        rank, first[slot, key] = first[slot, key], rank
        for key in range(KEYS if first[2, 0] != last else 0):
            keys[sample, key] = absorb(absorb(first[0, key], first[1, key]), first[2, key]) % u64(65535) + u64(1)
    return keys


@kernel
def _value_keys(values: Floats, per_key: int) -> Integers:
    """Each key hashes some columns, rounded to whole numbers on a grid of its own. A NaN among them leaves it 0."""
    keys, width = np.zeros((len(values), KEYS), np.uint16), values.shape[1]
    for key in range(KEYS):
        draws = np.array([absorb(absorb(3, key), column) for column in range(width)])
        columns, shifts = np.argsort(draws)[:per_key], (draws % u64(1024)) / 1024
        for sample in range(len(values)):
            mixed, is_whole = u64(key), True
            for column in columns:
                value = values[sample, column]
                is_whole &= value == value
                mixed = absorb(mixed, np.int64(value + shifts[column]) if is_whole else 0)
            keys[sample, key] = mixed % u64(65535) + u64(1) if is_whole else u64(0)
    return keys


def _keys_of_places(cohort: MutationCohort, hotspots: Integers) -> Integers:
    chromosomes, positions = (read_only(to_numpy(cohort.tables["snvs"], name)) for name in ("chromosome", "position"))
    ended = np.append(hotspots, np.iinfo(np.int64).max)
    return _place_keys(chromosomes, positions, offsets_of(cohort.sizes), ended)


def _keys_of_spectra(cohort: MutationCohort) -> Integers:
    """On the scale of square roots, counting noise is the same in every channel, and a few calls are far less."""
    by_context = np.diff(cohort.edges.astype(np.int64)).reshape(len(cohort), -1, CONTEXTS)
    counts = by_context[:, :, :NO_CONTEXT].reshape(len(cohort), -1).astype(np.float64)
    is_rich = np.count_nonzero(counts, axis=1) >= _FEWEST_CHANNELS
    keys = np.where(is_rich[:, None], _value_keys(np.sqrt(counts), _CHANNELS_A_KEY), _value_keys(counts, 96))
    return keys * (counts.sum(axis=1) >= _FEWEST_SNVS)[:, None]


def _keys_of_betas(cohort: MethylationCohort, probes: tuple[str, ...]) -> Integers:
    """The arcsine spreads out the ends of the scale, where most betas lie."""
    betas = cohort.matching(ProbeLayout(probes)).betas.astype(np.float64)
    return _value_keys(8 * np.arcsin(np.sqrt(betas.clip(0, 1))), _PROBES_A_KEY) * (len(probes) >= _PROBES_A_KEY)


def matching_pairs(ours: Integers, theirs: Integers, least: int = _TWIN_KEYS) -> tuple[Integers, Integers]:
    """The rows of two sets of keys that have at least `least` keys in common."""
    pairs = []
    for own, other in zip(ours.T, theirs.T, strict=True):
        order = np.argsort(other, kind="stable")
        holders = np.bincount(other, minlength=2**16)
        counts = np.where((own > 0) & (holders[own] <= _MOST_SHARERS), holders[own], 0)
        partners = order[ranges(offsets_of(holders)[own], counts)]
        pairs.append(np.repeat(np.arange(len(own)), counts) * len(theirs) + partners)
    distinct, shared = np.unique(np.concatenate(pairs), return_counts=True)
    return np.divmod(distinct[shared >= least], len(theirs))


def _hotspots(cohort: MutationCohort) -> Integers:
    """The places at which several tumours have an SNV. Copies of one tumour count once, or it would be all hotspots."""
    keys = _keys_of_places(cohort, np.zeros(0, np.int64)) * (cohort.sizes >= _COPY_SNVS)[:, None]
    one, other = matching_pairs(keys, keys, _COPY_KEYS)
    rows = np.setdiff1d(np.arange(len(cohort)), other[one < other])
    rows = rows[np.argsort(cohort.sizes[rows], kind="stable")]
    rows = rows[cohort.sizes[rows].cumsum() <= _MOST_SNVS_COMPARED]
    snvs = ranges(offsets_of(cohort.sizes)[rows], cohort.sizes[rows])
    places = places_of(*(to_numpy(cohort.tables["snvs"], name)[snvs] for name in ("chromosome", "position")))
    donors = np.repeat(np.unique(cohort.donors, return_inverse=True)[1][rows], cohort.sizes[rows])
    pairs = np.sort(places << 24 | donors)
    places, tumours = np.unique(pairs[np.diff(pairs, prepend=-1) > 0] >> 24, return_counts=True)
    commonest = np.argsort(-tumours, kind="stable")[: min(np.sum(tumours >= _HOTSPOT_TUMOURS), _MOST_HOTSPOTS)]
    return np.sort(places[commonest])


def _telling_probes(cohort: MethylationCohort) -> tuple[str, ...]:
    """Those that vary most, by up to 200 samples. Missing values count as average, so gaps count against a probe."""
    betas = cohort.betas[:: len(cohort) // 200 + 1]
    means = np.nansum(betas, axis=0) / np.count_nonzero(~np.isnan(betas), axis=0).clip(1)
    columns = np.argsort(-np.nansum((betas - means) ** 2, axis=0), kind="stable")[:_MOST_PROBES]
    return tuple(cohort.layout.names[column] for column in np.sort(columns))


@dataclass(frozen=True)
class Sketches:
    """The sketches of some samples, and what it takes to sketch others in the same way.

    >>> Sketches.of(cohort.subset(range(3))).recognise(cohort).nonzero()[0].tolist()
    [0, 1, 2]
    """

    rule: str
    hotspots: Integers
    probes: tuple[str, ...]
    keys: Integers  # (samples, KEYS); 0 where a sample has too little data for one

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        nothing = np.zeros(0, np.int64)
        if isinstance(cohort, MethylationCohort):
            empty = cls(BETAS, nothing, _telling_probes(cohort), nothing)
        elif isinstance(cohort, MutationCohort) and "snvs" in cohort.tables:
            empty = cls(PLACES, _hotspots(cohort), (), nothing)
        else:
            empty = cls(SPECTRUM, nothing, (), nothing)
        return replace(empty, keys=empty.keys_of(cohort))

    def keys_of(self, cohort: Cohort) -> Integers:
        if isinstance(cohort, MethylationCohort) and self.rule == BETAS:
            return _keys_of_betas(cohort, self.probes)
        if isinstance(cohort, MutationCohort) and self.rule == SPECTRUM:
            return _keys_of_spectra(cohort)
        if isinstance(cohort, MutationCohort) and self.rule == PLACES and "snvs" in cohort.tables:
            return _keys_of_places(cohort, self.hotspots)
        return np.zeros((len(cohort), KEYS), np.uint16)

    def recognise(self, cohort: Cohort) -> Flags:
        """Which of a cohort's samples are twins of one of these."""
        return np.isin(np.arange(len(cohort)), matching_pairs(self.keys_of(cohort), self.keys)[0])

    def to_table(self) -> pa.Table:
        """One row. The keys are sorted, so that nothing ties a sketch to a name."""
        keys = np.unique(self.keys[self.keys.any(axis=1)], axis=0).astype("<u2").tobytes()
        return pa.table(
            {
                "rule": [self.rule],
                "hotspots": pa.array([self.hotspots], pa.list_(pa.int64())),
                "probes": pa.array([self.probes], pa.list_(pa.string())),
                "keys": pa.array([keys], pa.large_binary()),
            }
        )

    @classmethod
    def from_table(cls, table: pa.Table) -> list[Self]:
        """One for each row."""
        return [
            cls(
                row["rule"],
                np.array(row["hotspots"], np.int64),
                tuple(row["probes"]),
                np.frombuffer(row["keys"], "<u2").reshape(-1, KEYS),
            )
            for row in table.to_pylist()
        ]


def twin_pairs(cohort: Cohort) -> tuple[Integers, Integers]:
    """The rows of the samples that seem to be one tumour: the earlier of each pair, and the later.

    >>> len(twin_pairs(cohort)[0])
    0
    """
    keys = Sketches.of(cohort).keys
    one, other = matching_pairs(keys, keys)
    return one[one < other], other[one < other]
