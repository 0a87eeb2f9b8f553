"""The blocks that a row of counts can be made of, and what a block of your own needs."""

from oncorigin.engine.features.block import Block, Hits
from oncorigin.engine.features.blocks.allele_fractions import AlleleFractions
from oncorigin.engine.features.blocks.bins import Bins
from oncorigin.engine.features.blocks.coding import Coding, Consequences
from oncorigin.engine.features.blocks.doublets import Doublets
from oncorigin.engine.features.blocks.gene_bins import GeneBins
from oncorigin.engine.features.blocks.hotspots import Hotspots
from oncorigin.engine.features.blocks.indels import Indels
from oncorigin.engine.features.blocks.regions import Regions
from oncorigin.engine.features.blocks.substitutions import Classes, MutationTypes, Pentanucleotides, Spectrum
from oncorigin.engine.features.expression import Expression
from oncorigin.engine.variants.table import VariantTable

__all__ = [
    "AlleleFractions",
    "Bins",
    "Block",
    "Classes",
    "Coding",
    "Consequences",
    "Doublets",
    "Expression",
    "GeneBins",
    "Hits",
    "Hotspots",
    "Indels",
    "MutationTypes",
    "Pentanucleotides",
    "Regions",
    "Spectrum",
    "VariantTable",
]
