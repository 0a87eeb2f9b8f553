"""Tables whose rows hold a whole VCF record: ANNOVAR's `Otherinfo` columns, or a VCF that was saved as a table."""

import re
from collections.abc import Sequence

from oncorigin.engine.io.headers import plain
from oncorigin.engine.variants.readers.vcf.records import ALT, FILTER, FORMAT, INFO, POS, QUAL, REF, SAMPLES

_ALLELES = re.compile(r"(?:[ACGTN]+|[.*]|<[^,]+>)(?:,(?:[ACGTN]+|[.*]|<[^,]+>))*", re.IGNORECASE)
_FORMAT = re.compile(r"GT|[A-Za-z]\w*(:[A-Za-z]\w*)+")
_QUALITY = re.compile(r"[-+\d.e]*|inf|nan?", re.IGNORECASE)
_UNNAMED = re.compile(r"(otherinfo|column|unnamed|v)?\d*")


def is_unnamed(heading: str) -> bool:
    return bool(_UNNAMED.fullmatch(plain(heading))) and not heading.isdigit()


def find_record(cells: Sequence[str], rows: Sequence[Sequence[str]]) -> tuple[int, list[int]] | None:
    """The column of the record's CHROM, and the sample columns, by the shape of the first rows."""
    whole_rows = [row for row in rows if len(row) >= len(cells)]
    for first in range(len(cells) - INFO if whole_rows else 0):
        headings = [cells[first + FILTER], cells[first + INFO]]
        if list(map(plain, headings)) != ["filter", "info"] and not all(map(is_unnamed, headings)):
            continue
        records = [row[first : len(cells)] for row in whole_rows if _is_record(row[first:])]
        if 2 * len(records) <= len(whole_rows):
            continue
        has_samples = len(cells) > first + SAMPLES and all(_FORMAT.fullmatch(row[FORMAT]) for row in records)
        columns = range(SAMPLES, len(cells) - first) if has_samples else ()
        return first, [at for at in columns if all(_is_sample(row[at], row[FORMAT]) for row in records)]
    return None


def _is_record(row: Sequence[str]) -> bool:
    has_alleles = row[REF] != "." and _ALLELES.fullmatch(row[REF]) and _ALLELES.fullmatch(row[ALT])
    return bool(row[POS].isdigit() and has_alleles and _QUALITY.fullmatch(row[QUAL]) and row[FILTER] and row[INFO])


def _is_sample(cell: str, keys: str) -> bool:
    """A column that was added after the record, such as the sample's name, is not one of its sample columns."""
    return cell == "." or bool(re.match(r"[\d.]+([/|][\d.]+|:)", cell)) or (keys == "GT" and cell in ("0", "1"))
