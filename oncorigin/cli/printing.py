"""Results go to standard output, and messages to standard error."""

import logging
import sys
from collections.abc import Iterable
from contextlib import suppress

log = logging.getLogger("oncorigin")


def print_lines(lines: Iterable[object]) -> None:
    with suppress(BrokenPipeError):  # the reader, such as `head`, has had enough; Typer would call that a failure
        print(*lines, sep="\n")


def print_rows(rows: Iterable[Iterable[object]]) -> None:
    from oncorigin.engine.io.tsv import write_rows

    with suppress(BrokenPipeError):
        write_rows(sys.stdout, rows)


class ToStandardError(logging.Handler):
    """Looks up the stream each time, since a progress bar replaces it. A message is shown once."""

    def __init__(self) -> None:
        super().__init__()
        self._shown = set[str]()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := "warning: " * (record.levelno >= logging.WARNING) + record.getMessage()) not in self._shown:
            self._shown.add(text)
            print(text, file=sys.stderr)
