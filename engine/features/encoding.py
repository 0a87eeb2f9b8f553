"""A layout's blocks as the integer arrays that the kernels read.

There are three routes from a variant to its columns, fastest first:

- The spectrum and the classes need no array: SNVs are stored by channel, so the kernel counts between edges.
- Blocks in which place alone decides (bins, genes, regions) share one small integer for each SNV, its *cell*.
- Any other block, and every indel, has its columns listed: its *hits*.
"""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Floats, Integers, offsets_of
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.block import Block, Hits, hits_of
from oncorigin.engine.features.blocks.bins import Bins
from oncorigin.engine.features.blocks.regions import Drivers
from oncorigin.engine.features.blocks.substitutions import Classes, Spectrum
from oncorigin.engine.features.layout import Layout
from oncorigin.engine.genome.stretches import Spans
from oncorigin.engine.variants.table import VariantTable

_NO_SPANS = Spans(*np.zeros((3, 0), np.int64))


class CellMap(NamedTuple):
    """The genome cut into stretches whose positions all count for the same columns, each with its cell.

    A cell below `direct` is itself a column: a bin, or the spectrum's first for a position that counts for nothing,
    since the kernel sets the spectrum afterwards and so needs no branch. Cell `direct + i` counts for the columns
    `members[members[i]:members[i + 1]]`. Cohorts store their cells, so this numbering is part of the format.
    """

    starts: Integers  # of the stretches, as places
    cell: Integers  # of each stretch
    bases: Integers  # in each stretch
    members: Integers
    direct: int

    @property
    def cell_count(self) -> int:
        return self.direct + int(self.members[0]) - 1

    def bases_by_cell(self, within: Spans | None = None) -> Floats:
        bases = self.bases if within is None else np.diff(within.bases_before(np.r_[self.starts, 2**62]))
        return np.bincount(self.cell, bases, self.cell_count)


def _snv_spans(block: Block, layout: Layout) -> Spans | None:
    """A user's own class always takes the third route, so that its stored counts open without its code."""
    return block.snv_spans(layout.genome) if layout.genome and layout.stand_in(block) is block else None


def has_cells(layout: Layout) -> bool:
    return bool(layout.bins) or any(_snv_spans(block, layout) is not None for block in layout.blocks)


@lru_cache(maxsize=4)
def cell_map(layout: Layout) -> CellMap:
    genome, bins = layout.genome, layout.block_of(Bins)
    assert genome
    parts = [_NO_SPANS]
    for block in layout.blocks:
        if (own := _snv_spans(block, layout)) is not None:
            parts.append(own._replace(label=own.label + layout.spans[block.name].start))
    spans = Spans(*map(np.concatenate, zip(*parts, strict=True)))

    cuts = [spans.cuts()]
    for chromosome, length in enumerate(genome.lengths):
        cuts.append(chromosome << 32 | np.r_[1, 1 : length + 1 : bins.size if bins else 2**32, length + 1])
    starts = np.unique(np.concatenate(cuts))
    chromosomes, positions = starts >> 32, starts & 0xFFFFFFFF
    inside = positions <= np.array(genome.lengths)[chromosomes]
    bin_of = np.where(inside, bins.bins_at(genome, chromosomes, positions), -1) if bins else np.full(len(starts), -1)
    bin_of[bin_of >= 0] += layout.spans["bins"].start if bins else 0

    spare = layout.spans["spectrum"].start if layout.channels else -1
    direct = max(layout.spans["bins"].stop if bins else 0, spare + 1)
    mixes: dict[tuple[int, ...], int] = {} if spare >= 0 else {(): 0}
    cell = np.where(bin_of >= 0, bin_of, spare if spare >= 0 else direct)
    stretches, columns = spans.labels_of_stretches(starts)
    touched, breaks = np.unique(stretches, return_index=True)
    listed = columns.tolist()
    for stretch, own_bin, (low, high) in zip(
        touched, bin_of[touched].tolist(), pairwise([*breaks, len(listed)]), strict=True
    ):
        mix = (own_bin, *listed[low:high]) if own_bin >= 0 else tuple(listed[low:high])
        cell[stretch] = direct + mixes.setdefault(mix, len(mixes))
    heads = np.cumsum([len(mixes) + 1, *map(len, mixes)])
    members = np.concatenate([heads, [column for mix in mixes for column in mix]]).astype(np.uint32)
    kind = np.uint16 if direct + len(mixes) <= 2**16 else np.uint32
    return CellMap(starts, cell.astype(kind), np.diff(starts, append=starts[-1]) * inside, members, direct)


class HitLists(NamedTuple):
    """Variant i counts for the columns `columns[starts[i]:starts[i + 1]]`. Both are empty if no variant has any."""

    starts: Integers
    columns: Integers

    def of_span(self, span: slice) -> Hits:
        """The hits in one block's columns."""
        at = np.flatnonzero((span.start <= self.columns) & (self.columns < span.stop))
        return Hits(np.searchsorted(self.starts, at, "right") - 1, self.columns[at].astype(np.int64) - span.start)


def needs_hits(block: Block, layout: Layout, has_indels: bool) -> bool:
    if isinstance(block, Bins | Spectrum | Classes | Drivers) or (block.needs_positions and not layout.genome):
        return False
    return has_indels or _snv_spans(block, layout) is None


def hit_lists(layout: Layout, variants: VariantTable, given: Mapping[str, Hits]) -> HitLists:
    """`given` has the hits of blocks that need not, or cannot, be asked."""
    parts = [Hits(np.arange(0), np.arange(0))]
    for block in layout.blocks:
        if needs_hits(block, layout, bool(variants.indels)):
            rows, columns = given.get(block.name) or hits_of(block, variants)
            if _snv_spans(block, layout) is not None:
                rows, columns = rows[variants.is_indel[rows]], columns[variants.is_indel[rows]]
            parts.append(Hits(rows, columns + layout.spans[block.name].start))
    rows, columns = map(np.concatenate, zip(*parts, strict=True))
    if len(rows) >= 2**32:
        raise InputError(f"the blocks count variants {len(rows):,} times in all, over the limit of {2**32:,}")
    starts = offsets_of(np.bincount(rows, minlength=len(variants))) if len(rows) else rows
    return HitLists(starts.astype(np.uint32), columns[np.argsort(rows, kind="stable")].astype(np.uint32))
