"""Which sample column of a VCF is the tumour's."""

import re
from collections.abc import Callable, Sequence

from oncorigin.engine.errors import InputError, name_some

_TAG = re.compile(
    rb"\n##(?:(tumou?r|normal)(?:_?sample)?(?:_?name)?=\"?(?:Sample=)?([^\r\n,\"]+)"
    rb"|PEDIGREE=<(Derived)=([^,>]+))",
    re.IGNORECASE,
)
_TUMOUR = re.compile(r"tumou?r|^TCGA-\w\w-\w{4}-0\d|(?<![a-z])(?:cfdna|ctdna|plasma)(?![a-z])", re.IGNORECASE)
_NORMAL = re.compile(r"normal|germline|non.?tumou?r|^TCGA-\w\w-\w{4}-1\d", re.IGNORECASE)


def _tags(header: bytes) -> list[tuple[bytes, str]]:
    return [((a or c).lower(), (b or d).decode("utf-8", "replace").strip()) for a, b, c, d in _TAG.findall(header)]


def not_normal(header: bytes, names: list[str]) -> list[str]:
    tags = _tags(header)
    return [name for name in names if (b"normal", name) not in tags and not _NORMAL.search(name)]


def find_tumour(
    file: str,
    header: bytes,
    names: list[str],
    option: str | None,
    listed: Sequence[str],
    with_calls: Callable[[], list[int]],
) -> str:
    """`with_calls` reads the file for the columns that have non-reference genotypes, so it is asked last."""
    if option is not None:
        matches = [name for name in names if name == option] or [n for n in names if n.lower() == option.lower()]
        if len(matches) != 1:
            raise InputError(f"{file}: has no sample column {option!r}, only {name_some(names)}")
        return matches[0]
    if len(names) == 1:
        return names[0]
    tags = _tags(header)
    tagged = [name for name in names if any(tag != b"normal" and value == name for tag, value in tags)]
    candidates = not_normal(header, names)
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
