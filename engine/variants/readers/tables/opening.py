"""Opening a table of calls: its format, the role of each column, and whose calls they are."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import replace

import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome.builds import builds_named_in
from oncorigin.engine.io.bulk import CODED, RowError
from oncorigin.engine.io.columnar import arrow_batches, is_arrow
from oncorigin.engine.io.files import InputFile, decode_loosely
from oncorigin.engine.io.headers import MISSING, Accepts, Header, find_header, plain
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.variants.callers import CALLERS, Filters
from oncorigin.engine.variants.readers.source import ReadOptions, Source
from oncorigin.engine.variants.readers.tables.cells import ArrowTable, Table, TextTable, first_cells
from oncorigin.engine.variants.readers.tables.embedded import Embedded, find_record, is_unnamed
from oncorigin.engine.variants.readers.tables.formats import FORMATS, REQUIRED, TableFormat, format_of, headerless
from oncorigin.engine.variants.readers.tables.records import TableReader
from oncorigin.engine.variants.readers.tables.respelling import Columns
from oncorigin.engine.variants.readers.tables.roles import ONE_SAMPLE, find_roles
from oncorigin.engine.variants.readers.tables.sample_columns import naming_samples, suspects
from oncorigin.engine.variants.readers.vcf.callers import callers_of_records, refuse_unfiltered
from oncorigin.engine.variants.readers.vcf.records import FORMAT, ID, SAMPLES, VcfReader
from oncorigin.engine.variants.readers.vcf.tumour_column import carriers_in, choose_columns
from oncorigin.engine.variants.records import Records

_FEW_VALUES = {"chrom", "sample", "filter", "status", "build", "cancer_type", "donor", "sample_id", "genotype"}
_FEW_VALUES |= {"consequence", "region", "no_names", "suspect"}
_BUILD_COMMENT = re.compile(r"(?im)^#+ *(?:genome|assembly|reference|build|using cache in|connected to).*")


def open_table_in_memory(table: pa.Table, options: ReadOptions) -> Source | None:
    """The table as calls, or None if it is not one of calls."""
    found = format_of(table.column_names, options.format)
    return _source(ArrowTable(None, table), found, options, []) if found else None


def open_table(file: InputFile, options: ReadOptions, listed: Sequence[str]) -> Source | None:
    """The file as a table of calls, or None if it is not one. `listed` holds the samples that the sheet gives it."""
    if is_arrow(file):
        empty = next(arrow_batches(file))
        found = format_of(empty.column_names, options.format)
        return _source(ArrowTable(file, empty), found, options, listed) if found else None
    if header := _header_after_comments(file, lambda cells: format_of(cells, options.format)):
        table, found = TextTable.under(file, header), format_of(header.cells, options.format)
    elif header := find_header(file, lambda cells: headerless(cells, options.format)):
        if any(line.strip() and line[:1] != b"#" for line in file.head[: header.start].splitlines()):
            return None
        name, headings = headerless(header.cells, options.format) or ("", [])
        table, found = TextTable.under(file, header, headings), FORMATS.get(name, FORMATS["table"])
    else:
        return None
    assert found
    above = decode_loosely(file.head[: header.start])
    table.is_section = "[small variants]" in above.lower()
    source = _source(table, found, options, listed)
    source.format = found.name if table.start == header.end else name
    for comment in _BUILD_COMMENT.findall(above):
        source.builds |= builds_named_in(comment)
    if named := re.search(r"\.([^.]+)_multianno\.", file.path.name):  # ANNOVAR puts its -buildver there
        source.builds |= builds_named_in(named[1])
    named = re.search(r'(?im)^"?DNA Sample ID"?[\t,;]"?([^\t,;"\r\n]+)', above)
    if named and table.is_section and source.samples and named[1].strip().lower() not in MISSING:
        source.samples = [named[1].strip()]
    return source


def _header_after_comments(file: InputFile, accepts: Accepts) -> Header | None:
    """Funcotator copies its VCF's whole header, which on GRCh38 is thousands of `##` lines, above its own."""
    while (start := _comments_end(file.head)) > len(file.head) // 2 and file.extend_head():
        pass
    below = copy(file)
    below.head = file.head[start:]
    if not (header := find_header(below, accepts)):
        return find_header(file, accepts) if start else None
    line = header.line + file.head.count(b"\n", 0, start)
    return header._replace(line=line, start=header.start + start, end=header.end + start)


def _comments_end(head: bytes) -> int:
    """Where the last `##` line ends, of the comments with which a file starts."""
    at = end = 0
    while head.startswith(b"#", at) and (after := head.find(b"\n", at) + 1):
        at, end = after, after if head.startswith(b"##", at) else end
    return end


def _reader(table: Table, reader: TableReader) -> TableReader:
    """`reader` with a parser of just the columns that it needs."""
    kinds = {at: CODED if role.split()[0] in _FEW_VALUES else pa.binary() for role, at in reader.roles}
    least = 1 + max(at for role, at in reader.roles if role in (*REQUIRED, "sample", "location", "hgvs"))
    if vcf := reader.vcf:
        kinds |= {reader.fields[field]: kind for field, kind in vcf.kinds.items()}
        least = max(least, 1 + max(reader.fields[field] for field in vcf.kinds))
    return replace(reader, parser=table.parser(kinds, least))


