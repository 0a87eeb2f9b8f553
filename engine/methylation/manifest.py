"""Probe names, probe lists and manifests."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from oncorigin.engine.arrays import Integers
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import BUILDS, builds_named_in, chromosome_code
from oncorigin.engine.genome.positions import whole_position
from oncorigin.engine.io.bulk import map_text
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.headers import MISSING, find_columns, plain
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.io.tables import Limits, Rows, join_rows, locate, row_blocks

MOST_PROBES = 5_000_000
# Illumina's own manifests have 50 columns and take up to 1 GB, of which a few columns are kept.
_LIMITS = Limits(megabytes=2048, lines=MOST_PROBES + 10_000, cells=300_000_000)
_PROBE = re.compile(r"(?:(cg\d{8})|ch(\.(?:\d+|x|y)\.\d+[fr]))(?:_[tb][co]\d{2,3})?", re.IGNORECASE)
_ALIASES = {
    "build": ("genome_build",),
    "probe": ("probe", "probe_id", "ilmnid", "name", "id", "id_ref", "cpg", "composite element ref"),
    "gene": ("gene", "gene_symbol", "ucsc_refgene_name", "genesuniq", "genes"),
}
_PLACE_COLUMNS = {
    "chrom": ("chrom", "chr", "chromosome", "cpgchrm"),
    "pos": ("pos", "position", "mapinfo", "cpgbeg", "start"),
}
_FROM_ZERO = ("cpgbeg", "starthg38")  # SeSAMe's and Illumina's columns that count from 0


def probe_name(text: str) -> str:
    """A CpG probe's name on any array; "" for anything else.

    >>> probe_name("cg00000029_TC21"), probe_name("CH.x.123f"), probe_name("rs1234")
    ('cg00000029', 'ch.X.123F', '')
    """
    if not (match := _PROBE.fullmatch(text)):
        return ""
    return match[1].lower() if match[1] else "ch" + match[2].upper()


def read_probe_list(path: PathLike) -> list[str]:
    """The probes in a file's first two columns, sorted."""
    names = set[str]()
    with InputFile(path) as file:
        first = locate(
            file, [lambda cells: not file.head or any(map(probe_name, cells[:2]))], "probe name such as cg00000029"
        )
        for block in row_blocks(file, first, headed=False, limits=_LIMITS):
            names.update(probe_name(cell) for column in block.cells[:, :2] for cell in column.to_list())
    return sorted(names - {""})


class Manifest(NamedTuple):
    name: str
    probes: list[str]
    genes: dict[str, str]
    places: dict[str, Integers]  # by build ("" if unstated): chromosome << 32 | position of each probe's C, or -1

    def places_on(self, build: str | None) -> tuple[str, Integers]:
        """The positions for calls on `build`, with the build that they are known to be on, or ""."""
        if not self.places:
            raise InputError(f"{self.name}: has no chromosome and position columns, which sequencing calls need")
        if build is None and len(self.places) > 1:
            raise InputError(f"{self.name}: has positions on both builds; say which the calls are on with --build")
        if build is None:
            return next(iter(self.places.items()))
        if (places := self.places.get(build, self.places.get(""))) is None:
            raise InputError(
                f"{self.name}: its positions are on {' and '.join(self.places)}, another build than {build}"
            )
        if (
            build in BUILDS
            and ((places >= 0) & (places & 0xFFFFFFFF > np.array(BUILDS[build].lengths)[places >> 32])).any()
        ):
            raise InputError(f"{self.name}: has positions past the chromosomes of {build}, so it is on another build")
        return build, places


def _place_columns(header: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each build that the headings name, or "", the columns of chromosomes and positions."""
    found: dict[str, dict[str, int]] = {}
    for at, cell in enumerate(header):
        stem = plain(re.sub(r"(?i)hg_?\d\d|grch_?\d\d", "", cell))
        for role, names in _PLACE_COLUMNS.items():
            if stem in names:
                found.setdefault(min(builds_named_in(cell), default=""), {}).setdefault(role, at)
    return {build: columns for build, columns in found.items() if len(columns) == 2}


def _is_header(cells: list[str]) -> bool:
    return "probe" in (roles := find_columns(cells, _ALIASES)) and bool("gene" in roles or _place_columns(cells))


def _needed(block: Rows) -> Rows:
    """The columns that are used, and the rows of CpG probes."""
    roles = find_columns(block.header, _ALIASES)
    places = (at for columns in _place_columns(block.header).values() for at in columns.values())
    is_probe = block.column(roles["probe"]).str.contains(f"(?i)^(?:{_PROBE.pattern})$").to_numpy()
    return block.select(sorted({*roles.values(), *places})).take(np.flatnonzero(is_probe))


def read_manifest(path: PathLike) -> Manifest:
    """A table with a probe column, and a gene column or positions or both."""
    with InputFile(path) as file:
        header = locate(file, [_is_header], "header with `probe`, and `gene` or `chrom` and `pos`")
        table = join_rows(map(_needed, row_blocks(file, header, limits=_LIMITS)))
    if not len(table):
        raise InputError(f"{path}: has no probe name such as cg00000029")
    roles = find_columns(table.header, _ALIASES)
    names = list(map(probe_name, table.column(roles["probe"]).to_list()))
    number = {name: at for at, name in enumerate(dict.fromkeys(names))}
    cells = zip(names, table.column(roles["gene"]).to_list(), strict=True) if "gene" in roles else ()
    genes = {name: ";".join(dict.fromkeys(cell.split(";"))) for name, cell in cells if cell.lower() not in MISSING}
    stated = set[str]().union(*map(builds_named_in, table.column(roles["build"]).unique() if "build" in roles else ()))
    stated = stated & BUILDS.keys() or stated
    places, probes = {}, np.array([number[name] for name in names])
    for build, columns in _place_columns(table.header).items():
        own, merged = _places(table, columns["chrom"], columns["pos"]), np.full(len(number), -1)
        merged[probes[own >= 0]] = own[own >= 0]  # some replicates on EPIC v2 have no place
        places[build or (min(stated) if len(stated) == 1 else "")] = merged
    return Manifest(str(path), list(number), genes, places)


def _places(table: Rows, chromosome: int, position: int) -> Integers:
    def spelled(cell: str) -> float:
        if cell.lower() not in MISSING and whole_position(cell) < 0:
            raise ValueError("a position")
        return np.nan if cell.lower() in MISSING else whole_position(cell)

    codes = map_text(table.column(chromosome).to_arrow(), chromosome_code, np.int64)
    positions = table.numbers([position], spelled)[:, 0]
    placed = (codes >= 0) & ~np.isnan(positions)
    # Excel's 1.2E+07 has lost digits.
    rounded = [
        row
        for row in table.column(position).str.contains("E").arg_true()
        if whole_position(table.column(position)[row]) < 0
    ]
    if bad := [
        *np.flatnonzero(placed & ((positions < 0) | (positions % 1 > 0) | (positions >= 2**31))).tolist(),
        *rounded,
    ]:
        raise table.error(bad[0], f"{table.column(position)[bad[0]]!r} is not a position", position)
    whole = np.where(placed, positions, 0).astype(np.int64) + (plain(table.header[position]) in _FROM_ZERO)
    return np.where(placed, codes << 32 | whole, -1)
