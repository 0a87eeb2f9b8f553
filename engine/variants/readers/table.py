"""Calls in tables: MAF, ICGC, SigProfiler's text forms, and plain CSV, TSV, Parquet or Arrow."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome.builds import builds_named_in
from oncorigin.engine.io.bulk import CODED, Dialect, RowError, distinct, map_text, whole
from oncorigin.engine.io.columnar import arrow_batches, is_arrow
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.headers import MISSING, find_columns, find_header, plain
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.io.sheet import DONOR_NAMES, LABEL_NAMES, SAMPLE_NAMES
from oncorigin.engine.variants.callers import CALLERS, Filters, says_not_somatic
from oncorigin.engine.variants.readers.source import Block, ReadOptions, Source
from oncorigin.engine.variants.readers.table_details import DETAIL_COLUMNS, table_details
from oncorigin.engine.variants.records import NOT_SOMATIC, USED, Records, Spans

_ALIASES: dict[str, Sequence[str]] = {
    "chrom": ("chromosome", "chrom", "chr", "seqnames", "contig"),
    "pos": ("start_position", "chromosome_start", "pos", "position", "pos_start", "start"),
    "ref": ("reference_allele", "reference_genome_allele", "ref", "ref_allele", "reference"),
    "alt": ("tumor_seq_allele2", "mutated_to_allele", "alt", "alt_allele", "alternate_allele", "alternate",
            "tumor_allele", "variant_allele", "mutant_allele", "mut", "tumor_seq_allele1"),
    "other_alt": ("tumor_seq_allele1",),
    "sample": ("tumor_sample_barcode", *SAMPLE_NAMES, "tumour_sample_barcode", "tumor_sample", "tumour", "tumor"),
    "filter": ("filter", "judgement"),
    "status": ("mutation_status", "somatic_status"),
    "context": ("context", "ref_context", "tnc", "trinucleotide_context", "trinucleotide"),
    "build": ("ncbi_build", "assembly_version", "build", "genome_build", "genome", "assembly"),
    "cancer_type": LABEL_NAMES,
    "donor": DONOR_NAMES,
    **DETAIL_COLUMNS,
}  # fmt: skip
REQUIRED = ("chrom", "pos", "ref", "alt")
_FREE_TEXT = ("pos", "ref", "alt", "other_alt", "context", *DETAIL_COLUMNS.keys() - {"consequence"})
_SAMPLE_LIKE = re.compile(r"(?!.*norm).*(?:sample|barcode|specimen|tumou?r|subject|individual|case)(?:id|name)?")
_ALLELE = r"(?:[ACGTN]+|[-.*]|<.+>)"
# Files without a header, by the shape of their first line.
_HEADERLESS = [
    (
        rf"(?:[^\t]*\t){{5}}[^\t]+\t\d+\t\d+\t{_ALLELE}\t{_ALLELE}(?:\t.*)?",
        {"sample": 1, "build": 3, "chrom": 5, "pos": 6, "ref": 8, "alt": 9, "status": 10},
    ),
    (
        rf"[^\t#]+\t\d+\t[^\t]*\t{_ALLELE}\t{_ALLELE}(?:,{_ALLELE})*(?:\t[^\t]*){{0,3}}",
        {"chrom": 0, "pos": 1, "ref": 3, "alt": 4, "filter": 6},
    ),
]


@dataclass(frozen=True)
class TableReader:
    roles: tuple[tuple[str, int | str], ...]  # each role's column: its number in text, its name in Arrow
    filters: Filters
    dialect: Dialect | None = None

    def read(self, blocks: Sequence[Block], samples: Sequence[Sequence[str]]) -> Records:
        table: pa.Table = self.dialect.parse(blocks[0]) if self.dialect else blocks[0]
        columns = {role: _plain_type(whole(table[column])) for role, column in self.roles}
        rows = len(columns["pos"])
        names, sample = [UNNAMED], np.zeros(rows, np.int32)
        if "sample" in columns:
            names, sample = distinct(columns["sample"])
            if UNNAMED in names:
                nameless = map_text(columns["sample"], UNNAMED.__eq__, bool) & map_text(columns["ref"], bool, bool)
                if nameless.any():
                    raise RowError(int(nameless.argmax()), "the sample has no name")
        # A row with no chromosome, such as a spreadsheet's total or a repeated header, names no sample.
        placed = map_text(columns["chrom"], lambda cell: plain(cell) not in ("", *_ALIASES["chrom"]), bool)
        present = np.bincount(sample, placed, len(names)) > 0
        records = Records(
            columns["chrom"],
            columns["pos"],
            columns["ref"],
            _tumour_allele(columns),
            passed=map_text(columns["filter"], self.filters.keeps, bool) if "filter" in columns else None,
            context=Spans.of(columns["context"]) if "context" in columns else None,
            file=np.zeros(rows, np.int32),
            samples=[
                (0, name if there and (name or "sample" not in columns) else None)
                for name, there in zip(names, present, strict=True)
            ],
            sample=sample.astype(np.int32),
            reason=np.zeros(rows, np.uint8),
        )
        if "status" in columns:
            records.reason = map_text(
                columns["status"], lambda text: NOT_SOMATIC if says_not_somatic(text) else USED, np.uint8
            )
        if columns.keys() & DETAIL_COLUMNS.keys():
            records.details = partial(table_details, columns)
        if "build" in columns:
            records.builds = set().union(*map(builds_named_in, distinct(columns["build"])[0]))
        for role in columns.keys() & {"cancer_type", "donor"}:
            values, codes = distinct(columns[role])
            pairs = sample.astype(np.int64) * len(values) + codes
            cells = (divmod(pair, len(values)) for pair in np.unique(pairs[np.diff(pairs, prepend=-1) != 0]).tolist())
            records.annotations[role] = [
                (at, values[code]) for at, code in cells if values[code].lower() not in MISSING
            ]
        return records


def _plain_type(column: pa.Array) -> pa.Array:
    """Polars hands over string views, which few Arrow functions take."""
    if pa.types.is_dictionary(column.type) and pa.types.is_string_view(column.type.value_type):
        return pa.DictionaryArray.from_arrays(column.indices, column.dictionary.cast(pa.string()))
    return column.cast(pa.string()) if pa.types.is_string_view(column.type) else column


def _tumour_allele(columns: dict[str, pa.Array]) -> pa.Array:
    """A MAF has two tumour alleles: the second counts, unless it is REF or missing."""
    if "other_alt" not in columns:
        return columns["alt"]
    import pyarrow.compute as pc

    ref, second, first = (columns[role].cast(pa.string(), safe=False) for role in ("ref", "alt", "other_alt"))
    ref, second = (pc.ascii_lower(pc.ascii_trim_whitespace(cells.fill_null(""))) for cells in (ref, second))
    return pc.if_else(pc.or_(pc.equal(ref, second), pc.is_in(second, pa.array(sorted(MISSING)))), first, second)


def known_columns(cells: Sequence[str]) -> dict[str, int]:
    return find_columns(cells, _ALIASES)


def has_calls(cells: Sequence[str]) -> bool:
    return len(cells) < 5000 and known_columns(cells).keys() >= set(REQUIRED)


def _roles(name: str, cells: Sequence[str], options: ReadOptions) -> dict[str, int]:
    roles = known_columns(cells)
    if "fraction" in roles and plain(cells[roles["fraction"]]) == "af" and "alt_reads" in roles:
        del roles["fraction"]  # in a MAF, AF is the allele's frequency in the population
    named = {"sample": options.sample_column, "cancer_type": options.label_column, "donor": options.donor_column}
    for role, column in named.items():
        if column and role not in (found := find_columns(cells, {role: [column]})):
            raise InputError(f"{name}: has no column {column!r}, only {name_some(cells, 20)}")
        roles.update(found if column else {})
    if "sample" not in roles and (
        likely := [at for at, cell in enumerate(cells) if _SAMPLE_LIKE.fullmatch(plain(cell))]
    ):
        roles["sample"] = likely[0]
    if "sample" not in roles and "donor" in roles:
        roles["sample"] = roles["donor"]
    for role in (*REQUIRED, "sample"):
        if role in roles and cells.count(cells[roles[role]]) > 1:
            raise InputError(f"{name}: has two columns named {cells[roles[role]]!r}")
    return roles


def _arrow_source(name: str, file: InputFile | None, table: pa.Table, options: ReadOptions) -> Source:
    roles = {role: table.column_names[at] for role, at in _roles(name, table.column_names, options).items()}
    for column in roles.values():
        if pa.types.is_nested(kind := table.schema.field(column).type):
            raise InputError(f"{name}: column {column!r} holds {kind}, where text or numbers are needed")
    blocks: Iterator[Block] = iter(table.to_batches(1 << 18))
    if file:
        blocks = islice(arrow_batches(file, list(set(roles.values()))), 1, None)
    samples = [UNNAMED] * ("sample" not in roles)
    return Source(
        name,
        file.path if file else None,
        TableReader(tuple(roles.items()), Filters.of(CALLERS, options.filters)),
        blocks,
        1,
        samples,
        unit="row",
    )


def open_table_in_memory(table: pa.Table, options: ReadOptions) -> Source | None:
    return _arrow_source("the table", None, table, options) if has_calls(table.column_names) else None


def open_table(file: InputFile, options: ReadOptions) -> Source | None:
    """The file as a table of calls, or None if it is not one."""
    if is_arrow(file):
        empty = next(arrow_batches(file))
        return _arrow_source(file.name, file, empty, options) if has_calls(empty.column_names) else None
    if header := find_header(file, has_calls):
        roles, start, line = _roles(file.name, header.cells, options), header.end, header.line + 1
    elif header := find_header(file, _headerless_roles):
        if any(line.strip() and line[:1] != b"#" for line in file.head[: header.start].splitlines()):
            return None
        roles, start, line = _headerless_roles(header.cells), header.start, header.line
    else:
        return None
    kinds = {at: pa.binary() if role in _FREE_TEXT else CODED for role, at in roles.items()}
    least = 1 + max(roles.get(role, 0) for role in (*REQUIRED, "sample"))
    # A tab-separated file quotes its cells only if it quotes its header: MAFs hold stray quotation marks.
    quoted = header.separator != "\t" or b'"' in file.head[header.start : header.end]
    dialect = Dialect(header.separator, len(header.cells), tuple(kinds.items()), least, quoted)
    source = Source(
        file.name,
        file.path,
        TableReader(tuple(roles.items()), Filters.of(CALLERS, options.filters), dialect),
        file.blocks(start),
        line,
    )
    source.samples = [UNNAMED] * ("sample" not in roles)
    for comment in re.findall(rb"(?im)^#+ *(?:genome|assembly|reference|build).*", file.head[: header.start]):
        source.builds |= builds_named_in(comment.decode("latin-1"))
    return source


def _headerless_roles(cells: list[str]) -> dict[str, int]:
    for pattern, roles in _HEADERLESS:
        if re.fullmatch(pattern, "\t".join(cells), re.IGNORECASE):
            return {role: at for role, at in roles.items() if at < len(cells)}
    return {}
