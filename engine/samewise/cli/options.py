"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from samewise.errors import InputError

Model = Annotated[str, typer.Argument(metavar="MODEL", help="A built-in model's name, or a rule file.")]
DATA_HELP = "A folder with a file per table, one file for the main table, or table=path words."
Data = Annotated[list[str], typer.Argument(metavar="DATA...", help=DATA_HELP)]
OutFolder = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for the results.")]
Columns = Annotated[
    list[str] | None,
    typer.Option("--column", metavar="ROLE=HEADER", help="Read a column from another header. Repeatable."),
]
Solver = Annotated[str, typer.Option(metavar="admm|cvxpy|psl", help="What solves the ground program.")]


def headers(columns: list[str] | None) -> dict[str, str]:
    """The `--column` words as a map from role to header."""
    mapping = {}
    for word in columns or []:
        role, _, header = word.partition("=")
        if not role or not header:
            raise InputError(f"--column takes ROLE=HEADER, such as name=full_name, but got {word!r}.")
        mapping[role] = header
    return mapping
