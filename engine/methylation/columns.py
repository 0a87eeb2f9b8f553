"""Which columns of a table with a row a probe hold which sample's values."""

import re
from collections.abc import Mapping, Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.headers import MISSING, plain
from oncorigin.engine.io.matrices import check_summary, is_index, is_number, is_row_numbers, is_summary
from oncorigin.engine.runtime import log

DETECTED_BELOW = 0.01  # a beta with a higher detection p-value is missing
BETA = re.compile(r"(.*?)[ ._-]*(?:avg[ ._])?beta(?:[ ._]values?)?", re.IGNORECASE)
_P = r"(?:det(?:ection)?[ ._]*p(?:[ ._-]*val(?:ue)?)?|p[ ._-]*val(?:ue)?)s?"
_REPEAT = r"(?:[._]+\d+)?"  # R and pandas number the columns that have one name
_P_VALUE = re.compile(rf"(.*?)[ ._-]*{_P}{_REPEAT}|{_P}[ ._-]+(.+)", re.IGNORECASE)
_DETECTION = re.compile(rf"(.*?)[ ._-]*detection{_REPEAT}", re.IGNORECASE)
_SIGNAL = r"(?:[ ._-]*(?:signal|intensit(?:y|ies)))*(?:[ ._]*\(?[mu][).])?"
# The word may stand before or after the sample's name, and a lone M or U only after it.
_METHYLATED, _UNMETHYLATED = (
    re.compile(rf"(.*?)[ ._:-]*(?:{word}|(?<=[ ._-]){letter}){_SIGNAL}|(?:{word}){_SIGNAL}[ ._:-]+(.+)", re.IGNORECASE)
    for word, letter in (
        (r"(?:signal[ ._]?)?meth(?:ylated)?|signal[ ._]?b", "m"),
        (r"(?:signal[ ._]?)?un-?meth(?:ylated)?|signal[ ._]?a", "u"),
    )
)
# Columns of numbers, or often empty ones, in the manifests of Illumina, minfi, SeSAMe and the GDC.
_ANNOTATION = re.compile(
    r"(cpg|probe)?(chr|chrm|chrom|chromosome|seqnames|start|beg|end|pos|position|strand|mapinfo|width)(hg\d\d|3\d)?"
    r"|(genomic)?coordinate(3\d)?|(genome)?build|(probe|address)[ab]?(id)?[ab]?|(entrez)?gene(id|symbol|name|type)?s?"
    r"|(probe|cpg|sbe)(rs|maf|snps?(10)?)|(450k)?enhancer|dmr|dhs|phantom(\d.*)?|(random|methyl\d+|epicv1)loci|repnum"
    r"|(ucsc|gencode|regulatoryfeature|dnasehyper|openchromatin|tfbs|hmmisland|relationto|infiniumdesign).*"
    r"|snp(id|distance|minorallelefrequency)|mfgchangeflagged|colorchannel|nextbase|positiontotss|distancetotss"
)


class ValueColumn(NamedTuple):
    """The places of one sample's columns; in a table with a row a sample, of one probe's."""

    name: str
    value: int  # of betas, or of the methylated signal
    p_value: int | None = None
    unmethylated: int | None = None

    @property
    def places(self) -> list[int]:
        return [at for at in (self.value, self.p_value, self.unmethylated) if at is not None]


def value_columns(source: str, header: Sequence[str], first_cells: Mapping[int, Sequence[str]]) -> list[ValueColumn]:
    """Each sample's columns. `first_cells` has the first cells of every column but the probes'."""
    numbers = {at: [one for one in map(_number, cells) if one == one] for at, cells in first_cells.items()}
    places = _not_annotation(source, header, first_cells, numbers)
    tests = _p_value_columns(header, places, numbers)
    places = [at for at in places if at not in tests]
    places = _without_summaries(source, header, places, first_cells)
    columns = _named_betas(header, places) or _intensities(source, header, places, numbers)
    if columns and columns[0].unmethylated is not None:
        _refuse_thousands(source, [cell for column in columns for cell in first_cells[column.value]])
    columns = columns or [ValueColumn(header[at], at) for at in places]
    owners = {name: at for at, name in tests.items() if name}
    names = {column.name for column in columns}

    for at, name in tests.items():
        if name and name not in names and numbers[at] and median(numbers[at]) > DETECTED_BELOW:
            raise InputError(
                f"{source}: {header[at]!r} is named like p-values, but of no sample; "
                "delete it, or rename it if it is a sample"
            )

    def p_value_of(column: ValueColumn) -> int | None:
        after = max(column.places) + 1  # a bare `Detection Pval` belongs to the column before it
        return owners.get(
            column.name, after if after in tests and (not tests[after] or tests[after] not in names) else None
        )

    return [column._replace(p_value=p_value_of(column)) for column in columns]


def _number(cell: str) -> float:
    try:
        return float(cell.removeprefix("<").replace(",", ".")) if is_number(cell) else np.nan
    except ValueError:
        return np.nan


