"""The commands that give a model's answers, and the evidence for them."""

from typing import Annotated, Any

import typer

import oncorigin
from oncorigin.cli.ingest import READING
from oncorigin.cli.options import CohortPath, Option, OutputPath, with_options
from oncorigin.cli.printing import print_rows

commands = typer.Typer()
ModelPath = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model's folder, or a ready-trained one: exome or spectrum.")
]
PATIENT = {
    "sex": Option(str, "SEX", "female or male: rules out the other's organs."),
    "prior": Option(str, "FILE|uniform", "A table of types and weights, in place of the types' shares in training."),
    "report": Option(str, "DIR", "Write a page on each sample."),
}
EXPLAINING = {
    "target": Option(str, "TYPE", "Explain this type, not each sample's most probable one."),
}


@commands.command()
@with_options(PATIENT, READING, shared="device threads force")
def predict(
    model: ModelPath,
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...|COHORT")] = None,
    output: Annotated[str | None, typer.Option("-o", "--output", metavar="FILE", help="Write the table here.")] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of the tumour's SNVs in each sample, if known.")
    ] = None,
    **options: Any,
) -> None:
    """Name each sample's tissue of origin, as TSV."""
    predictions = oncorigin.predict(model, files, output, rate=rate, **options)
    if output is None:
        records = predictions.records()
        print_rows([records[0], *(record.values() for record in records)])


@commands.command()
@with_options(EXPLAINING, shared="split seed device threads force")
def explain(
    model: ModelPath,
    cohort: CohortPath,
    output: OutputPath,
    rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The sparse rate to compare with. Default 0.1; 0.5 of probes.")
    ] = None,
    **options: Any,
) -> None:
    """Attribute a model's answers to bins, channels and genes, or to probes."""
    oncorigin.explain(model, cohort, output, rate=rate, **options)
    print(f"{output}/report.html")
