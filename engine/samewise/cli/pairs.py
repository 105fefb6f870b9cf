from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command("pairs")
def pairs(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="UTF-8 text, one string a line.")],
    distance: Annotated[int, typer.Option(min=0, metavar="D", help="The most edits between a pair.")],
    out: Annotated[
        Path, typer.Option(metavar="PAIRS.tsv", help="Gets two strings and their distance a line.")
    ],
    other: Annotated[
        Path | None, typer.Argument(metavar="[OTHER]", help="Pair FILE's strings with these instead.")
    ] = None,
    nearest: Annotated[
        int | None, typer.Option(min=1, metavar="K", help="Keep only each string's K closest partners.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Refuse more pairs than this, not 200 million.")
    ] = None,
) -> None:
    """List every pair of strings within an edit distance."""
    from samewise.jobs.pairs import pairs

    count = pairs(file, other, distance=distance, out=out, nearest=nearest, limit=limit)
    typer.echo(f"Wrote {count:,} pair{'' if count == 1 else 's'} to {out}.", err=True)
