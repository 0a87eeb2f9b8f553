"""The commands that give a model's answers, and the evidence for them."""

from typing import Annotated

import typer

import oncorigin
from oncorigin.cli.ingest import READING
from oncorigin.cli.options import Option, OutputPath, with_options
from oncorigin.cli.printing import print_rows

commands = typer.Typer()
ModelPath = Annotated[
    str,
    typer.Argument(
        metavar="MODEL",
        help="auto, for the ready model that fits each sample; one of them by name (panel, exome, genome, spectrum, "
        "methylation); or a model's folder.",
    ),
]
Samples = Annotated[
    list[str] | None,
    typer.Argument(metavar="FILE...|COHORT", help="Files or folders, or a stored cohort; none if the sheet has paths."),
]
PATIENT = {
    "sex": Option(str, "SEX", "female or male, where the sheet has none."),
    "age": Option(str, "YEARS", "The patient's age, where the sheet has none."),
}
PREDICTING = {
    "prior": Option(str, "FILE|uniform", "A table of types and weights, in place of the types' shares in training."),
    "report": Option(str, "DIR", "Write a page on each sample, and an index."),
}
EXPLAINING = {
    "target": Option(str, "TYPE", "Explain this type, not each sample's most probable one."),
}


@commands.command()
@with_options(PATIENT, PREDICTING, READING, shared="device threads force")
def predict(
    model: ModelPath,
    files: Samples = None,
    output: Annotated[str | None, typer.Option("-o", "--output", metavar="FILE", help="Write the table here.")] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of the tumour's SNVs in each sample, if known.")
    ] = None,
    **options: object,
) -> None:
    """Name each sample's tissue of origin, as TSV."""
    predictions = oncorigin.predict(model, files, output, rate=rate, **options)  # type: ignore[arg-type]
    if output is None:
        records = predictions.records()
        print_rows([records[0], *(record.values() for record in records)])


@commands.command()
@with_options(EXPLAINING, PATIENT, READING, shared="split seed device threads force")
def explain(
    model: ModelPath,
    output: OutputPath,
    files: Samples = None,
    rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The sparse rate to compare with. Default 0.1; 0.5 of probes.")
    ] = None,
    **options: object,
) -> None:
    """Attribute a model's answers to bins, channels and genes, or to probes."""
    oncorigin.explain(model, files, output, rate=rate, **options)  # type: ignore[arg-type]
    print(f"{output}/report.html")
