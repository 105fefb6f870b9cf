"""`samewise imdb`: import, sample and generate."""

from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import Columns, Data, OutFolder, headers
from samewise.cli.terminal import print_table

app = typer.Typer(name="imdb", help="Import, sample or generate IMDb data.", no_args_is_help=True)


@app.command("import")
def import_dump(
    dump: Annotated[list[Path], typer.Argument(metavar="DUMP...", help="A dump's folder, or its files.")],
    out: OutFolder,
) -> None:
    """Turn a dump into references, events and truth.

    It reads actors.list and actresses.list, the Join Order Benchmark's CSV files, or the TSV dumps, gzipped
    or not. The TSV dumps hold no aliases.
    """
    from samewise import imdb

    _show(imdb.import_dump(dump, out).rows, out)


@app.command("sample")
def sample(
    data: Data,
    actor: Annotated[str, typer.Option(metavar="NAME", help="The name or entity id at the centre.")],
    out: OutFolder,
    hops: Annotated[int, typer.Option(metavar="N", help="Each hop past 1 adds the co-stars' events.")] = 1,
    limit: Annotated[int | None, typer.Option(metavar="N", help="The most references to take.")] = None,
    column: Columns = None,
) -> None:
    """Take the whole casts of one actor's events."""
    from samewise import imdb

    _show(imdb.sample(data, actor, out, hops=hops, limit=limit, columns=headers(column)).rows, out)


@app.command("generate")
def generate(
    references: Annotated[int, typer.Option(metavar="N", help="How many. All of IMDb has 23794202.")],
    out: OutFolder,
    seed: Annotated[int, typer.Option(metavar="S", help="One seed gives one result.")] = 0,
) -> None:
    """Invent data of IMDb's shape, with its truth."""
    from samewise import imdb

    _show(imdb.generate(references, seed, out).rows, out)


def _show(rows: dict[str, int], out: Path) -> None:
    print_table(["file", "rows"], [(out / f"{table}.csv", count) for table, count in rows.items()])
