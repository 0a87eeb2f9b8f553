"""Variants in named regions: the driver genes, or those of a BED file."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self, cast

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.features.block import Block, Hits
from oncorigin.engine.genome.builds import CHROMOSOMES, Genome, Region, driver_genes
from oncorigin.engine.genome.regions import names_of, read_bed, spans_of
from oncorigin.engine.genome.stretches import Spans
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.variants.table import VariantTable


def _to_rows(regions: Sequence[Region]) -> list[tuple[str, str, int, int]]:
    return [(name, CHROMOSOMES[chromosome], start, end) for name, chromosome, start, end in regions]


def _from_rows(rows: object) -> tuple[Region, ...]:
    listed = cast(list[tuple[str, str, int, int]], rows)
    return tuple(Region(name, CHROMOSOMES.index(chromosome), start, end) for name, chromosome, start, end in listed)


class Regions(Block):
    """A column for each name in a BED file, in order. A variant counts for every name whose regions it is in.

    Parameters
    ----------
    name
        The block's name.
    bed
        A BED file on the cohort's build. Regions may overlap, and lines of one name make one column.

    >>> from pathlib import Path
    >>> _ = Path("enhancers.bed").write_text("chr8 128746000 128749000 MYC\\nchr5 1294000 1296000 TERT\\n")
    >>> Regions("enhancers", "enhancers.bed").columns(None)
    ('MYC', 'TERT')
    """

    def __init__(self, name: str, bed: PathLike | Sequence[Region]) -> None:
        self.name = name
        self.regions = read_bed(bed) if isinstance(bed, str | os.PathLike) else tuple(bed)

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return names_of(self.regions)

    def snv_spans(self, genome: Genome) -> Spans:
        if beyond := [region.name for region in self.regions if region.end > genome.lengths[region.chromosome]]:
            raise InputError(
                f"{name_some(beyond, 3)} of the block {self.name!r} ends past its chromosome in {genome.name}: "
                "is the BED file on another build?"
            )
        return spans_of(self.regions)

    def assign(self, variants: VariantTable) -> Hits:
        return Hits(*spans_of(self.regions).overlaps(variants.chromosome, variants.position))

    def settings(self) -> dict[str, object]:
        return {"name": self.name, "regions": _to_rows(self.regions)}

    @classmethod
    def from_settings(cls, settings: Mapping[str, object]) -> Self:
        return cls(str(settings["name"]), _from_rows(settings["regions"]))


@dataclass(frozen=True, repr=False)
class Drivers(Block):
    """SNVs within the span of each gene. The last `hotspots` regions are single positions that a model has added."""

    regions: tuple[Region, ...] = ()
    hotspots: int = 0

    name = "drivers"

    @classmethod
    def default(cls, genome: Genome | None) -> Self:
        return cls(driver_genes(genome) if genome else ())

    @property
    def genes(self) -> tuple[Region, ...]:
        return self.regions[: len(self.regions) - self.hotspots]

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return names_of(self.regions)

    def snv_spans(self, genome: Genome) -> Spans:
        return spans_of(self.regions)

    def assign(self, variants: VariantTable) -> Hits:
        rows, genes = spans_of(self.regions).overlaps(variants.chromosome, variants.position)
        return Hits(rows[~variants.is_indel[rows]], genes[~variants.is_indel[rows]])

    def difference(self, other: Self) -> str | None:
        changed = sorted({region.name for region in set(self.genes) ^ set(other.genes)})
        return f"other genes or gene spans ({name_some(changed)})" if changed else None

    def settings(self) -> dict[str, object]:
        return {"regions": _to_rows(self.regions), "hotspots": self.hotspots}

    @classmethod
    def from_settings(cls, settings: Mapping[str, object]) -> Self:
        return cls(_from_rows(settings["regions"]), cast(int, settings["hotspots"]))
