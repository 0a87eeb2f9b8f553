"""Single variants that recur among donors, such as KRAS G12D or those of TERT's promoter."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from oncorigin.engine.arrays import Flags, Integers, Texts
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.block import Block
from oncorigin.engine.genome.assays import Assay
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES, Genome
from oncorigin.engine.genome.channels import CLASSES
from oncorigin.engine.genome.exons import genes_at
from oncorigin.engine.variants.table import VariantTable

_CHANGE_BITS = 12
_NO_LENGTH_CHANGE = 1 << _CHANGE_BITS - 1


class HasVariants(Protocol):
    @property
    def variant_table(self) -> VariantTable: ...

    @property
    def donors(self) -> Texts: ...


def _keys(variants: VariantTable) -> Integers:
    """A variant's place, then its change: an SNV's class, which is the same on either strand, or an indel's length."""
    lengths = variants.length_change.clip(-2000, 2000) + _NO_LENGTH_CHANGE
    return variants.place << _CHANGE_BITS | np.where(variants.is_indel, lengths, variants.substitution)


def _plain_label(key: int) -> str:
    chromosome, position = divmod(key >> _CHANGE_BITS, 2**32)
    change = key % 2**_CHANGE_BITS
    added = change - _NO_LENGTH_CHANGE
    text = CLASSES[change] if change < len(CLASSES) else f"{'ins' if added > 0 else 'del'}{abs(added)}"
    return f"{CHROMOSOMES[chromosome]}:{position} {text}"


def _labels(variants: VariantTable, keys: Integers, rows: Integers, columns: Integers) -> tuple[str, ...]:
    """The gene and the commonest protein change that the files gave, or else the place and the change."""
    changes = [Counter[str]() for _ in keys]
    for column, change in zip(columns.tolist(), variants.protein_change[rows], strict=True):
        if change:
            changes[column][change.removeprefix("p.")] += 1
    places, genome = keys >> _CHANGE_BITS, variants.genome
    genes = (
        genes_at(genome, places >> 32, places & 0xFFFFFFFF) if genome and genome.name in BUILDS else [""] * len(keys)
    )
    labels = [
        f"{gene} {seen.most_common(1)[0][0] if seen and gene else _plain_label(key)}".strip()
        for gene, seen, key in zip(genes, changes, keys.tolist(), strict=True)
    ]
    uses = Counter(labels)  # two base changes can make one protein change
    return tuple(
        label if uses[label] == 1 else f"{label} ({_plain_label(key)})"
        for label, key in zip(labels, keys.tolist(), strict=True)
    )


@dataclass(frozen=True, repr=False)
class Hotspots(Block):
    """A column for each of some recurrent variants. `Hotspots.learn` finds them."""

    labels: tuple[str, ...]
    keys: tuple[tuple[str, tuple[int, ...]], ...]  # for each build, each hotspot's place and change; -1 if it has none

    name = "hotspots"

    @classmethod
    def default(cls, genome: Genome | None) -> Self:
        raise InputError("hotspots are learned from training donors: `oncorigin.blocks.Hotspots.learn(cohort, rows)`")

    @classmethod
    def learn(cls, cohort: HasVariants, rows: Integers, least_donors: int = 4, most: int = 1000) -> Self:
        """The `most` commonest variants that `least_donors` donors share among the samples `rows`.

        Give only training samples as `rows`, as positions or a mask, or the test samples will have chosen the features.
        """
        variants, donors = cohort.variant_table, np.full(len(cohort.donors), -1)
        if not variants.genome:
            raise InputError("hotspots need positions, and the cohort has only spectra")
        donors[rows] = np.unique(cohort.donors[rows], return_inverse=True)[1]
        used = np.flatnonzero(donors[variants.sample] >= 0)
        keys, which, carriers = np.unique(_keys(variants)[used], return_inverse=True, return_counts=True)
        used, which = (column[carriers[which] >= least_donors] for column in (used, which))
        shared = np.bincount(np.unique(which << 20 | donors[variants.sample[used]]) >> 20, minlength=len(keys))
        chosen = np.sort(np.argsort(-shared, kind="stable")[: min(most, np.count_nonzero(shared >= least_donors))])
        is_chosen = np.isin(which, chosen)
        labels = _labels(variants, keys[chosen], used[is_chosen], np.searchsorted(chosen, which[is_chosen]))
        return cls(labels, ((variants.genome.name, tuple(keys[chosen].tolist())),))

    def also_on(self, build: str, lift_places: Callable[[Integers], Integers]) -> Self:
        """The same hotspots, known on a second build too."""
        keys = np.array(self.keys[0][1], np.int64)
        places = lift_places(keys >> _CHANGE_BITS)
        lifted = np.where(places < 0, -1, places << _CHANGE_BITS | keys % 2**_CHANGE_BITS)
        return type(self)(self.labels, (*self.keys, (build, tuple(lifted.tolist()))))

    def _keys_on(self, genome: Genome | None) -> Integers:
        by_build, build = dict(self.keys), genome.name if genome else self.keys[0][0]
        if build not in by_build:
            raise InputError(f"the hotspots are on {' and '.join(by_build)}, and the calls on {build}")
        return np.array(by_build[build], np.int64)

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return self.labels

    def assign(self, variants: VariantTable) -> Integers:
        keys, own = np.r_[self._keys_on(variants.genome), -1], _keys(variants)
        order = np.argsort(keys)
        nearest = order[np.searchsorted(keys[order], own, "right") - 1]
        return np.where(keys[nearest] == own, nearest, -1)

    def covered(self, assay: Assay) -> Flags:
        places = self._keys_on(assay.genome).clip(1 << _CHANGE_BITS) >> _CHANGE_BITS
        return assay.contains(places >> 32, places & 0xFFFFFFFF, margin=10)
