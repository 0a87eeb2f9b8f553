"""Writing results whole or not at all, and never over something that is not ours."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from oncorigin.engine.errors import InputError, name_some

PathLike = str | os.PathLike[str]
MANIFEST = "manifest.json"
CONTENTS = ".oncorigin"  # lists what we put in a result folder, so that --force deletes nothing else


def check_output(path: PathLike | None, force: bool, folder: bool = True, role: str = "result") -> None:
    """Refuse, before any long work, an output that could not be written or would destroy something."""
    if path is None:
        return
    target = Path(path).resolve()
    parent = next(above for above in target.parents or [target] if above.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"{path}: cannot write there, since {parent} is not a writable folder")
    if not target.exists():
        return
    if not (target.is_dir() if folder else target.is_file()):
        raise InputError(f"{path}: exists and is not a {'folder' if folder else 'plain file'}")
    present = _files_in(target) if folder else {target.name}
    if folder and (foreign := present - _listed_in(target)):
        raise InputError(
            f"{path}: already exists and holds files that oncorigin did not write "
            f"({name_some(sorted(foreign), 3)}), which even --force leaves alone; choose another output"
        )
    if present and folder and (held := role_of(target)) not in (role, "result"):
        raise InputError(f"{path}: already holds a {held}, which even --force does not replace with a {role}")
    if present and not force:
        raise InputError(f"{path}: already exists; give --force to replace it")


def role_of(folder: PathLike) -> str:
    """`cohort`, `model` or `checkpoint` for a stored folder, and `result` for any other."""
    manifest = Path(folder) / MANIFEST
    found = manifest.is_file() and re.match(rb'{"format": "oncorigin (\w+)', manifest.read_bytes())
    return found[1].decode() if found else "result"


def _files_in(folder: Path) -> set[str]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {path.relative_to(folder).as_posix() for path in files if path.name != ".DS_Store"}


def _listed_in(folder: Path) -> set[str]:
    listing = folder / CONTENTS
    return {CONTENTS, *listing.read_text("utf-8").split("\n")} if listing.is_file() else set()


@contextmanager
def _staged(path: PathLike, force: bool, folder: bool, role: str = "result") -> Iterator[Path]:
    check_output(path, force, folder, role)
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name[:100]}.", suffix=".partial", dir=target.parent))
    staged, replaced = scratch / "new", scratch / "old"
    try:
        yield staged
        check_output(path, force, folder, role)  # another run may have written there meanwhile
        if not folder:
            staged.replace(target)
        elif target.exists() and Path.cwd().is_relative_to(target):
            _refill(target, staged, replaced)
        else:
            if target.exists():
                target.rename(replaced)
            staged.rename(target)
    except OSError as error:
        raise InputError(f"{error.filename or path}: cannot write {path}: {error.strerror or error}") from error
    finally:
        if replaced.exists() and not target.exists():
            replaced.rename(target)
        shutil.rmtree(scratch, ignore_errors=True)


def _refill(target: Path, staged: Path, replaced: Path) -> None:
    """Swap a folder's contents: renaming the working folder would strand the user's shell."""
    replaced.mkdir()
    for source, destination in ((target, replaced), (staged, target)):
        for entry in list(source.iterdir()):
            entry.rename(destination / entry.name)


@contextmanager
def writing_file(path: PathLike, force: bool = False) -> Iterator[Path]:
    """Yield a path to write; it takes the place of `path` only if the block ends well."""
    with _staged(path, force, folder=False) as staged:
        yield staged


@contextmanager
def writing_folder(path: PathLike, force: bool = False, role: str = "result") -> Iterator[Path]:
    """Yield an empty folder to fill; it takes the place of `path` only if the block ends well."""
    with _staged(path, force, True, role) as staged:
        staged.mkdir()
        yield staged
        (staged / CONTENTS).write_text("\n".join(sorted(_files_in(staged))), "utf-8")
