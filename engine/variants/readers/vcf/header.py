"""VCF and BCF: what the header says of the samples, the caller and the build."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import islice

from oncorigin.engine.errors import InputError
from oncorigin.engine.genome.builds import FOREIGN, builds_named_in, chromosome_code
from oncorigin.engine.io.files import InputFile, decode
from oncorigin.engine.io.naming import UNNAMED
from oncorigin.engine.variants.callers import Filters, callers_named_in
from oncorigin.engine.variants.readers.source import ReadOptions, Source
from oncorigin.engine.variants.readers.vcf.callers import callers_of_records, refuse_unfiltered
from oncorigin.engine.variants.readers.vcf.records import SAMPLES, VcfReader
from oncorigin.engine.variants.readers.vcf.tumour_column import carriers_in, choose_columns

_COLUMNS = re.compile(rb"^#CHROM[ \t]+POS[ \t]+ID[ \t]+REF[ \t]+ALT\b.*\n?", re.MULTILINE | re.IGNORECASE)
_CONTIG = re.compile(rb"##contig=<ID=([^,>]{1,14}),(.*)>")
_BUILD_LINE = re.compile(r"\n##(?:reference|assembly|genome|build|ref_?genome)\w*=(.*)", re.IGNORECASE)
_FIRST_RECORDS, _FIRST_BYTES = 50, 1 << 16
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
            for assembly in re.findall(rb"(?:assembly|species)=\"?([^,\"]+)", rest):
                builds |= builds_named_in(assembly.decode("latin-1"))
    if not lengths and re.search(rb"length=[1-9]\d{8}", lines):  # whole chromosomes, and none that we know
        builds.add(FOREIGN)
    return lengths, builds, b"\n".join(line for line in lines.split(b"\n") if not line.startswith(b"##contig"))


def _effect_field(header: str) -> int:
    """Which field of VEP's CSQ or SnpEff's ANN is the consequence; -1 if the header does not say."""
    match = _EFFECTS.search(header)
    fields = [field.strip(" '\">\r") for field in match[1].split("|")] if match else []
    return next((fields.index(name) for name in ("Consequence", "Annotation") if name in fields), -1)


def _first_records(lines: bytes) -> list[list[str]]:
    return [line.split() for line in lines[:_FIRST_BYTES].decode("latin-1").split("\n", _FIRST_RECORDS)[:-1]]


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
    if (not callers and "##INFO" not in notes) or any(caller.next_step for caller in callers):
        rows = _first_records(file.head[columns.end() :])
        callers = callers or callers_of_records(rows)
        if options.filters is None:
            refuse_unfiltered(file.name, callers, notes, rows)
    filters, separator = Filters.of(callers, options.filters), "\t" if "\t" in text else " "
    everyone = VcfReader(
        separator, len(cells), tuple(range(SAMPLES, len(cells))), callers, filters, True, False, _effect_field(notes)
    )
    with_calls = partial(_columns_with_calls, file, everyone)
    reader, chosen = choose_columns(file.name, header, names, everyone, options, listed, with_calls)
    source = Source(file.name, file.path, reader, blocks, line + 1, chosen or [UNNAMED], set(builds), lengths)
    source.joinable, source.callers = not reader.cohort, [caller.name for caller in callers]
    source.format = "bcf" if file.magic.startswith(b"BCF") else "vcf"
    source.options = {"filters", "tumour_column", "all_samples"} if names else {"filters"}
    return source


def _columns_with_calls(file: InputFile, everyone: VcfReader) -> list[int]:
    with InputFile(file.path) as again:
        return carriers_in(everyone.read([block], [[]]) for block in _header_and_body(again)[2])
