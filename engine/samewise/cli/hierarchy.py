from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import Columns, Data, OutFolder, headers

app = typer.Typer()

ORACLES = "prompt, sheet:FILE.csv, truth:FILE[:ERROR_RATE], module:function, or learned[:TEACHER]."
STRATEGIES = "rules, or from the HierER paper: hierer, hier-type, hiertr-eq, hierer-nb."


@app.command("hierarchy")
def hierarchy(
    data: Data,
    out: OutFolder,
    model: Annotated[
        str, typer.Option("--model", metavar="MODEL", help="A built-in model's name, or a rule file.")
    ] = "hierarchy",
    oracle: Annotated[str | None, typer.Option("--oracle", metavar="ORACLE", help=ORACLES)] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="The most new questions. By default, until certain.")
    ] = None,
    strategy: Annotated[str, typer.Option(metavar="NAME", help=STRATEGIES)] = "rules",
    answers: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Answers to obey and add to. By default DIR/answers.csv."),
    ] = None,
    seed_tree: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A tree to keep and extend: id, entity_id and path.")
    ] = None,
    noisy: Annotated[bool, typer.Option("--noisy", help="The oracle errs, so take votes.")] = False,
    truth: Annotated[Path | None, typer.Option(metavar="FILE", help="Score the tree against this.")] = None,
    column: Columns = None,
) -> None:
    """Arrange records in a tree of entities and types."""
    from samewise.jobs.hierarchy import build_hierarchy

    print(
        build_hierarchy(
            data,
            out,
            model=model,
            oracle=oracle,
            budget=budget,
            strategy=strategy,
            answers=answers,
            seed_tree=seed_tree,
            noisy=noisy,
            truth=truth,
            columns=headers(column),
        )
    )
    print(f"Open {out / 'tree.html'} to see it.")
