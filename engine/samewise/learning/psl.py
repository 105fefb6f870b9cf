"""The learn phase of a PSL job."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from samewise.arrays import Floats
from samewise.database import Connection, connect, quote_name
from samewise.errors import InputError
from samewise.grounding import Grounding
from samewise.inference import solved
from samewise.language import read_rules
from samewise.language.source import Source
from samewise.learning.examples import Example
from samewise.learning.supervised import Trial, train
from samewise.learning.weights import Weights, reweighted, weights_of
from samewise.learning.writing import with_weights
from samewise.psl.atoms import argument_columns, load_truth
from samewise.psl.config import Phase
from samewise.psl.phases import facts_of, grounding_of, program_of


@dataclass(frozen=True)
class LearnedPhase:
    weights: Weights
    text: str
    """The phase's rules with those weights."""
    errors: dict[str, float]
    """The mean squared error on the labelled targets, `before` and `after`."""


def learn_phase(phase: Phase) -> LearnedPhase:
    """A target with no truth is inferred along the way, and no weight becomes negative."""
    program = program_of(phase)
    with connect() as db:
        facts = facts_of(db, phase, program)
        truth = _truth(db, phase, grounding_of(facts, phase))

        def run(weights: Weights) -> Trial:
            facts.program = reweighted(program, weights)
            values = solved(grounding := grounding_of(facts, phase)).values
            error = float(np.nanmean((values - truth) ** 2))
            return Trial(weights, [Example.of(grounding, values, truth)], -error, {})

        first = run(weights_of(program))
        best, fitted = train(first, run, signed=False)
    weights = {name: best.weights[name] for name in fitted}
    rules = ((rule, weights.get(rule.name)) for rule in program.rules)
    texts = (read_rules(part) if isinstance(part, Path) else part for part in phase.rules)
    text = "".join(with_weights(Source(t, phase.origin, plain=True), rules).rstrip() + "\n" for t in texts)
    return LearnedPhase(weights, text, {"before": -first.merit, "after": -best.merit})


def _truth(db: Connection, phase: Phase, grounding: Grounding) -> Floats:
    truth = np.full(len(grounding.start), np.nan)
    for predicate in phase.predicates:
        if predicate.entries["targets"] and predicate.entries["truth"]:
            table, arity = quote_name(load_truth(db, predicate, phase.origin)), len(predicate.columns)
            targets = grounding.results(predicate.name, np.arange(len(truth), dtype=np.float64))
            numbers, values = grounding.facts.store.arrays(
                f"SELECT c{arity}::INTEGER, value FROM ({targets}) "
                f"JOIN {table} USING ({', '.join(argument_columns(arity))})"
            )
            truth[numbers] = values
    if np.isnan(truth).all():
        raise InputError(
            f"{phase.origin}: no target of the learn phase (runtime.learn) has truth, so there is nothing to "
            "learn from. List some, or infer with the weights as written: -D runtime.learn=false."
        )
    return truth
