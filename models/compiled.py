"""Keeping JAX's compiled programs between runs.

JAX's own cache writes each file in place and never replaces one. A second run can read half an entry, and one that a
killed run cut off stays for ever. So our folder gets a store of our own, through a private hook of JAX.
"""

import os
import zlib
from contextlib import suppress
from pathlib import Path

import jax

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import staging
from oncorigin.engine.runtime import cache_folder


def _checksum(program: bytes) -> bytes:
    return zlib.crc32(program).to_bytes(4)


class ProgramStore:
    """An entry appears whole or not at all. A damaged one counts as absent, and so is written again."""

    def __init__(self, folder: Path) -> None:
        self._path = folder  # JAX reads this name

    def get(self, key: str) -> bytes | None:
        try:
            entry = (self._path / key).read_bytes()
        except OSError:
            return None
        program = entry[4:]
        return program if program and entry[:4] == _checksum(program) else None

    def put(self, key: str, program: bytes) -> None:
        with suppress(InputError, OSError), staging(self._path / key) as staged:  # a full disk costs only time
            staged.write_bytes(_checksum(program) + program)


def keep_compiled_programs() -> None:
    """Does nothing if the user has set up a cache, or if this release of JAX lacks the hook."""
    if jax.config.jax_compilation_cache_dir is not None:
        return
    try:
        from jax._src import compilation_cache

        open_jax_store = compilation_cache.get_file_cache
        (folder := cache_folder() / "programs").mkdir(parents=True, exist_ok=True)
    except ImportError, AttributeError, OSError:
        return

    def open_store(path: str) -> object:
        return (ProgramStore(folder), path) if path == str(folder) else open_jax_store(path)

    if os.access(folder, os.W_OK):
        compilation_cache.get_file_cache = open_store  # type: ignore[assignment]
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
