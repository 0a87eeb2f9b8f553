"""A VCF's sample columns: which alleles a sample carries, and in what share of how many reads."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from oncorigin.engine.io.bulk import distinct
from oncorigin.engine.jit import i64, kernel, step
from oncorigin.engine.variants.readers.text import listed_number, read_support
from oncorigin.engine.variants.records import BASES, COMMA, NOT_CARRIED, NOT_SOMATIC, USED, Details, Spans

_COLON, _ZERO = b":0"
_NOT_SOMATIC = tuple(b"0134")  # values of SS: reference, germline, LOH, and a change made to the RNA
# The FORMAT keys that serve each purpose, the best first.
_KEYS = (
    ("GT", "GT_1"),  # CaVEMan numbers the fields of a merged multi-base substitution
    ("SS",),  # somatic status, as TCGA numbers it
    ("HSS",),  # Octopus: which haplotypes of GT are somatic
    ("MAP_HF", "MAP_VAF"),  # Octopus: each haplotype's fraction
    ("AF", "VAF", "VF", "FA", "FREQ", "PM", "PM_1"),
    ("DP", "NR"),
    ("AD",),  # the reads of REF and of each ALT, except in VarScan
    ("AO", "VD", "NV", "TIR"),  # the reads of each ALT
    ("RO", "RD", "TAR"),  # the reads of REF
    ("DP4",),  # REF forward and reverse, then ALT forward and reverse
    ("AU",),  # Strelka: the reads of each base, in two tiers
    ("CU",),
    ("GU",),
    ("TU",),
)
_GT, _STATUS, _IS_SOMATIC, _HAPLOTYPES, _FRACTION, _DEPTH, _READS, _ALT_READS, _REF_READS, _STRANDS, _BASE_READS = (
    range(11)
)
_MOST_FIELDS = 1000


class Formats(NamedTuple):
    """The FORMAT column of a block."""

    places: np.ndarray  # (distinct formats, purposes): the field that serves each, or -1
    codes: np.ndarray  # each record's row of `places`

    @classmethod
    def of(cls, column: pa.Array) -> Formats:
        formats, codes = distinct(column)
        places = np.full((len(formats), len(_KEYS)), -1, np.int16)
        for row, text in enumerate(formats):
            keys = text.split(":")[:_MOST_FIELDS]
            places[row] = [next((keys.index(name) for name in names if name in keys), -1) for names in _KEYS]
        return cls(places, codes)

    @property
    def have_reads(self) -> bool:
        return bool((self.places[:, _HAPLOTYPES:] >= 0).any())


@step
def _split(data: np.ndarray, at: int, stop: int, fields: int, starts: np.ndarray) -> None:
    """Field i of a cell is `data[starts[i]:starts[i + 1] - 1]`. Those that it leaves off its end are empty."""
    starts[0] = at
    for field in range(fields):
        while at < stop and data[at] != _COLON:
            at += 1
        at += 1
        starts[field + 1] = at


@step
def _listed(data: np.ndarray, starts: np.ndarray, field: int, index: int) -> tuple[float, float, int]:
    if field < 0:
        return np.nan, np.nan, 0
    return listed_number(data, starts[field], starts[field + 1] - 1, index)


@step
def _genotype(data: np.ndarray, starts: np.ndarray, place: np.ndarray, allele: int) -> tuple[int, float]:
    """A bit for each allele that GT names. From Octopus, only the somatic ones, and the fraction of `allele`."""
    named, fraction, number, haplotype = 0, np.nan, -1, 0
    stop = starts[place[_GT] + 1] - 1
    for at in range(starts[place[_GT]], stop + 1):
        digit = i64(data[at]) - _ZERO if at < stop else -1
        if 0 <= digit <= 9:
            number = min(max(number, 0) * 10 + digit, 62)
        elif number >= 0:
            if _listed(data, starts, place[_IS_SOMATIC], haplotype)[0] != 0:
                named |= 1 << number
                if number == allele:
                    fraction = _listed(data, starts, place[_HAPLOTYPES], haplotype)[0]
            number, haplotype = -1, haplotype + 1
    return named, fraction


@step
def _find_alt(alts: Spans, record: int, allele: int) -> tuple[int, int]:
    """The first base of an ALT, and the number of ALTs."""
    count, base = 1, BASES[0]
    for at in range(alts.starts[record], alts.stops[record]):
        if alts.data[at] == COMMA:
            count += 1
        elif count == allele and (at == alts.starts[record] or alts.data[at - 1] == COMMA):
            base = BASES[alts.data[at]]
    return i64(base), count


@step
def _reads(data: np.ndarray, starts: np.ndarray, place: np.ndarray, allele: int, base: int) -> tuple[float, float]:
    """The reads of an ALT and of all alleles; NaN where the cell does not say."""
    reads, total, count = _listed(data, starts, place[_READS], allele)
    if count > 1:
        return reads, total
    if count == 1 or place[_ALT_READS] >= 0:
        reads = _listed(data, starts, place[_READS if count else _ALT_READS], allele - 1)[0]
        return reads, reads + _listed(data, starts, place[_REF_READS], 0)[0]
    if place[_BASE_READS] >= 0 and base < 4:
        total = 0.0
        for other in range(4):
            total += _listed(data, starts, place[_BASE_READS + other], 0)[0]
        return _listed(data, starts, place[_BASE_READS + base], 0)[0], total
    forward, total, _ = _listed(data, starts, place[_STRANDS], 2)
    return forward + _listed(data, starts, place[_STRANDS], 3)[0], total


@step
def _fraction(data: np.ndarray, starts: np.ndarray, place: np.ndarray, allele: int, alts: int) -> float:
    fraction, _, count = _listed(data, starts, place[_FRACTION], allele - 1)
    return _listed(data, starts, place[_FRACTION], allele)[0] if count == alts + 1 else fraction  # RADIA lists REF


@step
def _last_field(place: np.ndarray, purposes: int) -> int:
    last = -1
    for purpose in range(purposes):
        last = max(last, place[purpose])
    return last


@step
def _has_digit(data: np.ndarray, at: int, stop: int) -> bool:
    while at < stop and not 0 <= data[at] - _ZERO <= 9:
        at += 1
    return at < stop


@step
def _with_reads(data: np.ndarray, starts: np.ndarray, place: np.ndarray, alts: Spans, record: int, alleles: int) -> int:
    """`alleles` without the bits of those that the cell gives no reads."""
    allele = 1
    while alleles >> allele:
        base, count = _find_alt(alts, record, allele)
        reads = _reads(data, starts, place, allele, base)[0]
        if reads == 0 or (np.isnan(reads) and _fraction(data, starts, place, allele, count) == 0):
            alleles &= ~(1 << allele)
        allele += 1
    return alleles


@kernel
def read_carried(
    cells: Spans, formats: Formats, alts: Spans, reasons: np.ndarray, by_reads: bool, among_others: bool
) -> tuple[np.ndarray, np.ndarray]:
    """For each record, a bit for each ALT that the sample carries, and `reasons` with the sample's own applied.

    GT decides, and with `by_reads` an allele also needs reads. Without GT the reads decide, but a file's only tumour
    that has reads of one ALT carries all that the caller lists.
    """
    carried, reasons, data = np.zeros(len(reasons), np.int64), reasons.copy(), cells.data
    starts = np.empty(_MOST_FIELDS + 1, np.int64)
    for record in range(len(reasons)):
        place = formats.places[formats.codes[record]]
        start, stop = i64(cells.starts[record]), i64(cells.stops[record])
        needs_reads = by_reads or place[_GT] < 0
        _split(data, start, stop, _last_field(place, len(place) if needs_reads else _FRACTION) + 1, starts)
        if place[_GT] >= 0:
            alleles = _genotype(data, starts, place, -1)[0] & ~1
        else:
            alleles = (2 << min(_find_alt(alts, record, 0)[1], 61)) - 2
            is_strelka = place[_BASE_READS] >= 0 or place[_ALT_READS] >= 0
            if (among_others or is_strelka) and not _has_digit(data, start, stop):  # the blank of a merged file
                alleles = 0
        if needs_reads:
            supported = _with_reads(data, starts, place, alts, record, alleles)
            if by_reads or among_others or not supported:
                alleles = supported
        status = place[_STATUS]
        if status >= 0 and starts[status + 1] - starts[status] == 2 and data[starts[status]] in _NOT_SOMATIC:
            reasons[record] = NOT_SOMATIC
        if not alleles and reasons[record] == USED:
            reasons[record] = NOT_CARRIED
        carried[record] = alleles
    return carried, reasons


@kernel
def _read_support(cells: Spans, formats: Formats, alts: Spans, records: np.ndarray, alleles: np.ndarray) -> np.ndarray:
    numbers, data = np.empty((2, len(records)), np.float32), cells.data
    starts = np.empty(_MOST_FIELDS + 1, np.int64)
    for index, record in enumerate(records):
        place, allele = formats.places[formats.codes[record]], alleles[index]
        _split(data, i64(cells.starts[record]), i64(cells.stops[record]), _last_field(place, len(place)) + 1, starts)
        base, count = _find_alt(alts, record, allele)
        fraction, depth = _fraction(data, starts, place, allele, count), _listed(data, starts, place[_DEPTH], 0)[0]
        if place[_HAPLOTYPES] >= 0 and place[_GT] >= 0:
            fraction = _genotype(data, starts, place, allele)[1]
        if not (fraction >= 0 and depth >= 0):
            reads, total = _reads(data, starts, place, allele, base)
            depth = depth if depth >= 0 else total
            fraction = fraction if fraction >= 0 else reads / (total if total > 0 else depth)
        numbers[0, index], numbers[1, index] = fraction, depth
    return numbers


def sample_details(
    columns: list[Spans], formats: Formats, alts: Spans, samples: np.ndarray, records: np.ndarray, alleles: np.ndarray
) -> Details:
    """The allele fraction and depth of variants, each given by its place in `columns`, its record and its ALT."""
    if len(columns) == 1:
        return dict(read_support(*_read_support(columns[0], formats, alts, records, alleles)))
    numbers, order = np.empty((2, len(records)), np.float32), samples.argsort(kind="stable")
    runs = np.split(order, np.searchsorted(samples[order], np.arange(1, len(columns))))
    for cells, own in zip(columns, runs, strict=True):
        numbers[:, own] = _read_support(cells, formats, alts, records[own], alleles[own])
    return dict(read_support(*numbers))
