from typing import Annotated

import typer

from samewise.cli.options import DATA_HELP, Columns, OutFolder, headers
from samewise.cli.score import Truth, WholeEntities

app = typer.Typer()

MODELS_HELP = "Models, other tools' cluster files, or folders that resolve wrote. NAME=PATH names one."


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

    print(compare([*models], data, truth, out, columns=headers(column), whole_entities=whole_entities))
    print(f"\nOpen {out / PAGE} for the plots and the entities.")
