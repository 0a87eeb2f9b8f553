"""The command that scores a model."""

from typing import Any

import typer

import oncorigin
from oncorigin.cli.options import CohortPath, Option, OutputPath, with_options
from oncorigin.cli.prediction import ModelPath
from oncorigin.cli.printing import print_rows

commands = typer.Typer()
SCORING = {
    "draws": Option(int, "N", "Draws of each sample at each rate. Default 10."),
}


@commands.command()
@with_options(SCORING, shared="split rates subgroup noise noise_spectrum seed device threads force")
def evaluate(model: ModelPath, cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Score a model on donors that it has not seen."""
    results = oncorigin.evaluate(model, cohort, output, **options)["results"]
    columns = ["rate", "rate_known", "accuracy", "top2", "top3", "macro_f1", "ece"]
    rows = (
        [round(result[column], 3) if at > 1 else result[column] for at, column in enumerate(columns)]
        for result in results
    )
    print_rows([columns, *rows])
