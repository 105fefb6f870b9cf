from pathlib import Path
from typing import Annotated

import typer

from samewise.cli.options import DATA_HELP, Columns, Model, headers
from samewise.cli.terminal import print_table

app = typer.Typer()

BLOCKS_SHOWN = 8


@app.command("check")
def check(
    model: Model,
    data: Annotated[list[str] | None, typer.Argument(metavar="[DATA]...", help=DATA_HELP)] = None,
    truth: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Labels, to measure the blocking.")
    ] = None,
    column: Columns = None,
) -> None:
    """Validate a model, and size it up on your tables."""
    from samewise.jobs.check import check

    checkup = check(model, data or None, truth=truth, columns=headers(column))
    program = checkup.program
    print(f"{model} is valid: {len(program.predicates)} predicates, {len(program.rules)} rules.")
    if not data:
        return
    print()
    print_table(["predicate", "atoms"], checkup.atoms.items())
    for name, size in checkup.entities.items():
        print(
            f"\n{name}: {size.records:,} records, {size.groups:,} groups after merging, "
            f"{size.candidates:,} candidates."
        )
        if size.blocks:
            rows = [(b.key, b.size, b.place, "capped" * b.capped) for b in size.blocks[:BLOCKS_SHOWN]]
            print_table(["largest blocks", "groups", "paired at", ""], rows)
    print()
    rules = [
        (rule.rule, rule.groundings, "lazily (estimate)" if rule.lazy else "outright")
        for rule in checkup.rules
    ]
    print_table(["rule", "groundings", "grounded"], rules)
    if recall := checkup.recall:
        total = max(recall.true_pairs, 1)
        print(
            f"\nBlocking recall: {recall.paired / total:.3f} of {recall.true_pairs:,} true pairs are merged "
            f"or candidates, and {recall.reachable / total:.3f} are linked by a chain of them.\n"
            f"Merges join {recall.wrongly_merged:,} false pairs. "
            f"{recall.lost.shape[1]:,} entities cannot be made whole."
        )
        if checkup.lost:
            print_table(["lost match", "with"], checkup.lost)
