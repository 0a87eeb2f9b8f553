"""Methylation calls from sequencing, read at the positions of an array's probes."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.arrays import Flags, Floats, Integers
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES, builds_named_in, chromosome_code
from oncorigin.engine.genome.positions import parse_positions
from oncorigin.engine.io.bulk import CODED, Dialect, RowError, map_text
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.headers import MISSING, Header, find_header
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.methylation.manifest import Manifest
from oncorigin.engine.methylation.source import Block, Blocks, ValueOptions

_PERCENT = r"(?:[\d.]+(?:e[-+]?\d+)?|-?nan|na|\.)"
# Each layout's first line, and its columns. `place` is of the C or of its CpG's G, from 1: a BED's end is one of them.
_LAYOUTS: dict[str, tuple[str, dict[str, int]]] = {
    "bedMethyl": (
        rf"\S+ \d+ \d+ \S+ [\d.]+ [-+.] \d+ \d+ \S+ \d+ {_PERCENT}(?: \S+)*",
        {"chromosome": 0, "place": 2, "name": 3, "score": 4, "reads": 9, "percent": 10},
    ),
    "Bismark coverage, MethylDackel": (
        rf"\S+ \d+ \d+ {_PERCENT} \d+ \d+",
        {"chromosome": 0, "place": 2, "methylated": 4, "unmethylated": 5},
    ),
    "Bismark cytosine report": (
        r"\S+ \d+ [-+] \d+ \d+ C[GH][GH]? [A-Z]{2,3}",
        {"chromosome": 0, "place": 1, "methylated": 3, "unmethylated": 4},
    ),
    "methylKit": (
        rf"\S+ \S+ \d+ [-+FR] \d+ {_PERCENT} {_PERCENT}",
        {"chromosome": 1, "place": 2, "reads": 4, "percent": 5},
    ),
    "pb-CpG-tools": (
        rf"\S+ \d+ \d+ {_PERCENT} (?:total|hap[12]) \d+(?: \S+)*",
        {"chromosome": 0, "place": 2, "percent": 3, "reads": 5},
    ),
}
_TEXT_ROLES = ("chromosome", "name", "score", "percent")
# Codes of the SAM specification, ChEBI numbers and modbam2bed's names. Anything else in column 4 is just a name.
_HYDROXYMETHYL = {"h", "5hmC", "76792"}  # arrays read 5mC and 5hmC alike
_OTHER_MODIFICATIONS = {*"fcgebaonATGUN", "5fC", "5caC", "4mC", "5hmU", "5fU", "5caU", "6mA", "5oxoG", "Xao", "21839"}
_BUILD_STATEMENT = re.compile(r"(?im)\bdb=\S+|^#+ *(?:genome|assembly|reference|build).*")
_NEAR_BASES = 100
_LEAST_NEAR, _LEAST_HIT = 10, 0.15  # see `_Probes.check_build`


class _Calls(NamedTuple):
    places: Integers  # chromosome << 32 | position; negative on other contigs
    methylated: Floats
    reads: Floats  # 0 in a row of 5hmC, which repeats the reads of the site's 5mC row


def open_sequencing(file: InputFile) -> Blocks | None:
    """The file's values, or None if it is not in one of `_LAYOUTS`."""
    for shape, columns in _LAYOUTS.values():
        if first := find_header(file, _fits(shape)):
            return lambda options: _blocks(file, first, columns, options)
    return None


def _fits(shape: str) -> Callable[[list[str]], object]:
    return lambda cells: len(cells) < 40 and re.fullmatch(shape, " ".join(cells).strip(), re.IGNORECASE)


def _blocks(file: InputFile, first: Header, columns: Mapping[str, int], options: ValueOptions) -> Iterator[Block]:
    if not options.manifest:
        raise InputError(f"{file.name}: sequencing calls are read at probe positions, so they need --manifest")
    statements = _BUILD_STATEMENT.findall(file.head[: first.start].decode("latin-1"))
    stated = builds_named_in(" ".join(statements))
    build = options.genome.name if options.genome else min(stated, default=None)
    if stated and build not in stated:
        raise InputError(f"{file.name}: its header says {min(stated)}, but --build says {build}")
    probes = _Probes(file.name, options.manifest, build)
    # modkit separates its later columns by spaces.
    mixed = first.separator in "\t "
    width = max(len(" ".join(first.cells).split()) if mixed else len(first.cells), max(columns.values()) + 1)
    kinds = tuple((at, CODED if role in _TEXT_ROLES else pa.binary()) for role, at in columns.items())
    dialect = Dialect("\t" if mixed else first.separator, width, kinds, max(columns.values()) + 1, quoted=not mixed)
    line = first.line
    for text in file.blocks(first.start):
        try:
            table = dialect.parse(_with_tabs(text) if mixed else text)
            probes.add(_calls({role: table[at] for role, at in columns.items()}))
        except RowError as error:
            raise InputError(f"{file.name}, line {line + error.row}: {error.cause}") from None
        line += len(table[columns["place"]])
    probes.check_build()
    yield Block([UNNAMED], options.manifest.probes, probes.betas(options.min_depth)[None], are_betas=True)


