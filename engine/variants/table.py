"""The variant table: every variant of a cohort, by sample.

It is held in two Arrow tables, since SNVs are nearly all of a genome's variants and need only six bytes each. Within a
sample the SNVs come first, in order of channel, and then the indels. A multi-base change has a row for each changed
base, so that no count depends on how a caller wrote it.
"""

from __future__ import annotations  # for `inspect` and notebooks: some are of modules that load later

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Floats, Integers, offsets_of, ranges, to_numpy
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.genome.stretches import places_of

if TYPE_CHECKING:
    import polars as pl

KINDS = ("snv", "multi_base", "insertion", "deletion")
SNV, MULTI_BASE, INSERTION, DELETION = range(4)
NO_CONTEXT = 16
CONTEXTS = NO_CONTEXT + 1  # each of the six substitution classes has 16 contexts, then its SNVs without one
GROUPS = 6 * CONTEXTS
# What stands for "not known" in each column that a cohort has only if its files did.
OPTIONAL = {
    "allele_fraction": np.nan,
    "depth": 0,
    "consequence": 0,
    "outer_context": NO_CONTEXT,
    "protein_change": None,
}


def _joined(tables: Sequence[pa.Table]) -> pa.Table:
    """One table under another. An optional column that some lack is unknown in those."""
    joined = pa.concat_tables(map(_with_plain_text, tables), promote_options="permissive")
    for name, unknown in OPTIONAL.items():
        if name in joined.column_names and unknown is not None:
            joined = joined.set_column(joined.column_names.index(name), name, joined[name].fill_null(unknown))
    return joined.combine_chunks()


def _with_plain_text(table: pa.Table) -> pa.Table:
    if "protein_change" not in table.column_names:
        return table
    return table.drop_columns("protein_change").append_column("protein_change", table["protein_change"].cast("string"))


def _with_samples(indels: pa.Table, samples: Integers) -> pa.Table:
    return indels.set_column(indels.column_names.index("sample"), "sample", pa.array(samples.astype(np.uint32)))


