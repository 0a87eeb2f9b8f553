"""Reading a sample sheet: a lab's own table, an Illumina sheet, or cBioPortal's clinical files."""

import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.headers import MISSING, Accepts, find_columns
from oncorigin.engine.io.matrices import SAMPLE_NAMES
from oncorigin.engine.io.sheet.dialects import array_names, with_patient_columns, with_sample_names
from oncorigin.engine.io.sheet.samples import DONOR_NAMES, LABEL_NAMES, MOST_SAMPLES, Sheet
from oncorigin.engine.io.sheet.values import is_unknown, spell_age, spell_sex
from oncorigin.engine.io.tables import Rows, join_rows, locate, row_blocks
from oncorigin.engine.runtime import log

if TYPE_CHECKING:
    import polars as pl

_SPELLERS = {"sex": spell_sex, "age": spell_age}
# Read as `sex` or `age` if every cell fits; a column such as GDC's `age_at_diagnosis`, in days, is merely kept.
_OTHER_NAMES = {
    "sex": ("gender", "donor_sex", "patient_sex"),
    "age": ("age_years", "age_at_diagnosis", "diagnosis_age", "donor_age_at_diagnosis", "age_at_seq_report"),
}
_MUST_AGREE = ("cancer_type", "tissue", "donor", "sex", "age")


def read_sheet(source: object, label_column: str | None = None, donor_column: str | None = None) -> Sheet:
    """Read a sheet from a text, xlsx or Parquet file, or from a table in memory. None gives the empty sheet.

    `label_column` and `donor_column` name the columns of `cancer_type` and `donor`, where these have other names.

    >>> read_sheet({"Sample": ["a", "b"], "Sex": ["F", "unknown"]}).column("sex")
    {'a': 'female', 'b': ''}
    """
    if source is None:
        return Sheet()
    aliases = {
        "sample": SAMPLE_NAMES,
        "cancer_type": [label_column] if label_column else [*LABEL_NAMES, "tissue", "label"],
        "donor": [donor_column] if donor_column else DONOR_NAMES,
        "path": ("path", "file", "file_path"),
        **{role: [role] for role in ("tissue", "assay", "sex", "age")},
    }
    table, folder = _read_table(source, aliases)
    if not len(table):
        raise InputError(f"{table.name}: has a header and no samples")
    table = with_sample_names(table)
    roles = find_columns(table.header, aliases)
    samples = table.column(roles["sample"])
    if (samples == "").any():
        raise table.error(samples.index_of("") or 0, "the sample has no name")
    if (count := samples.n_unique()) > MOST_SAMPLES:
        raise InputError(f"{table.name}: its {count:,} samples are more than the limit of {MOST_SAMPLES:,}")
    _refuse_twin_columns(table)
    columns = _columns(table, roles, folder)
    cells = {name: _by_sample(table, samples, name, column) for name, column in columns.items()}
    names = samples.unique(maintain_order=True)
    if "donor" in cells:
        _refuse_blank_donors(table, samples, names.filter(cells["donor"] == ""), count)
    return Sheet(
        table.name,
        {name: at for at, name in enumerate(names)},
        {name: column.to_arrow() for name, column in cells.items()},
        _paths(samples, table.column(roles["path"]), folder) if "path" in roles else {},
        array_names(table, samples),
    )


def _read_table(source: object, aliases: Mapping[str, Sequence[str]]) -> tuple[Rows, Path]:
    """The table, and the folder that its paths are relative to."""

    def has_sample(cells: list[str]) -> bool:
        return "sample" in find_columns(cells, aliases)

    def has_more(cells: list[str]) -> bool:
        return has_sample(cells) and (len(find_columns(cells, aliases)) > 1 or "split" in str(cells).lower())

    # From the surest sign of a header to the least: a title may say "Sample list", and so may cBioPortal's # lines.
    accepts: list[Accepts] = [
        lambda cells: has_more(cells) and not cells[0].startswith("#"),
        has_more,
        lambda cells: has_sample(cells) and any("_" in cell for cell in cells),
        lambda cells: has_sample(cells) and len(cells) == 1 and cells[0].lower() != "samples",
        has_sample,
    ]
    wanted = "header with a `sample` column"
    if isinstance(source, str | os.PathLike):
        with InputFile(source) as file:
            table = join_rows(row_blocks(file, locate(file, accepts, wanted)))
        return with_patient_columns(table, file.path), file.path.parent
    try:
        table = Rows.of("the sample sheet", pa.table(source))
    except (TypeError, ValueError) as error:
        raise InputError(f"the sample sheet must be a path or a table, not {type(source).__name__}") from error
    if not has_sample(table.header):
        raise InputError(f"{table.name}: found no {wanted}")
    return table, Path()


