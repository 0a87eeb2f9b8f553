"""The commands that fit models."""

from typing import Annotated, Any

import typer

import oncorigin
from oncorigin.cli.options import STEPS, CohortPath, Option, OutputPath, names, numbers, with_options
from oncorigin.cli.printing import log, print_rows

commands = typer.Typer()
CohortPaths = Annotated[list[str], typer.Argument(metavar="COHORT...")]
LEARNING = {
    "label_column": Option(str, "COLUMN", "The sheet's column to learn. Default: cancer_type."),
    "covariates": Option(names, "A,B,...", "Also read sex, age, copy_number or a column of numbers in the sheet."),
    "start_from": Option(str, "MODEL", "Fine-tune this model: a folder, or a ready-trained one.", ("--from",)),
    "patience": Option(int, "N", "Stop after this many checks without a better validation accuracy."),
}
TRAINING_STEPS = STEPS | {
    "tumour_fraction": STEPS["tumour_fraction"]._replace(kind=numbers, placeholder="F,F,..."),
    "blood": STEPS["blood"]._replace(help="Add a donor's clonal haematopoiesis from this cohort to half of the draws."),
}
DEFAULT_RECIPE = {
    "recipe": Option(str, "NAME", "default or paper."),
    "steps": Option(int, "N", "Steps of the default recipe. Default: by the cohort's size."),
}
PAPER_RECIPE = {
    "architecture": Option(str, "NAME", "Paper recipe: baseline, early (default), multi-branch or consecutive."),
    "rate": Option(float, "SHARE", "Paper recipe: the share of SNVs or probes to train at. Default 1."),
    "epochs": Option(int, "N", "Paper recipe: default 50 for mutations, 30 for methylation."),
}
HARDWARE = {
    "half_precision": Option(bool, "", "Multiply in bfloat16 while training."),
    "coordinator": Option(str, "HOST:PORT", "Train on several hosts; auto under SLURM or on a TPU pod."),
    "hosts": Option(int, "N", "The number of hosts."),
    "host_index": Option(int, "I", "This host's number, from 0."),
}
SEARCH = {
    "calls": Option(int, "N", "Trials of a search. Default 200, and none in a quick study."),
    "parallel": Option(int, "N", "Trials proposed at a time. Default 4."),
}
STUDY = {
    "preset": Option(str, "NAME", "quick (default), or full: the paper's protocol."),
    "splits": Option(
        names, "A,B,C", "The sheet's split columns. Default: split1, split2, ... if there, else three new splits."
    ),
    "calls": SEARCH["calls"],
    "outside": Option(str, "COHORT", "An independent cohort to score as well."),
}


@commands.command()
@with_options(
    LEARNING,
    DEFAULT_RECIPE,
    TRAINING_STEPS,
    PAPER_RECIPE,
    HARDWARE,
    shared="copies split min_samples noise noise_spectrum seed device threads force",
)
def train(cohorts: CohortPaths, output: OutputPath, **options: Any) -> None:
    """Train and calibrate a model."""
    log.info(
        "Accuracy on validation draws: %.3f", oncorigin.train(cohorts, output, **options).details["validation_accuracy"]
    )


@commands.command()
@with_options(
    {"folds": Option(int, "K", "Default 5.")},
    LEARNING,
    DEFAULT_RECIPE,
    TRAINING_STEPS,
    PAPER_RECIPE,
    shared="rates copies min_samples noise noise_spectrum seed device threads force",
)
def cross_validate(cohorts: CohortPaths, output: OutputPath, **options: Any) -> None:
    """Train and score a model for each fold of the donors."""
    summary = oncorigin.cross_validate(cohorts, output, **options).summary()
    print_rows([summary.columns, *summary.rows()])


@commands.command()
@with_options(PAPER_RECIPE, SEARCH, shared="copies split min_samples seed device scheduler threads force")
def tune(cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Search the paper recipe's settings, and keep the best model."""
    log.info(
        "Best accuracy on validation draws: %.3f",
        oncorigin.tune(cohort, output, **options).details["validation_accuracy"],
    )


@commands.command()
@with_options(STUDY, shared="rates min_samples subgroup seed device scheduler threads force")
def study(cohort: CohortPath, output: OutputPath, **options: Any) -> None:
    """Run the papers' experiments on a cohort."""
    oncorigin.study(cohort, output, **options)
    print(f"{output}/report.html")
