"""A cBioPortal study folder: its mutation files, with its clinical files as the sheet."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.assays import built_in_name
from oncorigin.engine.genome.builds import builds_named_in
from oncorigin.engine.io.files import InputFile, decode_loosely
from oncorigin.engine.io.headers import plain
from oncorigin.engine.io.sheet import Sheet, read_sheet

_USUAL_CALLS = ("data_mutations.txt", "data_mutations_extended.txt")
_LARGEST_META = 64 << 20


@dataclass(frozen=True)
class Study:
    folder: Path
    mutations: list[Path]
    clinical: Path | None
    panels: Path | None  # the panel of each sample
    builds: set[str]
    sequenced: list[str]  # these samples belong to the study even if they have no mutation


def _fields(path: Path) -> dict[str, str]:
    """The `key: value` lines of a meta file or a case list."""
    if path.stat().st_size > _LARGEST_META:
        raise InputError(f"{path}: is larger than the limit of {_LARGEST_META >> 20} MB for a meta file")
    with InputFile(path) as file:
        pairs = (line.partition(":") for block in file.blocks() for line in decode_loosely(block).splitlines())
        return {key.strip().lower(): value.strip() for key, _, value in pairs}


def open_study(item: object) -> Study | None:
    """The study in a folder; None if it is not a folder, or has no cBioPortal mutation file."""
    if not isinstance(item, str | os.PathLike) or not (folder := Path(item)).is_dir():
        return None
    metas = [_fields(path) for path in sorted(folder.glob("*meta*.txt")) if _is_meta(path)]

    def files(key: str, value: str, usual: Sequence[str]) -> list[Path]:
        named = [meta.get("data_filename", "") for meta in metas if meta.get(key, "").upper() == value]
        if outside := [name for name in named if Path(name).is_absolute() or ".." in Path(name).parts or "\0" in name]:
            raise InputError(f"{folder}: a meta file names {outside[0]!r}, which is not inside the study's folder")
        packed = (folder / f"{name}{suffix}" for name in named or usual for suffix in ("", ".gz"))
        return [path for path in packed if path.is_file()][: None if named else 1] or [folder / name for name in named]

    mutations = files("genetic_alteration_type", "MUTATION_EXTENDED", _USUAL_CALLS)
    clinical = files("datatype", "SAMPLE_ATTRIBUTES", ["data_clinical_sample.txt", "data_clinical.txt"])
    if not mutations or not (metas or clinical):
        return None
    panels = files("datatype", "GENE_PANEL_MATRIX", ["data_gene_panel_matrix.txt", "data_gene_matrix.txt"])
    cases = [_fields(path) for path in sorted(folder.glob("case_lists/*sequenced*.txt")) if path.is_file()]
    return Study(
        folder,
        mutations,
        clinical[0] if clinical else None,
        panels[0] if panels else None,
        {build for meta in metas for build in builds_named_in(meta.get("reference_genome", ""))},
        [name.strip() for case in cases for name in case.get("case_list_ids", "").split("\t") if name.strip()],
    )


def _is_meta(path: Path) -> bool:
    return path.is_file() and bool(re.search(r"(?:^|_)meta(?:_|\.txt)", path.name))


def _sheet_of(study: Study, label_column: str | None, donor_column: str | None) -> pa.Table:
    sheet = read_sheet(study.clinical, label_column, donor_column)
    if study.panels and "assay" not in sheet.columns:
        matrix = read_sheet(study.panels)
        panel_of = matrix.column(next((name for name in matrix.columns if plain(name) == "mutations"), ""))
        assays = [built_in_name(panel_of.get(sample, "")) or "" for sample in sheet.samples]
        sheet = replace(sheet, cells=sheet.cells | {"assay": pa.array(assays, pa.string())})
    return pa.table({"sample": list(sheet.samples), **{name: one.cast("string") for name, one in sheet.cells.items()}})


def studies_sheet(studies: Sequence[Study], label_column: str | None, donor_column: str | None) -> Sheet:
    """The clinical files as one sheet. A panel that is built in becomes the sample's assay."""
    described = [study for study in studies if study.clinical]
    if not described:
        return Sheet()
    tables = [_sheet_of(study, label_column, donor_column) for study in described]
    table = pa.concat_tables(tables, promote_options="default")
    return replace(read_sheet(table), name=" and ".join(str(study.clinical) for study in described))
