"""Checks of options that several commands share."""

from collections.abc import Sequence

from oncorigin.engine.errors import InputError


def refuse_given(reason: str, **options: object) -> None:
    """Raise if any of these options was given, since it would do nothing."""
    if given := [f"--{name.replace('_', '-')}" for name, value in options.items() if value is not None]:
        raise InputError(f"{' and '.join(given)}: only for {reason}")


def as_names(names: Sequence[str] | None) -> tuple[str, ...]:
    """A list of names, or one string of them with commas, in lower case and without repeats."""
    listed = names.split(",") if isinstance(names, str) else names or ()
    return tuple(dict.fromkeys(name.strip().lower().replace("-", "_") for name in listed if name.strip()))
