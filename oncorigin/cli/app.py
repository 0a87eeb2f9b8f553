"""Joins the commands into one program, and turns errors into messages."""

import atexit
import gc
import logging
import os
import signal
import sys
from typing import Annotated

import typer

import oncorigin
from oncorigin.cli import cohorts, evaluation, info, ingest, prediction, starting, training
from oncorigin.cli.printing import ToStandardError, log
from oncorigin.engine.errors import InputError

app = typer.Typer(
    help=oncorigin.__doc__,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for group in (starting, prediction, ingest, info, cohorts, training, evaluation):
    app.add_typer(group.commands)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(oncorigin.__version__)
        raise typer.Exit


@app.callback()
def _before(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version.")] = False,
) -> None:
    pass


def main() -> None:
    gc.set_threshold(200_000)  # the libraries make a million objects as they load, and hardly any garbage
    atexit.register(gc.freeze)
    log.addHandler(ToStandardError())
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
