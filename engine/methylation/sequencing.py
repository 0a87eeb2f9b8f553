"""bedMethyl and Bismark coverage files, read at the positions of an array's probes."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import chromosome_code
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.io.tables import CODED, Dialect, RowError, find_header, map_text
from oncorigin.engine.methylation.source import Block, Blocks, ValueOptions
from oncorigin.engine.variants.rules import parse_positions

_BEDMETHYL = re.compile(r"\S+ \d+ \d+ \S+ \d+ [-+.] \d+ \d+ \S+ \d+ [\d.]+(?: \d+)*")
_BISMARK = re.compile(r"\S+ \d+ \d+ [\d.e+-]+ \d+ \d+")
_METHYL = {"m", "5mc", "c", "cg", "cpg", ".", "h", "5hmc"}  # arrays read 5mC and 5hmC alike


def open_sequencing(file: InputFile) -> Blocks | None:
    first = find_header(file, lambda cells: any(shape.fullmatch(" ".join(cells)) for shape in (_BEDMETHYL, _BISMARK)))
    if not first:
        return None
    width = len(" ".join(first.cells).split())
    bed = width > 6
    used = {0: CODED, 3: CODED, 2: pa.binary(), 9: pa.binary(), 10: pa.binary()}
    used = used if bed else {0: CODED, 2: pa.binary(), 4: pa.binary(), 5: pa.binary()}
    dialect = Dialect("\t", width, tuple(used.items()), width, quoted=False)

    def blocks(options: ValueOptions) -> Iterator[Block]:
        if not options.manifest:
            raise InputError(f"{file.name}: sequencing calls are read at probe positions, so they need --manifest")
        places, probes = np.unique(options.manifest.places_on(options.genome), return_inverse=True)
        methylated, depth, line = np.zeros(len(places)), np.zeros(len(places)), first.line
        for text in file.blocks(first.start):
            try:
                table = dialect.parse(text.replace(b" ", b"\t"))  # modkit mixes the two
                site, reads, marked, counted = _calls(table, bed, places)
            except RowError as error:
                raise InputError(f"{file.name}, line {line + error.row}: {error.cause}") from None
            np.add.at(methylated, site, marked)
            np.add.at(depth, site, reads * counted)
            line += len(table[0])
        if not depth.any():
            raise InputError(
                f"{file.name}: no call is at a probe of {options.manifest.name}; are both on the same build?"
            )
        betas = np.where(depth >= options.min_depth, methylated / depth.clip(1), np.nan).clip(0, 1)
        yield Block([UNNAMED], options.manifest.probes, betas[probes].astype(np.float32)[None], are_betas=True)

    return blocks


def _calls(table: dict[int, pa.Array], bed: bool, places: np.ndarray) -> tuple[np.ndarray, ...]:
    """For the rows at a probe: its place's index, the reads, the methylated ones, and whether the reads are new."""
    chromosomes = map_text(table[0], chromosome_code, np.int64)
    numbers = [parse_positions(table[at]) for at in ((2, 9) if bed else (2, 4, 5))]
    if (bad := np.min(numbers, axis=0) < 0).any():
        raise RowError(int(bad.argmax()), "a position or a number of reads is not a whole number")
    place = chromosomes << 32 | numbers[0]  # the end, which is the same whether the start counts from 0 or 1
    if bed:
        shares = map_text(table[10], _percentage, float)
        if np.isnan(shares).any():
            raise RowError(int(np.isnan(shares).argmax()), "the percentage is not a number from 0 to 100")
        reads, marked = numbers[1], np.round(numbers[1] * shares / 100)
        wanted = map_text(table[3], lambda code: code.lower().split(",")[0] in _METHYL, bool)
        counted = map_text(table[3], lambda code: code.lower().split(",")[0] not in ("h", "5hmc"), bool)
    else:
        reads, marked = numbers[1] + numbers[2], numbers[1]
        wanted = counted = np.ones(len(place), bool)
    site = np.searchsorted(places, place, side="right") - 1
    keep = wanted & (chromosomes >= 0) & (site >= 0) & (place - places[site] <= 1)  # the C, or the G of its CpG
    return site[keep], reads[keep], marked[keep], counted[keep]


def _percentage(text: str) -> float:
    number = float(text or 0) if re.fullmatch(r"\d*(\.\d+)?", text) else np.nan
    return number if number <= 100 else np.nan