def _without_summaries(
    source: str, header: Sequence[str], places: list[int], first_cells: Mapping[int, Sequence[str]]
) -> list[int]:
    named = [at for at in places if is_summary(header[at])]
    if not named or not (kept := [at for at in places if at not in named]):
        return places
    values = {at: np.array(list(map(_number, first_cells[at]))) for at in places}
    for at in named:
        check_summary(source, header[at], values[at], np.array([values[other] for other in kept]), 0.01)
    log.warning("%s: left out as a summary of the samples: %s", source, name_some(header[at] for at in named))
    return kept


def _not_annotation(
    source: str, header: Sequence[str], first_cells: Mapping[int, Sequence[str]], numbers: Mapping[int, list[float]]
) -> list[int]:
    kept, surprising = [], []
    for at, cells in first_cells.items():
        name, has_fractions = header[at], any(number % 1 for number in numbers[at])
        # A positive control may be named POS, but of all annotation only allele frequencies look like betas.
        like_betas = has_fractions and max(numbers[at]) <= 1 and not plain(name).endswith(("maf", "frequency"))
        if (_ANNOTATION.fullmatch(plain(name)) and not like_betas) or (is_index(name) and is_row_numbers(name, cells)):
            continue
        if not name and 2 * len(numbers[at]) > len(cells) and has_fractions:
            raise InputError(f"{source}: column {at + 1} has values and no sample name")
        is_text = not numbers[at] and any(cell.lower() not in MISSING and "inf" not in cell.lower() for cell in cells)
        if is_text or is_row_numbers(name, cells):
            surprising.append(name)
        elif name:
            kept.append(at)
    if kept and any(surprising):
        log.info("%s: columns that are not samples: %s", source, name_some(filter(None, surprising)))
    return kept


def _p_value_columns(
    header: Sequence[str], places: Sequence[int], numbers: Mapping[int, list[float]]
) -> dict[int, str]:
    """Each column of detection p-values, with its sample's name or "".

    `Detection` alone, as lumi writes it, may also end a sample's name. So such a column needs a sample of the name
    before that word, and values that are nearly all small.
    """
    tests = {at: match[1] or match[2] or "" for at in places if (match := _P_VALUE.fullmatch(header[at]))}
    names = {"", *(header[at] for at in places), *(match[1] for at in places if (match := BETA.fullmatch(header[at])))}
    doubtful = {at: match[1] for at in places if (match := _DETECTION.fullmatch(header[at])) and match[1] in names}
    pooled = [number for at in doubtful for number in numbers[at]]
    return tests | doubtful if pooled and median(pooled) <= DETECTED_BELOW else tests


def _named_betas(header: Sequence[str], places: Sequence[int]) -> list[ValueColumn]:
    """The columns that say they are betas, among others of the same samples; but `TGF_beta` may be just a sample."""
    columns = [ValueColumn(match[1], at) for at in places if (match := BETA.fullmatch(header[at]))]
    names = tuple(column.name for column in columns)
    is_report = any("avg" in header[column.value].lower() for column in columns)
    return columns if is_report or all(header[at].startswith(names) for at in places) else []


def _intensities(
    source: str, header: Sequence[str], places: Sequence[int], numbers: Mapping[int, list[float]]
) -> list[ValueColumn]:
    """Pairs of methylated and unmethylated signals, as in GEO's supplements and GenomeStudio's `Signal_B` and `_A`."""

    def by_sample(pattern: re.Pattern[str], among: Sequence[int]) -> dict[int, str]:
        return {at: match[1] or match[2] or "" for at in among if (match := pattern.fullmatch(header[at]))}

    # Samples may be named `MGMT_methylated`, but no beta or M-value is as large as a signal.
    large = [at for at in places if max(numbers[at], default=0) > 100]
    unmethylated = by_sample(_UNMETHYLATED, places)
    methylated = by_sample(_METHYLATED, [at for at in places if at not in unmethylated])
    if not (methylated.keys() | unmethylated.keys()) & set(large):
        return []
    partner = {name: at for at, name in unmethylated.items()}
    if alone := sorted(set(methylated.values()) ^ partner.keys()):
        raise InputError(
            f"{source}: needs both the methylated and the unmethylated signal of {name_some(map(repr, alone))}"
        )
    names = tuple(partner)
    if strays := [
        header[at] for at in places if at not in methylated | unmethylated and not header[at].startswith(names)
    ]:
        raise InputError(
            f"{source}: holds signal intensities, and columns of no sample among them: {name_some(strays)}"
        )
    return [ValueColumn(name, at, unmethylated=partner[name]) for at, name in methylated.items()]


def _refuse_thousands(source: str, signals: Sequence[str]) -> None:
    """If no signal reaches 1000 without a separator, `7,872` may well be 7872."""
    grouped = [cell for cell in signals if re.fullmatch(r"[1-9]\d?[.,]\d{3}", cell)]
    if grouped and not any(re.match(r"\d{4}", cell) for cell in signals):
        raise InputError(f"{source}: the signal {grouped[0]!r} is ambiguous; save it without thousands separators")
