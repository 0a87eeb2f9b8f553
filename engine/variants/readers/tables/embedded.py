"""Tables whose rows hold a whole VCF record: ANNOVAR's `Otherinfo` columns, or a VCF that was saved as a table."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from oncorigin.engine.genome.positions import whole_position
from oncorigin.engine.io.headers import plain
from oncorigin.engine.variants.readers.vcf.records import ALT, FILTER, FORMAT, INFO, POS, QUAL, REF, SAMPLES

_ALLELES = re.compile(r"(?:[ACGTN]+|[.*]|<[^,]+>)(?:,(?:[ACGTN]+|[.*]|<[^,]+>))*", re.IGNORECASE)
_FORMAT = re.compile(r"GT|[A-Za-z]\w*(:[A-Za-z]\w*)+")
_QUALITY = re.compile(r"[-+\d.e]*|inf|nan?", re.IGNORECASE)
_UNNAMED = re.compile(r"(otherinfo|column|unnamed|v)?\d*")


def is_unnamed(heading: str) -> bool:
    return bool(_UNNAMED.fullmatch(plain(heading))) and not heading.isdigit()


class Embedded(NamedTuple):
    columns: tuple[int, ...]  # the table's column of each field of the record, from CHROM on
    samples: tuple[int, ...]  # the fields that are sample columns
    rows: list[list[str]]  # the first records


def find_record(cells: Sequence[str], rows: Sequence[Sequence[str]]) -> Embedded | None:
    """Where the rows hold a record, by their shape."""
    order = list(range(len(cells)))
    numbers = {at: int(found[1]) for at in order if (found := re.fullmatch(r"otherinfo(\d{1,6})", plain(cells[at])))}
    if list(numbers.values()) != sorted(numbers.values()):  # as after sorting the headings, when 10 precedes 2
        order.sort(key=lambda at: numbers.get(at, 0))
    whole_rows = [[row[at] for at in order] for row in rows if len(row) >= len(cells)]
    for first in range(len(cells) - INFO if whole_rows else 0):
        headings = [cells[order[first + FILTER]], cells[order[first + INFO]]]
        if list(map(plain, headings)) != ["filter", "info"] and not all(map(is_unnamed, headings)):
            continue
        records = [row[first:] for row in whole_rows if _is_record(row[first : first + FORMAT])]
        if 2 * len(records) <= len(whole_rows):
            continue
        has_samples = len(cells) > first + SAMPLES and all(_FORMAT.fullmatch(row[FORMAT]) for row in records)
        fields = range(SAMPLES, len(cells) - first) if has_samples else ()
        samples = tuple(at for at in fields if any(_is_sample(row[at], row[FORMAT]) for row in records))
        return Embedded(tuple(order[first:]), samples, records)
    return None


def _is_record(row: Sequence[str]) -> bool:
    has_alleles = row[REF] != "." and _ALLELES.fullmatch(row[REF]) and _ALLELES.fullmatch(row[ALT])
    return bool(
        whole_position(row[POS]) >= 0 and has_alleles and _QUALITY.fullmatch(row[QUAL]) and row[FILTER] and row[INFO]
    )


def _is_sample(cell: str, keys: str) -> bool:
    """A column that was added after the record, such as the sample's name, is not one of its sample columns."""
    return (
        cell == "." or bool(re.match(r"[\d.]+([/|][\d.]+|(,[\d.]+)*:)", cell)) or (keys == "GT" and cell in ("0", "1"))
    )
