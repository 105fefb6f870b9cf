from typing import Annotated

import typer

from samewise.cli.options import DATA_HELP, Columns, OutFolder, headers
from samewise.cli.score import Truth, WholeEntities
from samewise.cli.terminal import print_table

app = typer.Typer()

MODELS_HELP = "Models, other tools' cluster files, or folders that resolve wrote. NAME=PATH names one."
SHOWN = {
    "pairwise F1": "pairwise_f1",
    "B-cubed F1": "b_cubed_f1",
    "exact F1": "exact_cluster_f1",
    "entity F1": "per_entity_f1",
    "recall loss": "recall_loss",
}


@app.command("compare")
def compare(
    models: Annotated[list[str], typer.Argument(metavar="MODEL...", help=MODELS_HELP)],
    data: Annotated[list[str], typer.Option("--data", metavar="DATA", help=f"{DATA_HELP} Repeatable.")],
    truth: Truth,
    out: OutFolder,
    whole_entities: WholeEntities = False,
    column: Columns = None,
) -> None:
    """Compare models with each other and with two baselines."""
    from samewise.jobs.compare import PAGE, compare

    comparison = compare([*models], data, truth, out, columns=headers(column), whole_entities=whole_entities)
    print_table(
        ["", *SHOWN, "hard entity F1", "seconds"],
        [
            [
                row["model"],
                *(row[key] for key in SHOWN.values()),
                row["hard"].get("per_entity_f1"),
                row["seconds"],
            ]
            for row in comparison.summary["scores"]
        ],
    )
    verdict = comparison.verdict
    print(f"\n{verdict.question} {verdict.answer}.\n{verdict.reason}\n")
    print_table(
        ["", "against", "difference", "95% interval"],
        [
            [d.measure.title, d.other.name, f"{d.value:+.4f}", f"{d.low:+.4f} to {d.high:+.4f}"]
            for d in verdict.differences
        ],
    )
    print(f"\nOpen {out / PAGE} for the plots and the entities.")
