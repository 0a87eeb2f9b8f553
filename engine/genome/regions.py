"""Named regions: reading them from BED files, and their other forms."""

from collections.abc import Sequence

import numpy as np

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome.builds import CHROMOSOMES, Genome, Region, chromosome_code
from oncorigin.engine.genome.positions import whole_position
from oncorigin.engine.genome.stretches import Spans, places_of
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.io.tables import read_rows
from oncorigin.engine.runtime import log


def _starts_data(cells: list[str]) -> bool:
    return len(cells) >= 3 and (chromosome_code(cells[0]) >= 0 or min(map(whole_position, cells[1:3])) >= 0)


def read_bed(path: PathLike, genome: Genome | None = None) -> tuple[Region, ...]:
    """Regions from a BED file (0-based, end excluded). With `genome`, each must fit on its chromosome."""
    with InputFile(path) as file:
        table = read_rows(file, _starts_data, "BED line: chromosome, start, end and name", headed=False)
    regions, elsewhere = [], []
    for at, row in enumerate(table.rows):
        start, end = whole_position(row[1]), whole_position(row[2])
        for column, role, number in ((2, "start", start), (3, "end", end)):
            if not 0 <= number < 2**31:
                raise table.error(at, f"the {role} in column {column}, {row[column - 1]!r}, is not a whole number")
        if start > end:  # BED allows an empty region, and real panels have some
            raise table.error(at, f"needs a start below its end, and has {row[1]} in column 2 and {row[2]} in column 3")
        code = chromosome_code(row[0])
        name = row[3] if len(row) > 3 and row[3] not in ("", ".") else f"{row[0]}:{start + 1}-{end}"
        if code < 0:
            elsewhere.append(name)
        elif genome and end > genome.lengths[code]:
            raise table.error(at, f"ends past chromosome {CHROMOSOMES[code]} of {genome.name}: is it on another build?")
        else:
            regions.append(Region(name, code, start + 1, end))
    if not any(region.start <= region.end for region in regions):
        raise InputError(f"{path}: has no region on chromosomes 1 to 22, X or Y")
    if elsewhere:
        log.warning("%s: regions on other contigs are left out: %s", path, name_some(elsewhere))
    return tuple(regions)


def names_of(regions: Sequence[Region]) -> tuple[str, ...]:
    """Each name once, in order of its first region."""
    return tuple(dict.fromkeys(region.name for region in regions))


def spans_of(regions: Sequence[Region]) -> Spans:
    """The regions as arrays, labelled by their name's place in `names_of`."""
    number = {name: at for at, name in enumerate(names_of(regions))}
    rows = [(region.chromosome, region.start, region.end, number[region.name]) for region in regions]
    chromosomes, starts, ends, labels = np.array(rows, np.int64).reshape(-1, 4).T
    return Spans(places_of(chromosomes, starts), places_of(chromosomes, ends), labels)
