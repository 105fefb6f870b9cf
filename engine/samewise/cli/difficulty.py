from typing import Annotated

import typer

from samewise.cli.options import Columns, Data, OutFolder, headers
from samewise.cli.score import Truth
from samewise.cli.terminal import print_table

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

    summary = difficulty(
        data,
        truth,
        out,
        columns=headers(column),
        distance=distance,
        delta=delta,
        neighbour_share=neighbour_share,
        level=level,
    ).summary
    entities, hard = summary["entities"], summary["hard_entities"]
    print(f"{hard:,} of {entities:,} entities ({hard / entities:.1%}) are hard to resolve by name.\n")
    rows = [
        [name.replace("_", " "), mean, summary["hard_means"][name]] for name, mean in summary["means"].items()
    ]
    print_table(["mean", "all", "hard"], rows)
    print(f"\nEach entity's measures are in {out / 'difficulty.csv'}.")
