"""What the commands print: progress and notes on standard error, tables on standard output."""

import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from samewise.display import Grid
from samewise.progress import log

PATIENCE = 1.0
"""Seconds before progress is shown, so that a quick run prints only its result."""


class Reporter(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        seconds = record.relativeCreated / 1000
        if record.levelno >= logging.WARNING:
            print(f"note: {record.getMessage()}", file=sys.stderr)
        elif seconds > PATIENCE and sys.stderr.isatty():
            print(f"{seconds:6.1f} s  {record.getMessage()}", file=sys.stderr)


@contextmanager
def reporting() -> Iterator[None]:
    reporter = Reporter()
    log.addHandler(reporter)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(reporter)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(Grid(header, rows))
