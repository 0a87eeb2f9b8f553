"""Assays: the regions in which a sample's variants could have been seen."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from oncorigin.engine.arrays import Flags, Floats, Integers
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import BUILDS, Genome
from oncorigin.engine.genome.exons import coding_exons, panel_targets
from oncorigin.engine.genome.regions import read_bed, spans_of
from oncorigin.engine.genome.stretches import Spans
from oncorigin.engine.io.output import PathLike

UNKNOWN, GENOME, EXOME, PANEL = "unknown", "genome", "exome", "panel"
PANELS = ("IMPACT341", "IMPACT410", "IMPACT468", "ACCESS129")
_SPELLINGS = {
    **dict.fromkeys(("", "unknown", "na", "none"), UNKNOWN),
    **dict.fromkeys(("genome", "wholegenome", "wgs"), GENOME),
    **dict.fromkeys(("exome", "wholeexome", "wes", "wxs"), EXOME),
    **{prefix + panel.lower(): panel for panel in PANELS for prefix in ("", "msk")},
}
_LARGEST_PANEL_MEGABASES, _LARGEST_EXOME_MEGABASES = 20, 200


@dataclass(frozen=True, eq=False)
class Assay:
    """`genome`, `exome`, `unknown`, a built-in panel, or the regions of a BED file. Make one with `resolve_assay`."""

    name: str
    genome: Genome | None  # None for a cohort of spectra
    bed: Spans | None = None  # merged; None for a built-in assay

    @property
    def targets(self) -> Spans | None:
        """The sequenced regions, merged. None if they are everywhere, or not known."""
        if self.bed is not None or self.name in (UNKNOWN, GENOME):
            return self.bed
        return _built_in_targets(self.name, self.genome or BUILDS["GRCh37"])

    @property
    def megabases(self) -> float:
        """NaN for an unknown assay."""
        if (targets := self.targets) is not None:
            return float((targets.last - targets.first + 1).sum()) / 1e6
        return sum((self.genome or BUILDS["GRCh37"]).lengths) / 1e6 if self.name == GENOME else np.nan

    @property
    def kind(self) -> str:
        """`genome`, `exome`, `panel` or `unknown`. A BED file goes by its size."""
        if self.bed is None:
            return PANEL if self.name in PANELS else self.name
        if self.megabases <= _LARGEST_PANEL_MEGABASES:
            return PANEL
        return EXOME if self.megabases <= _LARGEST_EXOME_MEGABASES else GENOME

    def contains(self, chromosomes: Integers, positions: Integers, margin: int = 0) -> Flags:
        """Which positions are in the targets, or within `margin` bases of them."""
        if (targets := self.targets) is None:
            return np.ones(len(positions), bool)
        inside = np.zeros(len(positions), bool)
        inside[targets.widened(margin).overlaps(chromosomes, positions)[0]] = True
        return inside

    def share_of(self, spans: Spans, labels: int) -> Floats:
        """For each label below `labels`, the share of its spans' bases that are sequenced."""
        if (targets := self.targets) is None:
            return np.ones(labels)
        covered = targets.bases_before(spans.last + 1) - targets.bases_before(spans.first)
        lengths = np.bincount(spans.label, spans.last - spans.first + 1, labels)
        return np.bincount(spans.label, covered, labels) / lengths.clip(1)

    def covers(self, genes: Sequence[str]) -> Floats:
        """The share of each gene's coding bases that is sequenced; 1 where the assay is unknown."""
        return self.share_of(coding_exons(self.genome or BUILDS["GRCh37"]).select(genes), len(genes))


@cache
def _built_in_targets(name: str, genome: Genome) -> Spans:
    return (coding_exons(genome).spans if name == EXOME else panel_targets(genome).select([name])).merged()


def built_in_name(text: PathLike) -> str | None:
    """The assay that `WES`, `msk-impact 410` and the like spell; None for anything else, such as a path."""
    return _SPELLINGS.get(re.sub(r"[\s_/-]+", "", text.lower())) if isinstance(text, str) else None


def is_panel(text: PathLike) -> bool:
    """Whether this names a panel or a BED file, on which to find no variant is a result."""
    return built_in_name(text) not in (UNKNOWN, GENOME, EXOME)


def resolve_assay(text: Assay | PathLike, genome: Genome | None) -> Assay:
    """The assay that a user means by a name or a BED file.

    >>> round(resolve_assay("impact410", BUILDS["GRCh38"]).megabases, 1)
    1.2
    """
    if isinstance(text, Assay):
        return text
    if name := built_in_name(text):
        if genome and genome.name not in BUILDS and name in PANELS:
            raise InputError(f"the targets of {name} are known on GRCh37 and GRCh38 only; give a BED file")
        return Assay(name, genome)
    if not isinstance(text, str | os.PathLike) or not Path(text).is_file():
        raise InputError(f"the assay must be genome, exome, {', '.join(PANELS)} or a BED file, and {text!s} is none")
    name = Path(text).name
    return Assay(f"{name}.bed" if built_in_name(name) else name, genome, spans_of(read_bed(text, genome)).merged())
