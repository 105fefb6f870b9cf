"""Rules in, entities out."""

from __future__ import annotations

import json
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from samewise.errors import InputError
from samewise.grounding import Facts
from samewise.inference import certificate, require_solver
from samewise.inputs import sources_of
from samewise.language.syntax import Entity, Unknown
from samewise.pipeline import Model, passes, prepared, program_of
from samewise.progress import log, stage
from samewise.results import cluster_table, value_table
from samewise.solvers import TOLERANCE
from samewise.tables import Data, output_folder, write_csv

FORMAT = 1
"""The version of a run folder's layout."""


@dataclass(frozen=True)
class Resolution:
    run: dict[str, Any]
    """What run.json holds."""
    tables: Mapping[str, pa.Table]
    """Each CSV file of the run folder, by its name without `.csv`, as an Arrow table."""

    @cached_property
    def clusters(self) -> Any:
        """A data frame of each record's id and `entity_id`."""
        return self.tables["clusters"].to_pandas()

    @cached_property
    def pairs(self) -> Any:
        """A data frame of the solved values."""
        return self.tables["pairs"].to_pandas()

    def __str__(self) -> str:
        run = self.run
        lines = [
            f"{name}: {n['records']:,} records are {n['entities']:,} entities; "
            f"the largest has {n['largest']:,}."
            for name, n in run["entities"].items()
        ]
        lines += [
            f"{f'Pass {number}' if len(run['passes']) > 1 else 'Solved'}: {one['variables']:,} unknowns, "
            f"{one['ground_rules']:,} ground rules, objective {one['objective']:,.2f}, "
            f"at most {max(0, one['objective'] - one['bound']):.2g} above the optimum."
            for number, one in enumerate(run["passes"], 1)
        ]
        stages = ", ".join(f"{name} {seconds:.1f}" for name, seconds in run["seconds"].items())
        return "\n".join([*lines, f"{sum(run['seconds'].values()):.1f} s: {stages}."])

    __repr__ = __str__


def resolve(
    model: Model,
    data: Data,
    out: str | PathLike[str] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    solver: str = "admm",
    tolerance: float = TOLERANCE,
) -> Resolution:
    """Find the entities in `data`, and if `out` is given write them to that folder.

    `data` is a folder, a file or a data frame, or a mapping from the model's table names to files or frames.
    `columns` maps the model's columns to the headers that hold them.
    """
    require_solver(solver)
    program = program_of(model)
    sources = sources_of(program, data)
    unknowns = [p for p in program.predicates.values() if isinstance(p, Unknown)]
    if not any(isinstance(predicate, Entity) for predicate in unknowns):
        raise InputError(f"{model} resolves nothing. Add a line such as: entity Same over Candidate")
    seconds: dict[str, float] = {}
    with (
        output_folder(Path(out), inputs=sources.values()) if out is not None else nullcontext() as folder,
        prepared(program, sources, columns, seconds) as facts,
    ):
        solves, capped = [], []
        values: dict[str, list[pa.Table]] = {predicate.name: [] for predicate in unknowns}
        for solved in passes(facts, solver, tolerance, seconds):
            solves.append(certificate(solved.solution))
            capped += _capped_blocks(facts)
            with stage("write", seconds):
                for predicate in unknowns:
                    values[predicate.name].append(value_table(solved, predicate))
        with stage("write", seconds):
            tables, sizes = {}, {}
            for predicate in unknowns:
                suffix = "" if predicate is facts.entities[0] else f"-{predicate.name}"
                tables[f"pairs{suffix}"] = pa.concat_tables(values[predicate.name])
                if isinstance(predicate, Entity):
                    tables[f"clusters{suffix}"] = clusters = cluster_table(facts, predicate, solved.labels)
                    sizes[predicate.name] = _sizes(clusters)
            if folder:
                for name, table in tables.items():
                    write_csv(table, folder / f"{name}.csv")
        run = {"format": FORMAT, "solver": solver, **solves[0], "passes": solves, "entities": sizes}
        run |= {"capped_blocks": capped, "seconds": seconds}
        if folder:
            (folder / "run.json").write_text(json.dumps(run, indent=2) + "\n", encoding="utf-8")
    return Resolution(run, tables)


def _sizes(clusters: pa.Table) -> dict[str, int]:
    counts = clusters.column("entity_id").value_counts().field("counts").to_pylist()
    return {"records": len(clusters), "entities": len(counts), "largest": max(counts, default=0)}


def _capped_blocks(facts: Facts) -> list[dict[str, Any]]:
    capped: list[dict[str, Any]] = []
    for entity in facts.groups:
        candidates = facts.candidates(entity)
        if blocks := [block for block in candidates.blocks if block.capped]:
            named = "; ".join(f"{block.key!r} ({block.size:,}, at {block.place})" for block in blocks)
            log.warning(
                f"Blocks of {entity} too large to pair in full: {candidates.capped_blocks:,}. Only "
                f"neighbours in them were paired, so matches may be lost. The largest: {named}. "
                "Use a finer key, merge the sure matches, or set block_limit."
            )
            capped += map(asdict, blocks)
    return capped
