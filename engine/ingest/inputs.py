"""Finding the input files and recognising each by its content."""

from collections.abc import Callable, Generator, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.columnar import arrow_batches, arrow_columns, is_arrow
from oncorigin.engine.io.files import InputFile, decode, reading
from oncorigin.engine.io.headers import find_header
from oncorigin.engine.io.naming import has_known_suffix
from oncorigin.engine.io.sheet import Sheet
from oncorigin.engine.io.tables import Rows
from oncorigin.engine.runtime import log, progress
from oncorigin.engine.variants.readers import table, vcf
from oncorigin.engine.variants.readers.source import ReadOptions
from oncorigin.engine.variants.spectra import tables as spectra

CALLS, SPECTRA, METHYLATION = "mutation calls", "spectra", "methylation values"
Recognised = tuple[str, str, Path | None, Any]  # kind, name, path, and what that kind's reader needs


class UnknownFormatError(InputError):
    pass


def list_inputs(inputs: Any, sheet: Sheet, not_data: Sequence[Any]) -> dict[Any, bool]:
    """Each file or table once, with whether it was only found in a folder."""
    given = list(inputs) if isinstance(inputs, list | tuple | set | Iterator) else [] if inputs is None else [inputs]
    if not given and not sheet.paths:
        raise InputError("no input: give files or folders, or a sheet with a `path` column")
    others = {Path(path).resolve() for path in not_data if isinstance(path, str | PathLike)}
    found: dict[Any, tuple[Any, bool]] = {}
    for item in given or sheet.paths:
        if not isinstance(item, str | PathLike):
            found[id(item)] = _InMemory(item), False
        elif Path(item).is_dir():
            files = [path for path in _files_under(Path(item), set()) if path.resolve() not in others]
            if not files:
                raise InputError(f"{item}: the folder has no VCF, MAF or table files")
            found.update({path.resolve(): (path, True) for path in files})
        else:
            found[Path(item).resolve()] = Path(item), False
    return dict(found.values())


def _files_under(folder: Path, entered: set[Path]) -> Iterator[Path]:
    """Linked folders are followed, once each."""
    entered.add(folder.resolve())
    passed = []
    with reading(folder):
        paths = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
    for path in paths:
        if path.is_dir():
            yield from () if path.resolve() in entered else _files_under(path, entered)
        elif has_known_suffix(path) or path.suffix.lower() == ".idat":
            yield path
        elif path.suffix.lower() not in (".tbi", ".csi", ".idx", ".fai", ".md5"):
            passed.append(path.name)
    if passed:
        log.warning("%s: passed over for their suffix, unless named one by one: %s", folder, name_some(passed))


class _InMemory:
    def __init__(self, data: Any) -> None:
        try:
            self.table = pa.table(data)
        except (TypeError, ValueError) as error:
            raise InputError(f"an input must be a path or a table, not {type(data).__name__}") from error


def recognise_all(
    inputs: dict[Any, bool], options: ReadOptions, sheet: Sheet, skip: Callable[[str, InputError], None]
) -> Generator[Recognised]:
    """Open the inputs one at a time. Each stays open until the next is asked for."""
    strays, kind = [], None
    with progress("Reading", len(inputs)) as advance:
        for item, in_folder in inputs.items():
            try:
                opened = InputFile(item) if isinstance(item, Path) else None
            except InputError as error:
                skip(str(item), error)
                continue
            try:
                listed = sheet.paths.get(item.resolve(), []) if opened and sheet.paths else []
                found = _recognise(opened, options, listed) if opened else _recognise_table(item.table, options)
            except InputError as error:
                is_calls = opened and {".vcf", ".bcf", ".maf"} & {suffix.lower() for suffix in item.suffixes}
                if isinstance(error, UnknownFormatError) and in_folder and not is_calls:
                    strays.append(item)
                else:
                    skip(str(item), error)
            else:
                kind = kind or found
                if found[0] != kind[0]:
                    raise InputError(f"{found[1]} holds {found[0]}, and {kind[1]} {kind[0]}: a cohort has one kind")
                yield found
            finally:
                if opened:
                    opened.__exit__()
            advance(1)
    if strays:
        log.warning("Not calls, spectra or methylation values, so passed over: %s", name_some(strays))


def _recognise_table(data: pa.Table, options: ReadOptions, file: InputFile | None = None) -> Recognised:
    name, path = (file.name, file.path) if file else ("the table", None)
    if not file and (source := table.open_table_in_memory(data, options)):
        return CALLS, name, path, source
    texts = [field.name for field in data.schema if "string" in str(field.type)][:50]
    keys = arrow_columns(file)[1](texts) if file and texts else data.select(texts)
    labels = Rows.of(name, keys.slice(0, 5)).rows
    if spectra.has_channels(data.column_names) or spectra.starts_with_channels(labels):
        return SPECTRA, name, path, Rows.of(name, pa.concat_tables(arrow_batches(file)) if file else data)
    from oncorigin.engine.methylation.formats import open_arrow

    if values := open_arrow(name, file, data, keys):
        return METHYLATION, name, path, values
    raise UnknownFormatError(f"{name}: {_what_is_missing(data.column_names)}")


def _recognise(file: InputFile, options: ReadOptions, listed: Sequence[str]) -> Recognised:
    if vcf.is_vcf(file):
        return CALLS, file.name, file.path, vcf.open_vcf(file, options, listed)
    if source := table.open_table(file, options):
        return CALLS, file.name, file.path, source
    if is_arrow(file):
        return _recognise_table(next(arrow_batches(file)), options, file)
    if spectra.is_spectrum_text(file):
        return SPECTRA, file.name, file.path, spectra.read_spectrum_rows(file)
    from oncorigin.engine.methylation.formats import open_text

    if values := open_text(file):
        return METHYLATION, file.name, file.path, values
    try:
        file.require_text()
        decode(file.name, file.head)
    except InputError as error:
        raise UnknownFormatError(str(error)) from None
    header = find_header(file, lambda cells: len(table.known_columns(cells).keys() & set(table.REQUIRED)) > 1)
    raise UnknownFormatError(f"{file.name}: {_what_is_missing(header.cells if header else [])}")


def _what_is_missing(cells: Sequence[str]) -> str:
    missing = [role for role in table.REQUIRED if role not in table.known_columns(cells)]
    if 0 < len(missing) <= 2:
        return f"a table of calls needs a column for {' and '.join(missing)}; it has {name_some(cells, 12)}"
    return (
        "not a format that is read here: VCF, BCF, MAF, a table with chrom, pos, ref and alt, "
        "a table of the 96 channels, or methylation values by cg probe"
    )
