"""What Illumina's sample sheets and cBioPortal's clinical files do differently from a plain sheet."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from oncorigin.engine.io.files import InputFile
from oncorigin.engine.io.headers import find_columns, plain
from oncorigin.engine.io.tables import Rows, read_rows

if TYPE_CHECKING:
    import polars as pl

_ILLUMINA = {
    "name": ("sample_name",),
    "id": ("sample_id",),
    "chip": ("sentrix_id", "sentrixbarcode_a", "sentrix_barcode", "slide"),
    "position": ("sentrix_position", "sentrixposition_a", "array"),
    "basename": ("basename",),
    "sign": ("sentrix_id", "sentrixbarcode_a", "sample_well", "sample_plate", "sample_group"),  # of such a sheet
}
_PATIENT = {"patient": ("patient_id",)}


def with_sample_names(table: Rows) -> Rows:
    """In a sheet of Illumina arrays `Sample_Name` is the sample, and `Sample_ID` only where that is blank."""
    roles = find_columns(table.header, _ILLUMINA)
    if not roles.keys() >= {"name", "id", "sign"} or "sample" in map(plain, table.header):
        return table
    names, ids = table.column(roles["name"]), table.column(roles["id"])
    samples = names.zip_with(names != "", ids).alias("sample")
    return replace(table, header=[*table.header, "sample"], cells=table.cells.with_columns(samples))


def array_names(table: Rows, samples: pl.Series) -> dict[str, str]:
    """The names under which minfi, SeSAMe and GenomeStudio write each array, such as `209900110001_R01C01`."""
    columns = {role: table.column(at) for role, at in find_columns(table.header, _ILLUMINA).items()}
    spellings = [columns["basename"].str.replace(r".*[/\\]", "")] if "basename" in columns else []
    if columns.keys() >= {"chip", "position"}:
        barcodes = columns["chip"] + "_" + columns["position"]
        spellings += [barcodes, "X" + barcodes]  # R puts an X before a name that starts with a digit
    spellings += [columns["id"]] if columns.keys() >= {"id", "sign"} else []
    own = set(samples) if spellings else set()
    return {
        name: sample
        for names in spellings
        for name, sample, unique in zip(names, samples, names.is_unique(), strict=True)
        if name and unique and name not in own
    }


def with_patient_columns(table: Rows, path: Path) -> Rows:
    """cBioPortal keeps sex and age in `data_clinical_patient.txt`, beside `data_clinical_sample.txt`."""
    beside = path.with_name(path.name.replace("clinical_sample", "clinical_patient"))
    key = find_columns(table.header, _PATIENT).get("patient")
    if key is None or beside == path or not beside.is_file():
        return table
    with InputFile(beside) as file:
        patients = read_rows(
            file,
            lambda cells: find_columns(cells, _PATIENT) and not cells[0].startswith("#"),
            "header with a `PATIENT_ID` column",
        )
    ids = patients.column(find_columns(patients.header, _PATIENT)["patient"])
    if ids.is_duplicated().any():
        raise patients.error(at := ids.is_duplicated().arg_true()[-1], f"patient {ids[at]} is there twice")
    known = set(map(plain, table.header))
    added = {name: patients.column(at) for at, name in enumerate(patients.header) if plain(name) not in known}
    columns = (
        table.column(key).replace_strict(ids, cells, default="").alias(f"patient {name}")
        for name, cells in added.items()
    )
    name = f"{table.name} (with {beside.name})"
    return replace(table, name=name, header=[*table.header, *added], cells=table.cells.with_columns(columns))
