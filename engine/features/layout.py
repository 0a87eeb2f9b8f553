"""The columns of a row of mutation counts: a genome, and blocks side by side."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.features.block import Block, StoredBlock, block_names, built_in_blocks
from oncorigin.engine.features.blocks.bins import DEFAULT_BIN_SIZE, Bins
from oncorigin.engine.features.blocks.regions import Drivers
from oncorigin.engine.features.blocks.substitutions import Spectrum
from oncorigin.engine.genome.builds import Genome, Region
from oncorigin.engine.genome.regions import names_of, read_bed
from oncorigin.engine.io.output import PathLike

MOST_FEATURES = 400_000
DEFAULT_BLOCKS = ("bins", "spectrum", "drivers")


@dataclass(frozen=True)
class Layout:
    """Which features a row has. A cohort of spectra has no genome."""

    genome: Genome | None
    blocks: tuple[Block, ...]

    def __post_init__(self) -> None:
        names = [block.name for block in self.blocks]
        if twice := sorted({name for name in names if names.count(name) > 1}):
            raise InputError(f"two blocks are named {name_some(twice)}")
        if not self.width:
            raise InputError(f"the blocks ({name_some(names) or 'none'}) have no columns for this cohort")

    def __repr__(self) -> str:
        return f"<Layout of {', '.join(f'{name} {span.stop - span.start:,}' for name, span in self.spans.items())}>"

    @classmethod
    def standard(
        cls,
        genome: Genome | None,
        channels: int = 96,
        bin_size: int = DEFAULT_BIN_SIZE,
        sex_bins: bool = False,
        genes: PathLike | None = None,
    ) -> Self:
        """Bins, the spectrum, and the driver genes or the regions of the BED file `genes`."""
        layout = cls(genome, (Bins(bin_size, sex_bins), Spectrum(channels), Drivers.default(genome)))._within_limit()
        return layout.with_genes(genes) if genes else layout

    def _within_limit(self) -> Self:
        """For new layouts only: a stored one always opens."""
        if self.width > MOST_FEATURES:
            advice = f"; bins of {self.bin_size:,} bases make {self.bins:,} of them" * (self.bins > self.width / 2)
            raise InputError(f"{self.width:,} features are more than the limit of {MOST_FEATURES:,}{advice}")
        return self

    def with_genes(self, bed: PathLike) -> Self:
        """With the regions of a BED file as `drivers`."""
        drivers = Drivers(read_bed(bed, self.genome))
        others = {name for block in self.blocks if block.name != drivers.name for name in block.columns(self.genome)}
        if taken := set(drivers.columns(self.genome)) & {"sample", *others}:
            raise InputError(f"{bed}: {name_some(sorted(taken))} is already the name of another column")
        return self.replacing(drivers)

    def block(self, name: str) -> Block | None:
        return next((block for block in self.blocks if block.name == name), None)

    def block_of[Kind: Block](self, kind: type[Kind]) -> Kind | None:
        return next((block for block in self.blocks if isinstance(block, kind)), None)

    def with_blocks(self, wanted: Iterable[str | Block]) -> Self:
        """A name stands for this layout's block of that name, or else for the built-in one with its usual settings."""

        def resolved(item: str | Block) -> Block:
            if isinstance(item, Block):
                return item
            if own := self.block(item) or self.block(str(item).lower()):
                return own
            if kind := block_names().get(str(item).lower()):
                return kind.default(self.genome)
            known = dict.fromkeys([*self.spans, *block_names()])
            raise InputError(f"there is no block {item!r}, only {name_some(known, 30)}")

        return replace(self, blocks=tuple(map(resolved, wanted)))._within_limit()

    def replacing(self, block: Block) -> Self:
        """With `block` in place of the one of its name, or after the others if there is none."""
        return replace(self, blocks=tuple({one.name: one for one in (*self.blocks, block)}.values()))._within_limit()

    @cached_property
    def spans(self) -> dict[str, slice]:
        """Each block's columns."""
        ends = accumulate((block.width(self.genome) for block in self.blocks), initial=0)
        return {block.name: slice(*span) for block, span in zip(self.blocks, pairwise(ends), strict=True)}

    @cached_property
    def width(self) -> int:
        return sum(span.stop - span.start for span in self.spans.values())

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A column whose name an earlier block has taken is called `block:name`."""
        names = dict.fromkeys(["sample"])
        for block in self.blocks:
            own = [f"{block.name}:{name}" if name in names else name for name in block.columns(self.genome)]
            if len(set(own)) < len(own) or not names.keys().isdisjoint(own):
                raise InputError(f"the block {block.name!r} has two columns of one name")
            names |= dict.fromkeys(own)
        return tuple(names)[1:]

    @property
    def bins_per_chromosome(self) -> list[int]:
        return bins.per_chromosome(self.genome) if (bins := self.block_of(Bins)) else []

    @property
    def bins(self) -> int:
        return sum(self.bins_per_chromosome)

    @property
    def bin_size(self) -> int | None:
        return bins.size if self.genome and (bins := self.block_of(Bins)) else None

    @property
    def channels(self) -> int:
        return spectrum.channels if (spectrum := self.block_of(Spectrum)) else 0

    @property
    def _drivers(self) -> Drivers:
        return self.block_of(Drivers) or Drivers()

    @property
    def regions(self) -> tuple[Region, ...]:
        """Those of `drivers`."""
        return self._drivers.regions

    @cached_property
    def genes(self) -> tuple[str, ...]:
        """The columns of `drivers`."""
        return names_of(self.regions)

    @property
    def hotspots(self) -> int:
        return self._drivers.hotspots

    def with_hotspots(self, sites: Sequence[Region]) -> Self:
        """With these single positions as more columns of `drivers`, in place of any that it had."""
        if not sites and not self.hotspots:
            return self
        drivers = Drivers((*self._drivers.genes, *sites), len(sites))
        return replace(self, blocks=tuple(drivers if isinstance(block, Drivers) else block for block in self.blocks))

    def without_hotspots(self) -> Self:
        return self.with_hotspots(())

    def sizes(self, rows: np.ndarray) -> Integers:
        """The SNVs in each row, as far as its blocks show; without a block of substitutions, all its counts."""
        span = self.spans.get("classes") or self.spans.get("spectrum") or slice(0, self.width)
        return rows[:, span].sum(axis=1, dtype=np.int64)

    def describe(self) -> dict[str, object]:
        return {
            "build": self.genome.name if self.genome else None,
            "bins": self.bins,
            "bin_size": self.bin_size,
            "channels": self.channels,
            "genes": len(self.genes) - self.hotspots,
            **({"hotspots": self.hotspots} if self.hotspots else {}),
            "blocks": {name: span.stop - span.start for name, span in self.spans.items() if span.stop > span.start},
        }

    def differences(self, other: Layout) -> list[str]:
        """Why a cohort with the layout `other` cannot serve a model with this one, each as "theirs, not ours"."""
        found = []
        if self.genome and not other.genome:
            found.append("a spectrum and no positions")
        elif self.genome and other.genome and self.genome.name != other.genome.name:
            found.append(f"build {other.genome.name}, not {self.genome.name}")
        elif self.genome:
            found += ["a custom genome with other chromosome lengths"] * (self.genome != other.genome)
            pairs = ((block, other.block_of(type(block))) for block in self.blocks)
            found += [text for ours, theirs in pairs if theirs and (text := ours.difference(theirs))]
        if 0 < other.channels < self.channels and not self.block("classes"):
            found.append(f"{other.channels} channels, not {self.channels}")
        return found

    def stand_in(self, block: Block) -> Block:
        """A built-in block as it is, and a user's as it is stored."""
        if isinstance(block, StoredBlock) or built_in_blocks().get(type(block).__name__) is type(block):
            return block
        return StoredBlock(block.name, tuple(block.columns(self.genome)), block.definition())

    def to_json(self) -> dict[str, object]:
        blocks = map(self.stand_in, self.blocks)
        return {
            "genome": self.genome and {"name": self.genome.name, "lengths": self.genome.lengths},
            "blocks": [{"class": type(block).__name__, "settings": block.settings()} for block in blocks],
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        genome = stored["genome"] and Genome(stored["genome"]["name"], tuple(stored["genome"]["lengths"]))
        classes: dict[str, type[Block]] = {**built_in_blocks(), StoredBlock.__name__: StoredBlock}
        if unknown := [block["class"] for block in stored["blocks"] if block["class"] not in classes]:
            raise InputError(f"this release has no block {name_some(unknown)}; upgrade oncorigin")
        return cls(
            genome, tuple(classes[block["class"]].from_settings(block["settings"]) for block in stored["blocks"])
        )
