"""The coding exons of each gene, and the targets of the built-in panels, on both builds.

`scripts/build_annotation.py` makes the tables, and says where their facts come from.
"""

from collections.abc import Sequence
from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Integers, to_numpy
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import BUILDS, Genome, Region
from oncorigin.engine.genome.stretches import Spans, places_of

_NEAR_BASES = 5_000  # a promoter or UTR this close to a gene's coding exons is named after it


class NamedSpans(NamedTuple):
    names: tuple[str, ...]
    spans: Spans  # each labelled with its name's place in `names`

    def select(self, names: Sequence[str]) -> Spans:
        """The spans of these names, labelled by their place among them. A name that is absent has none."""
        place = {name: at for at, name in enumerate(names)}
        labels = np.array([place.get(name, -1) for name in self.names])[self.spans.label]
        kept = np.flatnonzero(labels >= 0)
        return Spans(self.spans.first[kept], self.spans.last[kept], labels[kept])


@cache
def _shipped(table: str, genome: Genome) -> NamedSpans:
    """Spans are stored in order, each as its distance from the one before and its length, which compress well."""
    if genome.name not in BUILDS:
        raise InputError(f"the built-in {table} are on GRCh37 and GRCh38, not on a custom genome")
    file = resources.files("oncorigin.engine.genome") / "data" / f"{table}.{genome.name}.arrow"
    stored = pa.ipc.open_file(file.read_bytes()).read_all()
    names, first = stored["name"].chunk(0), np.cumsum(to_numpy(stored, "step"))
    spans = Spans(first, first + to_numpy(stored, "length") - 1, names.indices.to_numpy().astype(np.int64))
    return NamedSpans(tuple(names.dictionary.to_pylist()), spans)


def coding_exons(genome: Genome) -> NamedSpans:
    """The coding exons of one transcript of each gene."""
    return _shipped("exons", genome)


def panel_targets(genome: Genome) -> NamedSpans:
    return _shipped("panels", genome)


@cache
def gene_spans(genome: Genome) -> tuple[Region, ...]:
    """Each gene from its first coding base to its last. One that is on both X and Y has a region on each."""
    genes, exons = coding_exons(genome)
    keys, first_exon, gene = np.unique(exons.label << 8 | exons.first >> 32, return_index=True, return_inverse=True)
    ends = np.zeros(len(keys), np.int64)
    np.maximum.at(ends, gene, exons.last & 0xFFFFFFFF)
    rows = zip(keys.tolist(), (exons.first[first_exon] & 0xFFFFFFFF).tolist(), ends.tolist(), strict=True)
    return tuple(Region(genes[key >> 8], key & 255, start, end) for key, start, end in rows)


@cache
def cancer_genes() -> tuple[str, ...]:
    """The driver genes, and those on the built-in panels."""
    return tuple((resources.files("oncorigin.engine.genome") / "data" / "cancer_genes.txt").read_text("utf-8").split())


def genes_at(genome: Genome, chromosomes: Integers, positions: Integers) -> list[str]:
    """For each position, the gene of the nearest coding exon; "" where none is near."""
    genes, exons = coding_exons(genome)
    places = places_of(chromosomes, positions)
    after = np.searchsorted(exons.first, places, "right")
    neighbours = np.stack([after - 1, after]).clip(0, len(exons.first) - 1)
    distances = np.maximum(exons.first[neighbours] - places, places - exons.last[neighbours])
    nearest = exons.label[np.where(distances[0] <= distances[1], *neighbours)]
    is_near = distances.min(axis=0) <= _NEAR_BASES
    return [genes[gene] if near else "" for gene, near in zip(nearest.tolist(), is_near.tolist(), strict=True)]
