"""Probe names, probe lists and manifests."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import BUILDS, Genome, builds_named_in, chromosome_code
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.io.tables import MISSING, find_columns, plain, read_rows
from oncorigin.engine.variants.rules import parse_positions

_PROBE = re.compile(r"(cg\d{8}|ch\.(?:\d+|x|y)\.\d+[fr])(?:_[tb][co]\d{2,3})?", re.IGNORECASE)
_ALIASES = {
    "build": ("genome_build",),
    "probe": ("probe", "probe_id", "ilmnid", "name", "id", "id_ref", "cpg", "composite element ref"),
    "gene": ("gene", "gene_symbol", "ucsc_refgene_name", "genesuniq", "genes"),
}
_PLACE_COLUMNS = {
    "chrom": ("chrom", "chr", "chromosome", "cpgchrm"),
    "pos": ("pos", "position", "mapinfo", "cpgbeg", "start"),
}


def probe_name(text: str) -> str:
    """The array-independent name: EPIC v2's `cg00000029_TC21` is `cg00000029`. "" if it names no CpG probe."""
    match = _PROBE.fullmatch(text)
    return (
        ""
        if not match
        else match[1].lower()
        if len(match[1]) == 10 and "." not in text
        else "ch" + match[1][2:].upper()
    )


def read_probe_list(path: PathLike) -> list[str]:
    with InputFile(path) as file:
        table = read_rows(
            file, lambda cells: any(map(probe_name, cells[:2])), "probe name such as cg00000029", headed=False
        )
    return sorted({name for row in table.rows for cell in row[:2] if (name := probe_name(cell))})


class Manifest(NamedTuple):
    name: str
    probes: list[str]
    genes: dict[str, str]
    places: dict[str, np.ndarray]  # by build ("" if unstated): chromosome << 32 | position of each probe's C

    def places_on(self, genome: Genome | None) -> np.ndarray:
        if not self.places:
            raise InputError(f"{self.name}: has no chromosome and position columns, which sequencing calls need")
        if genome is None and len(self.places) > 1:
            raise InputError(f"{self.name}: has positions on both builds; say which the calls are on with --build")
        if genome is not None and not {genome.name, ""} & self.places.keys():
            raise InputError(f"{self.name}: has no positions on {genome.name}")
        return self.places[genome.name if genome and genome.name in self.places else next(iter(self.places))]


def _place_columns(cells: Sequence[str]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = {}
    for at, cell in enumerate(cells):
        builds = builds_named_in(cell) & BUILDS.keys()
        stem = plain(re.sub(r"(?i)hg_?\d\d|grch_?\d\d", "", cell))
        for role, names in _PLACE_COLUMNS.items():
            if stem in names:
                found.setdefault(min(builds, default=""), {}).setdefault(role, at)
    return {build: columns for build, columns in found.items() if len(columns) == 2}


def read_manifest(path: PathLike) -> Manifest:
    """A table with a probe column, and a gene column or 1-based positions or both."""

    def is_header(cells: list[str]) -> bool:
        return "probe" in (roles := find_columns(cells, _ALIASES)) and bool("gene" in roles or _place_columns(cells))

    with InputFile(path) as file:
        table = read_rows(file, is_header, "header with `probe`, and `gene` or `chrom` and `pos`")
    roles = find_columns(table.header, _ALIASES)
    rows = {name: row for row in table.rows if (name := probe_name(row[roles["probe"]]))}
    if not rows:
        raise InputError(f"{path}: has no probe name such as cg00000029")
    genes = {name: row[roles["gene"]] for name, row in rows.items() if "gene" in roles}
    genes = {
        name: ";".join(dict.fromkeys(cell.split(";"))) for name, cell in genes.items() if cell.lower() not in MISSING
    }
    places = {}
    for build, columns in _place_columns(table.header).items():
        shift = plain(table.header[columns["pos"]]) in ("cpgbeg", "starthg38")  # these count from 0
        said = {row[roles["build"]] for row in rows.values()} if "build" in roles else set()
        if not build and len(named := set().union(*map(builds_named_in, said)) & BUILDS.keys()) == 1:
            (build,) = named
        codes = np.array([chromosome_code(row[columns["chrom"]]) for row in rows.values()])
        cells = ["" if (cell := row[columns["pos"]]).lower() in MISSING else cell for row in rows.values()]
        positions, placed = parse_positions(pa.array(cells)), (codes >= 0) & (np.array(cells) != "")
        if len(bad := np.flatnonzero(placed & (positions < 0))):
            raise InputError(f"{path}: the position of {list(rows)[bad[0]]}, {cells[bad[0]]!r}, is not a whole number")
        places[build] = np.where(placed, codes << 32 | positions + shift, -1)
    return Manifest(str(path), list(rows), genes, places)
