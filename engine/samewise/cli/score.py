import json
from pathlib import Path
from typing import Annotated, Any

import typer

from samewise.cli.options import DATA_HELP, Columns, headers
from samewise.cli.terminal import print_table

app = typer.Typer()

Truth = Annotated[Path, typer.Option(metavar="FILE", help="Ids with an entity_id each, or pairs of ids.")]
WholeEntities = Annotated[
    bool,
    typer.Option(
        "--whole-entities", help="The truth lists all records of each entity that it names, and no others."
    ),
]
FAMILIES = {
    "pairwise": "pairwise",
    "b_cubed": "B-cubed",
    "exact_cluster": "exact cluster",
    "per_entity": "mean per entity",
    "ancestor": "ancestor (HierER's F-score)",
    "node": "node",
}
GROUPS = {"hard": "hard entities", "several_names": "entities with several names"}


@app.command("score")
def score(
    clusters: Annotated[
        Path, typer.Argument(metavar="CLUSTERS", help="Ids with an entity_id each, from any tool.")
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

    summary = score(
        clusters, truth, data, out, columns=headers(column), whole_entities=whole_entities
    ).summary
    if as_json:
        print(json.dumps(summary, indent=2))
    elif "judged_pairs" in summary:
        print_scores(f"{summary['judged_pairs']:,} judged pairs", summary)
    else:
        if summary["labelled"] < summary["records"]:
            print(f"The truth labels {summary['labelled']:,} of {summary['records']:,} records.\n")
        print_scores(f"all entities ({summary['entities']:,})", summary)
        for group, title in GROUPS.items():
            if summary.get(group, {}).get("entities"):
                print()
                print_scores(f"{title} ({summary[group]['entities']:,})", summary[group])
        if "hierarchy" in summary:
            print()
            print_scores("hierarchy", summary["hierarchy"])
        if "recall_loss" in summary:
            print(f"\nLoss against inherent recall: {summary['recall_loss']:.4f}")


def print_scores(title: str, scores: dict[str, Any]) -> None:
    rows = [
        [label, *(scores[f"{family}_{part}"] for part in ("precision", "recall", "f1"))]
        for family, label in FAMILIES.items()
        if f"{family}_f1" in scores
    ]
    print_table([title.ljust(36), "precision", "recall", "F1"], rows)
