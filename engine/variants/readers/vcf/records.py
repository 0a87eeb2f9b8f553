"""The records of a VCF, a block of lines at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from oncorigin.engine.io.bulk import CODED, Dialect
from oncorigin.engine.variants.callers import Caller, Filters
from oncorigin.engine.variants.readers.source import Block
from oncorigin.engine.variants.readers.vcf.info import Info, cut_info
from oncorigin.engine.variants.readers.vcf.samples import Formats, read_carried, sample_details
from oncorigin.engine.variants.records import NOT_CARRIED, Details, Records, Spans, map_runs

CHROM, POS, ID, REF, ALT, QUAL, FILTER, INFO, FORMAT, SAMPLES = range(10)
_LONG_LINE = 200


@dataclass(frozen=True)
class VcfReader:
    separator: str
    width: int
    chosen: tuple[int, ...]  # sample columns
    callers: tuple[Caller, ...]
    filters: Filters
    cohort: bool = False  # whether each chosen column is a sample of its own
    shared: bool = False  # whether the file has other tumours
    effect_field: int = -1  # where CSQ or ANN has the consequence

    @cached_property
    def kinds(self) -> dict[int, pa.DataType]:
        """The columns to read."""
        coded = [CHROM, FILTER, *([FORMAT] if self.chosen else [])]
        kinds = dict.fromkeys(coded, CODED) | dict.fromkeys([POS, REF, ALT, INFO, *self.chosen], pa.binary())
        return {field: kind for field, kind in kinds.items() if field < self.width}

    def read(self, blocks: Sequence[Block], samples: Sequence[Sequence[str]]) -> Records:
        text = b"".join(blocks)
        dialect = Dialect(self.separator, self.width, tuple(self.kinds.items()), self.width, quoted=False)
        columns, info = None, None
        if self.separator == "\t" and text.count(b"\n", 0, 20 * _LONG_LINE) < 20 and (cut := cut_info(text)):
            columns, info = dialect.parse(cut[0]), cut[1]
        if not columns or not info or len(info.starts) != len(columns[POS]):  # a stray carriage return splits a line
            # In a block of so many records, runs of CHROM and FILTER are found faster than their distinct values.
            kinds = tuple((at, pa.binary() if at in (CHROM, FILTER) else kind) for at, kind in dialect.columns)
            columns, info = replace(dialect, columns=kinds).parse(text), None
        lines = [block.count(b"\n") for block in blocks[:-1]]
        file = np.repeat(np.arange(len(blocks), dtype=np.int32), [*lines, len(columns[POS]) - sum(lines)])
        return self.records(columns, file, samples, info)

    def records(
        self,
        columns: Mapping[int, pa.Array],
        file: np.ndarray,
        samples: Sequence[Sequence[str]],
        info_cells: Spans | None = None,
    ) -> Records:
        """`columns` are those of `kinds`, `file` has each record's file, and `samples` each file's names."""
        info = None
        if INFO in columns:
            info = Info(info_cells or Spans.of(columns[INFO]), self.callers, bool(self.chosen), self.effect_field)
        records = Records(
            columns[CHROM],
            columns[POS],
            columns[REF],
            columns[ALT],
            passed=map_runs(columns[FILTER], self.filters.keeps, bool) if FILTER in columns else None,
            context=info.contexts if info else None,
            file=file,
            samples=[(at, name) for at, names in enumerate(samples) for name in names],
            sample=file,
            reason=info.reasons if info else np.zeros(len(file), np.uint8),
        )
        cells, alts = [Spans.of(columns[column]) for column in self.chosen], Spans.of(columns[ALT])
        formats = Formats.of(columns[FORMAT]) if self.chosen else None
        if formats:
            rules = records.reason, any(caller.by_reads for caller in self.callers), self.cohort or self.shared
            calls = (read_carried(own, formats, alts, *rules) for own in cells)
            if self.cohort:
                _keep_carriers(records, calls)
            else:
                records.carried, records.reason = next(calls)
        sample_of, record_of = records.sample, records.record

        def details(calls: np.ndarray, alleles: np.ndarray) -> Details:
            rows = calls if record_of is None else record_of[calls]
            found = info.details(rows, alleles) if info and info.has_details else {}
            if formats and formats.have_reads:
                own = sample_details(cells, formats, alts, sample_of[calls], rows, alleles)
                found |= own if self.cohort or self.shared else _filled(own, found)
            return found

        if (info and info.has_details) or (formats and formats.have_reads):
            records.details = details
        return records


def _filled(own: Details, of_record: Details) -> Details:
    """INFO speaks for a file's only tumour where its own column is silent."""
    if "depth" not in of_record:
        return own
    fraction, depth = own["allele_fraction"], own["depth"]
    return {
        "allele_fraction": np.where(fraction >= 0, fraction, of_record["allele_fraction"]),
        "depth": np.where(depth, depth, of_record["depth"]),
    }


def _keep_carriers(records: Records, calls: Iterable[tuple[np.ndarray, np.ndarray]]) -> None:
    """Make one call for each sample that carries a record, and one of no sample if none does."""
    parts, nobody = [], np.ones(len(records.file), bool)
    for carried, reason in calls:
        rows = np.flatnonzero(carried)
        parts.append((rows, carried[rows], reason[rows]))
        nobody[rows] = False
    rows = np.flatnonzero(nobody)
    parts.append((rows, np.zeros(len(rows), np.int64), np.full(len(rows), NOT_CARRIED, np.uint8)))
    records.samples.append((0, None))
    records.sample = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part[0]) for part in parts])
    records.record, records.carried, records.reason = map(np.concatenate, zip(*parts, strict=True))
