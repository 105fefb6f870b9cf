from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import Columns, Data, Model, OutFolder, Solver, headers
from samewise.cli.resolve import Previous

app = typer.Typer()

ORACLES = "prompt, sheet:FILE.csv, truth:FILE, truth:FILE:ERROR_RATE or module:function."


@app.command("ask")
def ask(
    model: Model,
    data: Data,
    answers: Annotated[Path, typer.Option(metavar="FILE", help="The CSV file that answers are added to.")],
    out: OutFolder,
    oracle: Annotated[str, typer.Option("--oracle", metavar="ORACLE", help=ORACLES)] = "prompt",
    budget: Annotated[int | None, typer.Option(metavar="N", help="The most questions to ask now.")] = None,
    noisy: Annotated[bool, typer.Option("--noisy", help="Gather votes before a verdict binds.")] = False,
    column: Columns = None,
    previous: Previous = None,
    solver: Solver = "admm",
) -> None:
    """Ask the questions that should improve the entities most."""
    from samewise.jobs.ask import ask

    print(
        ask(
            model,
            data,
            answers,
            out,
            oracle=oracle,
            budget=budget,
            noisy=noisy,
            columns=headers(column),
            solver=solver,
            previous=previous,
        )
    )
    print(f"The entities are in {out / 'clusters.csv'}.")
