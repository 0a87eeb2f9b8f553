"""Which features a row of mutation counts has, and which of them a position counts for."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from oncorigin.engine.errors import InputError, check_whole, name_some
from oncorigin.engine.genome.builds import AUTOSOMES, CHROMOSOMES, Genome, Region
from oncorigin.engine.genome.channels import CHANNELS, CLASSES

DEFAULT_BIN_SIZE = 1_000_000
SMALLEST_BIN = 1_000
MOST_FEATURES = 4_000_000
MOST_MEMBERSHIPS = 50_000_000


class Cells(NamedTuple):
    """The genome cut into stretches whose positions all count for the same features.

    Cell c < bins is bin c and no gene. Cell `bins` counts for nothing. Any higher cell counts for the
    columns `members[members[i]:members[i + 1]]`, where i = c - bins - 1.
    """

    starts: np.ndarray  # of the stretches, as chromosome << 32 | position, ascending
    cell: np.ndarray  # of each stretch
    members: np.ndarray
    lengths: np.ndarray  # bases in each cell


@dataclass(frozen=True)
class Layout:
    """The columns of a count row: bins, then channels, then genes. Spectrum tables have no genome.

    The last `hotspots` regions are single positions that a model has added to the user's genes.
    """

    genome: Genome | None
    channels: int = 96
    bin_size: int = DEFAULT_BIN_SIZE
    sex_bins: bool = False
    regions: tuple[Region, ...] = ()
    hotspots: int = 0

    def __post_init__(self) -> None:
        check_whole("the bin size", self.bin_size, SMALLEST_BIN, 2**31 - 1)
        if self.width > MOST_FEATURES:
            raise InputError(f"{self.width:,} features are more than the limit of {MOST_FEATURES:,}")

    @cached_property
    def bins_per_chromosome(self) -> list[int]:
        lengths = self.genome.lengths[: None if self.sex_bins else AUTOSOMES] if self.genome else ()
        return [-(-length // self.bin_size) for length in lengths]

    @cached_property
    def bins(self) -> int:
        return sum(self.bins_per_chromosome)

    @cached_property
    def genes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(region.name for region in self.regions))

    @property
    def width(self) -> int:
        return self.bins + self.channels + len(self.genes)

    @property
    def spans(self) -> dict[str, slice]:
        """The columns of `bins`, `spectrum` and `drivers`."""
        genes = self.bins + self.channels
        return {
            "bins": slice(0, self.bins),
            "spectrum": slice(self.bins, genes),
            "drivers": slice(genes, self.width),
        }

    @cached_property
    def names(self) -> tuple[str, ...]:
        counts = zip(CHROMOSOMES, self.bins_per_chromosome, strict=False)
        bins = (f"chr{chromosome}.{index}" for chromosome, count in counts for index in range(count))
        return (*bins, *(CHANNELS if self.channels == 96 else CLASSES), *self.genes)

    @cached_property
    def cells(self) -> Cells:
        assert self.genome is not None
        opens = np.array([region.chromosome << 32 | region.start for region in self.regions], np.int64)
        closes = np.array([region.chromosome << 32 | region.end + 1 for region in self.regions], np.int64)
        cuts = [opens, closes]
        for chromosome, length in enumerate(self.genome.lengths):
            cuts.append(chromosome << 32 | np.r_[np.arange(1, length + 1, self.bin_size), length + 1])
        starts = np.unique(np.concatenate(cuts))
        chromosomes, positions = starts >> 32, starts & 0xFFFFFFFF
        inside = positions <= np.array(self.genome.lengths)[chromosomes]
        first_bins = np.cumsum([0, *self.bins_per_chromosome])
        binned = inside & (chromosomes < len(self.bins_per_chromosome))
        cell = np.full(len(starts), self.bins, np.int64)
        cell[binned] = first_bins[chromosomes[binned]] + (positions[binned] - 1) // self.bin_size
        members = self._add_gene_cells(cell, np.searchsorted(starts, opens), np.searchsorted(starts, closes))
        lengths = np.bincount(cell, np.diff(starts, append=starts[-1]) * inside, self.bins + int(members[0]))
        return Cells(starts, cell.astype(np.uint16 if len(lengths) <= 2**16 else np.uint32), members, lengths)

    def _add_gene_cells(self, cell: np.ndarray, firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
        """Give each mix of a bin and genes a cell of its own, in place, and return their member lists."""
        spans = lasts - firsts
        if spans.sum() > MOST_MEMBERSHIPS:
            raise InputError(f"the regions overlap in more than {MOST_MEMBERSHIPS:,} places, the limit")
        column = {gene: index for index, gene in enumerate(self.genes, self.bins + self.channels)}
        stretches = np.repeat(firsts - np.cumsum(spans) + spans, spans) + np.arange(spans.sum())
        columns = np.repeat(np.array([column[region.name] for region in self.regions], np.int64), spans)
        pairs = np.unique(stretches << 32 | columns)
        touched, breaks = np.unique(pairs >> 32, return_index=True)
        genes, mixes = (pairs & 0xFFFFFFFF).tolist(), dict[tuple[int, ...], int]()
        for stretch, (low, high) in zip(touched, pairwise([*breaks, len(pairs)]), strict=True):
            mix = (*([int(cell[stretch])] if cell[stretch] < self.bins else []), *genes[low:high])
            cell[stretch] = self.bins + 1 + mixes.setdefault(mix, len(mixes))
        heads = np.cumsum([len(mixes) + 1, *map(len, mixes)])
        return np.concatenate([heads, [column for mix in mixes for column in mix]]).astype(np.uint32)

    def sizes(self, rows: np.ndarray) -> np.ndarray:
        return rows[:, self.spans["spectrum"]].sum(axis=1, dtype=np.int64)

    def without_hotspots(self) -> Self:
        return replace(self, regions=self.regions[: len(self.regions) - self.hotspots], hotspots=0)

    def describe(self) -> dict[str, Any]:
        return {
            "build": self.genome.name if self.genome else None,
            "bins": self.bins,
            "bin_size": self.bin_size if self.genome else None,
            "channels": self.channels,
            "genes": len(self.genes) - self.hotspots,
            **({"hotspots": self.hotspots} if self.hotspots else {}),
        }

    def differences(self, other: Layout) -> list[str]:
        """How `other` departs from this layout, each as "theirs, not ours"."""
        if self.genome is None or other.genome is None:
            found = [] if self.genome == other.genome else ["a spectrum and no positions"]
        elif self.genome.name != other.genome.name:
            found = [f"build {other.genome.name}, not {self.genome.name}"]
        else:
            changed = sorted({region.name for region in set(self.regions) ^ set(other.regions)})
            found = [
                text
                for differs, text in [
                    (self.genome != other.genome, "a custom genome with other chromosome lengths"),
                    (self.bin_size != other.bin_size, f"bins of {other.bin_size:,}, not {self.bin_size:,}"),
                    (self.sex_bins != other.sex_bins, f"{'' if other.sex_bins else 'no '}bins on X and Y"),
                    (bool(changed), f"other genes or gene spans ({name_some(changed)})"),
                ]
                if differs
            ]
        return found + [f"{other.channels} channels, not {self.channels}"] * (self.channels != other.channels)

    def to_json(self) -> dict[str, Any]:
        return {
            "genome": self.genome and {"name": self.genome.name, "lengths": self.genome.lengths},
            "channels": self.channels,
            "bin_size": self.bin_size,
            "sex_bins": self.sex_bins,
            "regions": [[name, CHROMOSOMES[on], start, end] for name, on, start, end in self.regions],
            "hotspots": self.hotspots,
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        genome = stored["genome"] and Genome(stored["genome"]["name"], tuple(stored["genome"]["lengths"]))
        regions = tuple(Region(name, CHROMOSOMES.index(on), *span) for name, on, *span in stored["regions"])
        return cls(genome, stored["channels"], stored["bin_size"], stored["sex_bins"], regions, stored["hotspots"])
