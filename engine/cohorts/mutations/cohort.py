"""Making a cohort of mutations, counting it in blocks, and cutting it to assays."""

import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Self

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Integers, offsets_of, ranges, to_numpy, to_table
from oncorigin.engine.cohorts.drawing import Blocks, listed_blocks
from oncorigin.engine.cohorts.mutations import assays
from oncorigin.engine.cohorts.mutations.contents import MutationContents
from oncorigin.engine.cohorts.mutations.encoded import counted_tables, sampler_for, stored_hits, whole_batch
from oncorigin.engine.cohorts.mutations.whole import FEW_SAMPLES
from oncorigin.engine.cohorts.samples import Selection
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.block import Block, Hits, StoredBlock
from oncorigin.engine.features.blocks.substitutions import Spectrum
from oncorigin.engine.features.encoding import cell_map
from oncorigin.engine.features.layout import DEFAULT_BLOCKS, Layout
from oncorigin.engine.genome.assays import Assay, resolve_assay
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.sampling.batches import Batch
from oncorigin.engine.sampling.noise import NoiseSpectrum
from oncorigin.engine.sampling.sampler import MutationSampler
from oncorigin.engine.variants.details import details_table
from oncorigin.engine.variants.snvs import MOST_SNVS, Snvs
from oncorigin.engine.variants.table import GROUPS, NO_CONTEXT, VariantTable

if TYPE_CHECKING:
    pass


def _data_hashes(variants: VariantTable) -> Integers:
    """Stored models hold these, so the rule must not change."""
    if variants.snvs is None:
        return np.array([zlib.crc32(row.astype("<u8")) | int(row[-1]) << 32 for row in variants.edges], np.uint64)
    positions, runs = to_numpy(variants.snvs, "position"), pairwise(offsets_of(variants.snv_counts).tolist())
    return np.array([zlib.crc32(positions[low:high].data) | high - low << 32 for low, high in runs], np.uint64)


