"""Which sample columns of a VCF are tumours."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from oncorigin.engine.errors import InputError, name_some
from oncorigin.engine.io.bulk import RowError
from oncorigin.engine.runtime import log
from oncorigin.engine.variants.readers.source import ReadOptions
from oncorigin.engine.variants.readers.vcf.records import VcfReader
from oncorigin.engine.variants.records import USED, Records

_TAG = re.compile(
    rb"\n##(?:(tumou?r|normal)(?:_?sample)?(?:_?name)?=\"?(?:Sample=)?([^\r\n,\"]+)"
    rb"|PEDIGREE=<(Derived)=([^,>]+))",
    re.IGNORECASE,
)
_NORMAL_OPTION = re.compile(rb"\n##octopus=.*? (?:-N|--normal-samples?)[ =]([^\s\">]+)")
_TUMOUR = re.compile(r"tumou?r|^TCGA-\w\w-\w{4}-0\d|(?<![a-z])(?:cfdna|ctdna|plasma)(?![a-z])", re.IGNORECASE)
# VarDict names the normal after the tumour, with -match.
_NORMAL = re.compile(r"normal|germline|non.?tumou?r|-match$|^TCGA-\w\w-\w{4}-1\d", re.IGNORECASE)


def _tags(header: bytes) -> list[tuple[bytes, str]]:
    tags = [((a or c).lower(), b or d) for a, b, c, d in _TAG.findall(header)]
    tags += [(b"normal", name) for name in _NORMAL_OPTION.findall(header)]
    return [(tag, name.decode("utf-8", "replace").strip()) for tag, name in tags]


def _not_normal(header: bytes, names: list[str]) -> list[str]:
    tags = _tags(header)
    return [name for name in names if (b"normal", name) not in tags and not _NORMAL.search(name)]


def choose_columns(
    file: str,
    header: bytes,
    names: list[str],
    everyone: VcfReader,
    options: ReadOptions,
    listed: Sequence[str],
    with_calls: Callable[[], list[int]],
) -> tuple[VcfReader, list[str]]:
    """From a reader of the columns `names`, one of just the tumours, and their names.

    `listed` holds the samples that the sheet gives for this file. `with_calls` reads the file for the columns that
    carry calls, so it is asked last.
    """
    chosen = [name for name in listed if name in names]
    if options.all_samples:
        tags = _tags(header)
        chosen = [name for name in names if (b"normal", name) not in tags and name != "NORMAL"] or names
        if normals := [name for name in names if name not in chosen] if len(chosen) < len(names) else []:
            log.warning("%s: left out, since the file marks them as normal: %s", file, name_some(normals))
    if len(chosen) < 2 and not options.all_samples:
        chosen = [_find_tumour(file, header, names, options.tumour_column, listed, with_calls)] if names else []
        if len(names) > 3 and not (options.tumour_column or listed):
            log.warning("%s: of its %d columns only %s is read; see --all-samples", file, len(names), chosen[0])
    shared = len(names) > 2 or bool(options.tumour_column and len(_not_normal(header, names)) > 1)
    column = dict(zip(names, everyone.chosen, strict=True))
    return replace(
        everyone, chosen=tuple(map(column.__getitem__, chosen)), cohort=len(chosen) > 1, shared=shared
    ), chosen


def carriers_in(blocks: Iterable[Records]) -> list[int]:
    """The samples that carry a call that counts. It stops at the second."""
    found = set[int]()
    with suppress(RowError):  # reading the file will meet it again, and say where it is
        for records in blocks:
            counted = records.reason == USED
            if records.passed is not None:
                counted &= records.passed[records.record]
            found.update(np.unique(records.sample[counted]).tolist())
            if len(found) > 1:
                break
    return sorted(found)


def _find_tumour(
    file: str,
    header: bytes,
    names: list[str],
    option: str | None,
    listed: Sequence[str],
    with_calls: Callable[[], list[int]],
) -> str:
    if option is not None:
        matches = [name for name in names if name == option] or [n for n in names if n.lower() == option.lower()]
        if len(matches) != 1:
            raise InputError(f"{file}: has no sample column {option!r}, only {name_some(names)}")
        return matches[0]
    if len(names) == 1:
        return names[0]
    tags = _tags(header)
    tagged = [name for name in names if any(tag != b"normal" and value == name for tag, value in tags)]
    candidates = _not_normal(header, names)
    named = [name for name in candidates if _TUMOUR.search(name)]
    if len(tagged) < 2:
        for guess in (
            tagged,
            [name for name in candidates if name in listed],
            [name for name in named if not re.search(r"(?<![a-z])rna", name, re.IGNORECASE)],
            candidates,
            _paired_with_normal(names),
        ):
            if len(guess) == 1:
                return guess[0]
        if len(carriers := with_calls()) == 1 and names[carriers[0]] in candidates:
            return names[carriers[0]]
    raise InputError(
        f"{file}: cannot tell which column is the tumour among {name_some(names)}; "
        "name it with --tumour-column, or give --all-samples if each column is a tumour"
    )


def _paired_with_normal(names: list[str]) -> list[str]:
    """`P1T` beside `P1N` or `P1R` (for reference), or `T_1` beside `N_1`."""
    if len(names) != 2:
        return []
    letter = re.compile(r"(?<![A-Za-z])[Tt](?![A-Za-z])")
    return [
        name
        for name, other in (names, names[::-1])
        if any(letter.sub(normal, name).lower() == other.lower() for normal in "NR")
    ]
