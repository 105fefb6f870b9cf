from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import Columns, Data, Model, OutFolder, Solver, headers

app = typer.Typer()

Previous = Annotated[
    Path | None, typer.Option(metavar="DIR", help="An earlier run, whose entity ids are kept.")
]


@app.command("resolve")
def resolve(
    model: Model,
    data: Data,
    out: OutFolder,
    column: Columns = None,
    answers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Answers (a, b, c, answer) that the entities obey.")
    ] = None,
    previous: Previous = None,
    solver: Solver = "admm",
    tolerance: Annotated[
        float | None, typer.Option(metavar="GAP", help="The relative gap to certify.")
    ] = None,
    memory: Annotated[
        str | None, typer.Option(metavar="SIZE", help="The most memory for each process, such as 8GB.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
    ] = None,
    shared: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A folder that every worker reaches, if --out is not one."),
    ] = None,
) -> None:
    """Find the entities in your tables."""
    from samewise.jobs.resolve import resolve
    from samewise.solvers import TOLERANCE

    print(
        resolve(
            model,
            data,
            out,
            columns=headers(column),
            solver=solver,
            tolerance=TOLERANCE if tolerance is None else tolerance,
            answers=answers,
            previous=previous,
            memory=memory,
            scheduler=scheduler,
            shared=shared,
        )
    )
    print(f"The entities are in {out / 'clusters.csv'}.")
