"""A reference genome in a FASTA or 2bit file, read one chromosome at a time."""

import hashlib
import mmap
import shutil
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import CHROMOSOMES, chromosome_code, genome_with
from oncorigin.engine.io.files import open_bytes, reading
from oncorigin.engine.io.output import PathLike
from oncorigin.engine.runtime import cache_folder

if TYPE_CHECKING:
    from Bio.SeqIO.TwoBitIO import TwoBitIterator

_TWO_BIT = (b"\x43\x27\x41\x1a", b"\x1a\x41\x27\x43")


class Contig(NamedTuple):
    """A line of a FASTA index."""

    name: str
    length: int
    offset: int = 0
    line_bases: int = 2**31
    line_bytes: int = 2**31


@contextmanager
def reading_two_bit(name: PathLike) -> Iterator[None]:
    try:
        yield
    except (ValueError, RuntimeError) as error:
        raise InputError(f"{name}: cut off or corrupt 2bit file") from error


class Reference:
    def __init__(
        self, name: PathLike, path: Path, contigs: list[Contig], two_bit: TwoBitIterator | None = None
    ) -> None:
        self.name, self._path, self._two_bit = str(name), path, two_bit
        self._one_reader = threading.Lock()
        self._contigs: dict[int, Contig] = {}
        for contig in contigs:
            if (code := chromosome_code(contig.name)) >= 0 and self._contigs.setdefault(code, contig) != contig:
                raise InputError(f"{name}: has chromosome {CHROMOSOMES[code]} twice")
        if not self._contigs:
            raise InputError(f"{name}: has no sequence named as a chromosome from 1 to 22, X or Y")
        self.lengths = {code: contig.length for code, contig in self._contigs.items()}
        self.genome = genome_with(self.lengths)

    def _text(self, contig: Contig) -> np.ndarray:
        if self._two_bit is not None:
            with self._one_reader, reading_two_bit(self.name):  # its sequences share one file position
                return np.frombuffer(bytes(self._two_bit[contig.name].seq), np.uint8)
        skip = contig.offset % mmap.ALLOCATIONGRANULARITY
        with self._path.open("rb") as file:
            mapped = mmap.mmap(
                file.fileno(), skip + _bytes_of(contig), offset=contig.offset - skip, access=mmap.ACCESS_READ
            )
        return np.frombuffer(mapped, np.uint8, offset=skip)

    def require(self, chromosomes: Iterable[int]) -> None:
        if absent := [CHROMOSOMES[code] for code in chromosomes if code not in self._contigs]:
            raise InputError(f"{self.name}: lacks chromosome {', '.join(absent)}, on which there are calls")

    def sequence(self, chromosome: int) -> tuple[np.ndarray, int, int]:
        """A chromosome's letters as the file has them, line ends included, and the bases and bytes of a line."""
        contig = self._contigs[chromosome]
        return self._text(contig), contig.line_bases, contig.line_bytes


def _bytes_of(contig: Contig) -> int:
    lines, rest = divmod(contig.length - 1, contig.line_bases)
    return lines * contig.line_bytes + rest + 1


def _read_index(index: Path, fasta: Path) -> list[Contig] | None:
    """The index's contigs, if each of our chromosomes really starts and ends where it says."""
    try:
        rows = [line.split("\t") for line in index.read_text("utf-8").splitlines()]
        contigs = [Contig(row[0], *map(int, row[1:5])) for row in rows if chromosome_code(row[0]) >= 0]
        with fasta.open("rb") as file:
            for contig in contigs:
                file.seek(max(contig.offset - 4096, 0))
                title = file.read(min(contig.offset, 4096)).rpartition(b">")[2]
                file.seek(contig.offset + _bytes_of(contig) - 1)
                end = file.read(8)
                whole = end[:1].isalpha() and end[1:].lstrip()[:1] in (b"", b">")
                if title.split()[:1] != [contig.name.encode()] or not title.endswith(b"\n") or not whole:
                    return None
    except OSError, ValueError, TypeError, ZeroDivisionError:
        return None
    return contigs


def _index(name: PathLike, fasta: Path, scratch: Path) -> list[Contig]:
    """Use the index beside the file, or keep one in the cache: the reference's folder may be shared."""
    status = fasta.stat()
    identity = f"{fasta.resolve()} {status.st_size} {status.st_mtime_ns}".encode("utf-8", "surrogateescape")
    cached = cache_folder() / "indexes" / f"{hashlib.sha256(identity).hexdigest()[:32]}.fai"
    if contigs := _read_index(Path(f"{fasta}.fai"), fasta) or _read_index(cached, fasta):
        return contigs
    import pyfaidx

    try:
        # A link gives the file a name whose suffix pyfaidx does not take for a compression.
        (link := scratch / "indexed.fa").symlink_to(fasta.resolve())
        pyfaidx.Faidx(link, indexname=scratch / "index").close()
    except (pyfaidx.FastaIndexingError, ValueError) as error:
        raise InputError(f"{name}: not a FASTA file with lines of equal length") from error
    if not fasta.is_relative_to(scratch):
        with suppress(OSError):
            cached.parent.mkdir(parents=True, exist_ok=True)
            Path(shutil.copy(scratch / "index", cached.with_suffix(f".{scratch.name}"))).replace(cached)
    return _read_index(scratch / "index", fasta) or []


@contextmanager
def open_reference(path: PathLike) -> Iterator[Reference]:
    with ExitStack() as stack:
        scratch, file = Path(stack.enter_context(tempfile.TemporaryDirectory())), Path(path)
        with reading(path), open_bytes(path) as stream:
            start = stream.read(4)
            if not start.startswith((b">", *_TWO_BIT)):
                raise InputError(f"{path}: not a FASTA or 2bit reference")
            with file.open("rb") as raw:
                compressed = raw.read(4) != start
            if compressed:
                file = scratch / "reference"
                with file.open("wb") as unpacked:
                    unpacked.write(start)
                    shutil.copyfileobj(stream, unpacked, 1 << 22)
        if start.startswith(b">"):
            yield Reference(path, file, _index(path, file, scratch))
            return
        from Bio.SeqIO.TwoBitIO import TwoBitIterator

        with reading_two_bit(path):
            two_bit = TwoBitIterator(stack.enter_context(file.open("rb")))
        contigs = [Contig(name, len(two_bit[name])) for name in two_bit.keys()]  # noqa: SIM118 (it iterates records)
        if file.stat().st_size < sum(contig.length for contig in contigs) // 4:
            raise InputError(f"{path}: cut off: the 2bit file is smaller than its sequences")
        yield Reference(path, file, contigs, two_bit)
