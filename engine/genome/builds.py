"""Chromosomes, genome builds and gene regions."""

import re
from dataclasses import dataclass
from importlib import resources
from typing import NamedTuple

from oncorigin.engine.errors import InputError

CHROMOSOMES = (*(str(number) for number in range(1, 23)), "X", "Y")
AUTOSOMES = 22
CUSTOM = "custom"
FOREIGN = "a genome that is not built in"

_SPELLING = re.compile(r"(?:chr|chrom|chromosome)?[ _]?0*(\d{1,2}|x|y)(?:\.0)?|nc_0000(\d\d)(?:\.\d+)?")
_BUILD_NAMES = {
    "GRCh37": re.compile(r"grch_?37|hg_?19|hs37|ncbi_?37|assembly19|g1k_v37|(?<![a-z0-9])b37(?![a-z0-9])"),
    "GRCh38": re.compile(r"grch_?38|hg_?38|hs38|ncbi_?38|assembly38|(?<![a-z0-9])b38(?![a-z0-9])"),
    "NCBI36": re.compile(r"ncbi_?36|hg_?18|assembly18"),
    "an older human build": re.compile(r"ncbi_?3[45]|(?<![a-z0-9])hg1[67](?![a-z0-9])"),
    "T2T-CHM13": re.compile(r"chm13|(?<![a-z0-9])(?:t2t|hs1)(?![a-z0-9])"),
    "a mouse build": re.compile(r"grcm3\d|ncbim3\d|mgscv3\d|mus.musculus|(?<![a-z0-9])mm(?:9|10|39)(?![a-z0-9])"),
    "another animal's genome": re.compile(r"canfam|rnor_|mratbn|rattus|danrer|grcz1|susscr|(?<![a-z0-9])rn[4-7]\b"),
}


@dataclass(frozen=True)
class Genome:
    """A build's name and the length of each of `CHROMOSOMES` (0 where a custom genome lacks one)."""

    name: str
    lengths: tuple[int, ...]

    def agrees_with(self, lengths: dict[int, int]) -> bool:
        return all(self.lengths[chromosome] == length for chromosome, length in lengths.items())


class Region(NamedTuple):
    """A named span, 1-based with both ends included. Regions of one name make one feature."""

    name: str
    chromosome: int
    start: int
    end: int


# fmt: off
BUILDS = {
    "GRCh37": Genome("GRCh37", (
        249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022,
        141213431, 135534747, 135006516, 133851895, 115169878, 107349540, 102531392, 90354753,
        81195210, 78077248, 59128983, 63025520, 48129895, 51304566, 155270560, 59373566,
    )),
    "GRCh38": Genome("GRCh38", (
        248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636,
        138394717, 133797422, 135086622, 133275309, 114364328, 107043718, 101991189, 90338345,
        83257441, 80373285, 58617616, 64444167, 46709983, 50818468, 156040895, 57227415,
    )),
}
# fmt: on


def chromosome_code(name: str) -> int:
    """The index in `CHROMOSOMES` of `1`, `chr1`, `NC_000001.10`, `23` and the like; -1 for other contigs."""
    match = _SPELLING.fullmatch(name.strip().lower())
    if not match:
        return -1
    text = match[1] or match[2]
    number = {"x": 23, "y": 24}.get(text) or int(text)
    return number - 1 if 1 <= number <= len(CHROMOSOMES) else -1


def builds_named_in(text: str) -> set[str]:
    """The builds that a header value, path or table cell names."""
    text = text.strip().lower()
    if bare := re.fullmatch(r"(19|36|37|38)(?:\.\d+)?", text):
        return {{"19": "GRCh37", "36": "NCBI36"}.get(bare[1], f"GRCh{bare[1]}")}
    return {build for build, pattern in _BUILD_NAMES.items() if pattern.search(text)}


def known_build(name: str) -> Genome:
    """The built-in genome that a user means by `GRCh37`, `hg19`, `38` and the like."""
    named = builds_named_in(name)
    if len(named) != 1 or not named <= BUILDS.keys():
        raise InputError(f"the build must be GRCh37 or GRCh38, not {name!r}; for another, give --reference")
    return BUILDS[named.pop()]


def genome_with(lengths: dict[int, int]) -> Genome:
    """The known build that has these chromosome lengths, or else a custom genome."""
    custom = Genome(CUSTOM, tuple(lengths.get(code, 0) for code in range(len(CHROMOSOMES))))
    return next((build for build in BUILDS.values() if build.agrees_with(lengths)), custom)


def driver_genes(genome: Genome) -> tuple[Region, ...]:
    """The 299 built-in driver genes; none on a custom genome."""
    if genome.name not in BUILDS:
        return ()
    text = (resources.files("oncorigin.engine.genome") / "data" / "drivers.tsv").read_text("utf-8")
    header, *rows = (line.split("\t") for line in text.splitlines() if not line.startswith("#"))
    spans = ((row[0], *re.split("[:-]", row[header.index(genome.name)])) for row in rows)
    return tuple(Region(gene, CHROMOSOMES.index(on), int(start), int(end)) for gene, on, start, end in spans)
