"""The command line. Each module here is one command, named `app`, over one call of the Python API."""

import atexit
import gc
import importlib
import signal
import sys

import typer

from samewise.cli.terminal import reporting
from samewise.errors import SamewiseError

INTERRUPTED = 130
"""The exit status that Typer gives to Ctrl-C."""
COMMANDS = (
    "demo",
    "init",
    "check",
    "resolve",
    "explain",
    "ask",
    "learn",
    "score",
    "difficulty",
    "compare",
    "hierarchy",
    "pairs",
    "imdb",
    "infer",
    "export",
)


def application(words: list[str]) -> typer.Typer:
    """The program, with only the command that `words` start with if they name one."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode=None)
    app.callback(help="Collective entity resolution from weighted logic rules.")(lambda: None)
    for name in [word for word in words[:1] if word in COMMANDS] or COMMANDS:
        app.add_typer(importlib.import_module(f"samewise.cli.{name}").app)
    return app


def main(words: list[str] | None = None) -> None:
    if words is None:
        words = sys.argv[1:]
        # A command makes few cycles, and looking for them among the libraries' objects takes 0.3 s.
        gc.set_threshold(200_000, 50, 100)
        atexit.register(gc.freeze)
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that temporary files are removed.
        # Each query waits to get the interpreter back from the thread that loads the kernels.
        sys.setswitchinterval(2e-4)
    try:
        with reporting():
            typer.main.get_command(application(words))(words, prog_name="samewise")
    except (SamewiseError, OSError) as error:
        sys.exit(f"error: {error}")
    except SystemExit as stop:
        if stop.code == INTERRUPTED:
            print("\nInterrupted. Earlier results, and every answer given, are kept.", file=sys.stderr)
        raise
    except MemoryError:
        sys.exit("error: There is not enough memory. samewise check shows which blocks and rules are large.")
