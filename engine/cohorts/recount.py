"""The user's choice of bins and genes."""

from dataclasses import dataclass

from oncorigin.engine.cohorts.base import Cohort, as_cohort
from oncorigin.engine.cohorts.mutations import MutationCohort
from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.features.layout import DEFAULT_BIN_SIZE, Layout
from oncorigin.engine.genome.builds import CHROMOSOMES, Genome, Region, chromosome_code, driver_genes
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.tables import read_rows
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.rules import whole_position


@dataclass(frozen=True)
class Counting:
    bin_size: int = DEFAULT_BIN_SIZE
    sex_bins: bool = False
    genes: PathLike | None = None

    def layout(self, genome: Genome, channels: int) -> Layout:
        regions = read_bed(self.genes, genome) if self.genes else driver_genes(genome)
        layout = Layout(genome, channels, self.bin_size, self.sex_bins, regions)
        if self.genes and (taken := set(layout.genes) & {"sample", *layout.names[: -len(layout.genes)]}):
            raise InputError(f"{self.genes}: {name_some(sorted(taken))} is already the name of another column")
        return layout


def recount(
    cohort: Cohort | PathLike,
    output: PathLike | None = None,
    *,
    bin_size: int = DEFAULT_BIN_SIZE,
    sex_bins: bool = False,
    genes: PathLike | None = None,
    threads: int | None = None,
    force: bool = False,
) -> Cohort:
    """The same SNVs under other bins or genes, with no second ingest."""
    destination = Output(output, "recount", force, (cohort, genes))
    cohort = as_cohort(cohort)
    if not isinstance(cohort, MutationCohort) or not cohort.layout.genome:
        raise InputError("only a cohort of mutations with positions has bins and genes")
    layout = Counting(bin_size, sex_bins, genes).layout(cohort.layout.genome, cohort.layout.channels)
    return cohort.recount(layout, threads).stored_at(destination)


def _is_span(cells: list[str]) -> bool:
    return len(cells) >= 3 and min(map(whole_position, cells[1:3])) >= 0


def _starts_data(cells: list[str]) -> bool:
    return _is_span(cells) or (len(cells) >= 3 and chromosome_code(cells[0]) >= 0)


def read_bed(path: PathLike, genome: Genome) -> tuple[Region, ...]:
    """Regions from a BED file (0-based, end excluded). Lines of one name make one feature."""
    with InputFile(path) as file:
        table = read_rows(file, _starts_data, "BED line: chromosome, start, end and name", headed=False)
    regions, elsewhere = [], []
    for at, row in enumerate(table.rows):
        if not _is_span(row) or whole_position(row[1]) >= whole_position(row[2]):
            raise table.error(at, "needs a chromosome, then a start below an end, as whole numbers")
        code, start, end = chromosome_code(row[0]), whole_position(row[1]) + 1, whole_position(row[2])
        name = row[3] if len(row) > 3 and row[3] not in ("", ".") else f"{row[0]}:{start}-{end}"
        if code < 0:
            elsewhere.append(name)
        elif end > genome.lengths[code]:
            raise table.error(at, f"ends past chromosome {CHROMOSOMES[code]} of {genome.name}: is it on another build?")
        else:
            regions.append(Region(name, code, start, end))
    if not regions:
        raise InputError(f"{path}: has no region on chromosomes 1 to 22, X or Y")
    if elsewhere:
        log.warning("%s: regions on other contigs are left out: %s", path, name_some(elsewhere))
    return tuple(regions)
