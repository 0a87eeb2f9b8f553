"""Input files as blocks of whole lines, whether plain, compressed or a workbook."""

import io
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Literal, Self

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.output import PathLike

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

NOT_TEXT = "not text in UTF-8, UTF-16 or Windows-1252; save the file as UTF-8"
LONGEST_LINE = 32 << 20
BLOCK_BYTES = 4 << 20
HEAD_BYTES = 1 << 16
_ENCODINGS = ["utf_16", "utf_8", "cp1252"]  # UTF-16 only with its byte order mark
_COMPRESSIONS: dict[bytes, Literal["gz", "xz", "bz2"]] = {b"\x1f\x8b": "gz", b"\xfd7zXZ": "xz", b"BZh": "bz2"}
_DECOMPRESSORS = ("zlib", "zlib_ng", "igzip_lib", "_lzma", "lzma")
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


@contextmanager
def reading(name: PathLike) -> Iterator[None]:
    """Turn the system's and the decompressors' errors into one that names the file."""
    try:
        yield
    except Exception as error:
        # xopen picks among gzip libraries, whose errors share no class.
        if not isinstance(error, OSError | EOFError | UnicodeError) and type(error).__module__ not in _DECOMPRESSORS:
            raise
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


def _encoding_of(data: bytes) -> str | None:
    """The first of `_ENCODINGS` in which the bytes are valid, however unlike a language the text looks."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False, steps=1)
    return min((match.encoding for match in matches), key=_ENCODINGS.index, default=None)


def text_of(data: bytes) -> str | None:
    """The bytes as text, or None if they are in no encoding that is read."""
    encoding = "ascii" if data.isascii() else _encoding_of(data)
    return encoding and data.decode(encoding)


def decode(name: PathLike, data: bytes, first_line: int = 1) -> str:
    """The bytes as text, or an error that names the file and the line at which they start."""
    if (text := text_of(data)) is None:
        raise InputError(f"{name}, from line {first_line}: {NOT_TEXT}")
    return text


def decode_loosely(data: bytes) -> str:
    """The bytes as text whatever they are, for recognising a format."""
    return text_of(data) or data.decode("ascii", "replace")


class _AsUtf8(io.BufferedIOBase):
    """A UTF-16 stream as UTF-8, in which the bulk readers find separators and line ends byte by byte."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._text = io.TextIOWrapper(stream, "utf-16", newline="")

    def read(self, size: int | None = -1) -> bytes:
        return self._text.read(size).encode()

    def close(self) -> None:
        self._text.close()


class InputFile:
    """A file that is read once. `head` holds its first lines, for recognising the format."""

    def __init__(self, path: PathLike) -> None:
        self.path, self.name = Path(path), str(path)
        with reading(path):
            self._stream: IO[bytes] | _AsUtf8 = open_bytes(path)
        self._rest, self.ended, self._bare_returns = b"", False, False
        self.columnar: pa.Table | pq.ParquetFile | None = None  # see columnar.py
        try:
            start = self._read(HEAD_BYTES)
            if start.startswith(b"PK\x03\x04"):
                from oncorigin.engine.io.workbooks import workbook_as_text

                self._stream.close()
                self._stream = io.BytesIO(workbook_as_text(path))
                start = self._read(HEAD_BYTES)
            elif not start[:2].isascii() and _encoding_of(start[:2]) == "utf_16":
                self._stream.close()
                self._stream = _AsUtf8(open_bytes(path))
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
            cause = "not text, nor another format that is read here" if self.magic.strip() else "is empty"
            raise InputError(f"{self.name}: {cause}")

    def blocks(self, start: int = 0, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The lines from byte `start` of `head` to the end of the file."""
        block = self.head[start:] + self._next_lines(size)
        while block:
            yield block
            block = self._next_lines(size)