def _refuse_twin_columns(table: Rows) -> None:
    for name, count in Counter(name.lower() for name in table.header if name).items():
        twins = [table.column(at) for at, cell in enumerate(table.header) if cell.lower() == name] if count > 1 else []
        if not all(twin.equals(twins[0]) for twin in twins):
            raise InputError(f"{table.name}: has {count} different columns named {name!r}")


def _columns(table: Rows, roles: Mapping[str, int], folder: Path) -> dict[str, pl.Series]:
    """The columns to keep, in the file's order, those with a meaning under their own names and spellings."""
    places = {name: at for at, name in enumerate(table.header) if name and at not in roles.values()} | dict(roles)
    kept = sorted((name for name in places if name not in ("sample", "path")), key=places.__getitem__)
    columns = {name: table.column(places[name]) for name in kept}
    for role, spell in _SPELLERS.items():
        if role in roles:
            columns[role] = _respelled(table, roles[role], spell)
        elif (at := find_columns(table.header, _OTHER_NAMES).get(role)) is not None:
            try:
                columns[role] = _respelled(table, at, spell)
            except InputError as error:
                log.warning("%s, so that column is not used as `%s`", error, role)
    if "donor" in roles:
        columns["donor"] = columns["donor"].set(columns["donor"].str.to_lowercase().is_in(MISSING), "")
    if "assay" in roles:
        columns["assay"] = _respelled(table, roles["assay"], lambda cell: _assay(cell, folder))
    return columns


def _respelled(table: Rows, at: int, spell: Callable[[str], str]) -> pl.Series:
    column, spelled = table.column(at), {}
    for cell in column.unique(maintain_order=True):
        try:
            spelled[cell] = spell(cell)
        except ValueError as error:
            raise table.error(column.index_of(cell) or 0, f"{cell[:40]!r} is not {error}", at) from None
    return column.replace_strict(spelled)


def _assay(cell: str, folder: Path) -> str:
    """An assay's name as it was typed, or a BED file's whole path."""
    if is_unknown(cell):
        return ""
    path = _path(cell, folder)
    return str(path) if ".bed" in path.name.lower() or ("." in path.name and os.path.isfile(path)) else cell  # noqa: PTH113


def _path(cell: str, folder: Path) -> Path:
    """Relative to the sheet, unless the file is there only relative to the working folder."""
    typed = os.path.expanduser(cell.replace("\0", ""))  # noqa: PTH111 (Path's raises for an unknown user)
    places = (folder / typed, Path(typed))
    return next((place for place in places if os.path.exists(place)), places[0]).resolve()  # noqa: PTH110


def _paths(samples: pl.Series, cells: pl.Series, folder: Path) -> dict[Path, list[str]]:
    holders: dict[Path, dict[str, None]] = {}
    places = {cell: _path(cell, folder) for cell in cells.unique() if cell}
    for sample, cell in zip(samples, cells, strict=True):
        if cell:
            holders.setdefault(places[cell], {})[sample] = None
    return {path: list(names) for path, names in holders.items()}


def _by_sample(table: Rows, samples: pl.Series, name: str, column: pl.Series) -> pl.Series:
    """A cell for each sample: the first that its rows fill. Rows may differ in a column such as `caller`."""
    import polars as pl

    if not samples.is_duplicated().any():
        return column
    cell = pl.col("cell")
    rows = pl.DataFrame({"sample": samples, "cell": column}).with_columns(
        first=cell.filter(cell != "").first().over("sample").fill_null("")
    )
    differs = (column != "") & (column.str.to_lowercase() != rows["first"].str.to_lowercase())
    if differs.any() and (name in _MUST_AGREE or "split" in name.lower()):
        sample, own, first = rows.row(at := differs.arg_true()[0])
        raise table.error(at, f"sample {sample} has {name} {own!r}, and {first!r} further up")
    firsts = rows["first"]
    if differs.any() and name == "assay":
        mixed = samples.filter(differs).unique(maintain_order=True)
        log.warning("%s: samples merged from several assays count as having none: %s", table.name, name_some(mixed))
        firsts = firsts.set(samples.is_in(mixed.implode()), "")
    return firsts.filter(samples.is_first_distinct())


def _refuse_blank_donors(table: Rows, samples: pl.Series, without: pl.Series, count: int) -> None:
    """Merged cells export as one filled cell and blanks, and each blank would count as another donor."""
    if 0 < len(without) < count:
        rows = np.flatnonzero(samples.is_in(without.implode()).to_numpy())
        listed = ", ".join(f"{table.lines[row]} ({samples[int(row)]})" for row in rows[:8])
        more = f" and {len(rows) - 8:,} more" * (len(rows) > 8)
        raise InputError(
            f"{table.name}: the donor is blank on {table.unit}{'s' * (len(rows) > 1)} {listed}{more}, and filled on "
            "others. Fill in every donor, and unmerge merged cells, so that no donor is in both training and test"
        )
