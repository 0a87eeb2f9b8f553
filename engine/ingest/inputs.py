"""Finding the input files."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.files import reading
from oncorigin.engine.io.naming import has_known_suffix
from oncorigin.engine.io.sheet import Sheet
from oncorigin.engine.runtime import log


class Input(NamedTuple):
    data: Path | pa.Table
    in_folder: bool = False  # it was found, not named, so it may be something else


def as_list(inputs: object) -> list[object]:
    return list(inputs) if isinstance(inputs, list | tuple | set | Iterator) else [] if inputs is None else [inputs]


def list_inputs(given: Sequence[object], sheet: Sheet, not_data: Sequence[object]) -> list[Input]:
    """Each file or table once. Folders are searched, but for the files `not_data`, such as the sheet."""
    if not given and not sheet.paths:
        raise InputError("no input: give files or folders, or a sheet with a `path` column")
    others = {Path(path).resolve() for path in not_data if isinstance(path, str | os.PathLike)}
    found: dict[Path | int, Input] = {}
    for item in given or sheet.paths:
        if not isinstance(item, str | os.PathLike):
            found[id(item)] = Input(_as_table(item))
        elif Path(item).is_dir():
            files = {path.resolve(): Input(path, in_folder=True) for path in _files_under(Path(item), set())}
            for path in others:
                files.pop(path, None)
            if not files:
                raise InputError(f"{item}: the folder has no VCF, MAF or table files")
            found.update(files.items())
        else:
            found[Path(item).resolve()] = Input(Path(item))
    return list(found.values())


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


def _as_table(data: object) -> pa.Table:
    try:
        return pa.table(data)
    except (TypeError, ValueError) as error:
        raise InputError(f"an input must be a path or a table, not {type(data).__name__}") from error
