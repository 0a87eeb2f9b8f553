"""Calls for chromosome arms and genes from segments, such as a SEG file's."""

import re
from collections.abc import Sequence

import numpy as np

from oncorigin.engine.arrays import Floats, Integers
from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import BUILDS, CHROMOSOMES, Genome, Region, chromosome_code
from oncorigin.engine.genome.exons import cancer_genes, gene_spans
from oncorigin.engine.io.headers import find_columns
from oncorigin.engine.io.matrices import SAMPLE_NAMES
from oncorigin.engine.io.sheet.values import is_unknown
from oncorigin.engine.io.tables import Rows

CHANGED, DEEP = 0.2, 1.0  # the log2 ratios, either way, of a gain or loss and of an amplification or deep deletion
MOST_OF_ARM = 0.5  # of its covered length, for an arm's gain or loss
LEAST_COVERED = 0.2  # of an arm, for any call
_FEWEST_GENES = 5000  # of a matrix, to stand for whole arms
_COLUMNS = {
    "sample": (*SAMPLE_NAMES, "id", "gdc_aliquot", "aliquot"),
    "chromosome": ("chrom", "chromosome", "chr", "contig", "seqnames"),
    "start": ("loc.start", "start", "start_position", "startpos", "start.bp", "chrom_start", "seg_start"),
    "end": ("loc.end", "end", "end_position", "endpos", "end.bp", "chrom_end", "seg_end", "stop"),
    "ratio": (
        "seg.mean",
        "segment_mean",
        "log2",
        "mean_log2_copy_ratio",
        "log2_ratio",
        "logr",
        "cnlr.median",
        "seg.cn",
    ),
    "copies": ("copy_number", "total_cn", "tcn.em", "tcn", "cn", "modal_total_cn"),
}
# Where p meets q, in Mb, from UCSC's cytoBand tables.
_CENTROMERES = {
    "GRCh37": (125.0, 93.3, 91.0, 50.4, 48.4, 61.0, 59.9, 45.6, 49.0, 40.2, 53.7, 35.8,
               17.9, 17.6, 19.0, 36.6, 24.0, 17.2, 26.5, 27.5, 13.2, 14.7),
    "GRCh38": (123.4, 93.9, 90.9, 50.0, 48.8, 59.8, 60.1, 45.2, 43.0, 39.8, 53.4, 35.5,
               17.7, 17.2, 19.0, 36.8, 25.1, 18.5, 26.2, 28.1, 12.0, 15.0),
}  # fmt: skip
_WITHOUT_P_ARM = ("13", "14", "15", "21", "22")


def has_segments(header: Sequence[str]) -> bool:
    roles = find_columns(header, _COLUMNS).keys()
    return roles >= {"chromosome", "start", "end"} and bool(roles & {"ratio", "copies"})


def calls_of_ratios(ratios: Floats) -> Floats:
    """Log2 ratios on GISTIC's scale.

    >>> calls_of_ratios(np.array([-1.3, -0.1, 0.4, np.nan])).tolist()
    [-2.0, 0.0, 1.0, nan]
    """
    return np.sign(ratios) * ((abs(ratios) >= CHANGED).astype(ratios.dtype) + (abs(ratios) >= DEEP)) + 0.0


def arms(genome: Genome) -> list[Region]:
    """The 39 arms of the autosomes that can be measured."""
    found = []
    for code, megabases in enumerate(_CENTROMERES[genome.name]):
        name, middle = CHROMOSOMES[code], round(megabases * 1e6)
        found += [Region(f"{name}p", code, 1, middle)] * (name not in _WITHOUT_P_ARM)
        found.append(Region(f"{name}q", code, middle + 1, genome.lengths[code]))
    return found


def arm_calls_of_genes(genes: Sequence[str], calls: Floats) -> dict[str, Floats]:
    """Arms from the calls (samples, genes) of a whole exome's genes, by the rule for segments; none from a panel's."""
    if len(genes) < _FEWEST_GENES:
        return {}
    genome, column, found = BUILDS["GRCh37"], {gene: at for at, gene in enumerate(genes)}, {}  # any build will do
    for arm in arms(genome):
        own = [
            gene.name
            for gene in gene_spans(genome)
            if gene.chromosome == arm.chromosome and arm.start <= gene.start <= arm.end
        ]
        listed = calls[:, [column[gene] for gene in own if gene in column]]
        found[arm.name] = _arm_calls(
            np.stack([(listed == call).sum(axis=1) for call in range(-2, 3)], axis=1), len(own)
        ).astype(np.float32)
    return found


def _genes(genome: Genome) -> list[Region]:
    """The driver and panel genes. One that is on both X and Y is read on X."""
    spans = {region.name: region for region in reversed(gene_spans(genome))}
    return [spans[gene] for gene in cancer_genes() if gene in spans]


