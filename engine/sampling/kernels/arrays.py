"""The arrays that the sampling kernels read, in named groups."""

from typing import NamedTuple

from oncorigin.engine.arrays import Integers


class Encoded(NamedTuple):
    """A cohort's variants in one layout. `features.encoding` explains cells and hits."""

    keys: Integers  # a hash of each sample's name
    offsets: Integers  # where each sample's SNVs start
    edges: Integers  # (samples, 103): where each class and context starts among a sample's SNVs
    cells: Integers  # of each SNV; empty if no block goes by place
    members: Integers
    total_rows: Integers  # each sample's row of `totals`, or -1
    totals: Integers  # the spectrum and the cells' counts of each sample that has more SNVs than there are columns
    variant_offsets: Integers  # where each sample's variants start: its SNVs, then its indels
    hit_starts: Integers  # of each variant; empty if none has a hit
    hits: Integers


class Columns(NamedTuple):
    """Where things lie in a row."""

    direct: int  # cells below this are columns
    spectrum: int  # its first column
    channels: int  # 96, 6, or 0 for a row without a spectrum
    classes: int  # the first of the six substitution classes; -1 for a row without them


class FalseCalls(NamedTuple):
    """Alias tables of where false calls lie, and of their channels."""

    cells: Integers
    channels: Integers


class Extras(NamedTuple):
    """What only some draws need. A kernel that gets None instead is compiled without these steps."""

    clonality: Integers  # of each variant, as a column of `seen`; empty if none is known
    seen: Integers  # (tumour fractions, clonalities): the chance of seeing a variant, out of 2**31
    blood: Encoded  # every donor, once for each assay of the cohort
    first_donor: Integers  # for each sample, where the donors start that are cut to its assay
    donors: int  # 0 for no blood
    blood_share: int  # of the draws, in parts per million
