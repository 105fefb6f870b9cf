from typing import Annotated

import typer

from samewise.cli.options import Columns, Data, OutFolder, headers
from samewise.cli.score import Truth

app = typer.Typer()


@app.command("difficulty")
def difficulty(
    data: Data,
    truth: Truth,
    out: OutFolder,
    distance: Annotated[
        int, typer.Option(metavar="D", help="Names are close within this edit distance.")
    ] = 2,
    delta: Annotated[
        int, typer.Option(metavar="N", help="Skip entities with more events, and events with more entities.")
    ] = 1000,
    neighbour_share: Annotated[
        float, typer.Option(metavar="P", help="The least share of an entity's events that a neighbour is in.")
    ] = 0.1,
    level: Annotated[
        int, typer.Option(metavar="K", help="How many steps of neighbours inform level-k recall.")
    ] = 3,
    column: Columns = None,
) -> None:
    """Measure how hard each true entity is to resolve."""
    from samewise.jobs.difficulty import difficulty

    assessment = difficulty(
        data,
        truth,
        out,
        columns=headers(column),
        distance=distance,
        delta=delta,
        neighbour_share=neighbour_share,
        level=level,
    )
    print(assessment)
    print(f"\nEach entity's measures are in {out / 'difficulty.csv'}.")
