"""The command that describes a cohort or model."""

import json
from typing import Annotated

import typer

import oncorigin
from oncorigin.cli.printing import print_lines

commands = typer.Typer()


@commands.command()
def info(
    path: Annotated[str, typer.Argument(metavar="COHORT|MODEL")],
    as_json: Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")] = False,
) -> None:
    """Describe a cohort or a model."""
    from oncorigin.workflows.info import summary

    described = oncorigin.info(path)
    print_lines([json.dumps(described)] if as_json else summary(described))
