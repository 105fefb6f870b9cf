from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import Columns, Data, Model, headers

app = typer.Typer()


@app.command("learn")
def learn(
    model: Model,
    data: Data,
    out: Annotated[Path, typer.Option(metavar="NEW.rules", help="The rule file to write.")],
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The true entities of all or some records.")
    ] = None,
    answers: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An oracle's answers, instead.")
    ] = None,
    holdout: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of the labelled entities kept back for scoring.")
    ] = 0.25,
    column: Columns = None,
) -> None:
    """Fit a model's weights to your data, with labels or without."""
    from samewise.jobs.learn import learn

    print(learn(model, data, out, truth=truth, answers=answers, columns=headers(column), holdout=holdout))
    print(f"The model is in {out}.")
