"""The command line's options, each declared once. Their defaults are those of the Python API."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

# The name of the Python argument, its type, the placeholder in the help, and the help.
OPTIONS: dict[str, tuple[type, str, str]] = {
    "samples": (
        str,
        "SHEET",
        "Sample sheet (CSV, TSV, xlsx): sample, cancer_type, and optionally donor, path, splits.",
    ),
    "build": (str, "BUILD", "GRCh37 or GRCh38, where the files do not say."),
    "reference": (str, "FILE", "FASTA or 2bit genome, for the 96 contexts."),
    "chain": (str, "FILE", "UCSC chain file that lifts the calls to the other build."),
    "tumour_column": (str, "NAME", "The VCF column of the tumour."),
    "all_samples": (bool, "", "Every VCF column is a tumour."),
    "sample_column": (str, "NAME", "The column of a table of calls that names the sample."),
    "label_column": (str, "NAME", "The column, in the sheet or the calls, with the cancer type."),
    "donor_column": (str, "NAME", "The column, in the sheet or the calls, with the donor."),
    "split_multi_base": (bool, "", "Split multi-base substitutions into SNVs (the default), or leave them out."),
    "manifest": (str, "FILE", "Probe manifest: genes for reports, positions for sequencing calls."),
    "values": (str, "SCALE", "What the methylation values are: beta (default), m or percent."),
    "min_depth": (int, "N", "Fewest reads for a CpG of sequencing calls. Default 1."),
    "skip_bad_files": (bool, "", "Go on past files that cannot be read, and list them."),
    "bin_size": (int, "BASES", "Default 1000000."),
    "sex_bins": (bool, "", "Also count bins on X and Y."),
    "genes": (str, "BED", "Regions to count instead of the 299 driver genes."),
    "probes": (str, "FILE", "Keep only these probes."),
    "split": (str, "COLUMN", "The sheet's column of train, validation and test."),
    "splits": (
        list,
        "A,B,C",
        "The sheet's split columns. Default: split1, split2, ... if there, else three new splits.",
    ),
    "recipe": (str, "NAME", "default or paper."),
    "min_samples": (int, "N", "Leave out types with fewer samples. Default 1, and 30 in a study."),
    "steps": (int, "N", "Steps of the default recipe. Default: by the cohort's size."),
    "noise": (float, "SHARE", "Share of false calls in a draw. Default 0; in training, the highest, default 0.5."),
    "noise_spectrum": (str, "NAME|FILE", "Of the false calls: flat, blood, or a table of the 96 channels."),
    "architecture": (str, "NAME", "Paper recipe: baseline, early (default), multi-branch or consecutive."),
    "rate": (float, "SHARE", "Paper recipe: the share of SNVs or probes to train at. Default 1."),
    "rates": (list, "R,R,...", "Shares of SNVs or probes to score at, such as 0.02,0.7."),
    "copies": (int, "N", "Subsamples of each sample."),
    "epochs": (int, "N", "Paper recipe: default 50 for mutations, 30 for methylation."),
    "calls": (int, "N", "Trials of a search. Default 200, and none in a quick study."),
    "parallel": (int, "N", "Trials proposed at a time. Default 4."),
    "preset": (str, "NAME", "quick (default), or full: the paper's protocol."),
    "draws": (int, "N", "Draws of each sample at each rate. Default 10."),
    "subgroup": (str, "COLUMN", "Also report each value of this sheet column apart."),
    "outside": (str, "COHORT", "An independent cohort to score as well."),
    "target": (str, "TYPE", "Explain this type, not each sample's most probable one."),
    "sex": (str, "SEX", "female or male: rules out the other's organs."),
    "prior": (str, "FILE|uniform", "A table of types and weights, in place of the types' shares in training."),
    "report": (str, "DIR", "Write a page on each sample."),
    "methylation": (bool, "", "Simulate methylation, not mutations."),
    "mirror": (str, "URL", "A copy of UCSC's goldenPath folder."),
    "seed": (int, "S", "Default 0."),
    "device": (str, "KIND", "auto (default), cpu, gpu or tpu."),
    "half_precision": (bool, "", "Multiply in bfloat16 while training."),
    "coordinator": (str, "HOST:PORT", "Train on several hosts; auto under SLURM or on a TPU pod."),
    "hosts": (int, "N", "The number of hosts."),
    "host_index": (int, "I", "This host's number, from 0."),
    "scheduler": (str, "ADDRESS", "Spread the work over a Dask cluster."),
    "threads": (int, "N", "Default: every core."),
    "force": (bool, "", "Replace an earlier result."),
}
READING = (
    "samples build reference chain tumour_column all_samples sample_column label_column donor_column "
    "split_multi_base manifest values min_depth skip_bad_files"
)
_FLAGS = {
    "split_multi_base": ("--split-multi-base/--no-multi-base",),
    "tumour_column": ("--tumour-column", "--tumor-column"),
}


def _parameter(name: str) -> inspect.Parameter:
    kind, placeholder, text = OPTIONS[name]
    option = typer.Option(
        *_FLAGS.get(name, [f"--{name.replace('_', '-')}"]), metavar=placeholder or None, help=text, show_default=False
    )
    hint: Any = Annotated[(str if kind is list else kind) | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)


def _listed(name: str, text: str) -> list[Any]:
    items = [item.strip() for item in text.split(",") if item.strip()]
    try:
        return [float(item) for item in items] if name == "rates" else items
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a list of numbers such as 0.02,0.7", param_hint="--rates") from None


def with_options(names: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add options to a command. It gets only those that the user gave, as keyword arguments."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = [one for one in inspect.signature(command).parameters.values() if one.kind != one.VAR_KEYWORD]
        added = names.split()

        def run(**arguments: Any) -> None:
            given = {name: value for name, value in arguments.items() if value is not None or name not in added}
            command(
                **{
                    name: _listed(name, value) if name in added and OPTIONS[name][0] is list else value
                    for name, value in given.items()
                }
            )

        parameters = [*own, *map(_parameter, added)]
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {one.name: one.annotation for one in parameters}
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return run

    return decorate
