from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()

Record = Annotated[str, typer.Argument(metavar="ID", help="A record's id, or table:id for linked tables.")]


@app.command("explain")
def explain(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder that resolve or ask wrote.")],
    a: Record,
    b: Record,
    entity: Annotated[
        str | None, typer.Option(metavar="NAME", help="An entity predicate other than the first.")
    ] = None,
) -> None:
    """Say why two records are together or apart."""
    from samewise.jobs.explain import explain

    print(explain(folder, a, b, entity=entity))
