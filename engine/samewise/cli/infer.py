from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import Solver
from samewise.errors import InputError

app = typer.Typer()

Options = Annotated[
    list[str] | None, typer.Option("-D", metavar="NAME=VALUE", help="Set one of PSL's options. Repeatable.")
]
Evaluators = Annotated[
    list[str] | None,
    typer.Option("--eval", metavar="EVALUATOR", help="Score against the truth, as with DiscreteEvaluator."),
]


@app.command("infer")
def infer(
    model: Annotated[Path | None, typer.Option(metavar="F.psl", help="PSL rules.")] = None,
    data: Annotated[Path | None, typer.Option(metavar="F.data", help="The rules' legacy data file.")] = None,
    config: Annotated[
        Path | None, typer.Option(metavar="F.json", help="A runtime config, in JSON or YAML, instead.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "--out", metavar="DIR", help="The folder for the results.")
    ] = None,
    solver: Solver = "admm",
    tolerance: Annotated[
        float, typer.Option(metavar="GAP", help="How far from the optimum the objective may be, as a share.")
    ] = 1e-4,
    int_ids: Annotated[bool, typer.Option("--int-ids", help="Untyped arguments are integers.")] = False,
    evaluators: Evaluators = None,
    settings: Options = None,
    _: Annotated[bool, typer.Option("--infer", hidden=True)] = False,
) -> None:
    """Run a PSL program."""
    from samewise.jobs.infer import infer

    options = {"runtime.db.intids": "true"} if int_ids else {}
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"-D takes NAME=VALUE, such as pam.throw=false, but got {setting!r}.")
        options[name] = value
    print(
        infer(
            model,
            data,
            output,
            config=config,
            solver=solver,
            tolerance=tolerance,
            options=options,
            evaluators=evaluators or (),
            frames=False,
        )
    )
