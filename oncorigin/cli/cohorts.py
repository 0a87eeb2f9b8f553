"""The commands that count and augment a cohort's samples."""

from typing import Annotated, Any

import typer

import oncorigin
from oncorigin.cli.options import CohortPath, Option, OutputPath, with_options
from oncorigin.cli.printing import log

commands = typer.Typer()
COUNTING = {
    "bin_size": Option(int, "BASES", "Default 1000000."),
    "sex_bins": Option(bool, "", "Also count bins on X and Y."),
    "genes": Option(str, "BED", "Regions to count instead of the 299 driver genes."),
}


@commands.command()
@with_options(COUNTING, shared="threads force")
def recount(cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Count a cohort's SNVs in other bins or genes."""
    oncorigin.recount(cohort, output, **options)


@commands.command()
@with_options(shared="threads force")
def features(cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Write each sample's features to a .parquet or .tsv file."""
    oncorigin.write_features(cohort, output, **options)


@commands.command()
@with_options(shared="copies seed noise noise_spectrum scheduler threads force")
def augment(
    cohort: CohortPath,
    output: OutputPath,
    rate: Annotated[float, typer.Option(metavar="SHARE", help="The share of SNVs or probes to keep, such as 0.02.")],
    **options: Any,
) -> None:
    """Write subsamples of each sample as Parquet shards."""
    log.info("Shards in %s: %d", output, len(oncorigin.write_augmented(cohort, output, rate=rate, **options)))
