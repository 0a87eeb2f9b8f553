"""The command that reads files into a cohort."""

import typer

import oncorigin
from oncorigin.cli.cohorts import BLOCKS, COUNTING
from oncorigin.cli.options import Files, Option, OutputPath, names, with_options
from oncorigin.cli.printing import print_lines

commands = typer.Typer()
READING = {
    "samples": Option(
        str,
        "SHEET",
        "Sample sheet (CSV, TSV, xlsx): sample, and any of cancer_type, tissue, donor, assay, sex, age, path.",
    ),
    "build": Option(str, "BUILD", "GRCh37 or GRCh38, where the files do not say."),
    "reference": Option(str, "FILE", "FASTA or 2bit genome, for the 96 contexts."),
    "chain": Option(str, "FILE", "UCSC chain file that lifts the calls to the other build."),
    "assay": Option(
        str, "NAME|BED", "genome, exome, a panel such as IMPACT410, or a BED file, where the sheet has none."
    ),
    "copy_number": Option(str, "FILE", "Copy number: a matrix of genes or arms, or a SEG file."),
    "format": Option(
        str,
        "NAME",
        "Where it is not recognised: vcf, maf, icgc, sigprofiler, annovar, vep, tso500, varscan, cosmic, depmap, "
        "cbioportal, table, spectra or methylation.",
    ),
    "filters": Option(
        names, "A,B", "The FILTER values to keep, such as PASS,wga. Default: those that the caller passes."
    ),
    "tumour_column": Option(str, "NAME", "The VCF column of the tumour.", ("--tumour-column", "--tumor-column")),
    "all_samples": Option(bool, "", "Every VCF column is a tumour."),
    "sample_column": Option(
        str, "NAME", "The column of a table of calls that names the sample; none if it is one sample's."
    ),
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
@with_options(READING, COUNTING, BLOCKS, shared="threads force")
def ingest(output: OutputPath, files: Files = None, **options: object) -> None:
    """Make a cohort from mutation calls, spectra or methylation values."""
    from oncorigin.workflows.info import summary

    cohort = oncorigin.ingest(files, output, **options)  # type: ignore[arg-type]
    print_lines(summary(cohort.info()))
