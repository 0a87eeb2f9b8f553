"""Opening a table of calls: its format, the role of each column, and whose calls they are."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.genome.builds import builds_named_in
from oncorigin.engine.io.bulk import CODED, RowError
from oncorigin.engine.io.columnar import arrow_batches, is_arrow
from oncorigin.engine.io.files import InputFile, decode_loosely
from oncorigin.engine.io.headers import MISSING, find_columns, find_header, plain
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.variants.callers import CALLERS, Filters
from oncorigin.engine.variants.readers.source import ReadOptions, Source
from oncorigin.engine.variants.readers.tables.cells import ArrowTable, Table, TextTable
from oncorigin.engine.variants.readers.tables.details import DETAIL_ROLES
from oncorigin.engine.variants.readers.tables.embedded import find_record, is_unnamed
from oncorigin.engine.variants.readers.tables.formats import FORMATS, REQUIRED, TableFormat, format_of, headerless
from oncorigin.engine.variants.readers.tables.records import NO_NAME, TableReader
from oncorigin.engine.variants.readers.tables.respelling import Columns
from oncorigin.engine.variants.readers.tables.sample_columns import naming_samples, suspects
from oncorigin.engine.variants.readers.vcf.callers import callers_of_records, refuse_unfiltered
from oncorigin.engine.variants.readers.vcf.records import INFO, SAMPLES, VcfReader
from oncorigin.engine.variants.readers.vcf.tumour_column import carriers_in, choose_columns
from oncorigin.engine.variants.records import Records

ONE_SAMPLE = "none"  # for --sample-column
_FEW_VALUES = {"chrom", "sample", "filter", "status", "build", "cancer_type", "donor", "sample_id", "genotype"}
_FEW_VALUES |= {"consequence", "region"}
_SAMPLE_LIKE = re.compile(r"(?!.*norm).*(?:sample|barcode|specimen|tumou?r|subject|individual|case)(?:id|name)?")
_GENOTYPE = re.compile(r"[\d.][/|][\d.](?:[/|][\d.])*(?::.*)?")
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
    if header := find_header(file, lambda cells: format_of(cells, options.format)):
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


def _roles(table: Table, found: TableFormat, options: ReadOptions, taken: Sequence[int]) -> dict[str, int]:
    """Each role's column. `taken` are the sample columns of a VCF record, whatever their headings."""
    cells = ["" if at in taken else cell for at, cell in enumerate(table.cells)]
    for at, cell in enumerate(cells):  # a sample column in which the tool wrote no name is none
        is_sample = _SAMPLE_LIKE.fullmatch(plain(cell))
        if is_sample and table.rows and all(row[at : at + 1] == [NO_NAME[1]] for row in table.rows):
            cells[at] = ""
    roles = found.roles(cells)
    if "sample" not in roles and (
        likely := [at for at, cell in enumerate(cells) if _SAMPLE_LIKE.fullmatch(plain(cell))]
    ):
        roles["sample"] = likely[0]
    named = {"sample": options.sample_column, "cancer_type": options.label_column, "donor": options.donor_column}
    for role, column in named.items():
        chosen = find_columns(table.cells, {role: [column]}) if column else {}
        if column and not chosen and (role, column.lower()) != ("sample", ONE_SAMPLE):
            raise InputError(f"{table.name}: has no column {column!r}, only {name_some(table.cells, 20)}")
        roles |= chosen
    if (
        "sample" not in roles
        and "donor" in roles
        and any(_cell(row, roles["donor"]) not in NO_NAME for row in table.rows)
    ):
        roles["sample"] = roles["donor"]
    if options.sample_column or "sample" not in roles:
        roles.pop("sample_id", None)
    if options.sample_column and not find_columns(table.cells, {"sample": [options.sample_column]}):
        roles.pop("sample", None)
    for role in (*REQUIRED, "sample"):
        if role in roles and cells.count(cells[roles[role]]) > 1 and cells[roles[role]] and not taken:
            raise InputError(f"{table.name}: has two columns named {cells[roles[role]]!r}")
    if isinstance(table, ArrowTable):
        roles = {role: at for role, at in roles.items() if not (role in DETAIL_ROLES and table.is_nested(at))}
    return roles


def _cell(row: Sequence[str], at: int) -> str:
    return row[at] if at < len(row) else ""


