"""Sample sheets: each sample's cancer type, donor, files and splits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.tables import MISSING, Rows, find_columns, read_rows
from oncorigin.engine.runtime import log

SAMPLE_NAMES = ("sample", "sample_id", "sample_name", "tumor_sample_barcode", "icgc_sample_id", "samples")
DONOR_NAMES = ("donor", "donor_id", "icgc_donor_id", "patient", "patient_id", "case_id")
LABEL_NAMES = ("cancer_type", "tumour_type", "tumor_type", "project_code")
MOST_SAMPLES = 1_000_000


@dataclass
class Sheet:
    name: str = ""
    columns: list[str] = field(default_factory=list)
    rows: dict[str, dict[str, str]] = field(default_factory=dict)
    paths: dict[Path, list[str]] = field(default_factory=dict)  # the samples that each file holds

    def merges(self, sample: str, files: Iterable[Path | None]) -> bool:
        """Whether the sheet says that these files are all of this sample."""
        return all(file and sample in self.paths.get(file.resolve(), ()) for file in files)

    def table_for(self, samples: Sequence[str], found: Mapping[str, Mapping[str, str]]) -> pa.Table:
        """The cohort's sheet. `found` holds types and donors from the data files, which fill empty cells."""
        if len(samples) > MOST_SAMPLES:
            raise InputError(f"{len(samples):,} samples are more than the limit of {MOST_SAMPLES:,}")
        columns = {"sample": list(samples)}
        for column in dict.fromkeys([*self.columns, *found]):
            fallback = found.get(column, {})
            cells = [self.rows.get(sample, {}).get(column) or fallback.get(sample, "") for sample in samples]
            columns[column] = _one_spelling(cells) if column in ("cancer_type", "donor") else cells
        return pa.table({name: pa.array(cells, pa.string()) for name, cells in columns.items()})

    def compare(self, samples: Sequence[str]) -> dict[str, list[str]]:
        """Name the samples that only the data, or only the sheet, has."""
        if not self.name:
            return {}
        unlisted, absent = sorted(set(samples) - self.rows.keys()), sorted(self.rows.keys() - set(samples))
        if len(unlisted) == len(samples):
            raise InputError(
                f"{self.name}: names none of the samples in the data: it has {name_some(absent, 3)}, "
                f"and the data has {name_some(unlisted, 3)}"
            )
        if unlisted:
            log.warning("Not in the sheet, so kept without a type: %s", name_some(unlisted))
        if absent:
            log.warning("In the sheet but not in the data, so left out: %s", name_some(absent))
        return {"missing_from_sheet": unlisted, "missing_from_data": absent}


def sample_column(header: Sequence[str], others: Sequence[int]) -> int | None:
    """Which of a matrix's columns `others`, that hold no values, names its samples."""
    ordered = sorted(others, key=lambda at: not header[at])  # an unnamed column may be only row numbers
    named = find_columns([header[at] for at in ordered], {"sample": (*SAMPLE_NAMES, "__index_level_0__")})
    return ordered[named.get("sample", 0)] if ordered else None


def _one_spelling(cells: list[str]) -> list[str]:
    """`Lung` and `lung` are one type, spelled the commoner way."""
    spellings = {cell.casefold(): cell for cell, _ in reversed(Counter(cells).most_common())}
    return ["" if cell.lower() in MISSING else spellings[cell.casefold()] for cell in cells]


def read_sheet(source: Any, label_column: str | None = None, donor_column: str | None = None) -> Sheet:
    """Read a sheet from a CSV, TSV, xlsx or Parquet file, or from a table in memory."""
    if source is None:
        return Sheet()
    aliases = {
        "sample": SAMPLE_NAMES,
        "cancer_type": [label_column] if label_column else [*LABEL_NAMES, "tissue", "label"],
        "donor": [donor_column] if donor_column else DONOR_NAMES,
        "path": ("path", "file", "file_path"),
    }
    wanted = "header with a `sample` column and at least one more, such as `cancer_type`"

    def is_header(cells: list[str]) -> bool:
        return "sample" in (roles := find_columns(cells, aliases)) and (len(roles) > 1 or "split" in str(cells).lower())

    if isinstance(source, str | PathLike):
        with InputFile(source) as file:
            table, folder = read_rows(file, is_header, wanted), file.path.parent
    else:
        table, folder = Rows.of("the sample sheet", pa.table(source)), Path()
        if not is_header(table.header):
            raise InputError(f"{table.name}: found no {wanted}")
    roles = find_columns(table.header, aliases)
    columns = {name: at for at, name in enumerate(table.header) if name and at not in roles.values()} | roles
    for name, count in Counter(name.lower() for name in table.header if name).items():
        twins = [at for at, cell in enumerate(table.header) if cell.lower() == name] if count > 1 else []
        if any(row[at] != row[twins[0]] for at in twins for row in table.rows):
            raise InputError(f"{table.name}: has {count} different columns named {name!r}")
    kept = sorted(columns.keys() - {"sample", "path"}, key=columns.__getitem__)
    sheet = Sheet(table.name, kept)
    for at, row in enumerate(table.rows):
        if not (sample := row[columns["sample"]]):
            raise table.error(at, "the sample has no name")
        known = sheet.rows.setdefault(sample, {})
        for column in kept:
            cell = row[columns[column]]
            if cell and known.setdefault(column, cell).casefold() != cell.casefold() and _must_agree(column):
                raise table.error(at, f"sample {sample} has {column} {cell!r}, and {known[column]!r} further up")
        if "path" in roles and (cell := row[roles["path"]]):
            path = folder / Path(cell).expanduser()
            path = Path(cell) if not path.exists() and Path(cell).exists() else path
            owners = sheet.paths.setdefault(path.resolve(), [])
            owners += [sample] * (sample not in owners)
    if not sheet.rows:
        raise InputError(f"{table.name}: has a header and no samples")
    return sheet


def _must_agree(column: str) -> bool:
    """A sample's several files may differ in a column such as `caller`."""
    return column in ("cancer_type", "donor") or "split" in column.lower()
