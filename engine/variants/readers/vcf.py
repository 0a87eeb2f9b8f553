"""VCF and BCF: what the header says of the samples, the caller and the build."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice

import numpy as np

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import builds_named_in, chromosome_code
from oncorigin.engine.io.bulk import RowError
from oncorigin.engine.io.files import InputFile, decode
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.callers import Caller, Filters, callers_named_in
from oncorigin.engine.variants.readers.source import ReadOptions, Source
from oncorigin.engine.variants.readers.tumour_column import find_tumour, not_normal
from oncorigin.engine.variants.readers.vcf_records import FILTER, SAMPLES, VcfReader
from oncorigin.engine.variants.records import USED

_COLUMNS = re.compile(rb"^#CHROM[ \t]+POS[ \t]+ID[ \t]+REF[ \t]+ALT\b.*\n?", re.MULTILINE | re.IGNORECASE)
_CONTIG = re.compile(rb"##contig=<ID=([^,>]{1,14}),(.*)>")
_BUILD_LINE = re.compile(r"\n##(?:reference|assembly|genome|build|ref_?genome)\w*=(.*)", re.IGNORECASE)
_EFFECTS = re.compile(r"##INFO=<ID=(?:CSQ|ANN),.*?(?:Format|annotations): *'?(.*)")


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
def _contigs(lines: bytes) -> tuple[dict[int, int], set[str], bytes]:
    """The chromosomes' lengths, the builds that the lines name, and any other lines among them."""
    lengths, builds = {}, set()
    for name, rest in _CONTIG.findall(lines):
        if (code := chromosome_code(name.decode("latin-1"))) >= 0:
            if length := re.search(rb"length=(\d{1,10})\b", rest):
                lengths[code] = int(length[1])
            if assembly := re.search(rb"assembly=\"?([^,\"]+)", rest):
                builds |= builds_named_in(assembly[1].decode("latin-1"))
    return lengths, builds, b"\n".join(line for line in lines.split(b"\n") if not line.startswith(b"##contig"))


def _effect_field(header: str) -> int:
    """Which field of VEP's CSQ or SnpEff's ANN is the consequence; -1 if the header does not say."""
    match = _EFFECTS.search(header)
    fields = [field.strip(" '\">\r") for field in match[1].split("|")] if match else []
    return next((fields.index(name) for name in ("Consequence", "Annotation") if name in fields), -1)


def _refuse_unfiltered(name: str, callers: Sequence[Caller], header: str, records: bytes) -> None:
    """Raw Mutect2 output says so in its header, or in older versions shows it by a FILTER that is never set."""
    if len(callers) != 1 or not (step := callers[0].next_step) or re.search(rf"(?:=|filtered by ){step}", header):
        return
    rows = [line.split(None, FILTER + 1) for line in records.splitlines()[:1000]]
    filters = {row[FILTER] for row in rows if len(row) > FILTER}
    if "##filtering_status=Warning" in header or filters == {b"."}:
        raise InputError(
            f"{name}: holds unfiltered {callers[0].name} calls, most of which are artefacts; run {step} on it first "
            "(if it was filtered in another way, give --filters PASS)"
        )


def open_vcf(file: InputFile, options: ReadOptions, listed: Sequence[str]) -> Source:
    """`listed` holds the samples that the sheet gives for this file."""
    header, columns, blocks = _header_and_body(file)
    line = header.count(b"\n", 0, columns.start()) + 1
    text = decode(file.name, columns[0], line).strip()
    cells = [cell.strip() for cell in text.split("\t")] if "\t" in text else text.split()
    names = cells[SAMPLES:]
    if len(set(names)) < len(names):
        raise InputError(f"{file.name}, line {line}: two sample columns have the same name")
    # There can be thousands of contig lines, and many files have the same ones: they are read apart, and once.
    first, last = header.find(b"##contig"), header.find(b"\n", header.rfind(b"##contig"))
    lengths, builds, between = _contigs(header[first:last])
    notes = (header[: max(first, 0)] + between + header[last if first >= 0 else 0 : columns.start()]).decode("latin-1")
    for value in _BUILD_LINE.findall("\n" + notes):
        builds = builds | builds_named_in(value)
    callers = callers_named_in(notes)
    if options.filters is None:
        _refuse_unfiltered(file.name, callers, notes, file.head[columns.end() :] if callers else b"")
    filters, separator = Filters.of(callers, options.filters), "\t" if "\t" in text else " "
    everyone = VcfReader(separator, len(cells), tuple(range(SAMPLES, len(cells))), callers, filters, cohort=True)
    chosen = names if options.all_samples else [name for name in listed if name in names]
    cohort = len(chosen) > 1
    if not cohort:
        with_calls = partial(_columns_with_calls, file, everyone)
        chosen = [find_tumour(file.name, header, names, options.tumour_column, listed, with_calls)] if names else []
    if not (cohort or options.tumour_column or listed) and len(names) > 3:
        log.warning("%s: of its %d columns only %s is read; see --all-samples", file.name, len(names), chosen[0])
    place = {name: at for at, name in enumerate(names, SAMPLES)}
    reader = replace(
        everyone,
        chosen=tuple(place[name] for name in chosen),
        cohort=cohort,
        shared=len(names) > 2
        or (len(names) == 2 and len(not_normal(header, names)) == 2 and bool(options.tumour_column)),
        effect_field=_effect_field(notes),
    )
    source = Source(file.name, file.path, reader, blocks, line + 1, chosen or [UNNAMED], set(builds), lengths)
    source.joinable, source.callers = not cohort, [caller.name for caller in callers]
    source.format = "bcf" if file.magic.startswith(b"BCF") else "vcf"
    return source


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
            assert records.passed is not None
            counted = records.passed[records.record] & (records.reason == USED)
            found.update(np.unique(records.sample[counted]).tolist())
            line += len(records.file)
            if len(found) > 1:
                break
    return sorted(found)
