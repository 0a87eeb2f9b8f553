"""Before any data is read: the sheet, the input files, and the samples to expect."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from oncorigin.engine.errors import InputError, check_choice
from oncorigin.engine.genome.assays import PANEL, UNKNOWN, Assay, built_in_name, is_panel, resolve_assay
from oncorigin.engine.ingest.inputs import Input, as_list, list_inputs
from oncorigin.engine.ingest.recognition import FORMATS
from oncorigin.engine.ingest.request import Request
from oncorigin.engine.ingest.studies import Study, open_study, studies_sheet
from oncorigin.engine.io.output import Output, PathLike
from oncorigin.engine.io.sheet import Sheet, read_sheet
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.readers.source import ReadOptions


@dataclass(frozen=True)
class Gathered:
    sheet: Sheet
    inputs: list[Input]
    studies: dict[Path, Study]  # of each file that is a study's
    options: ReadOptions
    expected: list[str]  # the samples that were sequenced, even if no call names them
    destination: Output

    @classmethod
    def of(cls, request: Request) -> Self:
        if request.tumour_column and request.all_samples:
            raise InputError("give --tumour-column or --all-samples, not both")
        named = request.format and check_choice("--format", request.format, FORMATS)
        filters = request.filter_values()
        if filters and not {"pass", "."} & {value.lower() for value in filters}:
            log.warning("--filters does not list PASS, so the calls that passed are left out")
        items = as_list(request.inputs)
        others = [request.samples, request.genes, request.probes, request.manifest, request.reference, request.chain]
        others += [request.assay, *as_list(request.copy_number)]
        destination = Output(request.output, "ingest", request.force, (items, others))

        opened = [open_study(item) if named in (None, "cbioportal") else None for item in items]
        if named == "cbioportal" and not (opened and all(opened)):
            raise InputError("--format cbioportal needs study folders, with mutations and meta or clinical files")
        studies = [study for study in opened if study]
        items = [
            one for item, study in zip(items, opened, strict=True) for one in (study.mutations if study else [item])
        ]
        if request.samples is None:
            sheet = studies_sheet(studies, request.label_column, request.donor_column)
        else:
            sheet = read_sheet(request.samples, request.label_column, request.donor_column)
        others += set(sheet.column("assay").values())
        inputs = list_inputs(items, sheet, others)

        options = ReadOptions(
            request.tumour_column,
            request.all_samples,
            request.sample_column,
            None if "cancer_type" in sheet.columns else request.label_column,
            None if "donor" in sheet.columns else request.donor_column,
            filters,
            None if studies else named,
        )
        return cls(
            sheet,
            inputs,
            {path: study for study in studies for path in study.mutations},
            options,
            _on_panels(sheet, request.assay, inputs) + [name for study in studies for name in study.sequenced],
            replace(destination, reads=(destination.reads, [one.data for one in inputs], others)),
        )


def _on_panels(sheet: Sheet, default: Assay | PathLike | None, inputs: Sequence[Input]) -> list[str]:
    """The sheet's samples on a panel, where no variant is a result. Nothing is known of one whose file is not read."""
    cells = sheet.column("assay") or dict.fromkeys(sheet.samples, "")
    on_panel = {
        cell: _is_panel(cell if cell and built_in_name(cell) != UNKNOWN else default) for cell in set(cells.values())
    }
    files = {one.data.resolve() for one in inputs if isinstance(one.data, Path)} if sheet.paths else set()
    unread = {sample for path, samples in sheet.paths.items() if path not in files for sample in samples}
    return [sample for sample, cell in cells.items() if on_panel[cell] and sample not in unread]


def _is_panel(assay: Assay | PathLike | None) -> bool:
    """A BED file can also be an exome's, on which a sample with no calls is more likely lost than clean."""
    if assay is None or not (isinstance(assay, Assay) or is_panel(assay)):
        return False
    try:
        return resolve_assay(assay, None).kind == PANEL
    except InputError:  # it is refused later, with its sample, if a sample that has calls declares it
        return False
