"""From a mutation cohort to the kernels' arrays: those that it stores for its layout, and those of a draw's steps."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Integers, offsets_of, read_only, to_numpy, to_table
from oncorigin.engine.cohorts.base import as_cohort
from oncorigin.engine.cohorts.mutations.assays import rows_by_assay
from oncorigin.engine.cohorts.mutations.whole import whole_row
from oncorigin.engine.cohorts.steps import Steps
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.block import Hits
from oncorigin.engine.features.blocks.substitutions import Classes
from oncorigin.engine.features.encoding import HitLists, cell_map, has_cells, hit_lists, needs_hits
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.assays import PANEL, Assay, resolve_assay
from oncorigin.engine.genome.stretches import look_up
from oncorigin.engine.runtime import thread_count
from oncorigin.engine.sampling.batches import Batch
from oncorigin.engine.sampling.kernels.arrays import Columns, Encoded, Extras, FalseCalls
from oncorigin.engine.sampling.noise import NoiseSpectrum, alias_table, spectrum_weights
from oncorigin.engine.sampling.plans import MILLION
from oncorigin.engine.sampling.plasma import chances_of_seeing, clonality_levels
from oncorigin.engine.sampling.sampler import MutationSampler

if TYPE_CHECKING:
    from oncorigin.engine.cohorts.mutations import MutationCohort

_NO_HITS = HitLists(np.zeros(0, np.uint32), np.zeros(0, np.uint32))


def _hit_tables(hits: HitLists) -> dict[str, pa.Table]:
    return {"hit_starts": to_table(start=hits.starts), "hits": to_table(column=hits.columns)}


def _hit_lists(cohort: MutationCohort) -> HitLists:
    if "hits" not in cohort.tables:  # version 1 had no block that needs them
        return _NO_HITS
    return HitLists(to_numpy(cohort.tables["hit_starts"], "start"), to_numpy(cohort.tables["hits"], "column"))


def stored_hits(cohort: MutationCohort, names: Iterable[str]) -> dict[str, Hits]:
    """What these blocks answered when the cohort was counted."""
    return {name: _hit_lists(cohort).of_span(cohort.layout.spans[name]) for name in names}


def counted_tables(
    cohort: MutationCohort, layout: Layout, given: Mapping[str, Hits], threads: int | None
) -> dict[str, pa.Table]:
    """The tables that depend on the layout. `given` has the hits of blocks that need not be asked again."""
    cells: Integers = np.zeros(0, np.uint16)
    if has_cells(layout):
        chromosomes, positions = (to_numpy(cohort.tables["snvs"], name) for name in ("chromosome", "position"))
        cells = look_up(chromosomes, positions, cell_map(layout).starts, cell_map(layout).cell, thread_count(threads))
    total_rows, highest = np.full(len(cohort), -1), cohort.sizes.copy()
    tables = {
        "cells": to_table(cell=cells),
        "totals": to_table(counts=np.zeros((0, layout.width), np.uint32)),
        "bounds": to_table(total_row=total_rows.copy(), highest=highest.copy()),
        **_hit_tables(_NO_HITS),
    }
    # Full rows let a draw above 50% subtract what it leaves out; for a small sample that saves nothing.
    if len(cells) and len(large := np.flatnonzero(cohort.sizes >= layout.width)):
        totals = np.empty((len(large), layout.width), np.uint32)
        total_rows[large] = np.arange(len(large))
        for batch in cohort.with_tables(layout, **tables).whole_batches(large, threads=threads):
            totals[total_rows[batch.sample]] = batch.counts
        highest[large] = totals.max(axis=1)
        tables |= {"totals": to_table(counts=totals), "bounds": to_table(total_row=total_rows, highest=highest)}
    if any(needs_hits(block, layout, has_indels=True) for block in layout.blocks):
        tables |= _hit_tables(hit_lists(layout, cohort.with_tables(layout).variant_table, given))
    return tables


def _encoded(cohort: MutationCohort) -> Encoded:
    placed = has_cells(cohort.layout)
    arrays = (
        cohort.name_keys,
        offsets_of(cohort.sizes),
        cohort.edges,
        to_numpy(cohort.tables["cells"], "cell"),
        cell_map(cohort.layout).members if placed else np.ones(1, np.uint32),
        to_numpy(cohort.tables["bounds"], "total_row"),
        to_numpy(cohort.tables["totals"], "counts"),
        offsets_of(cohort.sizes + cohort.indel_counts),
        *_hit_lists(cohort),
    )
    return Encoded(*map(read_only, arrays))


def _columns(layout: Layout) -> Columns:
    spectrum = layout.spans["spectrum"].start if layout.channels else 0
    classes = layout.spans["classes"].start if layout.block_of(Classes) else -1
    return Columns(cell_map(layout).direct if has_cells(layout) else 0, spectrum, layout.channels, classes)


def whole_batch(cohort: MutationCohort, samples: Integers) -> Batch:
    """These samples' full counts, without the sampler."""
    encoded, columns, rows = _encoded(cohort), _columns(cohort.layout), len(samples)
    counts = np.array([whole_row(encoded, columns, cohort.layout.width, sample) for sample in samples], np.uint32)
    return Batch(counts, samples, np.zeros(rows, np.int64), np.ones(rows), np.zeros((rows, 0), np.float32))


