"""Giving each sample of each input its name in the cohort."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from oncorigin.engine.errors import InputError
from oncorigin.engine.io.sheet import Sheet

UNNAMED = ""
_GENERIC = {UNNAMED, "tumor", "tumour", "__unknown__"}  # Funcotator writes the last
_SUFFIXES = {"gz", "bgz", "xz", "bz2", "vcf", "bcf", "maf", "tsv", "csv", "txt", "parquet", "arrow", "feather"}
_SUFFIXES |= {"xlsx", "bed", "cov", "bedmethyl", "bedgraph", "tab", "snp", "indel", "avinput", "vep", "all"}
LONGEST_NAME = 1000


class Found(NamedTuple):
    """A sample as an input names it."""

    source: str
    path: Path | None
    name: str


def has_known_suffix(path: Path) -> bool:
    return path.suffix.lower()[1:] in _SUFFIXES


def _name_from(path: Path | None) -> str:
    path = Path(path.name if path else "sample")
    while has_known_suffix(path):
        path = Path(path.stem)
    return path.name.encode("utf-8", "replace").decode()


def name_samples(found: Sequence[Found], sheet: Sheet, can_merge: bool = True) -> list[str]:
    """The sheet names a file's only sample; else an unnamed one takes the file's name. Clashes are errors."""
    per_source = Counter(sample.source for sample in found)
    names, holders = [], dict[str, list[Found]]()
    for sample in found:
        name = sample.name
        if per_source[sample.source] == 1:
            listed = sheet.paths.get(sample.path.resolve(), []) if sample.path and sheet.paths else []
            if len(listed) == 1:
                name = listed[0]
            elif name.lower() in _GENERIC:
                name = _name_from(sample.path)
        name = sheet.other_names.get(name, name)
        if len(name) > LONGEST_NAME or any(mark in name for mark in "\t\r\n\0"):
            raise InputError(
                f"{sample.source}: the sample name {name[:40]!r} has a tab or line end, or is over "
                f"{LONGEST_NAME:,} letters"
            )
        names.append(name)
        holders.setdefault(name, []).append(sample)
    for name, (first, *others) in holders.items():
        if others and first.source == others[0].source:
            raise InputError(f"{first.source}: has sample {name!r} twice")
        if others and not (can_merge and sheet.merges(name, (sample.path for sample in (first, *others)))):
            advice = ", or one name to merge them" if can_merge else ""
            raise InputError(
                f"{first.source} and {others[0].source} both hold a sample named {name!r}; in a sheet with `sample` "
                f"and `path` columns, give them different names{advice}"
            )
    return names