@dataclass(frozen=True, eq=False)
class VariantTable:
    """What a block reads. Each array has an entry for every variant, unless it says that it is by sample."""

    genome: Genome | None  # None for spectra, whose SNVs have only a channel
    edges: Integers  # (samples, GROUPS + 1): where each class and context starts among a sample's SNVs
    snvs: pa.Table | None
    indels: pa.Table | None
    indels_stored: Flags  # by sample; False where the number of indels is not known
    names: Sequence[str] = ()  # of the samples, where the table is a cohort's

    def __len__(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def snv_counts(self) -> Integers:
        """By sample."""
        return self.edges[:, -1].astype(np.int64)

    @cached_property
    def indel_counts(self) -> Integers:
        """By sample."""
        samples = to_numpy(self.indels, "sample") if self.indels else np.arange(0)
        return np.bincount(samples, minlength=len(self.edges))

    @cached_property
    def offsets(self) -> Integers:
        """Sample s has the variants `offsets[s]:offsets[s + 1]`."""
        return offsets_of(self.snv_counts + self.indel_counts)

    @cached_property
    def is_indel(self) -> Flags:
        counts = np.stack([self.snv_counts, self.indel_counts], axis=1).ravel()
        return np.repeat(np.tile([False, True], len(self.edges)), counts)

    def _interleaved[Array: np.ndarray](self, of_snvs: Array, of_indels: Array | float) -> Array:
        if not self.indels:
            return of_snvs
        values = np.empty_like(of_snvs, shape=len(self))
        values[~self.is_indel], values[self.is_indel] = of_snvs, of_indels
        return values

    def _column(self, name: str, dtype: type, unknown: float | None = None) -> np.ndarray:
        def of(table: pa.Table | None, counts: Integers) -> np.ndarray:
            if table is None or name not in table.column_names:
                return np.full(counts.sum(), unknown, dtype)
            return (table[name].cast("string").to_numpy() if dtype is object else to_numpy(table, name)).astype(dtype)

        return self._interleaved(of(self.snvs, self.snv_counts), of(self.indels, self.indel_counts))

    def has(self, column: str) -> bool:
        """Whether any file gave this one of the `OPTIONAL` columns."""
        return any(table is not None and column in table.column_names for table in (self.snvs, self.indels))

    @cached_property
    def sample(self) -> Integers:
        return np.repeat(np.arange(len(self.edges), dtype=np.int32), self.snv_counts + self.indel_counts)

    @cached_property
    def chromosome(self) -> Integers:
        """From 0 for chromosome 1, to 22 for X and 23 for Y."""
        return self._column("chromosome", np.uint8, 0)

    @cached_property
    def position(self) -> Integers:
        """From 1. As in a MAF, a deletion is at its first base, and an insertion at the base before it."""
        return self._column("position", np.uint32, 0)

    @property
    def place(self) -> Integers:
        return places_of(self.chromosome, self.position)

    @cached_property
    def alleles(self) -> Integers:
        """An SNV's 4 x REF + ALT, with A, C, G, T as 0 to 3; 0 for an indel."""
        return self._column("alleles", np.uint8, 0)

    @cached_property
    def _group(self) -> Integers:
        groups = np.tile(np.arange(GROUPS, dtype=np.int16), len(self.edges))
        return self._interleaved(np.repeat(groups, np.diff(self.edges).astype(np.int64).ravel()), -1)

    @cached_property
    def substitution(self) -> Integers:
        """An SNV's class, from 0 for C>A to 5 for T>G; -1 for an indel."""
        return self._group // CONTEXTS

    @cached_property
    def channel(self) -> Integers:
        """An SNV's place among the 96 channels; -1 for an indel, or without a context."""
        return np.where(self._group % CONTEXTS == NO_CONTEXT, -1, self._group - self.substitution)

    def indel_allele(self, which: str) -> pa.ChunkedArray:
        """`ref` or `alt` of each indel, without the bases that the two share."""
        return self.indels[which] if self.indels else pa.chunked_array([], pa.string())

    @cached_property
    def length_change(self) -> Integers:
        """The bases that a variant adds: 0 for an SNV, and negative for a deletion."""
        import pyarrow.compute as pc

        ref, alt = (pc.binary_length(self.indel_allele(which)).to_numpy() for which in ("ref", "alt"))
        return self._interleaved(np.zeros(self.snv_counts.sum(), np.int32), alt - ref)

    @cached_property
    def runs(self) -> tuple[Integers, Integers]:
        """The SNVs in order of sample and place, and whether each directly follows the one before it."""
        rows = np.flatnonzero(~self.is_indel)
        keys = (self.sample[rows].astype(np.int64) << 37) + self.place[rows]
        order = np.argsort(keys, kind="stable")
        return rows[order], (np.diff(keys[order], prepend=-2) == 1).astype(np.int8)

    @cached_property
    def kind(self) -> Integers:
        """The place in `KINDS`. An SNV beside another of its sample is part of a multi-base change."""
        kinds = np.select([self.length_change > 0, self.length_change < 0], [INSERTION, DELETION], SNV).astype(np.int8)
        rows, follows = self.runs
        kinds[rows[(follows | np.roll(follows, -1)) > 0]] = MULTI_BASE
        return kinds

    @cached_property
    def allele_fraction(self) -> Floats:
        return self._column("allele_fraction", np.float32, np.nan)

    @cached_property
    def depth(self) -> Integers:
        return self._column("depth", np.uint32, 0)

    @cached_property
    def consequence(self) -> Integers:
        """The place in `consequences.CONSEQUENCES`; 0 where the file did not say."""
        return self._column("consequence", np.uint8, 0)

    @cached_property
    def outer_context(self) -> Integers:
        """4 x the second base to the left + the second to the right, on the forward strand; or `NO_CONTEXT`."""
        return self._column("outer_context", np.uint8, NO_CONTEXT)

    @cached_property
    def protein_change(self) -> np.ndarray:
        """As the file wrote it; None where it did not."""
        return self._column("protein_change", object)

    def any_in_sample(self, flags: Flags) -> Flags:
        """By sample: whether it has a flagged variant, or no variant at all, which leaves nothing unknown."""
        return (np.bincount(self.sample[flags], minlength=len(self.edges)) > 0) | (np.diff(self.offsets) == 0)

    def to_polars(self) -> pl.DataFrame:
        """A row for each variant. See `Cohort.variants` for the columns."""
        from oncorigin.engine.variants.frame import variant_frame

        return variant_frame(self)

    def where(self, keep: Flags) -> Self:
        """The same samples, with only the flagged variants."""
        of_snvs = keep & ~self.is_indel
        groups = self.sample[of_snvs].astype(np.int64) * (GROUPS + 1) + self._group[of_snvs] + 1
        edges = np.bincount(groups, minlength=self.edges.size).reshape(self.edges.shape).cumsum(axis=1, dtype=np.uint32)
        snvs = None if self.snvs is None else self.snvs.filter(keep[~self.is_indel])
        indels = None if self.indels is None else self.indels.filter(keep[self.is_indel])
        return type(self)(self.genome, edges, snvs, indels, self.indels_stored)

    def of_samples(self, samples: Integers) -> Self:
        """These samples, in this order."""

        def rows_of(counts: Integers) -> Integers:
            return ranges(offsets_of(counts)[samples], counts[samples])

        snvs = None if self.snvs is None else self.snvs.take(rows_of(self.snv_counts))
        indels = self.indels
        if indels is not None:
            owners = np.repeat(np.arange(len(samples)), self.indel_counts[samples])
            indels = _with_samples(indels.take(rows_of(self.indel_counts)), owners)
        return type(self)(self.genome, self.edges[samples], snvs, indels, self.indels_stored[samples])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The samples of each part in turn. If one has no positions, the whole has none."""
        edges = np.concatenate([part.edges for part in parts])
        if any(part.snvs is None for part in parts):
            return cls(None, edges, None, None, np.zeros(len(edges), bool))
        indels = [
            _with_samples(part.indels, to_numpy(part.indels, "sample") + first)
            for part, first in zip(parts, offsets_of(np.array([len(part.edges) for part in parts])), strict=False)
            if part.indels is not None
        ]
        stored = np.concatenate([part.indels_stored for part in parts])
        snvs = _joined([part.snvs for part in parts])
        return cls(parts[0].genome, edges, snvs, _joined(indels) if indels else None, stored)
