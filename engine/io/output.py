"""Writing results whole or not at all, and over nothing but an earlier result of the same command."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from oncorigin.engine.errors import InputError, name_some

PathLike = str | os.PathLike[str]
MANIFEST = "manifest.json"
CONTENTS = ".oncorigin"  # names the command that made a result folder, and lists the files that it put there
_COMMAND_MARK = "/"  # starts the line with the command, as no relative path can
# Shards are known by their names. Their folder's list stays empty, since polars reads no folder with another file.
_SHARD = re.compile(r"part-\d+-of-\d+-[0-9a-f]{12}-[0-9a-f]{8}\.(parquet|arrow)")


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
    shards = [file.name for file in folder.iterdir() if _SHARD.fullmatch(file.name)]
    listed = listing.read_text("utf-8").split("\n") if listing.is_file() else []
    return {CONTENTS, *listed, *shards, *([_COMMAND_MARK + "augment"] if shards else [])}


def _made_by(folder: Path) -> str | None:
    """The command that wrote a folder. The first release did not note it, but its cohorts and models show it."""
    noted = (line.removeprefix(_COMMAND_MARK) for line in _listed_in(folder) if line.startswith(_COMMAND_MARK))
    return next(noted, {"cohort": "ingest", "model": "train"}.get(role_of(folder)))


def _paths_among(sources: Iterable[object]) -> Iterator[Path]:
    for source in sources:
        source = getattr(source, "path", source)  # a cohort or model that was opened from a folder
        if isinstance(source, str | os.PathLike):
            yield Path(source)
        elif isinstance(source, list | tuple | set):
            yield from _paths_among(source)


@dataclass(frozen=True)
class Output:
    """Where a command writes. Making one refuses, before any long work, a place where it would destroy something.

    `reads` holds the command's inputs as they were given: paths, lists of them, or objects with a `path`. Anything
    else in it, and a `path` of None, is passed over. The output is a folder, unless `recognises` is given: then it is
    a file, and `recognises(file)` says whether an existing one is an earlier result of this command.
    """

    path: PathLike | None
    command: str
    force: bool = False
    reads: tuple[object, ...] = ()
    recognises: Callable[[Path], bool] | None = None

    def __post_init__(self) -> None:
        self.check()

    def __bool__(self) -> bool:
        return self.path is not None

    def check(self) -> None:
        if self.path is None:
            return
        target = Path(self.path).resolve()
        parent = next(above for above in target.parents or [target] if above.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise InputError(f"{self.path}: cannot write there, since {parent} is not a writable folder")
        if not target.exists():
            return
        if not (target.is_file() if self.recognises else target.is_dir()):
            raise InputError(f"{self.path}: exists and is not a {'plain file' if self.recognises else 'folder'}")
        if target.is_dir() and not _files_in(target):
            return
        if obstacle := self._input_within(target) or self._not_our_result(target):
            raise InputError(f"{self.path}: {obstacle}, so even --force leaves it alone; choose another output")
        if not self.force:
            raise InputError(f"{self.path}: already exists; give --force to replace it")

    def _input_within(self, target: Path) -> str | None:
        for source in filter(os.path.exists, _paths_among(self.reads)):
            # A link inside the output is lost with it, and so is the file that a link from outside leads to.
            places = source.resolve(), *source.resolve().parents, *Path(os.path.abspath(source)).parents  # noqa: PTH100
            if any(place.exists() and place.samefile(target) for place in places):
                return f"{'is' if source.samefile(target) else 'holds'} {source}, which {self.command} reads"
        return None

    def _not_our_result(self, target: Path) -> str | None:
        if self.recognises:
            is_ours = not target.stat().st_size or self.recognises(target)
            return None if is_ours else f"is not an earlier result of {self.command}"
        if foreign := _files_in(target) - _listed_in(target):
            return f"already exists and holds files that oncorigin did not write ({name_some(sorted(foreign), 3)})"
        if (command := _made_by(target)) != self.command:
            return f"holds a result of {command or 'an earlier release'}, not of {self.command}"
        return None

    @contextmanager
    def writing(self) -> Iterator[Path]:
        """Yield a path for the file, or an empty folder. It takes the output's place only if the block ends well."""
        assert self.path is not None
        self.check()
        with staging(self.path) as staged:
            if not self.recognises:
                staged.mkdir()
            yield staged
            if not self.recognises:
                files = sorted(_files_in(staged))
                lines = [] if files and all(map(_SHARD.fullmatch, files)) else [_COMMAND_MARK + self.command, *files]
                (staged / CONTENTS).write_text("\n".join(lines), "utf-8")
            self.check()  # another run may have written there meanwhile


@contextmanager
def staging(path: PathLike, ending: Callable[[Path], str] = lambda _: "") -> Iterator[Path]:
    """Yield a free path, and move what is made there to `path`, over whatever is there: for our own work files.

    `ending` gives the rest of a file's name once the file is written.
    """
    target = Path(path).resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=f".{target.name[:100]}.", suffix=".partial", dir=target.parent))
    staged, replaced = scratch / "new", scratch / "old"
    try:
        yield staged
        if not staged.is_dir():
            staged.replace(f"{target}{ending(staged)}")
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
