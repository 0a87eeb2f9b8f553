"""How a cohort keeps its samples' assays: a name in the sheet, and the regions of BED files in a table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Integers, Texts, to_numpy
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.assays import UNKNOWN, Assay, built_in_name, resolve_assay
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.genome.stretches import Spans
from oncorigin.engine.io.output import PathLike

if TYPE_CHECKING:
    from oncorigin.engine.cohorts.mutations import MutationCohort


def _stored_beds(regions: pa.Table | None, genome: Genome | None) -> dict[str, Assay]:
    if not regions:
        return {}
    names, first, last = regions["name"].to_numpy(), to_numpy(regions, "first"), to_numpy(regions, "last")
    rows = {name: np.flatnonzero(names == name) for name in dict.fromkeys(names)}
    return {name: Assay(name, genome, Spans(first[own], last[own], np.zeros_like(own))) for name, own in rows.items()}


def declared(cells: Texts, regions: pa.Table | None, genome: Genome | None) -> list[Assay]:
    """Each sample's assay. In a version 1 sheet the column can hold any text, which declares nothing."""
    beds = _stored_beds(regions, genome)
    built_in = {name: Assay(name, genome) for name in {UNKNOWN, *filter(None, map(built_in_name, set(cells)))}}
    assays = {cell: beds.get(cell) or built_in[built_in_name(cell) or UNKNOWN] for cell in set(cells)}
    return [assays[cell] for cell in cells]


def resolve_column(cohort: MutationCohort, default: Assay | PathLike | None) -> list[Assay]:
    genome, cells = cohort.layout.genome, cohort.column_or("assay", "")
    assays = {"": resolve_assay(default or UNKNOWN, genome), **_stored_beds(cohort.tables.get("assays"), genome)}
    for sample, cell in zip(cohort.samples, cells, strict=True):
        if cell not in assays:
            try:
                assays[cell] = assays[""] if built_in_name(cell) == UNKNOWN else resolve_assay(cell, genome)
            except InputError as error:
                raise InputError(f"the sheet, column `assay` of sample {sample}: {error}") from None
    return [assays[cell] for cell in cells]


def to_stored(assays: Sequence[Assay]) -> tuple[list[str], pa.Table]:
    """Each sample's cell of the sheet, and the table of regions. Different BED files of one name are numbered."""
    names: dict[Assay, str] = {}
    beds: dict[str, Spans] = {}
    for assay in dict.fromkeys(assays):
        name, number = assay.name, 1
        while assay.bed is not None and not np.array_equal(beds.setdefault(name, assay.bed), assay.bed):
            number += 1
            name = f"{assay.name} ({number})"
        names[assay] = name
    first, last, _ = map(np.concatenate, zip(np.zeros((3, 0), np.int64), *beds.values(), strict=True))
    owners = pa.array([name for name, spans in beds.items() for _ in spans.first], pa.string())
    return [names[assay] for assay in assays], pa.table({"name": owners, "first": first, "last": last})


def rows_by_assay(assays: Sequence[Assay]) -> dict[Assay, Integers]:
    rows: dict[Assay, list[int]] = {}
    for row, assay in enumerate(assays):
        rows.setdefault(assay, []).append(row)
    return {assay: np.array(own) for assay, own in rows.items()}


def narrowed(assays: Sequence[Assay], targets: Assay) -> list[Assay]:
    """Each sample's assay once it is cut to `targets`: the smaller of the two."""
    smaller = {assay: assay if assay.megabases < targets.megabases else targets for assay in set(assays)}
    return [smaller[assay] for assay in assays]