def _source(table: Table, found: TableFormat, options: ReadOptions, listed: Sequence[str]) -> Source:
    record = find_record(table.cells, table.rows)
    roles = find_roles(table, found, options, record)
    reader = TableReader(table.parser({}, 0), tuple(roles.items()), Filters.of(CALLERS, options.filters), found.respell)
    samples, used = [UNNAMED], set(roles.values())
    if record:
        reader, samples = _with_record(table, reader, record, options, listed)
        used |= {
            *record.columns[: SAMPLES if record.samples else FORMAT],
            *(record.columns[at] for at in record.samples),
        }
        if found.name != "annovar":
            used -= {record.columns[ID]}  # SigProfiler keeps the sample's name there
        elif plain(table.cells[record.columns[0]]) == "otherinfo4":  # after zygosity, quality and depth
            used |= {at for at, cell in enumerate(table.cells) if re.fullmatch("otherinfo[123]?", plain(cell))}
    if "sample" in roles or ("extra" in roles and any("IND=" in cell for cell in first_cells(table, roles["extra"]))):
        samples = []
    if samples == [UNNAMED] and len(listed) != 1 and not options.sample_column:
        free = [at for at in range(len(table.cells)) if at not in used]
        _refuse_pooling(table, reader, suspects(table.cells, free, found.annotated))
    reader = _reader(table, reader)
    path = table.file.path if table.file else None
    source = Source(table.name, path, reader, table.blocks(reader.parser), table.line, samples, unit=table.unit)
    source.format, source.callers = found.name, [caller.name for caller in reader.vcf.callers] if reader.vcf else []
    source.options = {"sample_column"} | ({"filters"} if "filter" in roles or record else set())
    source.options |= {"tumour_column", "all_samples"} if record and record.samples else set()
    return source


def _with_record(
    table: Table, reader: TableReader, record: Embedded, options: ReadOptions, listed: Sequence[str]
) -> tuple[TableReader, list[str]]:
    """`reader` for rows that hold a VCF record, and the samples that it reads."""
    callers, reader = callers_of_records(record.rows), replace(reader, fields=record.columns)
    if options.filters is None:
        refuse_unfiltered(table.name, callers, "", record.rows)
    everyone = VcfReader("\t", len(record.columns), record.samples, callers, reader.filters, cohort=True)
    headings = [table.cells[at] or f"column {at + 1}" for at in map(record.columns.__getitem__, record.samples)]
    if len(set(headings)) < len(headings):
        raise InputError(f"{table.name}: two sample columns have the same name")
    if [caller.name for caller in callers] == ["Strelka"] and len(headings) == 2 and all(map(is_unnamed, headings)):
        headings = ["NORMAL", "TUMOR"]  # always so in Strelka, which writes no GT to tell them by

    def blocks() -> Iterator[Records]:
        roles = tuple((role, at) for role, at in reader.roles if role not in ("sample", "no_names"))
        ahead = _reader(table, replace(reader, roles=roles, vcf=everyone))
        return (ahead.read([block], [[]]) for block in table.blocks(ahead.parser, ahead=True))

    vcf, chosen = choose_columns(table.name, b"", headings, everyone, options, listed, lambda: carriers_in(blocks()))
    if vcf.cohort and "sample" in dict(reader.roles):
        raise InputError(f"{table.name}: has a column of samples' names, so give --tumour-column, not --all-samples")
    stem = table.file.path.name.partition(".")[0] if table.file else "sample"
    names = [name if not is_unnamed(name) else f"{stem}.{name}" if vcf.cohort else UNNAMED for name in chosen]
    return replace(reader, vcf=vcf), names or [UNNAMED]


def _refuse_pooling(table: Table, reader: TableReader, columns: Sequence[int]) -> None:
    if isinstance(table, ArrowTable):
        columns = [at for at in columns if not table.is_nested(at) and table.cells.count(table.cells[at]) == 1]
    if not columns:
        return
    roles = {f"suspect {at}": at for at in columns}
    ahead = _reader(table, replace(reader, roles=(*reader.roles, *roles.items()), vcf=None))

    def blocks() -> Iterator[Columns]:
        with suppress(RowError):  # reading the file will meet it again, and say where it is
            yield from (ahead.columns(ahead.parser.parse(block)) for block in table.blocks(ahead.parser, ahead=True))

    headings = {role: table.cells[at] or f"column {at + 1}" for role, at in roles.items()}
    if candidates := naming_samples(headings, blocks()):
        listed = "; ".join(f"{heading!r} ({name_some(names, 3)})" for heading, names in candidates.items())
        raise InputError(
            f"{table.name}: no column is known to name the samples, but these could: {listed}. Name one with "
            f"--sample-column, or give --sample-column {ONE_SAMPLE} if all the rows are one tumour's"
        )
