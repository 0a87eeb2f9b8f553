"""Parquet and Arrow files, read a few rows or a few columns at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import pyarrow as pa

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.files import InputFile


@contextmanager
def _reading_arrow(file: InputFile) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{file.name}: cut off or corrupt ({error})") from error


def _open_arrow(file: InputFile) -> pa.Table | pa.parquet.ParquetFile:
    """A Parquet reader, or a mapped table. Opened once: a very wide file's footer takes seconds to read."""
    if file.columnar is None and file.magic.startswith(b"PAR1"):
        import pyarrow.parquet as pq

        file.columnar = pq.ParquetFile(file.path, pre_buffer=False, page_checksum_verification=True)
    elif file.columnar is None:
        reader = pa.ipc.open_file if file.magic.startswith(b"ARROW1") else pa.ipc.open_stream
        file.columnar = reader(pa.memory_map(file.name)).read_all()
        file.columnar.validate(full=True)
    return file.columnar


def arrow_batches(file: InputFile, columns: list[str] | None = None, rows: int = 1 << 18) -> Iterator[pa.Table]:
    """A Parquet or Arrow file in pieces. The first piece is empty, and shows the columns."""
    with _reading_arrow(file):
        if isinstance(data := _open_arrow(file), pa.Table):
            schema, batches = data.schema, data.select(columns or data.column_names).to_batches(rows)
        else:
            schema, batches = data.schema_arrow, data.iter_batches(rows, columns=columns)
        yield pa.Table.from_batches([], schema)
        yield from (pa.Table.from_batches([batch]) for batch in batches)


def arrow_columns(file: InputFile) -> tuple[int, Callable[[list[str]], pa.Table]]:
    """A Parquet or Arrow file's number of rows, and a function that reads whole columns."""
    with _reading_arrow(file):
        data = _open_arrow(file)

    def read(columns: list[str]) -> pa.Table:
        with _reading_arrow(file):
            return data.select(columns) if isinstance(data, pa.Table) else data.read(columns)

    return (len(data) if isinstance(data, pa.Table) else data.metadata.num_rows), read


def is_arrow(file: InputFile) -> bool:
    return file.magic.startswith((b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"))
