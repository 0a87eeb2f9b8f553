"""The variant table as a data frame, for people and for polars expressions."""

import numpy as np
import polars as pl

from oncorigin.engine.arrays import Integers
from oncorigin.engine.genome.builds import CHROMOSOMES
from oncorigin.engine.genome.channels import CHANNELS, CLASSES
from oncorigin.engine.variants.consequences import CONSEQUENCES
from oncorigin.engine.variants.table import KINDS, VariantTable


def _named(names: tuple[str, ...], numbers: Integers) -> pl.Series:
    """Null where the number is -1."""
    return pl.Series([None, *names], dtype=pl.String).gather(numbers.astype(np.int32) + 1)


def _allele(variants: VariantTable, which: str, bases: Integers) -> pl.Series:
    of_indels = pl.Series(variants.indel_allele(which), dtype=pl.String).replace("", "-")
    return _named(tuple("ACGT"), bases).scatter(np.flatnonzero(variants.is_indel), of_indels)


def _context(variants: VariantTable) -> pl.Series:
    """The three bases around REF, on its own strand."""
    forward = [name[0] + name[2] + name[6] for name in CHANNELS]
    reverse = [bases[::-1].translate(str.maketrans("ACGT", "TGCA")) for bases in forward]
    is_purine = variants.alleles >> 2 & 1 == 0
    return _named((*forward, *reverse), np.where(variants.channel < 0, -1, variants.channel + 96 * is_purine))


def variant_frame(variants: VariantTable) -> pl.DataFrame:
    columns = {
        "sample": _named(tuple(variants.names), variants.sample) if variants.names else pl.Series(variants.sample),
        "chrom": _named(CHROMOSOMES, variants.chromosome),
        "pos": pl.Series(variants.position).cast(pl.Int64),
        "ref": _allele(variants, "ref", variants.alleles >> 2),
        "alt": _allele(variants, "alt", variants.alleles & 3),
        "class": _named(KINDS, variants.kind),
        "substitution": _named(CLASSES, variants.substitution),
        "context": _context(variants),
        "channel": _named(CHANNELS, variants.channel),
        "allele_fraction": pl.Series(variants.allele_fraction, nan_to_null=True),
        "depth": pl.Series(variants.depth).cast(pl.Int64).replace(0, None),
        "consequence": _named(tuple(CONSEQUENCES[1:]), variants.consequence.astype(np.int16) - 1),
    }
    if variants.has("protein_change"):
        columns["protein_change"] = pl.Series(variants.protein_change.tolist(), dtype=pl.String)
    return pl.DataFrame(columns)
