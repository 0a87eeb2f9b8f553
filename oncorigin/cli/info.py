"""The command that describes a cohort or model."""

import json
from typing import Annotated

import typer

import oncorigin
from oncorigin.cli.printing import print_lines

commands = typer.Typer()
_REPORT = "Write a page to check a cohort by eye: a folder, with the numbers as TSV, or one .html file."


@commands.command()
def info(
    path: Annotated[str, typer.Argument(metavar="COHORT|MODEL")],
    as_json: Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")] = False,
    report: Annotated[str | None, typer.Option("--report", metavar="PATH", help=_REPORT)] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace an earlier report.")] = False,
) -> None:
    """Describe a cohort or a model."""
    from oncorigin.workflows.info import summary

    described = oncorigin.info(path, report=report, force=force)
    print_lines([json.dumps(described)] if as_json else summary(described, whole=True))
