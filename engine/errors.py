"""The error that users can act on, and the checks and wording that many modules share."""

from collections.abc import Iterable
from numbers import Integral


class InputError(ValueError):
    """A file, option or argument cannot be used. The message names the place and the cause."""


def name_some(names: Iterable[object], most: int = 8) -> str:
    """Join names for a message, cutting a long list short."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - most:,} more" if len(listed) > most else ""
    return ", ".join(listed[:most]) + rest


def check_whole(name: str, value: object, least: int = 1, most: int = 2**63 - 1) -> int:
    """Return `value` as an int, or raise if it is not a whole number in range."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        limit = f"of at least {least:,}" if most == 2**63 - 1 else f"from {least:,} to {most:,}"
        raise InputError(f"{name} must be a whole number {limit}, not {value!r}")
    return int(value)


def check_choice(name: str, value: str, choices: Iterable[str]) -> str:
    """Return the choice that `value` spells, in any letter case."""
    known = {choice.lower(): choice for choice in choices}
    if str(value).lower() not in known:
        raise InputError(f"{name} must be one of {', '.join(known.values())}, not {value!r}")
    return known[str(value).lower()]


def refuse_given(reason: str, **options: object) -> None:
    """Raise if any of these options is given: each would do nothing here. `reason` says what they are for."""
    if given := [f"--{name.replace('_', '-')}" for name, value in options.items() if value is not None]:
        raise InputError(f"{' and '.join(given)}: only for {reason}")
