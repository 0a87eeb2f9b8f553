"""How commands declare their options, and the options that many share. Defaults are those of the Python API."""

import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Annotated, NamedTuple

import typer

type Command = Callable[..., None]

Files = Annotated[
    list[str] | None, typer.Argument(metavar="FILE...", help="Files or folders; none if the sheet has paths.")
]
CohortPath = Annotated[str, typer.Argument(metavar="COHORT")]
OutputPath = Annotated[str, typer.Option("-o", "--output", metavar="PATH", help="Where to write.", show_default=False)]


class Option(NamedTuple):
    """An option of the command line. Its key in a table is the name of the Python argument."""

    kind: Callable[[str], object]  # `str`, `int`, `float`, `bool`, `names` or `numbers`
    placeholder: str
    help: str
    flags: tuple[str, ...] = ()  # by default, the argument's name with dashes


def names(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def numbers(text: str) -> list[float]:
    try:
        return [float(item) for item in names(text)]
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a list of numbers such as 0.02,0.7") from None


SHARED = {
    "split": Option(str, "COLUMN", "The sheet's column of train, validation and test."),
    "copies": Option(int, "N", "Subsamples of each sample."),
    "rates": Option(numbers, "R,R,...", "Shares of SNVs or probes to score at, such as 0.02,0.7."),
    "subgroup": Option(str, "COLUMN", "Also report each value of this sheet column apart."),
    "min_samples": Option(int, "N", "Leave out types with fewer samples. Default 1, and 30 in a study."),
    "noise": Option(
        float, "SHARE", "Share of false calls in a draw. Default 0; in training, the highest, default 0.5."
    ),
    "noise_spectrum": Option(str, "NAME|FILE", "Of the false calls: flat, blood, or a table of the 96 channels."),
    "seed": Option(int, "S", "Default 0."),
    "device": Option(str, "KIND", "auto (default), cpu, gpu or tpu."),
    "scheduler": Option(str, "ADDRESS", "Spread the work over a Dask cluster."),
    "threads": Option(int, "N", "Default: every core."),
    "force": Option(bool, "", "Replace an earlier result of this command."),
}
STEPS = {
    "targets": Option(str, "NAME|BED", "Keep only the variants in this panel, exome or BED file."),
    "tumour_fraction": Option(
        float,
        "SHARE",
        "See variants as in plasma with this share of tumour DNA.",
        ("--tumour-fraction", "--tumor-fraction"),
    ),
    "depth": Option(int, "N", "The reads at each position, with --tumour-fraction."),
    "min_reads": Option(int, "N", "The fewest reads that show a variant. Default 2."),
    "blood": Option(str, "COHORT", "Add one donor's clonal haematopoiesis from this cohort to each draw."),
}


class _WithoutPandas:
    """Arrow imports pandas, if it is installed, the first time that it makes an array. No command needs it."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def _keep_pandas_out() -> None:
    import pyarrow as pa

    sys.meta_path.insert(0, finder := _WithoutPandas())
    pa.array([0])  # Arrow looks only once
    sys.meta_path.remove(finder)


def _parameter(name: str, option: Option) -> inspect.Parameter:
    flags = option.flags or (f"--{name.replace('_', '-')}",)
    declared = typer.Option(*flags, metavar=option.placeholder or None, help=option.help, show_default=False)
    kind = option.kind if isinstance(option.kind, type) else str
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind | None, declared]
    )


def with_options(*tables: Mapping[str, Option], shared: str = "") -> Callable[[Command], Command]:
    """Give a command the options of `tables`, and those of `SHARED` that `shared` names.

    The command gets only the options that the user gave, as keyword arguments.
    """
    options = {name: option for table in tables for name, option in table.items()}
    options |= {name: SHARED[name] for name in shared.split()}

    def decorate(command: Command) -> Command:
        def run(**arguments: str | None) -> None:
            given = {name: value for name in options if (value := arguments.pop(name)) is not None}
            _keep_pandas_out()
            command(**arguments, **{name: options[name].kind(value) for name, value in given.items()})

        own = [one for one in inspect.signature(command).parameters.values() if one.kind != one.VAR_KEYWORD]
        parameters = [*own, *(_parameter(name, option) for name, option in options.items())]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return run

    return decorate
