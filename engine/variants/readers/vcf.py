"""VCF and BCF: the header and the records."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import islice

import numpy as np
import pyarrow as pa

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import builds_named_in, chromosome_code
from oncorigin.engine.io.files import InputFile, decode
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.io.tables import CODED, Dialect, RowError
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.readers.tumour_column import find_tumour, not_normal
from oncorigin.engine.variants.readers.vcf_fields import find_format_keys, read_info, read_sample, trim_info
from oncorigin.engine.variants.rules import NOT_CARRIED, USED, Records, Spans, passes
from oncorigin.engine.variants.source import ReadOptions, Source

_CHROM, _POS, _ID, _REF, _ALT, _QUAL, _FILTER, _INFO, _FORMAT, _SAMPLES = range(10)
_LONG_LINE = 200
_COLUMNS = re.compile(rb"^#CHROM[ \t]+POS[ \t]+ID[ \t]+REF[ \t]+ALT\b.*\n?", re.MULTILINE | re.IGNORECASE)
_CONTIG = re.compile(rb"##contig=<ID=([^,>]{1,14}),(.*)>")
_BUILD_LINE = re.compile(rb"\n##(?:reference|assembly|genome|build|ref_?genome)\w*=(.*)", re.IGNORECASE)


@dataclass(frozen=True)
class VcfReader:
    separator: str
    width: int
    chosen: tuple[int, ...]  # sample columns
    cohort: bool  # whether each column is a sample of its own
    shared: bool = False  # whether the one tumour shares the file with others, so that its GT decides

    @cached_property
    def dialect(self) -> Dialect:
        fields = [_POS, _REF, _ALT, _INFO, *([_FORMAT, *self.chosen] if self.chosen else [])]
        columns = [(_CHROM, CODED), (_FILTER, CODED), *((field, pa.binary()) for field in fields)]
        present = tuple(column for column in columns if column[0] < self.width)
        return Dialect(self.separator, self.width, present, self.width, quoted=False)

    def read(self, blocks: Sequence[bytes], samples: Sequence[Sequence[str]]) -> Records:
        text = b"".join(blocks)
        if self.separator == "\t" and text.count(b"\n", 0, 20 * _LONG_LINE) < 20:
            trimmed = np.empty(len(text), np.uint8)
            text = trimmed[: trim_info(np.frombuffer(text, np.uint8), trimmed)].tobytes()
        columns = self.dialect.parse(text)
        rows = len(columns[_POS])
        lines = [block.count(b"\n") for block in blocks[:-1]]
        file = np.repeat(np.arange(len(blocks), dtype=np.int32), [*lines, rows - sum(lines)])
        reason, context = np.zeros(rows, np.uint8), None
        if _INFO in columns:
            info = Spans.of(columns[_INFO])
            context = Spans(np.zeros(rows, np.int32), np.zeros(rows, np.int32), info.data)
            read_info(info, reason, context.starts, context.stops)
            context.starts.flags.writeable = context.stops.flags.writeable = False
        records = Records(
            *(columns[field] for field in (_CHROM, _POS, _REF, _ALT)),
            filter=columns.get(_FILTER),
            context=context if context and context.stops.any() else None,
            file=file,
            samples=[(at, name) for at, names in enumerate(samples) for name in names],
            sample=file,
            reason=reason,
        )  # type: ignore[misc]
        if self.chosen:
            places = find_format_keys(Spans.of(columns[_FORMAT]))
            calls = (read_sample(Spans.of(columns[column]), places, reason) for column in self.chosen)
            if self.cohort:
                _keep_carriers(records, calls)
            else:
                records.genotype, records.reason = next(calls)
                if self.shared:
                    records.reason[(places[:, 0] >= 0) & (records.genotype <= 1) & (records.reason == USED)] = (
                        NOT_CARRIED
                    )
        return records


def _keep_carriers(records: Records, calls: Iterator[tuple[np.ndarray, np.ndarray]]) -> None:
    """Make one call for each sample that carries a record, and one of no sample if none does."""
    parts, nobody = [], np.ones(len(records.file), bool)
    for genotype, reason in calls:
        rows = np.flatnonzero(genotype > 1)
        parts.append((rows, genotype[rows], reason[rows]))
        nobody[rows] = False
    rows = np.flatnonzero(nobody)
    parts.append((rows, np.zeros(len(rows), np.int64), np.full(len(rows), NOT_CARRIED, np.uint8)))
    records.samples.append((0, None))
    records.sample = np.repeat(np.arange(len(parts), dtype=np.int32), [len(part[0]) for part in parts])
    records.record, records.genotype, records.reason = map(np.concatenate, zip(*parts, strict=True))


def is_vcf(file: InputFile) -> bool:
    starts = file.head[:64].lstrip().lower().startswith(b"##fileformat=vcf")
    return starts or file.magic.startswith(b"BCF") or bool(_COLUMNS.search(file.head))


def _bcf_lines(file: InputFile) -> Iterator[bytes]:
    """A BCF file as VCF text: first its header, then blocks of records."""
    import cyvcf2

    for _ in file.blocks():  # htslib can stop at damage as if the file had ended; the decompressor does not
        pass
    try:
        reader = cyvcf2.VCF(file.name)
        yield reader.raw_header.encode()
        while block := "".join(map(str, islice(reader, 20_000))):
            yield block.encode()
    except Exception as error:  # cyvcf2 raises no narrower class
        raise InputError(f"{file.name}: cut off or corrupt ({error})") from error


def _header_and_body(file: InputFile) -> tuple[bytes, re.Match[bytes], Iterator[bytes]]:
    if file.magic.startswith(b"BCF"):
        blocks = _bcf_lines(file)
        head = next(blocks)
        match = _COLUMNS.search(head)
        assert match
        return head, match, blocks
    while not (match := _COLUMNS.search(file.head, max(file.head.find(b"\n#CHROM"), 0))):
        if not file.head.rstrip().rpartition(b"\n")[2].startswith(b"#") or not file.extend_head():
            raise InputError(f"{file.name}: cut off or corrupt: the VCF header has no #CHROM line")
    return file.head[: match.end()], match, file.blocks(match.end())


@lru_cache(maxsize=16)
def _contigs(lines: bytes) -> tuple[dict[int, int], set[str]]:
    lengths, builds = {}, set()
    for name, rest in _CONTIG.findall(lines):
        if (code := chromosome_code(name.decode("latin-1"))) >= 0:
            if length := re.search(rb"length=(\d{1,10})\b", rest):
                lengths[code] = int(length[1])
            if assembly := re.search(rb"assembly=\"?([^,\"]+)", rest):
                builds |= builds_named_in(assembly[1].decode("latin-1"))
    return lengths, builds


def open_vcf(file: InputFile, options: ReadOptions, listed: Sequence[str]) -> Source:
    """`listed` holds the samples that the sheet gives for this file."""
    header, columns, blocks = _header_and_body(file)
    line = header.count(b"\n", 0, columns.start()) + 1
    text = decode(file.name, columns[0], line).strip()
    separator = "\t" if "\t" in text else " "
    cells = [cell.strip() for cell in text.split("\t")] if "\t" in text else text.split()
    names = cells[_SAMPLES:]
    if len(set(names)) < len(names):
        raise InputError(f"{file.name}, line {line}: two sample columns have the same name")
    wanted = names if options.all_samples else [name for name in listed if name in names]
    cohort = len(wanted) > 1
    if cohort:
        chosen = wanted
    else:
        everyone = VcfReader(separator, len(cells), tuple(range(_SAMPLES, len(cells))), cohort=True)
        with_calls = partial(_columns_with_calls, file, everyone)
        chosen = [find_tumour(file.name, header, names, options.tumour_column, listed, with_calls)] if names else []
    place = {name: at for at, name in enumerate(names, _SAMPLES)}
    shared = len(names) > 2 or options.all_samples or bool(options.tumour_column and len(not_normal(header, names)) > 1)
    if not (cohort or options.tumour_column or listed) and len(names) > 3:
        log.warning("%s: of its %d columns only %s is read; see --all-samples", file.name, len(names), chosen[0])
    reader = VcfReader(separator, len(cells), tuple(place[name] for name in chosen), cohort, shared)
    last_contig = header.find(b"\n", header.rfind(b"##contig"))
    lengths, builds = _contigs(header[header.find(b"##contig") : last_contig])
    for value in _BUILD_LINE.findall(b"\n" + header):
        builds = builds | builds_named_in(value.decode("latin-1"))
    samples = chosen or [UNNAMED]
    return Source(file.name, file.path, reader, blocks, line + 1, samples, set(builds), lengths, not cohort)


def _columns_with_calls(file: InputFile, everyone: VcfReader) -> list[int]:
    """The sample columns with a non-reference genotype in a passing record. It stops at the second."""
    found = set[int]()
    with InputFile(file.path) as again:
        header, _, blocks = _header_and_body(again)
        line = header.count(b"\n") + 1
        for block in blocks:
            try:
                records = everyone.read([block], [[]])
            except RowError as error:
                raise InputError(f"{file.name}, line {line + error.row}: {error.cause}") from None
            assert records.filter is not None
            counted = passes(records.filter)[records.record] & (records.reason == USED)
            found.update(np.unique(records.sample[counted]).tolist())
            line += len(records.file)
            if len(found) > 1:
                break
    return sorted(found)
