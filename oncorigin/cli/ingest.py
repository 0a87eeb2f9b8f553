"""The command that reads files into a cohort."""

from typing import Any

import typer

import oncorigin
from oncorigin.cli.cohorts import COUNTING
from oncorigin.cli.options import Files, Option, OutputPath, with_options
from oncorigin.cli.printing import print_lines

commands = typer.Typer()
READING = {
    "samples": Option(
        str, "SHEET", "Sample sheet (CSV, TSV, xlsx): sample, cancer_type, and optionally donor, path, splits."
    ),
    "build": Option(str, "BUILD", "GRCh37 or GRCh38, where the files do not say."),
    "reference": Option(str, "FILE", "FASTA or 2bit genome, for the 96 contexts."),
    "chain": Option(str, "FILE", "UCSC chain file that lifts the calls to the other build."),
    "tumour_column": Option(str, "NAME", "The VCF column of the tumour.", ("--tumour-column", "--tumor-column")),
    "all_samples": Option(bool, "", "Every VCF column is a tumour."),
    "sample_column": Option(str, "NAME", "The column of a table of calls that names the sample."),
    "label_column": Option(str, "NAME", "The column, in the sheet or the calls, with the cancer type."),
    "donor_column": Option(str, "NAME", "The column, in the sheet or the calls, with the donor."),
    "split_multi_base": Option(
        bool,
        "",
        "Split multi-base substitutions into SNVs (the default), or leave them out.",
        ("--split-multi-base/--no-multi-base",),
    ),
    "manifest": Option(str, "FILE", "Probe manifest: genes for reports, positions for sequencing calls."),
    "values": Option(str, "SCALE", "What the methylation values are: beta (default), m or percent."),
    "min_depth": Option(int, "N", "Fewest reads for a CpG of sequencing calls. Default 1."),
    "probes": Option(str, "FILE", "Keep only these probes."),
    "skip_bad_files": Option(bool, "", "Go on past files that cannot be read, and list them."),
}


@commands.command()
@with_options(READING, COUNTING, shared="threads force")
def ingest(output: OutputPath, files: Files = None, **options: Any) -> None:
    """Make a cohort from mutation calls, spectra or methylation values."""
    from oncorigin.workflows.info import summary

    print_lines(summary(oncorigin.ingest(files, output, **options).info()))