def segment_calls(table: Rows, genome: Genome | None, samples: Sequence[str]) -> tuple[list[str], list[str], Floats]:
    """The table's samples, the names of arms and genes, and a row of calls for each sample."""
    if genome is None or genome.name not in _CENTROMERES:
        raise InputError(f"{table.name}: segments need a cohort on GRCh37 or GRCh38; give a matrix of arms or genes")
    roles = find_columns(table.header, _COLUMNS)
    names, owners = _owners(table, roles, samples)
    chromosomes, starts, ends = _places(table, roles, genome)
    ratios = _ratios(table, roles, owners, np.where(chromosomes >= 0, ends - starts + 1, 0))
    calls = calls_of_ratios(ratios)
    regions = [*(whole_arms := arms(genome)), *_genes(genome)]
    matrix = np.full((len(names), len(regions)), np.nan, np.float32)
    on_chromosome = [np.flatnonzero((chromosomes == code) & ~np.isnan(calls)) for code in range(len(CHROMOSOMES))]
    for at, region in enumerate(regions):
        rows = on_chromosome[region.chromosome]
        rows = rows[(starts[rows] <= region.end) & (ends[rows] >= region.start)]
        overlap = np.minimum(ends[rows], region.end) - np.maximum(starts[rows], region.start) + 1
        # bases[sample, 2 + call]: how much of the region has each call.
        bases = np.bincount(owners[rows] * 5 + calls[rows].astype(int) + 2, overlap, 5 * len(names)).reshape(-1, 5)
        matrix[:, at] = _arm_calls(bases, region.end - region.start + 1) if at < len(whole_arms) else _gene_calls(bases)
    return names, [region.name for region in regions], matrix


def _arm_calls(bases: Floats, length: int) -> Floats:
    """`bases` (samples, 5) is how much of an arm of this length has each call, from -2 to 2."""
    covered = bases.sum(axis=1)
    lost, gained = (part.sum(axis=1) > MOST_OF_ARM * covered for part in (bases[:, :2], bases[:, 3:]))
    return np.where(covered >= LEAST_COVERED * length, gained.astype(float) - lost, np.nan)


def _gene_calls(bases: Floats) -> Floats:
    """The call of most of the gene; but a deep deletion of any part breaks it."""
    calls = np.where(bases[:, 0] > 0, -2, bases.argmax(axis=1) - 2)
    return np.where(bases.any(axis=1), calls, np.nan)


def _owners(table: Rows, roles: dict[str, int], samples: Sequence[str]) -> tuple[list[str], Integers]:
    """The samples' names, and each segment's sample. SEG has the sample first, under any heading."""
    if (at := roles.get("sample", 0)) == roles["chromosome"]:
        if len(samples) != 1:
            raise InputError(f"{table.name}: has no `sample` column, and the data has {len(samples):,} samples")
        return list(samples), np.zeros(len(table), np.int64)
    column = table.column(at)
    if (column == "").any():
        raise table.error(column.index_of("") or 0, "the sample has no name", at)
    return column.unique().sort().to_list(), column.rank("dense").to_numpy().astype(np.int64) - 1


def _places(table: Rows, roles: dict[str, int], genome: Genome) -> tuple[Integers, Integers, Integers]:
    column = table.column(roles["chromosome"])
    known = {cell: chromosome_code(cell) for cell in column.unique(maintain_order=True)}
    for cell, code in known.items():
        if code < 0 and not re.match(r"(?i)(chr)?(mt?|25|ebv|un.*|\w+_\w+|[a-z]{2}_?\d{6}.*|hs37d5)$", cell):
            raise table.error(column.index_of(cell) or 0, f"{cell[:40]!r} is not a chromosome", roles["chromosome"])
    codes = np.array([known[cell] for cell in column], np.int64)
    starts, ends = (spans := table.numbers([roles["start"], roles["end"]], _position)).T
    if len(bad := np.argwhere((spans % 1 != 0) | (spans < 0) | (spans > 2**32))):
        row, at = bad[0]
        raise table.error(row, f"{spans[row, at]:g} is not a position", roles[("start", "end")[at]])
    if (backwards := starts > ends).any():
        raise table.error(int(backwards.argmax()), "the segment ends before it starts", roles["end"])
    # Callers that work in bins may end the last one past its chromosome.
    if (past := (codes >= 0) & (ends > np.array(genome.lengths)[codes] + 1_000_000)).any():
        row = int(past.argmax())
        cause = (
            f"{ends[row]:.0f} is past chromosome {CHROMOSOMES[codes[row]]} of {genome.name}: is it on another build?"
        )
        raise table.error(row, cause, roles["end"])
    return codes, starts.astype(np.int64), ends.astype(np.int64)


def _ratios(table: Rows, roles: dict[str, int], owners: Integers, lengths: Integers) -> Floats:
    """Each segment's log2 ratio. Total copies are set against the sample's ploidy, their median by length."""
    if "ratio" in roles:
        return table.numbers([roles["ratio"]], _value)[:, 0]
    copies = table.numbers([roles["copies"]], _value)[:, 0].clip(0)
    ratios, order = np.full(len(copies), np.nan), np.lexsort((copies, owners))
    order = order[~np.isnan(copies[order])]
    for rows in np.split(order, np.flatnonzero(np.diff(owners[order])) + 1) if len(order) else ():
        reach = np.cumsum(lengths[rows])
        ploidy = max(copies[rows[np.searchsorted(reach, reach[-1] / 2)]], 1)
        # One copy of two is a shallow loss, and twice the ploidy a gain: deep calls need more than that.
        ratios[rows] = np.log2(copies[rows].clip(0.01) / ploidy).clip(-0.99, 0.99)
        ratios[rows[copies[rows] < 0.5]], ratios[rows[copies[rows] > 2 * ploidy]] = -DEEP, DEEP
    return ratios


def _position(cell: str) -> float:
    if not re.fullmatch(r"\d{1,3}([,.\s]\d{3})+", cell):
        raise ValueError("a position")
    return float(re.sub(r"\D", "", cell))


def _value(cell: str) -> float:
    if is_unknown(cell):
        return np.nan
    if not re.fullmatch(r"-?\d+([.,]\d+)?(e-?\d+)?|-inf", number := cell.replace("\N{MINUS SIGN}", "-").lower()):
        raise ValueError("a number")
    return float(number.replace(",", "."))
