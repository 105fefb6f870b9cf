import json
from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import DATA_HELP, Columns, headers

app = typer.Typer()

Truth = Annotated[Path, typer.Option(metavar="FILE", help="Ids with an entity_id each, or pairs of ids.")]
WholeEntities = Annotated[
    bool,
    typer.Option(
        "--whole-entities", help="The truth lists all records of each entity that it names, and no others."
    ),
]


@app.command("score")
def score(
    clusters: Annotated[
        Path, typer.Argument(metavar="CLUSTERS", help="A run's folder, or any tool's ids and entity_id.")
    ],
    truth: Truth,
    data: Annotated[
        list[str] | None, typer.Option("--data", metavar="DATA", help=f"Adds the hard entities. {DATA_HELP}")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="A folder for each entity's scores.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every score as JSON.")] = False,
    whole_entities: WholeEntities = False,
    column: Columns = None,
) -> None:
    """Score clusters against the truth."""
    from samewise.jobs.score import score

    scores = score(clusters, truth, data, out, columns=headers(column), whole_entities=whole_entities)
    print(json.dumps(scores.summary, indent=2) if as_json else scores)
