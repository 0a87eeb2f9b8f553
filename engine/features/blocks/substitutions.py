"""SNVs by their change and the bases around it, all named on the strand where REF is a pyrimidine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from oncorigin.engine.arrays import Flags, Integers
from oncorigin.engine.errors import InputError
from oncorigin.engine.features.block import Block
from oncorigin.engine.genome.builds import Genome
from oncorigin.engine.genome.channels import CHANNELS, CLASSES
from oncorigin.engine.variants.table import CONTEXTS, NO_CONTEXT, VariantTable


def _has_contexts(variants: VariantTable) -> Flags:
    without = np.diff(variants.edges.astype(np.int64))[:, NO_CONTEXT::CONTEXTS].sum(axis=1)
    return (without < variants.snv_counts) | (variants.snv_counts == 0)


@dataclass(frozen=True)
class Spectrum(Block):
    """The 96 channels, or with `channels=6` the substitution classes. An SNV without a context is in no channel."""

    channels: int = 96

    name = "spectrum"
    needs_positions = False

    def __post_init__(self) -> None:
        if self.channels not in (6, 96):
            raise InputError(f"a spectrum has 6 or 96 channels, not {self.channels!r}")

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return CHANNELS if self.channels == 96 else CLASSES

    def assign(self, variants: VariantTable) -> Integers:
        return variants.channel if self.channels == 96 else variants.substitution

    def known(self, variants: VariantTable) -> Flags:
        return _has_contexts(variants) | (self.channels == 6)


class Classes(Block):
    """The six substitution classes. Beside the 96 channels, they let one model read calls with and without contexts."""

    name = "classes"
    needs_positions = False

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return CLASSES

    def assign(self, variants: VariantTable) -> Integers:
        return variants.substitution


class MutationTypes(Block):
    """DeepTumour's 150 types: each SNV counts alone, with its left base, with its right base, and with both."""

    name = "mutation_types"
    needs_positions = False

    def columns(self, genome: Genome | None) -> Sequence[str]:
        def named(lefts: Sequence[str], rights: Sequence[str]) -> list[str]:
            sides = [(left, right) for left in lefts for right in rights]
            return [
                f"{left}{ref}{right}..{left}{alt}{right}"
                for ref, _, alt in map(tuple, CLASSES)
                for left, right in sides
            ]

        return [*named([""], [""]), *named("ACGT", [""]), *named([""], "ACGT"), *named("ACGT", "ACGT")]

    def assign(self, variants: VariantTable) -> Integers:
        change, channel = variants.substitution, variants.channel
        flanked = [6 + channel // 4, 30 + change * 4 + channel % 4, 54 + channel]
        return np.stack([change, *(np.where(channel < 0, -1, columns) for columns in flanked)], axis=1)

    def known(self, variants: VariantTable) -> Flags:
        return _has_contexts(variants)


class Pentanucleotides(Block):
    """The 1,536 channels with two bases on each side. They need a reference, or contexts of five bases or more."""

    name = "pentanucleotides"

    def columns(self, genome: Genome | None) -> Sequence[str]:
        return [f"{left}{channel}{right}" for channel in CHANNELS for left in "ACGT" for right in "ACGT"]

    def assign(self, variants: VariantTable) -> Integers:
        outer = variants.outer_context.astype(np.int16)
        other_strand = 15 - (outer % 4 * 4 + outer // 4)
        columns = variants.channel * 16 + np.where(variants.alleles >> 2 & 1, outer, other_strand)
        return np.where((variants.channel < 0) | (outer == NO_CONTEXT), -1, columns)

    def known(self, variants: VariantTable) -> Flags:
        return variants.any_in_sample(variants.outer_context != NO_CONTEXT)
