"""Rules in, entities out."""

import json
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from samewise.arrays import Ints
from samewise.display import Displayed, Part, top_of
from samewise.errors import InputError
from samewise.evidence.columns import to_numpy
from samewise.grounding import Facts
from samewise.inference import certificate
from samewise.jobs.job import Job
from samewise.language.syntax import Unknown
from samewise.margins import Margins, confidences
from samewise.memory import Memory, size_of
from samewise.oracles.binding import BoundAnswers
from samewise.pipeline import Model, passes
from samewise.progress import log, stage
from samewise.results import cluster_table, value_table
from samewise.runs.canonical import entity_table
from samewise.runs.folder import FORMAT, suffix
from samewise.runs.lasting import Earlier, carried_over, count_changes, read_earlier
from samewise.runs.replay import Replay, loaded_tables
from samewise.solvers import TOLERANCE
from samewise.tables import Data, Source, output_folder, write_csv, write_sheet
from samewise.tables.sources import expanded
from samewise.workers import Workers, alone

CHANGES = " Since the previous run: {merge:,} merged, {split:,} split, {new:,} new, {gone:,} gone."


@dataclass(frozen=True, repr=False)
class Resolution(Displayed):
    run: dict[str, Any]
    """What run.json holds."""
    tables: Mapping[str, pa.Table]
    """Each CSV file of the run folder, by its name without `.csv`, as an Arrow table."""

    @cached_property
    def clusters(self) -> Any:
        """A data frame of each record's id and `entity_id`."""
        return self.tables["clusters"].to_pandas()

    @cached_property
    def entities(self) -> Any:
        """A data frame of each entity's size, confidence and canonical record, the most doubtful first."""
        return self.tables["entities"].to_pandas()

    @cached_property
    def changes(self) -> Any:
        """A data frame of the merges, splits, arrivals and departures since `previous`, or None."""
        return self.tables["changes"].to_pandas() if "changes" in self.tables else None

    @cached_property
    def pairs(self) -> Any:
        """A data frame of the solved values."""
        return self.tables["pairs"].to_pandas()

    def _parts(self) -> Iterator[Part]:
        run = self.run
        lines = [
            f"{name}: {n['records']:,} records are {n['entities']:,} entities; "
            f"the largest has {n['largest']:,}." + (CHANGES.format(**n["changes"]) if "changes" in n else "")
            for name, n in run["entities"].items()
        ]
        lines += [
            f"{f'Pass {number}' if len(run['passes']) > 1 else 'Solved'}: {one['variables']:,} unknowns, "
            f"{one['ground_rules']:,} ground rules, objective {one['objective']:,.2f}, "
            f"at most {max(0, one['objective'] - one['bound']):.2g} above the optimum."
            for number, one in enumerate(run["passes"], 1)
        ]
        if "asked" in run:
            lines.insert(0, f"Questions answered now: {run['asked']:,}. Answers on file: {run['answers']:,}.")
        stages = ", ".join(f"{name} {seconds:.1f}" for name, seconds in run["seconds"].items())
        yield "\n".join([*lines, f"{sum(run['seconds'].values()):.1f} s: {stages}."])

    def _preview(self) -> Iterator[Part]:
        return top_of(self.tables["entities"], "The entities, the most doubtful first")


def resolve(
    model: Model,
    data: Data,
    out: str | PathLike[str] | None = None,
    *,
    columns: Mapping[str, str] | None = None,
    solver: str = "admm",
    tolerance: float = TOLERANCE,
    answers: Source | None = None,
    previous: str | PathLike[str] | None = None,
    memory: str | int | None = None,
    scheduler: str | None = None,
    shared: str | PathLike[str] | None = None,
) -> Resolution:
    """Find the entities in `data`, and if `out` is given write them to that folder.

    `data` is a folder, a file or a data frame, or a mapping from the model's table names to files or frames.
    `columns` maps the model's columns to the headers that hold them. The entities obey `answers`, a file or
    frame with the columns a, b, c and answer, and keep the ids that they have in the run folder `previous`.

    `memory`, in bytes or such as "8GB", limits each process. With the address of a Dask `scheduler`, its
    workers do the work. They must all reach the folder `shared`, which is `out` unless it is given.
    """
    if solver == "psl" and (memory is not None or scheduler is not None):
        raise InputError("PSL solves the whole program at once. With --memory or --scheduler, use admm.")
    job = Job.of(model, data, columns, solver, tolerance)
    bound = None if answers is None else BoundAnswers.read(answers)
    earlier = {} if previous is None else read_earlier(previous, job.entities)
    inputs, limit = [*job.sources.values(), answers], Memory(None if memory is None else size_of(memory))
    with (
        output_folder(Path(out), inputs) if out is not None else nullcontext() as folder,
        _workers(limit, scheduler, None if shared is None else expanded(shared), folder) as workers,
    ):
        return resolved(replace(job, workers=workers), bound, earlier, folder)


