"""The command that scores a model."""

from typing import Any

import typer

import oncorigin
from oncorigin.cli.options import STEPS, CohortPath, Option, OutputPath, numbers, with_options
from oncorigin.cli.prediction import ModelPath
from oncorigin.cli.printing import print_rows

commands = typer.Typer()


def _depths(text: str) -> list[float]:
    """One that is not whole is left for `evaluate` to refuse."""
    return [int(depth) if depth.is_integer() else depth for depth in numbers(text)]


SCORING = STEPS | {
    "tumour_fraction": STEPS["tumour_fraction"]._replace(kind=numbers, placeholder="F,F,..."),
    "depth": STEPS["depth"]._replace(kind=_depths, placeholder="N,N,..."),
    "draws": Option(int, "N", "Draws of each sample at each rate. Default 10."),
}


@commands.command()
@with_options(SCORING, shared="split rates subgroup noise noise_spectrum seed device threads force")
def evaluate(model: ModelPath, cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Score a model on donors that it has not seen."""
    results = oncorigin.evaluate(model, cohort, output, **options)["results"]
    measures = ["accuracy", "top2", "top3", "macro_f1", "ece", "tissue_accuracy"]
    plasma = [column for column in ("tumour_fraction", "depth") if column in results[0]]
    columns = ["rate", "rate_known", *measures, *plasma]
    rows = ([round(row[name], 3) if name in measures else row[name] for name in columns] for row in results)
    print_rows([columns, *rows])
