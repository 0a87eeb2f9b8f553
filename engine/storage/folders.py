"""The stored form of cohorts and models: a folder of Arrow tables under a versioned manifest."""

import json
import os
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import MANIFEST, Output, PathLike, role_of
from oncorigin.engine.storage.migrations import FORMAT_VERSION, migrated


def _checksum_of(manifest: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps({**manifest, "crc32": None}, sort_keys=True).encode())


def save(output: Output, role: str, details: Mapping[str, object], tables: Mapping[str, pa.Table]) -> None:
    """Write a `role` ("cohort" or "model") atomically."""
    # A cohort is mapped, so it stays uncompressed; its columns can have over 2**31 values.
    options = pa.ipc.IpcWriteOptions(allow_64bit=True, compression="zstd" if role == "model" else None)
    with output.writing() as folder:
        files = {}
        for name, table in tables.items():
            file = folder / f"{name}.arrow"
            with file.open("wb") as sink, pa.ipc.new_file(sink, table.schema, options=options) as writer:
                writer.write_table(table.combine_chunks())
            with file.open("rb") as source:
                checksum = 0
                while block := source.read(1 << 20):
                    checksum = zlib.crc32(block, checksum)
            files[name] = {"bytes": file.stat().st_size, "crc32": checksum}
        manifest = {"format": f"oncorigin {role}", "version": FORMAT_VERSION, "tables": files, **details}
        (folder / MANIFEST).write_text(json.dumps({**manifest, "crc32": _checksum_of(manifest)}), "utf-8")


def is_stored(path: PathLike) -> bool:
    """Whether `path` is one of our folders, rather than a folder of input files."""
    return role_of(path) != "result"


def read_manifest(path: PathLike) -> dict[str, Any]:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{path!r} is given where another kind of object, or its path, is needed")
    file = Path(path) / MANIFEST
    if not file.is_file():
        cause = f"it has no {MANIFEST}" if Path(path).exists() else "no such folder"
        raise InputError(f"{path}: not a stored cohort or model: {cause}")
    try:
        manifest = json.loads(file.read_bytes())
        version = int(manifest["version"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{file}: damaged, or not an oncorigin manifest ({error})") from error
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade oncorigin"
        )
    if manifest.get("crc32") != _checksum_of(manifest):
        raise InputError(f"{file}: damaged or edited: its checksum does not match")
    return migrated(manifest)


class Stored(Mapping[str, pa.Table]):
    """A stored folder's tables, all mapped at once, each verified when it is first used."""

    def __init__(self, path: PathLike, role: str) -> None:
        self.path = Path(path)
        self.manifest = read_manifest(path)
        if self.manifest["format"] != f"oncorigin {role}":
            raise InputError(f"{path}: is an {self.manifest['format']}, where a {role} is needed")
        self._mapped, self._verified = {}, dict[str, pa.Table]()
        for name, expected in self.manifest["tables"].items():
            file = self.path / f"{name}.arrow"
            if not file.is_file() or file.stat().st_size != expected["bytes"]:
                raise InputError(f"{file}: missing or cut off: it should have {expected['bytes']:,} bytes")
            with pa.memory_map(str(file)) as mapped:
                self._mapped[name] = mapped.read_buffer()

    def __getitem__(self, name: str) -> pa.Table:
        if name not in self._verified:
            # Kernels index memory by these values, so damage must never reach them.
            if zlib.crc32(self._mapped[name]) != self.manifest["tables"][name]["crc32"]:
                raise InputError(f"{self.path / name}.arrow: damaged: its checksum does not match")
            self._verified[name] = pa.ipc.open_file(self._mapped[name]).read_all()
        return self._verified[name]

    def __contains__(self, name: object) -> bool:
        return name in self._mapped

    def __iter__(self) -> Iterator[str]:
        return iter(self._mapped)

    def __len__(self) -> int:
        return len(self._mapped)


def pack_arrays(arrays: Mapping[str, np.ndarray]) -> pa.Table:
    """Named arrays of any shapes and types as one table."""
    return pa.table(
        {
            "name": list(arrays),
            "type": [array.dtype.str for array in arrays.values()],
            "shape": pa.array([array.shape for array in arrays.values()], pa.list_(pa.int64())),
            "data": pa.array([array.tobytes() for array in arrays.values()], pa.large_binary()),
        }
    )


def unpack_arrays(table: pa.Table) -> dict[str, np.ndarray]:
    return {row["name"]: np.frombuffer(row["data"], row["type"]).reshape(row["shape"]) for row in table.to_pylist()}
