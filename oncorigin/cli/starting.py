"""The commands for a new installation: the demo, and downloads."""

from typing import Annotated, Any

import typer

import oncorigin
from oncorigin.cli.options import Option, OutputPath, with_options

commands = typer.Typer()
DEMO = {
    "methylation": Option(bool, "", "Simulate methylation, not mutations."),
}
FETCHING = {
    "mirror": Option(str, "URL", "A copy of UCSC's goldenPath folder."),
}


@commands.command()
@with_options(DEMO, shared="seed threads force")
def demo(output: OutputPath = "demo", **options: Any) -> None:
    """Run the whole job on a simulated cohort, offline."""
    print(oncorigin.demo(output, **options))


@commands.command()
@with_options(FETCHING)
def fetch(
    name: Annotated[str, typer.Argument(help="GRCh37, GRCh38, GRCh37-to-GRCh38 or GRCh38-to-GRCh37.")], **options: Any
) -> None:
    """Download a reference or chain file from UCSC, and print its path."""
    print(oncorigin.fetch(name, **options))
