"""The main job on made-up credits, with and without collective rules."""

from collections import defaultdict
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from samewise.imdb import generate
from samewise.jit import in_threads, warm_up
from samewise.jobs.resolve import resolve
from samewise.jobs.score import score
from samewise.tables import output_folder, write_csv

MODELS = ("imdb-local", "imdb-collective")
REFERENCES, SEED = 5000, 1
MOST_CREDITS = 30
"""Only people with few credits are searched for the example, since their pairs are listed."""


@dataclass(frozen=True)
class Credit:
    ref_id: str
    name: str
    event_id: str
    person: str


@dataclass(frozen=True)
class Case:
    """Two credits of one person that only the collective model joins."""

    names: tuple[str, str]
    titles: tuple[str, str]
    co_stars: list[str]


@dataclass(frozen=True)
class Demo:
    references: int
    people: int
    scores: dict[str, dict[str, Any]]
    """For each model, what `score` says of it."""
    case: Case | None


def demo(out: str | PathLike[str] | None = None) -> Demo:
    """Generate a sample and resolve it with both IMDb models. `out` gets the sample and their clusters."""
    with output_folder(out) if out is not None else nullcontext() as folder:
        warm_up()
        tables: dict[str, pa.Table] = dict(generate(REFERENCES, SEED).tables)
        # On so little data one model leaves a core idle.
        runs = dict(zip(MODELS, in_threads(partial(_scored, tables), MODELS), strict=True))
        clusters = {model: found for model, (found, _) in runs.items()}
        if folder:
            for name, table in {**tables, **clusters}.items():
                write_csv(table, Path(folder, f"{name}.csv"))
    scores = {model: summary for model, (_, summary) in runs.items()}
    people = _column(tables["truth"], "entity_id")
    credits = [Credit(**row, person=people[row["ref_id"]]) for row in tables["references"].to_pylist()]
    local, collective = (_column(clusters[model], "entity_id") for model in MODELS)
    case = _case(credits, _column(tables["events"], "title"), local, collective)
    return Demo(len(credits), len(set(people.values())), scores, case)


def _scored(tables: dict[str, pa.Table], model: str) -> tuple[pa.Table, dict[str, Any]]:
    clusters = resolve(model, tables["references"]).tables["clusters"]
    return clusters, score(clusters, tables["truth"], tables["references"]).summary


def _column(table: pa.Table, name: str) -> dict[str, Any]:
    return dict(zip(table.column(0).to_pylist(), table.column(name).to_pylist(), strict=True))


def _case(
    credits: list[Credit], titles: dict[str, str], local: dict[str, int], collective: dict[str, int]
) -> Case | None:
    """Of the pairs with different names that only the collective model gets right, one with most co-stars."""
    careers, casts = defaultdict(list), defaultdict(set)
    for credit in credits:
        careers[credit.person].append(credit)
        casts[credit.event_id].add(credit.name)
    cases = [
        Case(
            (a.name, b.name),
            (titles[a.event_id], titles[b.event_id]),
            sorted(casts[a.event_id] & casts[b.event_id]),
        )
        for career in careers.values()
        if len(career) <= MOST_CREDITS
        for a, b in combinations(career, 2)
        if a.name != b.name
        and local[a.ref_id] != local[b.ref_id]
        and collective[a.ref_id] == collective[b.ref_id]
    ]
    return max(cases, key=lambda case: len(case.co_stars), default=None)
