import typer

from samewise.cli.options import Columns, Data, Model, OutFolder, headers

app = typer.Typer()


@app.command("export")
def export(model: Model, data: Data, out: OutFolder, column: Columns = None) -> None:
    """Write a model and its data as a plain PSL program."""
    from samewise.jobs.export import export

    print(export(model, data, out, columns=headers(column)))
