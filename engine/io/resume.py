"""Folders of finished parts, which let long work go on where it was stopped."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import PathLike, staging
from oncorigin.engine.runtime import log

_LOCK = ".lock"


def job_key(job: Any) -> str:
    """A short hash of everything that the results depend on."""
    from oncorigin import __version__

    text = json.dumps([__version__, job], sort_keys=True, default=lambda value: value.tolist())
    return hashlib.blake2b(text.encode(), digest_size=6).hexdigest()


def work_folder(output: PathLike, job: Any) -> Path:
    target = Path(output).resolve()
    return target.with_name(f"{target.name[:100]}.unfinished-{job_key(job)}")


@contextmanager
def resumable(output: PathLike | None, job: Any) -> Iterator[Path]:
    """Yield a folder beside `output` that only this job finds again. It is removed when the block ends well."""
    if output is None:
        with TemporaryDirectory() as scratch:
            yield Path(scratch)
        return
    folder = work_folder(output, job)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / _LOCK).open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{output}: another run is making it now") from None
        except OSError:  # some cluster file systems have no locks; every part is still written atomically
            pass
        try:
            yield folder
        except BaseException:
            if any(path.is_file() and path.name != _LOCK for path in folder.rglob("*")):
                log.warning("The finished parts are kept in %s; the same command goes on from there", folder.name)
            else:
                shutil.rmtree(folder, ignore_errors=True)
            raise
        shutil.rmtree(folder, ignore_errors=True)


def remembered(file: Path, work: Callable[[], Any]) -> Any:
    """The JSON in `file`, which `work` makes if it is not there yet."""
    if not file.exists():
        text = json.dumps(work())
        with staging(file) as staged:
            staged.write_text(text, "utf-8")
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise InputError(f"{file}: damaged ({error}); delete it, and that part is done again") from error
