"""Which column of a table of calls has which role."""

import re
from collections.abc import Sequence

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.headers import MISSING, find_columns, plain
from oncorigin.engine.variants.readers.source import ReadOptions
from oncorigin.engine.variants.readers.tables.cells import ArrowTable, Table, first_cells
from oncorigin.engine.variants.readers.tables.details import DETAIL_ROLES
from oncorigin.engine.variants.readers.tables.embedded import Embedded, is_unnamed
from oncorigin.engine.variants.readers.tables.formats import REQUIRED, TableFormat
from oncorigin.engine.variants.readers.tables.records import NO_NAME

ONE_SAMPLE = "none"  # for --sample-column
_SAMPLE_LIKE = re.compile(r"(?!.*norm).*(?:sample|barcode|specimen|tumou?r|subject|individual|case)(?:id|name)?")
_MEASURE = re.compile(r"vaf|^af|freq|fraction|depth|^dp|^ad|count|reads|cov|allele|^gt|genotype")  # such as VAF_tumour
_VALUE = re.compile(r"0?[.,]\d+|[\d.]+%|[\d.][/|][\d.].*|\d+,\d+")
_GENOTYPE = re.compile(r"[\d.][/|][\d.](?:[/|][\d.])*(?::.*)?")
_OF_NORMAL = re.compile(r"normal|germline|control|^n_|pgt", re.IGNORECASE)
_NUMBERED = re.compile(r"reads\d|allele\d|tier|score|exon|snp|cosmic|phylo|phast|[fr]\d|^(pos|ref|alt|start|end|chr)")


def find_roles(table: Table, found: TableFormat, options: ReadOptions, record: Embedded | None) -> dict[str, int]:
    """Each role's column, from the headings, the first rows and the user's options."""
    taken = [record.columns[field] for field in record.samples] if record else []
    cells = ["" if at in taken or _is_measure(table, at) else cell for at, cell in enumerate(table.cells)]
    blank = [at for at, cell in enumerate(cells) if _SAMPLE_LIKE.fullmatch(plain(cell)) and _has_no_names(table, at)]
    cells = ["" if at in blank else cell for at, cell in enumerate(cells)]
    roles = found.roles(cells)
    if "sample" not in roles:
        likely = [at for at, cell in enumerate(cells) if _SAMPLE_LIKE.fullmatch(plain(cell))]
        roles |= {"sample": likely[0]} if likely else {}
    for role, column in (("cancer_type", options.label_column), ("donor", options.donor_column)):
        roles |= {role: _named(table, column)} if column else {}
    if "sample" not in roles and "donor" in roles and not _has_no_names(table, roles["donor"]):
        roles["sample"] = roles["donor"]
    if column := options.sample_column:
        roles = {role: at for role, at in roles.items() if role not in ("sample", "sample_id")}
        if column.lower() != ONE_SAMPLE or ONE_SAMPLE in map(plain, table.cells):
            roles["sample"] = _named(table, column)
    elif "sample" not in roles and blank:
        roles["no_names"] = blank[0]
    for role in () if record else roles.keys() & {*REQUIRED, "sample"}:
        if cells[roles[role]] and cells.count(cells[roles[role]]) > 1:
            raise InputError(f"{table.name}: has two columns named {cells[roles[role]]!r}")
    if not record:
        roles = _from_cells(table, found, options, roles) | roles
    elif record.samples:  # the record's own reads are the sample's
        roles = {role: at for role, at in roles.items() if role not in ("fraction", "depth", "alt_reads", "ref_reads")}
    if isinstance(table, ArrowTable):
        roles = {role: at for role, at in roles.items() if not (role in DETAIL_ROLES and table.is_nested(at))}
    return roles


def _named(table: Table, column: str) -> int:
    if not (chosen := find_columns(table.cells, {"named": [column]})):
        raise InputError(f"{table.name}: has no column {column!r}, only {name_some(table.cells, 20)}")
    return chosen["named"]


def _has_no_names(table: Table, at: int) -> bool:
    return bool(table.rows) and all(cell in NO_NAME for cell in first_cells(table, at))


def _is_measure(table: Table, at: int) -> bool:
    """Whether a heading that ends like a sample column's, such as `Tumour` or `depth_tumour`, is of numbers."""
    heading = plain(table.cells[at])
    if not heading.endswith(("tumor", "tumour")):
        return False
    cells = [cell for cell in first_cells(table, at) if cell.lower() not in MISSING]
    return bool(_MEASURE.search(heading) or any(map(_VALUE.fullmatch, cells)))


def _from_cells(table: Table, found: TableFormat, options: ReadOptions, roles: dict[str, int]) -> dict[str, int]:
    """The tumour's genotype, and the FILTER that is left of an ANNOVAR record. Columns for each sample are refused."""
    shown: dict[str, int] = {}
    genotypes, numbered = [], dict[str, list[int]]()
    for at, heading in enumerate(table.cells):
        every = first_cells(table, at)
        cells = [cell for cell in every if cell.lower() not in MISSING]
        if plain(heading).startswith("otherinfo") and "PASS" in cells:
            shown.setdefault("filter", at)
        if not cells or _OF_NORMAL.search(heading) or at in roles.values():
            continue
        by_cells = all(map(_GENOTYPE.fullmatch, cells)) and any(cell[0] in "0." for cell in cells)
        if by_cells or re.search(r"(?i)(?:^|[._ ])(?:gt|genotype)$", heading):
            genotypes.append(at)
        elif not (found.annotated or is_unnamed(heading) or _NUMBERED.search(plain(heading))) and _has_gaps(every):
            numbered.setdefault(re.sub(r"\d+", "0", heading), []).append(at)  # such as P1_VAF and P2_VAF
    for columns in (genotypes, *numbered.values()):
        if len(columns) > 1 and "sample" not in roles and not options.sample_column:
            headings = name_some(table.cells[at] for at in columns)
            raise InputError(
                f"{table.name}: has a column for each of several samples ({headings}), which would be pooled; give "
                "their VCF with --all-samples, or a table with a row for each sample's variant. If all the rows are "
                f"one tumour's, give --sample-column {ONE_SAMPLE}"
            )
    return shown | ({"genotype": genotypes[0]} if len(genotypes) == 1 else {})


def _has_gaps(cells: Sequence[str]) -> bool:
    """Whether these are numbers, with a zero or a blank where a sample would lack the variant."""
    is_gap = [cell.lower() in MISSING or not cell.strip("0.,%") for cell in cells]
    return any(is_gap) and all(gap or re.fullmatch(r"[\d.,%]+", cell) for gap, cell in zip(is_gap, cells, strict=True))
