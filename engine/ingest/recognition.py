"""Recognising each input by its content, or by `--format`."""

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.ingest.inputs import Input
from oncorigin.engine.io.columnar import arrow_batches, arrow_columns, is_arrow
from oncorigin.engine.io.files import InputFile, decode
from oncorigin.engine.io.headers import find_columns, find_header
from oncorigin.engine.io.sheet import Sheet
from oncorigin.engine.io.tables import Rows
from oncorigin.engine.runtime import log, progress
from oncorigin.engine.variants.readers.source import ReadOptions, Source
from oncorigin.engine.variants.readers.tables import formats
from oncorigin.engine.variants.readers.tables.opening import open_table, open_table_in_memory
from oncorigin.engine.variants.readers.vcf.header import is_vcf, open_vcf
from oncorigin.engine.variants.spectra import tables as spectra

if TYPE_CHECKING:
    from oncorigin.engine.methylation.source import Blocks

CALLS, SPECTRA, METHYLATION = "mutation calls", "spectra", "methylation values"
ARRAYS, SEQUENCING = "methylation arrays", "methylation sequencing"
# The names that `--format` takes, and how each is written for a person.
FORMATS = {
    "vcf": "VCF",
    "bcf": "BCF",
    "maf": "MAF",
    "icgc": "ICGC",
    "sigprofiler": "SigProfiler",
    "annovar": "ANNOVAR",
    "vep": "VEP",
    "tso500": "TSO500",
    "varscan": "VarScan",
    "cosmic": "COSMIC",
    "depmap": "DepMap",
    "cbioportal": "cBioPortal study",
    "table": "table of calls",
    "spectra": "table of spectra",
    "methylation": "methylation",
}

type Skip = Callable[[str, InputError], None]


class Recognised(NamedTuple):
    kind: str
    name: str
    path: Path | None
    format: str  # for a person, with the caller if that is known
    content: Source | Rows | Blocks  # what the reader of its kind needs
    input: Input | None = None


class UnknownFormatError(InputError):
    pass


def recognise_all(inputs: Sequence[Input], options: ReadOptions, sheet: Sheet, skip: Skip) -> Generator[Recognised]:
    """Open the inputs one at a time. Each stays open until the next is asked for."""
    strays = []
    with progress("Reading", len(inputs)) as advance:
        for data, in_folder in inputs:
            with ExitStack() as stack:
                try:
                    if isinstance(data, Path):
                        listed = sheet.paths.get(data.resolve(), []) if sheet.paths else []
                        found = _recognise(stack.enter_context(InputFile(data)), options, listed)
                    else:
                        found = _recognise_table(data, options)
                except InputError as error:
                    is_stray = isinstance(error, UnknownFormatError) and in_folder
                    if is_stray and not {".vcf", ".bcf", ".maf"} & {suffix.lower() for suffix in data.suffixes}:
                        strays.append(data)
                    else:
                        skip(str(data) if isinstance(data, Path) else "the table", error)
                else:
                    yield found._replace(input=Input(data, in_folder))
            advance(1)
    if strays:
        wanted = FORMATS[options.format] if options.format else "calls, spectra or methylation values"
        log.warning("Not %s, so passed over: %s", wanted, name_some(strays))


def _calls(source: Source) -> Recognised:
    callers = f" ({', '.join(source.callers)})" if source.callers else ""
    return Recognised(CALLS, source.name, source.path, FORMATS[source.format] + callers, source)


def _recognise_table(data: pa.Table, options: ReadOptions, file: InputFile | None = None) -> Recognised:
    name, path = (file.name, file.path) if file else ("the table", None)
    if not file and (source := open_table_in_memory(data, options)):
        return _calls(source)
    texts = [field.name for field in data.schema if "string" in str(field.type)][:50]
    keys = arrow_columns(file)[1](texts) if file and texts else data.select(texts)
    if options.format in (None, "spectra") and (
        spectra.has_channels(data.column_names) or spectra.starts_with_channels(Rows.of(name, keys.slice(0, 5)).rows)
    ):
        rows = spectra.read_spectrum_rows(file) if file else Rows.of(name, data)
        return Recognised(SPECTRA, name, path, FORMATS["spectra"], rows)
    from oncorigin.engine.methylation.columnar import open_arrow

    if options.format in (None, "methylation") and (values := open_arrow(name, file, data, keys)):
        return Recognised(METHYLATION, name, path, ARRAYS, values)
    raise UnknownFormatError(f"{name}: {_what_is_missing(data.column_names, options.format)}")


def _recognise(file: InputFile, options: ReadOptions, listed: Sequence[str]) -> Recognised:
    if is_vcf(file):
        if options.format not in (None, "vcf", "bcf"):
            raise UnknownFormatError(f"{file.name}: is a VCF, but --format says {options.format}")
        return _calls(open_vcf(file, options, listed))
    if source := open_table(file, options, listed):
        return _calls(source)
    if is_arrow(file):
        return _recognise_table(next(arrow_batches(file)), options, file)
    if options.format in (None, "spectra") and spectra.is_spectrum_text(file):
        return Recognised(SPECTRA, file.name, file.path, FORMATS["spectra"], spectra.read_spectrum_rows(file))
    if options.format in (None, "methylation"):
        from oncorigin.engine.methylation.sequencing import open_sequencing
        from oncorigin.engine.methylation.text import open_arrays

        for kind, open_values in ((ARRAYS, open_arrays), (SEQUENCING, open_sequencing)):
            if values := open_values(file):
                return Recognised(METHYLATION, file.name, file.path, kind, values)
    try:
        file.require_text()
        decode(file.name, file.head)
    except InputError as error:
        raise UnknownFormatError(str(error)) from None
    header = find_header(file, lambda cells: len(_missing_roles(cells)) <= 2)
    raise UnknownFormatError(f"{file.name}: {_what_is_missing(header.cells if header else [], options.format)}")


def _missing_roles(cells: Sequence[str]) -> list[str]:
    found = find_columns(cells, {role: formats.COMMON[role] for role in formats.REQUIRED})
    return [role for role in formats.REQUIRED if role not in found]


def _what_is_missing(cells: Sequence[str], named: str | None) -> str:
    if named:
        return f"--format says {named}, and it does not have the columns of that format"
    if 0 < len(missing := _missing_roles(cells)) <= 2:
        return f"a table of calls needs a column for {' and '.join(missing)}; it has {name_some(cells, 12)}"
    return (
        "not a format that is read here: VCF, BCF, MAF, a table with chrom, pos, ref and alt, "
        "a table of the 96 channels, or methylation values by cg probe"
    )
