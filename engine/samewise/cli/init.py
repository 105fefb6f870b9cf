import shlex
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("init")
def init(
    data: Annotated[list[str], typer.Argument(metavar="DATA...", help="A table, or several to link.")],
    out: Annotated[Path, typer.Option(metavar="NEW.rules", help="The rule file to write. It must be new.")],
    id: Annotated[str | None, typer.Option("--id", metavar="HEADER", help="The id column.")] = None,
) -> None:
    """Look at your table, and write a starter model for it."""
    from samewise.jobs.init import init

    starter = init(data, out, id=id)
    print(starter)
    sources = starter.sources
    words = [f"{table}={path}" if len(sources) > 1 else str(path) for table, path in sources.items()]
    print(f"\nThe model is in {out}. Run it with:")
    print(shlex.join(["samewise", "resolve", str(out), *words, "--out", "out"]))