def _false_calls(layout: Layout, spectrum: NoiseSpectrum | None, targets: Assay | None) -> FalseCalls:
    cells = channels = np.zeros((1, 2), np.uint32)
    if spectrum is not None:
        channels = alias_table(spectrum_weights(spectrum).reshape(layout.channels or 6, -1).sum(axis=1))
        if has_cells(layout):
            cells = alias_table(cell_map(layout).bases_by_cell(targets.targets if targets else None))
    return FalseCalls(read_only(cells), read_only(channels))


def _blood_donors(cohort: MutationCohort, blood: MutationCohort, targets: Assay | None) -> tuple[Encoded, Integers]:
    """The donors as each sample's panel would see them, and where each sample's set of them starts."""
    if blood.kind != cohort.kind or not blood.layout.genome or not cohort.layout.genome:
        raise InputError("--blood needs calls with positions, in its own cohort and in the one that is drawn from")
    if blood.layout.genome != cohort.layout.genome:
        builds = f"{blood.layout.genome.name}, and the cohort on {cohort.layout.genome.name}"
        raise InputError(f"the blood donors are on {builds}; ingest them with --chain")
    blood = blood.with_blocks(["classes"])  # cutting and joining then count nothing else
    blood = blood.cut_to(targets) if targets else blood
    copies, first = [blood], np.zeros(len(cohort), np.int64)
    for assay, rows in rows_by_assay(cohort.assays).items():
        if assay.kind == PANEL:
            first[rows] = len(copies) * len(blood)
            copies.append(blood.cut_to(assay))
    digits = len(str(len(copies)))
    named = [
        copy.with_columns(sample=[f"{at:0{digits}} {name}" for name in copy.samples]) for at, copy in enumerate(copies)
    ]
    return _encoded(blood.union(named).recount(cohort.layout)), first  # type: ignore[attr-defined]


def sampler_for(
    cohort: MutationCohort, seed: int, noise_spectrum: NoiseSpectrum | None, steps: Steps, threads: int | None
) -> MutationSampler:
    layout = cohort.layout
    clonality: Integers = np.zeros(0, np.uint16)
    seen: Integers = np.zeros((0, 1), np.uint32)
    if steps.depth:
        seen = chances_of_seeing(steps.tumour_fractions, steps.depth, steps.fewest_reads)
        if (variants := cohort.variant_table).has("allele_fraction"):  # of the whole tumour, before any cut
            clonality = clonality_levels(variants.allele_fraction, variants.sample, len(cohort))
    targets, whole, origins = None, cohort, np.arange(0)
    if steps.targets is not None:
        if not layout.genome:
            raise InputError("--targets needs positions, and the cohort has only spectra")
        targets, variants = resolve_assay(steps.targets, layout.genome), cohort.variant_table
        origins = np.flatnonzero(inside := targets.contains(variants.chromosome, variants.position))
        cohort, clonality = cohort.with_variants(inside), clonality[inside] if len(clonality) else clonality
    encoded = _encoded(cohort)
    blood, donors = encoded, 0
    first_donor: Integers = np.zeros(0, np.int64)
    if steps.blood is not None:
        donors = len(given := as_cohort(steps.blood))
        blood, first_donor = _blood_donors(whole, given, targets)  # type: ignore[arg-type]
    share = round(steps.blood_share * MILLION)
    return MutationSampler(
        layout.width,
        seed,
        encoded,
        to_numpy(cohort.tables["bounds"], "highest"),
        _columns(layout),
        _false_calls(layout, noise_spectrum, targets),
        Extras(read_only(clonality), read_only(seen), blood, read_only(first_donor), donors, share),
        origins,
    )