def _with_tabs(text: bytes) -> bytes:
    return re.sub(rb"[ \t]+", b"\t", text) if b"  " in text else text.replace(b" ", b"\t")


def _calls(table: Mapping[str, pa.Array]) -> _Calls:
    numbers = {role: parse_positions(column) for role, column in table.items() if role not in _TEXT_ROLES}
    if (bad := np.logical_or.reduce([(column < 0) | (column >= 2**31) for column in numbers.values()])).any():
        raise RowError(int(bad.argmax()), "a position or a number of reads is not a whole number")
    places = map_text(table["chromosome"], chromosome_code, np.int64) << 32 | numbers["place"]
    if "percent" not in table:
        return _Calls(places, numbers["methylated"] * 1.0, (numbers["methylated"] + numbers["unmethylated"]) * 1.0)
    percent = map_text(table["percent"], _percentage, float)
    if (percent < 0).any():
        raise RowError(int((percent < 0).argmax()), "the percentage is not a number from 0 to 100")
    reads = np.where(np.isnan(percent), 0.0, numbers["reads"])  # no read had a call
    if "name" not in table:
        return _Calls(places, np.nan_to_num(reads * percent / 100), reads)

    def is_one_of(codes: set[str]) -> Flags:
        return map_text(table["name"], lambda name: name.partition(",")[0] in codes, bool)  # modkit adds a motif

    # modbam2bed counts reads without a call too, and gives the others' share in 1000 as the score.
    if (spelled_out := is_one_of({"5mC", "5hmC"})).any():
        score = map_text(table["score"], lambda cell: int(cell) if re.fullmatch("[0-9]{1,3}", cell) else 0, float)
        reads = np.where(spelled_out & (score > 0) & (score != reads), np.ceil(reads * score / 1000), reads)
    reads[is_one_of(_OTHER_MODIFICATIONS)] = 0
    return _Calls(places, np.nan_to_num(reads * percent / 100), np.where(is_one_of(_HYDROXYMETHYL), 0.0, reads))


def _percentage(cell: str) -> float:
    """NaN if it is missing, and -1 if it is malformed."""
    if cell.lower().removeprefix("-") in MISSING:
        return np.nan
    try:
        return number if 0 <= (number := float(cell.replace(",", "."))) <= 100 else -1
    except ValueError:
        return -1


class _Probes:
    """The reads of one file at a manifest's probes, both strands together."""

    def __init__(self, source: str, manifest: Manifest, build: str | None) -> None:
        self.source, self.manifest = source, manifest
        self.build, places = manifest.places_on(build)
        self.places, self.of_probe = np.unique(places, return_inverse=True)
        self.methylated, self.reads = np.zeros((2, len(self.places)))
        self.hit, self.near = np.zeros((2, len(self.places)), bool)

    def add(self, calls: _Calls) -> None:
        known = calls.places >= 0
        if self.build in BUILDS:
            lengths = np.array(BUILDS[self.build].lengths)[calls.places >> 32]
            if (past := known & (calls.places & 0xFFFFFFFF > lengths)).any():
                chromosome = CHROMOSOMES[calls.places[row := int(past.argmax())] >> 32]
                raise RowError(
                    row, f"is past chromosome {chromosome} of {self.build}, the build of {self.manifest.name}"
                )
        before = np.searchsorted(self.places, calls.places, side="right") - 1
        for site in (before.clip(0), (before + 1).clip(max=len(self.places) - 1)):
            self.near[site[known & (abs(calls.places - self.places[site]) <= _NEAR_BASES)]] = True
        at_probe = known & (before >= 0) & (calls.places - self.places[before] <= 1)
        self.hit[before[at_probe]] = True
        np.add.at(self.methylated, before[at_probe], calls.methylated[at_probe])
        np.add.at(self.reads, before[at_probe], calls.reads[at_probe])

    def check_build(self) -> None:
        """Where reads lie beside a probe, most probes have a call. On another build a few do, by chance."""
        hits, near = int(self.hit.sum()), int(self.near.sum())
        if not hits or (near >= _LEAST_NEAR and hits < _LEAST_HIT * near):
            found = (
                f"only {hits:,} of the {near:,} probes that lie among its calls have one"
                if hits
                else "no call is at a probe"
            )
            raise InputError(f"{self.source}: {found}, by {self.manifest.name}; are both on the same build?")

    def betas(self, min_depth: int) -> Floats:
        betas = np.where(self.reads >= min_depth, self.methylated / self.reads.clip(1), np.nan).clip(0, 1)
        return betas[self.of_probe].astype(np.float32)
