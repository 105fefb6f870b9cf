"""The stages in order: load, merge, block, ground, solve, cluster."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike

import numpy as np

from samewise.arrays import Ints
from samewise.clustering import entities, sure_matches
from samewise.database import connect
from samewise.evidence.catalog import SIGNATURES
from samewise.grounding import Facts, Grounding
from samewise.grounding.strangers import check_forbidden_ids
from samewise.grounding.usage import mentions
from samewise.inference import solved_by_workers
from samewise.inputs import load_tables, reserve_for
from samewise.jit import warm_up
from samewise.language import load_model
from samewise.language.syntax import Program
from samewise.learning.estimation import apply_estimates
from samewise.oracles.binding import BoundAnswers
from samewise.progress import stage
from samewise.solvers import TOLERANCE
from samewise.solvers.solution import Summary
from samewise.tables import Source
from samewise.workers import Workers

Model = str | PathLike[str] | Program
"""A built-in model's name, a rule file's path, or a checked program."""


@dataclass(frozen=True)
class Pass:
    grounding: Grounding
    solution: Summary
    labels: Ints
    """For each record, the first record of its cluster; both as nodes."""


def program_of(model: Model, includes: Sequence[str] = ()) -> Program:
    return model if isinstance(model, Program) else load_model(model, SIGNATURES, includes)


@contextmanager
def prepared(
    program: Program,
    sources: Mapping[str, Source],
    columns: Mapping[str, str] | None = None,
    seconds: dict[str, float] | None = None,
    answers: BoundAnswers | None = None,
    workers: Workers | None = None,
) -> Iterator[Facts]:
    """The program's facts, with its tables loaded and its sure matches joined."""
    seconds, workers = {} if seconds is None else seconds, workers or Workers()
    warm_up()
    with connect(workers.memory.tables) as db:
        with stage("load", seconds), workers.memory.blaming("Loading the tables"):
            tables = load_tables(db, program, sources, columns or {})
            if answers:
                program, tables = answers.bind(db, program, tables)
            reserve_for(db, tables, workers.memory)
            facts = Facts(db, program, workers)
            facts.add_tables(tables)
        with stage("merge", seconds):
            check_forbidden_ids(facts)
            facts.regroup(sure_matches(facts), pass_number=1)
        yield facts


def grounded(facts: Facts) -> Grounding:
    """The current pass. If the model asks, the first one fits the weights, which `facts.program` then has."""
    grounding = Grounding(facts)
    if facts.program.settings.estimate and facts.pass_number == 1:
        apply_estimates(grounding)
    return grounding


def passes(
    facts: Facts, solver: str = "admm", tolerance: float = TOLERANCE, seconds: dict[str, float] | None = None
) -> Iterator[Pass]:
    """Solve and cluster, and again over those clusters as often as the model asks."""
    seconds = {} if seconds is None else seconds
    while True:
        with stage("block", seconds):
            for entity in facts.groups:
                facts.candidates(entity)
        with stage("ground", seconds):
            grounding = grounded(facts)
        with stage("solve", seconds):
            solution = solved_by_workers(grounding, solver, tolerance)
        with stage("cluster", seconds):
            labels = entities(grounding, solution.values)
        yield Pass(grounding, solution, labels)
        for batch in grounding.batches:
            batch.kept.drop()
        settled = np.array_equal(labels, facts.labels()) and "pass" not in mentions(facts.program)
        if settled or facts.pass_number >= facts.program.settings.passes:
            return
        facts.regroup(labels, facts.pass_number + 1)
