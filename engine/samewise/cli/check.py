from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import DATA_HELP, Columns, Model, headers

app = typer.Typer()


@app.command("check")
def check(
    model: Model,
    data: Annotated[list[str] | None, typer.Argument(metavar="[DATA]...", help=DATA_HELP)] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Labels, to measure the blocking.")
    ] = None,
    column: Columns = None,
) -> None:
    """Validate a model, and size it up on your tables."""
    from samewise.jobs.check import check

    print(check(model, data or None, truth=truth, columns=headers(column)))
