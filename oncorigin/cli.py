"""The `oncorigin` command. Each subcommand is one call of the Python API, and prints its result."""

import atexit
import gc
import json
import logging
import os
import signal
import sys
from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated, Any

import typer

import oncorigin
from oncorigin.engine.errors import InputError
from oncorigin.options import READING, with_options

app = typer.Typer(
    help=oncorigin.__doc__,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
Files = Annotated[
    list[str] | None, typer.Argument(metavar="FILE...", help="Files or folders; none if the sheet has paths.")
]
CohortPath = Annotated[str, typer.Argument(metavar="COHORT")]
ModelPath = Annotated[
    str, typer.Argument(metavar="MODEL", help="A model's folder, or a ready-trained one: exome or spectrum.")
]
Output = Annotated[str, typer.Option("-o", "--output", metavar="PATH", help="Where to write.", show_default=False)]
log = logging.getLogger("oncorigin")


def _print(lines: Iterable[object]) -> None:
    with suppress(BrokenPipeError):  # the reader, such as `head`, has had enough; Typer would call that a failure
        print(*lines, sep="\n")


def _print_rows(rows: Iterable[Iterable[Any]]) -> None:
    from oncorigin.engine.tsv import write_rows

    with suppress(BrokenPipeError):
        write_rows(sys.stdout, rows)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(oncorigin.__version__)
        raise typer.Exit


@app.callback()
def _before(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


@app.command()
@with_options("methylation seed threads force")
def demo(output: Output = "demo", **options: Any) -> None:
    """Run the whole job on a simulated cohort, offline."""
    print(oncorigin.demo(output, **options))


@app.command()
@with_options(f"{READING} bin_size sex_bins genes probes threads force")
def ingest(output: Output, files: Files = None, **options: Any) -> None:
    """Make a cohort from mutation calls, spectra or methylation values."""
    from oncorigin.workflows.info import summary

    _print(summary(oncorigin.ingest(files, output, **options).info()))


@app.command()
def info(
    path: Annotated[str, typer.Argument(metavar="COHORT|MODEL")],
    as_json: Annotated[bool, typer.Option("--json", help="Print everything, as JSON.")] = False,
) -> None:
    """Describe a cohort or a model."""
    from oncorigin.workflows.info import summary

    described = oncorigin.info(path)
    _print([json.dumps(described)] if as_json else summary(described))


@app.command()
@with_options("bin_size sex_bins genes threads force")
def recount(cohort: CohortPath, output: Output, **options: Any) -> None:
    """Count a cohort's SNVs in other bins or genes."""
    oncorigin.recount(cohort, output, **options)


@app.command()
@with_options("threads force")
def features(cohort: CohortPath, output: Output, **options: Any) -> None:
    """Write each sample's features to a .parquet or .tsv file."""
    oncorigin.write_features(cohort, output, **options)


@app.command()
@with_options("copies seed noise noise_spectrum scheduler threads force")
def augment(
    cohort: CohortPath,
    output: Output,
    rate: Annotated[float, typer.Option(metavar="SHARE", help="The share of SNVs or probes to keep, such as 0.02.")],
    **options: Any,
) -> None:
    """Write subsamples of each sample as Parquet shards."""
    log.info("Shards in %s: %d", output, len(oncorigin.write_augmented(cohort, output, rate=rate, **options)))


@app.command()
@with_options(
    "split recipe seed min_samples steps noise noise_spectrum architecture rate copies epochs "
    "device half_precision coordinator hosts host_index threads force"
)
def train(cohort: CohortPath, output: Output, **options: Any) -> None:
    """Train and calibrate a model."""
    log.info(
        "Accuracy on validation draws: %.3f", oncorigin.train(cohort, output, **options).details["validation_accuracy"]
    )


@app.command()
@with_options("split seed min_samples architecture rate copies epochs calls parallel device scheduler threads force")
def tune(cohort: CohortPath, output: Output, **options: Any) -> None:
    """Search the paper recipe's settings, and keep the best model."""
    log.info(
        "Best accuracy on validation draws: %.3f",
        oncorigin.tune(cohort, output, **options).details["validation_accuracy"],
    )


@app.command()
@with_options("split rates draws subgroup noise noise_spectrum seed device threads force")
def evaluate(model: ModelPath, cohort: CohortPath, output: Output, **options: Any) -> None:
    """Score a model on donors that it has not seen."""
    results = oncorigin.evaluate(model, cohort, output, **options)["results"]
    columns = ["rate", "rate_known", "accuracy", "top2", "top3", "macro_f1", "ece"]
    rows = (
        [round(result[column], 3) if at > 1 else result[column] for at, column in enumerate(columns)]
        for result in results
    )
    _print_rows([columns, *rows])


@app.command()
@with_options(f"sex prior report {READING} probes device threads force")
def predict(
    model: ModelPath,
    files: Annotated[list[str] | None, typer.Argument(metavar="FILE...|COHORT")] = None,
    output: Annotated[str | None, typer.Option("-o", "--output", metavar="FILE", help="Write the table here.")] = None,
    rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The share of the tumour's SNVs in each sample, if known.")
    ] = None,
    **options: Any,
) -> None:
    """Name each sample's tissue of origin, as TSV."""
    predictions = oncorigin.predict(model, files, output, rate=rate, **options)
    if output is None:
        records = predictions.records()
        _print_rows([records[0], *(record.values() for record in records)])


@app.command()
@with_options("split target seed device threads force")
def explain(
    model: ModelPath,
    cohort: CohortPath,
    output: Output,
    rate: Annotated[
        float | None, typer.Option(metavar="SHARE", help="The sparse rate to compare with. Default 0.1; 0.5 of probes.")
    ] = None,
    **options: Any,
) -> None:
    """Attribute a model's answers to bins, channels and genes, or to probes."""
    oncorigin.explain(model, cohort, output, rate=rate, **options)
    print(f"{output}/report.html")


@app.command()
@with_options("preset splits rates min_samples calls subgroup outside seed device scheduler threads force")
def study(cohort: CohortPath, output: Output, **options: Any) -> None:
    """Run the papers' experiments on a cohort."""
    oncorigin.study(cohort, output, **options)
    print(f"{output}/report.html")


@app.command()
@with_options("mirror")
def fetch(
    name: Annotated[str, typer.Argument(help="GRCh37, GRCh38, GRCh37-to-GRCh38 or GRCh38-to-GRCh37.")], **options: Any
) -> None:
    """Download a reference or chain file from UCSC, and print its path."""
    print(oncorigin.fetch(name, **options))


class _ToStandardError(logging.Handler):
    """Looks up the stream each time, since a progress bar replaces it. A message is shown once."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := "warning: " * (record.levelno >= logging.WARNING) + record.getMessage()) not in self._shown:
            self._shown.add(text)
            print(text, file=sys.stderr)


def main() -> None:
    gc.set_threshold(200_000)  # the libraries make a million objects as they load, and hardly any garbage
    atexit.register(gc.freeze)
    log.addHandler(_ToStandardError())
    log.setLevel(logging.INFO)
    log.propagate = False
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        try:
            app(prog_name="oncorigin")
        finally:
            sys.stdout.flush()
    except BrokenPipeError:  # or Python would try to flush again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
    except MemoryError as error:
        sys.exit(f"error: out of memory: {error}")
