"""A PSL program in, its targets' values out."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from samewise.database import Connection, connect, quote_name
from samewise.errors import InputError
from samewise.inference import certificate, require_solver, solved
from samewise.jit import warm_up
from samewise.learning.weights import reweighted
from samewise.progress import stage
from samewise.psl.atoms import argument_columns, load_truth, table_name
from samewise.psl.config import Declaration, Evaluation, Phase, read_config, read_legacy
from samewise.psl.evaluation import evaluate, evaluator_name
from samewise.psl.options import LEARNED_MODEL, OUTPUT_FOLDER, is_on
from samewise.psl.phases import facts_of, grounding_of, program_of
from samewise.psl.results import result_file, write_results
from samewise.runs.folder import FORMAT
from samewise.solvers import TOLERANCE
from samewise.tables import output_file, output_folder

AnyPath = str | PathLike[str]


@dataclass(frozen=True)
class Inference(Mapping[str, Any]):
    """For each predicate with targets, by name in any case, a data frame of c0, c1, ... and `value`."""

    run: dict[str, Any]
    """What run.json holds."""
    output: Path | None
    _columns: Mapping[str, Mapping[str, np.ndarray]]

    def __getitem__(self, predicate: str) -> Any:
        import pandas as pd

        spellings = {name.upper(): name for name in self._columns}
        columns = self._columns[spellings[predicate.upper()]]
        return pd.DataFrame(columns).sort_values(list(columns), ignore_index=True)

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __str__(self) -> str:
        run, gap = self.run, max(0, self.run["objective"] - self.run["bound"])
        lines = [
            f"Solved: {run['variables']:,} targets, {run['ground_rules']:,} ground rules, objective "
            f"{run['objective']:,.4f}, at most {gap:.2g} above the optimum."
        ]
        if learned := run.get("learned"):
            lines.insert(
                0,
                f"Learned {len(learned['weights'])} weights: the mean squared error on their truth "
                f"went from {learned['before']:.4f} to {learned['after']:.4f}.",
            )
        for evaluation in run["evaluations"]:
            measures = ", ".join(f"{name} {value:.4f}" for name, value in evaluation["measures"].items())
            lines.append(f"{evaluation['predicate']}, {evaluation['evaluator']}: {measures}")
        return "\n".join([*lines, *([f"The values are in {self.output}."] if self.output else [])])

    __repr__ = __str__


def infer(
    model: AnyPath | None = None,
    data: AnyPath | None = None,
    output: AnyPath | None = None,
    *,
    config: AnyPath | None = None,
    solver: str = "admm",
    tolerance: float = TOLERANCE,
    options: Mapping[str, Any] | None = None,
    evaluators: Sequence[str] = (),
    frames: bool = True,
) -> Inference:
    """Run a PSL program: a `model` with its legacy `data` file, or a runtime `config`.

    The results go to `output`, or else to the folder that the config names, if any. `options` are PSL's, and
    override the config's. `evaluators` are run on every predicate that has truth. Without `frames`, the
    values are not kept in memory.
    """
    require_solver(solver)
    learning, phase = _phases(model, data, config, options or {}, evaluators)
    output = output or phase.options.get(OUTPUT_FOLDER)
    if not output and not frames:
        raise InputError("Say where the results go, with --output DIR.")
    warm_up()
    program = program_of(phase)
    inputs = phase.files() + (learning.files() if learning else [])
    inferred = [predicate for predicate in phase.predicates if predicate.entries["targets"]]
    files = [result_file(predicate.name) for predicate in inferred]
    seconds: dict[str, float] = {}
    with (
        output_folder(output, inputs, replaces=files) if output else nullcontext() as folder,
        connect() as db,
    ):
        learned = {}
        if learning:
            with stage("learn", seconds):
                learned = _learn(learning, folder, inputs)
            program = reweighted(program, learned["weights"])
        with stage("load", seconds):
            facts = facts_of(db, phase, program)
            truths = {p.name: load_truth(db, p, phase.origin) for p in inferred if p.evaluations}
        with stage("ground", seconds):
            grounding = grounding_of(facts, phase)
        with stage("solve", seconds):
            solution = solved(grounding, solver, tolerance)
        columns, evaluations = {}, []
        with stage("write", seconds):
            for predicate, file in zip(inferred, files, strict=True):
                atoms, arity = grounding.results(predicate.name, solution.values), len(predicate.columns)
                if folder:
                    write_results(db, atoms, arity, folder / file)
                if frames:
                    columns[predicate.name] = db.sql(
                        f"SELECT * RENAME c{arity} AS value FROM ({atoms})"
                    ).fetchnumpy()
                if predicate.evaluations:
                    evaluations += _evaluations(db, predicate, atoms, truths[predicate.name])
        run = {"format": FORMAT, "solver": solver, **certificate(solution)}
        run |= {"evaluations": evaluations, "seconds": seconds} | ({"learned": learned} if learned else {})
        if folder:
            (folder / "run.json").write_text(json.dumps(run, indent=2) + "\n", encoding="utf-8")
    return Inference(run, Path(output) if output else None, columns)


def _learn(phase: Phase, folder: Path | None, inputs: list[Path]) -> dict[str, Any]:
    from samewise.learning.psl import learn_phase

    path = phase.options.get(LEARNED_MODEL)
    with output_file(path, inputs) if path else nullcontext() as file:
        learned = learn_phase(phase)
        for copy in filter(None, [file, folder and folder / "learned.psl"]):
            copy.write_text(learned.text, encoding="utf-8")
    return {"weights": learned.weights, **learned.errors}


def _phases(
    model: AnyPath | None,
    data: AnyPath | None,
    config: AnyPath | None,
    options: Mapping[str, Any],
    evaluators: Sequence[str],
) -> tuple[Phase | None, Phase]:
    """The phase to learn from, if any, and the one to infer, which for a job that only learns is the same."""
    if model and data and not config:
        name = "learn" if is_on(options.get("runtime.learn")) else "infer"
        phases = {name: read_legacy(Path(model), Path(data), options)}
    elif config and not model and not data:
        phases = read_config(Path(config), options)
    else:
        raise InputError("Give either --model and --data, or --config.")
    learning = phases.get("learn")
    if not (phase := phases.get("infer", learning)):
        raise InputError(f"{config} has no inference phase. To run one, add -D runtime.inference=true.")
    if learning:
        # As in PSL, inference keeps every rule that was learned, and adds its own.
        own = (rule for rule in phase.rules if rule not in learning.rules)
        phase = replace(phase, rules=(*learning.rules, *own))
    extra = tuple(Evaluation(name, phase.options) for name in evaluators)
    predicates = tuple(
        replace(p, evaluations=p.evaluations + extra) if p.entries["truth"] else p for p in phase.predicates
    )
    for evaluation in (evaluation for p in predicates for evaluation in p.evaluations):
        evaluator_name(evaluation)
    return learning, replace(phase, predicates=predicates)


def _evaluations(db: Connection, predicate: Declaration, targets: str, truth: str) -> list[dict[str, Any]]:
    arity = len(predicate.columns)
    atoms = (
        f"SELECT {', '.join(argument_columns(arity))}, c{arity} AS value, true AS target FROM ({targets}) "
        f"UNION ALL FROM {quote_name(table_name(predicate))} WHERE NOT target"
    )
    return [
        {
            "predicate": predicate.name,
            "evaluator": evaluator_name(evaluation),
            "measures": evaluate(db, predicate, evaluation, atoms, truth),
        }
        for evaluation in predicate.evaluations
    ]