def _genotype_column(table: Table, options: ReadOptions, has_samples: bool) -> int | None:
    """A table may have the tumour's GT. One with a GT for each of several samples would be pooled."""
    columns = []
    for at, heading in enumerate(table.cells):
        cells = [cell for row in table.rows if (cell := _cell(row, at)).lower() not in MISSING]
        by_heading = re.search(r"(?i)(?:^|[._ ])(?:gt|genotype)$", heading)
        by_cells = all(map(_GENOTYPE.fullmatch, cells)) and any(cell[0] in "0." for cell in cells)
        if cells and (by_heading or by_cells) and not re.search(r"(?i)normal|germline|control|^n_|pgt", heading):
            columns.append(at)
    if len(columns) > 1 and not has_samples and not options.sample_column:
        raise InputError(
            f"{table.name}: has genotypes of several samples ({name_some(table.cells[at] for at in columns)}), which "
            "would be pooled; give their VCF with --all-samples, or a table with a row for each sample's variant"
        )
    return columns[0] if len(columns) == 1 else None


def _reader(table: Table, reader: TableReader) -> TableReader:
    """`reader` with a parser of just the columns that it needs."""
    kinds = {at: CODED if role.split()[0] in {*_FEW_VALUES, "suspect"} else pa.binary() for role, at in reader.roles}
    least = 1 + max(at for role, at in reader.roles if role in (*REQUIRED, "sample", "location", "hgvs"))
    if vcf := reader.vcf:
        kinds |= {vcf.first + field: kind for field, kind in vcf.kinds.items()}
        least = max(least, vcf.first + max(vcf.chosen, default=0) + 1)
    return replace(reader, parser=table.parser(kinds, least))


def _source(table: Table, found: TableFormat, options: ReadOptions, listed: Sequence[str]) -> Source:
    first, sample_columns = find_record(table.cells, table.rows) or (None, [])
    roles = _roles(table, found, options, [first + at for at in sample_columns] if first is not None else [])
    if first is None and (genotype := _genotype_column(table, options, "sample" in roles)) is not None:
        roles["genotype"] = genotype
    if sample_columns:  # the record's own reads are the sample's
        roles = {role: at for role, at in roles.items() if role not in ("fraction", "depth", "alt_reads", "ref_reads")}
    filters = Filters.of(CALLERS, options.filters)
    reader = TableReader(table.parser({}, 0), tuple(roles.items()), filters, found.respell)
    names_in_extra = "extra" in roles and any("IND=" in _cell(row, roles["extra"]) for row in table.rows)
    samples, callers, used = [] if "sample" in roles or names_in_extra else [UNNAMED], [], set(roles.values())
    if first is not None:
        reader, chosen = _with_record(table, reader, first, sample_columns, options, listed)
        assert reader.vcf
        callers, samples = [caller.name for caller in reader.vcf.callers], samples and chosen
        used |= {
            *range(first, first + (SAMPLES if sample_columns else INFO + 1)),
            *(first + at for at in sample_columns),
        }
        used -= {first + 2}  # SigProfiler keeps the sample's name in ID
        if found.name == "annovar":  # zygosity, quality and depth come first
            used |= {at for at in range(max(first - 3, 0), first) if is_unnamed(table.cells[at])}
    if samples == [UNNAMED] and len(listed) != 1 and not options.sample_column:
        _refuse_pooling(
            table, reader, suspects(table.cells, sorted(set(range(len(table.cells))) - used), found.annotated)
        )
    reader = _reader(table, reader)
    path = table.file.path if table.file else None
    source = Source(table.name, path, reader, table.blocks(reader.parser), table.line, samples, unit=table.unit)
    source.format, source.callers = found.name, callers
    source.options = {"sample_column"} | ({"filters"} if "filter" in roles or reader.vcf else set())
    source.options |= {"tumour_column", "all_samples"} if sample_columns else set()
    return source


def _with_record(
    table: Table, reader: TableReader, first: int, columns: list[int], options: ReadOptions, listed: Sequence[str]
) -> tuple[TableReader, list[str]]:
    """`reader` for rows that hold a VCF record from column `first`, and the samples that it reads."""
    records = [row[first:] for row in table.rows if len(row) > first + INFO]
    callers = callers_of_records(records)
    if options.filters is None:
        refuse_unfiltered(table.name, callers, "", records)
    everyone = VcfReader("\t", len(table.cells), tuple(columns), callers, reader.filters, cohort=True, first=first)
    headings = [table.cells[first + at] or f"column {first + at + 1}" for at in columns]
    if [caller.name for caller in callers] == ["Strelka"] and len(headings) == 2 and all(map(is_unnamed, headings)):
        headings = ["NORMAL", "TUMOR"]  # always so in Strelka, which writes no GT to tell them by

    def blocks() -> Iterator[Records]:
        ahead = _reader(table, replace(reader, roles=tuple(r for r in reader.roles if r[0] in REQUIRED), vcf=everyone))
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
