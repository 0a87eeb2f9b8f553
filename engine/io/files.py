"""Input files as blocks of whole lines, whether plain, compressed or a workbook."""

import csv
import io
import lzma
import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Self

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import PathLike

LONGEST_LINE = 32 << 20
BLOCK_BYTES = 4 << 20
HEAD_BYTES = 1 << 16
_COMPRESSIONS: dict[bytes, Any] = {b"\x1f\x8b": "gz", b"\xfd7zXZ": "xz", b"BZh": "bz2"}
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@contextmanager
def reading(name: PathLike) -> Iterator[None]:
    """Turn the system's and the decompressors' errors into one that names the file."""
    try:
        yield
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        cause = getattr(error, "strerror", None) or f"cut off or corrupt ({error})"
        raise InputError(f"{name}: {cause}") from error


def open_bytes(path: PathLike) -> IO[bytes]:
    """Open a file, decompressed by what its first bytes say. Use it under `reading`."""
    if Path(path).exists() and not Path(path).is_file():
        raise InputError(f"{path}: is a folder or a pipe, where a file is needed")
    file = Path(path).open("rb")  # noqa: SIM115 (the caller closes it)
    magic = file.peek(16)
    compression = next((name for start, name in _COMPRESSIONS.items() if magic.startswith(start)), None)
    if not compression:
        return file
    with file:
        # Every BGZF block is a whole gzip stream, so only the end marker shows that none is missing.
        if compression == "gz" and magic[3:4] == b"\x04" and magic[12:14] == b"BC":
            file.seek(max(file.seek(0, os.SEEK_END) - len(_BGZF_END), 0))
            if file.read() != _BGZF_END:
                raise InputError(f"{path}: cut off: the end marker of a bgzip file is missing")
    from xopen import xopen

    return xopen(path, "rb", threads=0, format=compression)


def _workbook_as_text(path: PathLike) -> bytes:
    import fastexcel

    try:
        book = fastexcel.read_excel(Path(path).read_bytes())
        tabs = (book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string") for name in book.sheet_names)
        table, *others = (tab.to_arrow() for tab in tabs)
    except fastexcel.FastExcelError as error:
        raise InputError(f"{path}: not a readable xlsx workbook ({str(error).splitlines()[0]})") from error
    if len(table) and any(other[:1].to_pylist() == table[:1].to_pylist() for other in others):
        raise InputError(f"{path}: its table goes on in another worksheet, and only the first is read; join them")
    text = io.StringIO()
    rows = zip(*(column.to_pylist() for column in table.columns), strict=True)
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue().encode()


def decode(name: PathLike, data: bytes, first_line: int = 1) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(f"{name}, line {line}: not UTF-8 text; save the file as UTF-8") from error


class InputFile:
    """A file that is read once. `head` holds its first lines, for recognising the format."""

    def __init__(self, path: PathLike) -> None:
        self.path, self.name = Path(path), str(path)
        with reading(path):
            self._stream = open_bytes(path)
        self._rest, self.ended, self._bare_returns = b"", False, False
        self.columnar: Any = None  # the reader of a Parquet or Arrow file
        try:
            start = self._read(HEAD_BYTES)
            if start.startswith(b"PK\x03\x04"):
                self._stream.close()
                self._stream = io.BytesIO(_workbook_as_text(path))
                start = self._read(HEAD_BYTES)
            self.magic = start[:8]
            self._is_plain = isinstance(getattr(self._stream, "raw", None), io.FileIO)
            self._bare_returns = b"\r" in start[:-1] and b"\n" not in start
            self._rest = start.removeprefix(_BYTE_ORDER_MARK)
            binary = b"\0" in start[:1024] or start.startswith((b"PAR1", b"IDAT"))
            self.head = b"" if binary else self._next_lines(HEAD_BYTES)
        except BaseException:
            self._stream.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stream.close()

    def _read(self, size: int) -> bytes:
        with reading(self.name):
            data = self._stream.read(size)
        self.ended = len(data) < size
        return data

    def _next_lines(self, size: int) -> bytes:
        """The next whole lines, of about `size` bytes. The file's last line may lack its line end."""
        if self._is_plain and not (self.ended or self._bare_returns) and HEAD_BYTES < size < LONGEST_LINE:
            # Looking ahead for a line end lets one read fetch whole lines, which spares a second copy of the file.
            with reading(self.name):
                start = self._stream.tell() - len(self._rest)
                if cut := os.pread(self._stream.fileno(), HEAD_BYTES, start + size).find(b"\n") + 1:
                    self._stream.seek(start)
                    self._rest = b""
                    return self._read(size + cut)
        parts, length = [self._rest], len(self._rest)
        self._rest = b""
        while not self.ended:
            data = self._read(size)
            cut = data.rfind(b"\r" if self._bare_returns else b"\n") + 1
            length += (cut and data.find(b"\r" if self._bare_returns else b"\n") + 1) or len(data)
            if length > LONGEST_LINE:
                raise InputError(f"{self.name}: has a line longer than the limit of {LONGEST_LINE >> 20} MB")
            if cut and not self.ended:
                parts.append(memoryview(data)[:cut])  # type: ignore[arg-type]
                self._rest = data[cut:]
                break
            parts.append(data)
        lines = b"".join(parts)
        return lines.replace(b"\r", b"\n") if self._bare_returns else lines

    def extend_head(self) -> bool:
        """Double `head`, for a long header. Returns whether there was more to read."""
        if len(self.head) > LONGEST_LINE:
            raise InputError(f"{self.name}: has a header longer than the limit of {LONGEST_LINE >> 20} MB")
        more = self._next_lines(max(len(self.head), HEAD_BYTES))
        self.head += more
        return bool(more)

    def require_text(self) -> None:
        if not self.head.strip():
            cause = "not UTF-8 text, nor another format that is read here" if self.magic.strip() else "is empty"
            raise InputError(f"{self.name}: {cause}")

    def blocks(self, start: int = 0, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The lines from byte `start` of `head` to the end of the file."""
        block = self.head[start:] + self._next_lines(size)
        while block:
            yield block
            block = self._next_lines(size)
