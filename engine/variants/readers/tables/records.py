"""The rows of a table of calls, a block at a time."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pyarrow as pa

from oncorigin.engine.genome.builds import builds_named_in
from oncorigin.engine.io.bulk import Dialect, RowError, distinct, map_text, whole
from oncorigin.engine.io.headers import MISSING, plain
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.variants.callers import Filters, says_not_somatic
from oncorigin.engine.variants.readers.source import Block
from oncorigin.engine.variants.readers.tables.details import DETAIL_ROLES, table_details
from oncorigin.engine.variants.readers.tables.formats import COMMON
from oncorigin.engine.variants.readers.tables.respelling import Columns, tumour_allele
from oncorigin.engine.variants.readers.vcf.records import VcfReader
from oncorigin.engine.variants.records import NOT_CARRIED, NOT_SOMATIC, USED, Details, Records, Spans

NO_NAME = (UNNAMED, "__UNKNOWN__")  # Funcotator writes the second
_NO_ALT = re.compile(r"[0.]([/|][0.])+(:.*)?")


@dataclass(frozen=True)
class ArrowColumns:
    """What `Dialect` is to text: it gives the chosen columns of a block, by their place in the whole table."""

    names: tuple[tuple[int, str], ...]

    def parse(self, block: pa.Table) -> dict[int, pa.Array]:
        return {at: _plain_type(whole(block[name])) for at, name in self.names}


def _plain_type(column: pa.Array) -> pa.Array:
    """Polars hands over string views, which few Arrow functions take."""
    if pa.types.is_dictionary(column.type) and pa.types.is_string_view(column.type.value_type):
        return pa.DictionaryArray.from_arrays(column.indices, column.dictionary.cast(pa.string()))
    return column.cast(pa.string()) if pa.types.is_string_view(column.type) else column


@dataclass(frozen=True)
class TableReader:
    parser: Dialect | ArrowColumns
    roles: tuple[tuple[str, int], ...]
    filters: Filters
    respell: Callable[[Columns], Columns] | None = None
    vcf: VcfReader | None = None  # of the VCF record that each row holds
    fields: tuple[int, ...] = ()  # the column of each of that record's fields

    def columns(self, table: dict[int, pa.Array]) -> Columns:
        columns = {role: table[at] for role, at in self.roles}
        return self.respell(columns) if self.respell else columns

    def read(self, blocks: Sequence[Block], samples: Sequence[Sequence[str]]) -> Records:
        table = self.parser.parse(blocks[0])
        columns = self.columns(table)
        file = np.zeros(len(columns["pos"]), np.int32)
        if self.vcf:
            records = self.vcf.records({field: table[self.fields[field]] for field in self.vcf.kinds}, file, samples)
        else:
            records = self._records(columns, file, samples[0][0] if samples[0] else UNNAMED)
        if "sample" in columns:
            _name_samples(records, columns)
        elif "no_names" in columns:
            named = map_text(columns["no_names"], lambda cell: cell not in NO_NAME, bool) & _placed(columns)
            if named.any():
                raise RowError(int(named.argmax()), "names a sample, and the rows above it name none")
        if columns.keys() & DETAIL_ROLES:
            records.details = partial(_details, columns, records.record, records.details)
        if "build" in columns:
            records.builds = set().union(*map(builds_named_in, distinct(columns["build"])[0]))
        for role in columns.keys() & {"cancer_type", "donor", "sample_id"} if records.record is None else ():
            records.annotations[role] = _cells_by_sample(records.sample, columns[role])
        return records

    def _records(self, columns: Columns, file: np.ndarray, name: str) -> Records:
        reasons = np.zeros(len(file), np.uint8)
        if "genotype" in columns:
            reasons = map_text(
                columns["genotype"], lambda cell: NOT_CARRIED if _NO_ALT.fullmatch(cell) else USED, np.uint8
            )
        if "status" in columns:
            reasons[map_text(columns["status"], says_not_somatic, bool)] = NOT_SOMATIC
        return Records(
            columns["chrom"],
            columns["pos"],
            columns["ref"],
            tumour_allele(columns),
            passed=map_text(columns["filter"], self.filters.keeps, bool) if "filter" in columns else None,
            context=Spans.of(columns["context"]) if "context" in columns else None,
            file=file,
            samples=[(0, name)],
            sample=file,
            reason=reasons,
        )


def _placed(columns: Columns) -> np.ndarray:
    """A row with no chromosome or no alleles, such as a spreadsheet's total or a repeated header, names no sample."""
    ref, alt = Spans.of(columns["ref"]), Spans.of(columns["alt"])
    has_alleles = (ref.stops > ref.starts) | (alt.stops > alt.starts) | ("hgvs" in columns)
    return has_alleles & map_text(columns["chrom"], lambda cell: plain(cell) not in ("", *COMMON["chrom"]), bool)


def _name_samples(records: Records, columns: Columns) -> None:
    names, sample = distinct(columns["sample"])
    if set(NO_NAME) & set(names):
        nameless = map_text(columns["sample"], NO_NAME.__contains__, bool) & map_text(columns["ref"], bool, bool)
        if nameless.any():
            raise RowError(int(nameless.argmax()), "the sample has no name")
    present = np.bincount(sample, _placed(columns), len(names)) > 0
    records.samples = [
        (0, name if there and name not in NO_NAME else None) for name, there in zip(names, present, strict=True)
    ]
    records.sample = sample.astype(np.int32)


def _details(
    columns: Columns,
    record_of: np.ndarray | None,
    of_vcf: Callable[[np.ndarray, np.ndarray], Details] | None,
    calls: np.ndarray,
    alleles: np.ndarray,
) -> Details:
    own = table_details(columns, calls if record_of is None else record_of[calls])
    return own | of_vcf(calls, alleles) if of_vcf else own


def _cells_by_sample(samples: np.ndarray, column: pa.Array) -> list[tuple[int, str]]:
    """The distinct pairs of sample and cell, where the cell is filled."""
    values, codes = distinct(column)
    pairs = samples.astype(np.int64) * len(values) + codes
    cells = (divmod(pair, len(values)) for pair in np.unique(pairs[np.diff(pairs, prepend=-1) != 0]).tolist())
    return [(at, values[code]) for at, code in cells if values[code].lower() not in MISSING | {"__unknown__"}]
