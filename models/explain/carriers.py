"""How many training donors of each tissue carry a change in each gene, or each hotspot.

The counts are stored with a model, so that a patient's page can say how common a variant is.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Integers, Texts, to_numpy, to_table
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.cohorts.mutations.assays import rows_by_assay
from oncorigin.engine.features.block import Block, hits_of
from oncorigin.engine.features.blocks.coding import Coding
from oncorigin.engine.features.blocks.hotspots import Hotspots
from oncorigin.engine.features.blocks.regions import Drivers, Regions
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.variants.consequences import SILENT

_MOST_VARIANTS = 5_000_000  # beyond this, an even spread of the donors is counted


def gene_blocks(layout: Layout) -> list[Block]:
    """The blocks whose columns stand for a gene, a region or a single variant."""
    kinds = Coding | Hotspots | Drivers | Regions
    return [block for block in layout.blocks if layout.genome and isinstance(block, kinds)]


def subjects_of(block: Block, layout: Layout) -> list[str]:
    """The gene, region or variant that each column of such a block is about."""
    if isinstance(block, Coding):
        return [gene for gene in block.genes for _ in block.changes]
    return list(block.columns(layout.genome))


def _key(block: Block, subject: str) -> str:
    return f"{block.name}:{subject}"


def carrier_tables(cohort: MutationCohort, rows: Integers, tissues: Texts) -> dict[str, pa.Table]:
    """The tables for a model to store; none if its layout has no genes.

    Args:
        cohort: In the model's layout.
        rows: The training samples. Each donor counts once, and only where the assay covers the gene.
        tissues: For each of `rows`.
    """
    if not (blocks := gene_blocks(cohort.layout)):
        return {}
    first = np.unique(cohort.donors[rows], return_index=True)[1]
    first = first[:: cohort.sizes[rows[first]].sum() // _MOST_VARIANTS + 1]
    names, tissue_of = np.unique(tissues[first], return_inverse=True)
    variants = cohort.variant_table.of_samples(rows[first])
    by_assay = rows_by_assay([cohort.assays[row] for row in rows[first]])
    assay_of, donors = np.zeros(len(first), np.int64), np.zeros((len(by_assay), len(names)), np.int64)
    for at, own in enumerate(by_assay.values()):
        assay_of[own], donors[at] = at, np.bincount(tissue_of[own], minlength=len(names))

    keys, carriers, tested = list[str](), [], []
    for block in blocks:
        subjects, column, subject_of = np.unique(
            subjects_of(block, cohort.layout), return_index=True, return_inverse=True
        )
        covered = np.array([np.broadcast_to(block.covered(assay), subject_of.shape)[column] for assay in by_assay])
        variant, hit = hits_of(block, variants)
        if isinstance(block, Coding):  # exomes report silent variants, and panels do not
            variant, hit = (own[variants.consequence[variant] != SILENT] for own in (variant, hit))
        pairs = np.unique(subject_of[hit] << 32 | variants.sample[variant])
        subject, donor = pairs >> 32, pairs & 0xFFFFFFFF
        counts = np.zeros((len(subjects), len(names)), np.uint32)
        np.add.at(counts, (subject, tissue_of[donor]), covered[assay_of[donor], subject])
        keys += [_key(block, name) for name in subjects.tolist()]
        carriers.append(counts)
        tested.append((covered.T @ donors).astype(np.uint32))
    table = to_table(carriers=np.vstack(carriers), tested=np.vstack(tested))
    return {
        "carriers": table.append_column("subject", pa.array(keys, pa.string())),
        "carrier_tissues": pa.table({"tissue": pa.array(names.tolist(), pa.string())}),
    }


class Frequency(NamedTuple):
    carriers: int
    tested: int


class Carriers:
    """Reads the tables of `carrier_tables`. A model without them, as of version 1, knows no frequency."""

    def __init__(self, tables: Mapping[str, pa.Table]) -> None:
        self._row: dict[str, int] = {}
        if "carriers" in tables:
            self._row = {key: row for row, key in enumerate(tables["carriers"]["subject"].to_pylist())}
            self._tissues = tables["carrier_tissues"]["tissue"].to_numpy()
            self._counts = np.stack([to_numpy(tables["carriers"], name) for name in Frequency._fields], axis=2)

    def frequencies(self, block: Block, subject: str, tissue: str) -> tuple[Frequency, Frequency] | None:
        """Among the donors of this tissue, and among all the others."""
        if (row := self._row.get(_key(block, subject))) is None:
            return None
        counts, is_own = self._counts[row], self._tissues == tissue
        return Frequency(*counts[is_own].sum(axis=0).tolist()), Frequency(*counts[~is_own].sum(axis=0).tolist())
