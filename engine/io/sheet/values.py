"""A patient's sex and age, as clinical tables spell them."""

import re

from oncorigin.engine.io.headers import MISSING, plain

OLDEST = 125
_UNKNOWN = {plain(word) for word in MISSING} | {"unknown", "unk", "u", "nd", "missing", "undetermined", "unspecified"}
_UNKNOWN |= {f"not{word}" for word in ("available", "applicable", "reported", "known", "specified", "collected")}
_UNKNOWN |= {"notevaluated", "notstated", "notprovided", "notrecorded", "declined", "withheld", "discrepancy"}
_SEXES = {
    **dict.fromkeys(("female", "f", "woman", "women", "w", "xx"), "female"),
    **dict.fromkeys(("male", "m", "man", "men", "xy"), "male"),
    **dict.fromkeys(("other", "o", "intersex", "nonbinary", "indeterminate", "ambiguous", "transsexual"), ""),
}
_NUMBER = r"\d+(?:[.,]\d+)?(?:e[-+]\d\d?)?"
_AGE = re.compile(
    rf"(?P<bound>[<>]=?|[≤≥~])? ?(?P<low>{_NUMBER})(?: ?(?:-|\N{{EN DASH}}|to) ?(?P<high>{_NUMBER}))?"
    r" ?\+? ?(?P<unit>[a-z/.]*)(?: old| or older)?"
)
_IN_A_YEAR = {
    **dict.fromkeys(("", "y", "yo", "yr", "yrs", "year", "years"), 1.0),
    **dict.fromkeys(("mo", "mos", "month", "months"), 12.0),
    **dict.fromkeys(("wk", "wks", "week", "weeks"), 52.18),
    **dict.fromkeys(("d", "day", "days"), 365.25),
}


def is_unknown(cell: str) -> bool:
    """Whether a cell says that its value is not known, as `NA`, `--` and `[Not Available]` do.

    >>> is_unknown("[Not Available]"), is_unknown("0")
    (True, False)
    """
    return plain(cell) in _UNKNOWN


def spell_sex(cell: str) -> str:
    """`female`, `male` or "". Codes such as 1 and 2 differ between studies, so they raise a ValueError.

    >>> spell_sex("F"), spell_sex("unknown")
    ('female', '')
    """
    if is_unknown(cell):
        return ""
    if plain(cell) not in _SEXES:
        raise ValueError("a sex: write female, male, or nothing")
    return _SEXES[plain(cell)]


def spell_age(cell: str) -> str:
    """An age in years, or "". A range stands for its middle, and a bound such as `90+` for itself.

    >>> [spell_age(cell) for cell in ("58", "90+", "60-69", "18 months", "NA")]
    ['58', '90', '64.5', '1.5', '']
    """
    if is_unknown(cell):
        return ""
    if (match := _AGE.fullmatch(cell.lower())) and (unit := _IN_A_YEAR.get(plain(match["unit"]))):
        low, high = (float(number.replace(",", ".")) for number in (match["low"], match["high"] or match["low"]))
        if (match["bound"] or "").startswith(("<", "≤")):
            low = 0
        if low <= high <= OLDEST * unit:
            return f"{(low + high) / 2 / unit:.6g}"
    raise ValueError(f"an age in years, from 0 to {OLDEST}")