class MutationCohort(MutationContents):
    """Make one with `oncorigin.ingest`."""

    @classmethod
    def from_snvs(
        cls,
        sheet: pa.Table,
        snvs: Snvs,
        layout: Layout,
        tally: pa.Table,
        notes: Mapping[str, object],
        threads: int,
        indels: pa.Table | None = None,
    ) -> Self:
        """`snvs` must be sorted and free of repeats. Without `indels`, their number is unknown."""
        edges, columns = snvs.pack(threads)
        variants = VariantTable(
            layout.genome, edges, details_table(columns), indels, np.full(len(edges), indels is not None)
        )
        return cls._of(variants, {"sheet": sheet, "tally": tally}, layout, notes, threads)

    @classmethod
    def from_spectra(cls, sheet: pa.Table, counts: Integers, notes: Mapping[str, object]) -> Self:
        """`counts` has a row a sample and the 96 channels in order."""
        sizes = np.pad(counts.reshape(-1, 6, NO_CONTEXT), ((0, 0), (0, 0), (0, 1))).reshape(-1, GROUPS)
        edges = np.pad(sizes.cumsum(axis=1), ((0, 0), (1, 0)))
        tables = {"sheet": sheet, "tally": to_table(used=counts.sum(axis=1, dtype=np.int64))}
        return cls._of(
            VariantTable(None, edges, None, None, np.zeros(len(edges), bool)), tables, Layout.standard(None), notes
        )

    @classmethod
    def _of(
        cls,
        variants: VariantTable,
        tables: Mapping[str, pa.Table],
        layout: Layout,
        notes: Mapping[str, object],
        threads: int | None = None,
        hits: Mapping[str, Hits] | None = None,
    ) -> Self:
        if variants.snv_counts.max() > MOST_SNVS:
            name = tables["sheet"]["sample"][int(variants.snv_counts.argmax())]
            raise InputError(f"sample {name} has more than {MOST_SNVS:,} SNVs, the limit")
        samples = to_table(
            edges=variants.edges.astype(np.uint32),
            signature=_data_hashes(variants),
            indels_stored=variants.indels_stored.astype(np.uint8),
        )
        own = {
            name: table for name, table in (("snvs", variants.snvs), ("indels", variants.indels)) if table is not None
        }
        cohort = cls({**tables, "samples": samples, **own}, layout, notes)
        return cohort.with_tables(**counted_tables(cohort, layout, hits or {}, threads))

    def places_in_genes(self) -> tuple[Integers, Integers]:
        """The sample and the place of each SNV that is inside a gene or region."""
        at = np.flatnonzero(to_numpy(self.tables["cells"], "cell") >= cell_map(self.layout).direct)
        chromosomes, positions = (to_numpy(self.tables["snvs"], name)[at] for name in ("chromosome", "position"))
        return np.searchsorted(self.sizes.cumsum(), at, side="right"), chromosomes.astype(np.int64) << 32 | positions

    def recount(self, layout: Layout, threads: int | None = None) -> Self:
        """The same variants in another layout. A draw keeps the same variants as before."""
        if layout.genome and layout.genome != self.layout.genome:
            raise InputError(f"the cohort has {layout.differences(self.layout)[0]}")
        own = {self.layout.stand_in(block): block for block in self.layout.blocks}
        blocks = (own.get(block, block) if isinstance(block, StoredBlock) else block for block in layout.blocks)
        layout = replace(layout, blocks=tuple(blocks))  # a user's block that a model knows only by its stand-in
        if layout == self.layout:
            return self
        kept = [block.name for block in layout.blocks if block in self.layout.blocks and layout.genome]
        return self.with_tables(layout, **counted_tables(self, layout, stored_hits(self, kept), threads))

    def with_blocks(self, blocks: Blocks, threads: int | None = None) -> Self:
        """The same variants, counted in these blocks: names, or objects of `oncorigin.blocks`.

        >>> cohort.with_blocks(["spectrum", "doublets"]).layout
        <Layout of spectrum 96, doublets 11>
        """
        return self.recount(self.layout.with_blocks(listed_blocks(blocks)), threads)

    def matching(self, layout: Layout, threads: int | None = None) -> Self:
        if differences := layout.differences(self.layout):
            advice = "; contexts come from --reference" if "channels" in differences[-1] else ""
            raise InputError(f"the cohort does not match the model: it has {'; '.join(differences)}{advice}")
        return self.recount(layout, threads)

    @cached_property
    def known(self) -> Flags:
        variants = self.variant_table

        def known_to(block: Block) -> Flags:
            return np.zeros(len(self), bool) if block.needs_positions and not variants.genome else block.known(variants)

        return np.stack([known_to(block) for block in self.layout.blocks], axis=1)

    def blocks_in_doubt(self) -> list[str]:
        added = [(at, name) for at, name in enumerate(self.layout.spans) if name not in DEFAULT_BLOCKS]
        return [name for at, name in added if not self.known[:, at].all()]

    def known_columns(self) -> Flags | None:
        if self.layout.spans.keys() <= set(DEFAULT_BLOCKS):
            return None
        known = np.ones((len(self), self.layout.width), bool)
        for at, block in enumerate(self.layout.blocks):
            for assay, rows in assays.rows_by_assay(self.assays).items() if block.name not in DEFAULT_BLOCKS else ():
                known[rows, self.layout.spans[block.name]] = self.known[rows, at, None] & block.covered(assay)
        return None if known.all() else known

    @cached_property
    def assays(self) -> list[Assay]:
        return assays.declared(self.column_or("assay", ""), self.tables.get("assays"), self.layout.genome)

    def with_assays(self, default: Assay | PathLike | None = None) -> Self:
        """Check the sheet's `assay` column, and keep the regions of its BED files. `default` is for its empty cells."""
        if default is None and "assay" not in self.sheet.column_names:
            return self
        return self._declaring(assays.resolve_column(self, default))

    def _declaring(self, each: Sequence[Assay]) -> Self:
        names, regions = assays.to_stored(each)
        return self.with_columns(assay=names).with_tables(assays=regions)

    def with_variants(self, keep: Flags) -> Self:
        """The same samples with only some variants. `keep` has an entry for each row of `variants()`."""
        variants, keep = self._with_positions(), np.asarray(keep)
        if keep.dtype != bool or keep.shape != (len(variants),):
            raise InputError(f"the mask must be booleans of shape ({len(variants)},), not {keep.dtype} of {keep.shape}")
        return self._rebuilt(variants.where(keep), np.arange(len(self)), lambda: np.flatnonzero(keep))

    def cut_to(self, targets: Assay | PathLike, margin: int = 0) -> Self:
        """The variants in a panel, `exome` or BED file, or within `margin` bases of it, as samples of that assay."""
        assay, variants = resolve_assay(targets, self.layout.genome), self._with_positions()
        cut = self.with_variants(assay.contains(variants.chromosome, variants.position, margin))
        return cut._declaring(assays.narrowed(self.assays, assay))

    def _of_rows(self, rows: Integers) -> Self:
        variants = self.variant_table
        return self._rebuilt(
            variants.of_samples(rows), rows, lambda: ranges(variants.offsets[rows], np.diff(variants.offsets)[rows])
        )

    def _rebuilt(self, variants: VariantTable, rows: Integers, origins: Callable[[], Integers]) -> Self:
        """`origins()` gives each of `variants` its number in this cohort, which carries stored hits over."""
        hits = stored_hits(self, [block.name for block in self.layout.blocks if isinstance(block, StoredBlock)])
        if hits:
            numbers = np.full(len(self.variant_table), -1)
            numbers[origins()] = np.arange(len(variants))
            hits = {
                name: Hits(numbers[old][numbers[old] >= 0], columns[numbers[old] >= 0])
                for name, (old, columns) in hits.items()
            }
        tables = self._by_sample(rows) | ({"assays": self.tables["assays"]} if "assays" in self.tables else {})
        return self._of(variants, tables, self.layout, {}, None, hits)

    @classmethod
    def _joined(cls, parts: Sequence[Self], by_sample: dict[str, pa.Table]) -> Self:
        if len(genomes := {part.layout.genome for part in parts if part.layout.genome}) > 1:
            names = " and ".join(sorted(genome.name for genome in genomes))
            raise InputError(f"the cohorts are on {names}; ingest one with --chain, to lift it to the other's build")
        variants, layout = VariantTable.joined([part.variant_table for part in parts]), parts[0].layout
        if layout.genome and not variants.genome:
            layout = Layout.standard(None, layout.channels or 96)
        if layout.channels and not layout.block("classes"):
            layout = layout.replacing(Spectrum(min(part.layout.channels or 96 for part in parts)))
        joined = cls._of(variants, by_sample, layout, {})
        declared = "assay" in joined.sheet.column_names
        return joined._declaring([assay for part in parts for assay in part.assays]) if declared else joined

    def whole_batches(
        self, samples: Selection = None, batch_size: int | None = None, threads: int | None = None
    ) -> Iterable[Batch]:
        if 0 < len(chosen := self.indices(samples)) <= min(FEW_SAMPLES, batch_size or FEW_SAMPLES):
            return [whole_batch(self, chosen)]
        return super().whole_batches(chosen, batch_size, threads)

    def _sampler(
        self, seed: int, noise_spectrum: NoiseSpectrum | None, steps: Steps, threads: int | None
    ) -> MutationSampler:
        return sampler_for(self, seed, noise_spectrum, steps, threads)
