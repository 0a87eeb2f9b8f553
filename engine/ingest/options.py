"""Refusing the options that would do nothing for the input."""

from collections.abc import Iterable, Mapping, Sequence

from oncorigin.engine.errors import InputError

_ON_CALLS = "mutation calls"
# Each option that only some inputs use: its default, and what it is for.
_OPTIONS: dict[str, tuple[object, str]] = {
    **dict.fromkeys(["reference", "chain", "genes", "bin_size"], (None, _ON_CALLS)),
    "split_multi_base": (True, _ON_CALLS),
    "sex_bins": (False, _ON_CALLS),
    "tumour_column": (None, "VCFs with sample columns"),
    "all_samples": (False, "VCFs with sample columns"),
    "sample_column": (None, "tables of calls"),
    "filters": (None, "calls that have a FILTER column"),
    **dict.fromkeys(["assay", "copy_number", "blocks"], (None, "mutation calls or spectra")),
    **dict.fromkeys(["probes", "manifest"], (None, "methylation")),
    "values": ("beta", "methylation arrays"),
    "min_depth": (1, "methylation calls from sequencing"),
}
FOR_SPECTRA = frozenset(["assay", "copy_number", "blocks"])
FOR_CALLS = FOR_SPECTRA | {"reference", "chain", "genes", "bin_size", "split_multi_base", "sex_bins"}
FOR_SOME_CALLS = frozenset(["tumour_column", "all_samples", "sample_column", "filters"])
FOR_METHYLATION = frozenset(["probes", "manifest"])
FOR_SOME_METHYLATION = frozenset(["values", "min_depth"])


def given_options(**values: object) -> list[str]:
    """The names of those that differ from their defaults."""

    def is_given(value: object, default: object) -> bool:
        return value is not None and (default is None or value != default)

    return [name for name, value in values.items() if is_given(value, _OPTIONS[name][0])]


def refuse_idle(given: Sequence[str], useful: Iterable[str], input_is: str) -> None:
    """Raise if an option is given that is not among the `useful` ones. `input_is` ends the message."""
    useful = set(useful)
    flags: Mapping[str, str] = {"split_multi_base": "--no-multi-base"}
    idle = [
        f"{flags.get(name, '--' + name.replace('_', '-'))} is only for {_OPTIONS[name][1]}"
        for name in given
        if name not in useful
    ]
    if idle:
        raise InputError(f"{'; '.join(idle)}, and would do nothing here: {input_is}")


def filter_values(filters: str | Iterable[str] | None) -> tuple[str, ...] | None:
    """The values of `--filters`, from a list or from text with commas."""
    if filters is None:
        return None
    listed = filters.replace(";", ",").split(",") if isinstance(filters, str) else filters
    if not (values := tuple(text for value in listed if (text := str(value).strip()))):
        raise InputError("--filters needs at least one FILTER value to keep, such as PASS")
    return values
