"""A model and its data as a plain PSL program."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

from samewise.grounding import Facts
from samewise.inputs import sources_of
from samewise.pipeline import Model, grounded, prepared, program_of
from samewise.progress import log
from samewise.psl.files import plain_atoms
from samewise.psl.lowering import Lowering
from samewise.tables import Data, output_folder, write_csv


@dataclass(frozen=True)
class Export:
    folder: Path
    targets: int
    rules: int
    grounded: Mapping[str, str]
    """For each of the model's rules that was written as ground terms, why."""

    def __str__(self) -> str:
        lines = [f"The model's {self.rules:,} rules over {self.targets:,} unknowns are in {self.folder}."]
        for reason in dict.fromkeys(self.grounded.values()):
            names = [name for name, why in self.grounded.items() if why == reason]
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            lines.append(f"A rule is written as ground terms if {reason}: {', '.join(names[:3])}{more}.")
        config = shlex.quote(str(self.folder / "model.json"))
        return "\n".join(
            [*lines, f"Run them with PSL, or with: samewise infer --config {config} --output DIR"]
        )

    __repr__ = __str__


def export(
    model: Model, data: Data, out: str | PathLike[str], *, columns: Mapping[str, str] | None = None
) -> Export:
    """Write the program that `resolve` solves to the folder `out`, for PSL or `infer` to run."""
    program = program_of(model)
    sources = sources_of(program, data)
    with output_folder(out, sources.values()) as folder, prepared(program, sources, columns) as facts:
        lowering = Lowering(grounded(facts), folder)
        lowering.add_constant()
        lowering.files.finish({})
        _write_groups(facts, folder)
    if program.settings.passes > 1:
        log.warning(
            "This is the model's first pass. Each later one depends on the clusters of the one before."
        )
    return Export(Path(out), lowering.unknowns.count, len(program.rules), lowering.grounded)


def _write_groups(facts: Facts, folder: Path) -> None:
    """Merged records appear in the program under the id of their group's first."""
    db = facts.store.db
    for name, groups in facts.groups.items():
        if groups.contracted:
            members = plain_atoms(db, facts.readable(name, groups.members), 2)
            relation = db.sql(f'SELECT c0 AS id, c1 AS "group" FROM ({members}) ORDER BY ALL')
            write_csv(relation, folder / f"groups-{name}.csv")