def _workers(
    memory: Memory, scheduler: str | None, shared: Path | None, folder: Path | None
) -> AbstractContextManager[Workers]:
    if scheduler is None:
        if shared:
            raise InputError("--shared is the folder of a cluster's workers, so it needs --scheduler.")
        return alone(memory)
    from samewise.cluster import connected

    return connected(scheduler, shared or folder or Path.cwd(), memory)


def resolved(
    job: Job,
    answers: BoundAnswers | None,
    earlier: Mapping[str, Earlier],
    folder: Path | None,
    asked: int | None = None,
) -> Resolution:
    seconds: dict[str, float] = {}
    unknowns = [p for p in job.program.predicates.values() if isinstance(p, Unknown)]
    solves, capped, margins = [], [], []
    values: dict[str, list[pa.Table]] = {predicate.name: [] for predicate in unknowns}
    with job.prepared(answers, seconds) as facts:
        for solved in passes(facts, job.solver, job.tolerance, seconds):
            solves.append(certificate(solved.solution))
            capped += _capped_blocks(facts)
            with stage("write", seconds):
                margins.append(Margins.of(solved.grounding, solved.solution.values, solved.labels))
                for predicate in unknowns:
                    values[predicate.name].append(
                        value_table(solved.grounding, solved.solution.values, predicate)
                    )
        del solved
        facts.forget()
        with stage("write", seconds), job.workers.memory.blaming("Writing the results"):
            tables, counts, ids = _entity_tables(facts, margins, earlier)
            for name, parts in values.items():
                tables[f"pairs{suffix(name, job.entities[0])}"] = pa.concat_tables(parts)
            if folder:
                for name, table in tables.items():
                    write = write_sheet if name.startswith("entities") else write_csv
                    write(facts.store.db.from_arrow(table), folder / f"{name}.csv")
                levels = [margins[0].groups, *(one.labels for one in margins)]
                Replay(facts.program, loaded_tables(facts), answers, levels, ids, job.tolerance).write(folder)
    run = {"format": FORMAT, "solver": job.solver, **solves[0], "passes": solves, "entities": counts}
    run |= {"answers": len(answers.rows) if answers else 0} | ({} if asked is None else {"asked": asked})
    run |= {"capped_blocks": capped, "seconds": seconds}
    if folder:
        (folder / "run.json").write_text(json.dumps(run, indent=2) + "\n", encoding="utf-8")
    return Resolution(run, tables)


def _entity_tables(
    facts: Facts, margins: list[Margins], earlier: Mapping[str, Earlier]
) -> tuple[dict[str, pa.Table], dict[str, dict[str, Any]], Ints]:
    """The clusters, entities and changes, what run.json says of them, and each node's entity id."""
    tables, counts, confidence = {}, {}, confidences(margins)
    ids = np.zeros(facts.node_count, np.int64)
    for entity in facts.entities:
        ending = suffix(entity.name, facts.entities[0].name)
        clusters, nodes = cluster_table(facts, entity, margins[-1].labels)
        sizes = np.unique(margins[-1].labels[nodes], return_counts=True)[1]
        own: dict[str, Any] = {"records": len(nodes), "entities": len(sizes)}
        own |= {"largest": int(sizes.max(initial=0)), "next_id": len(sizes) + 1}
        if entity.name in earlier:
            clusters, changes, own["next_id"] = carried_over(facts.store.db, clusters, earlier[entity.name])
            tables[f"changes{ending}"], own["changes"] = changes, count_changes(changes)
        tables[f"clusters{ending}"], counts[entity.name] = clusters, own
        tables[f"entities{ending}"] = entity_table(facts, entity, clusters, confidence[nodes])
        ids[nodes] = to_numpy(clusters["entity_id"].combine_chunks())
    return tables, counts, ids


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
