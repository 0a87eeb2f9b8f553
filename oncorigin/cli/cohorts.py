"""The commands that count and augment a cohort's samples."""

from typing import Any

import typer

import oncorigin
from oncorigin.cli.options import STEPS, CohortPath, Option, OutputPath, names, with_options
from oncorigin.cli.printing import log

commands = typer.Typer()
COUNTING = {
    "bin_size": Option(int, "BASES", "Default 1000000."),
    "sex_bins": Option(bool, "", "Also count bins on X and Y.", ("--sex-bins/--no-sex-bins",)),
    "genes": Option(str, "BED", "Regions to count instead of the 299 driver genes."),
}


BLOCKS = {
    "blocks": Option(
        names, "A,B,...", "The blocks of features, such as spectrum,coding,indels,sex. Default: the cohort's own."
    )
}
SHARDS = {
    "rate": Option(
        float, "SHARE", "The share of variants or probes to keep, such as 0.02. With another step, default 1."
    ),
    "sparse": Option(bool, "", "Write the lists `indices` and `values` in place of `counts`."),
    "format": Option(str, "NAME", "parquet (default) or arrow."),
}


@commands.command()
@with_options(COUNTING, BLOCKS, shared="threads force")
def recount(cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Count a cohort's variants in other bins, genes or blocks. Settings that are not given stay."""
    oncorigin.recount(cohort, output, **options)


@commands.command()
@with_options(BLOCKS, shared="threads force")
def features(cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Write each sample's features to a .parquet or .tsv file."""
    oncorigin.write_features(cohort, output, **options)


@commands.command()
@with_options(SHARDS, STEPS, BLOCKS, shared="copies seed noise noise_spectrum scheduler threads force")
def augment(cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Write draws of each sample as shards."""
    log.info("Shards in %s: %d", output, len(oncorigin.write_augmented(cohort, output, **options)))
