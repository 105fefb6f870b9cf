import shlex
from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.terminal import print_table

app = typer.Typer()


@app.command("demo")
def demo(
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the sample and the clusters here.")
    ] = None,
) -> None:
    """Resolve made-up screen credits, with and without collective rules."""
    from samewise.jobs.demo import demo

    result = demo(out)
    print(f"{result.references:,} made-up screen credits of {result.people:,} people:\n")
    print_table(
        ["model", "precision", "recall", "pairwise F1", "recall of people with several names"],
        [
            [
                model,
                *(s[f"pairwise_{key}"] for key in ("precision", "recall", "f1")),
                s["several_names"]["per_entity_recall"],
            ]
            for model, s in result.scores.items()
        ],
    )
    if case := result.case:
        print("\nOnly the collective model sees that these are one person:\n")
        print_table(["credited as", "in"], zip(case.names, case.titles, strict=True))
        print(f"\nBoth casts have {', '.join(case.co_stars[:4]) or 'people who work together elsewhere'}.")
    if out:
        print(f"\nThe sample and the clusters are in {out}. Try next:")
        paths = ["--data", str(out), "--truth", str(out / "truth.csv"), "--out", f"{out}-compared"]
        print(f"  samewise compare imdb-local imdb-collective {shlex.join(paths)}")
