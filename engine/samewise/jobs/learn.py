"""A model and data in, the model with better weights out."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from statistics import fmean
from typing import Any

from samewise.display import Displayed, Grid, Part
from samewise.errors import InputError
from samewise.evidence.catalog import SIGNATURES
from samewise.grounding import Facts, Grounding
from samewise.inputs import sources_of
from samewise.jobs.job import require_entity
from samewise.language import model_path, parse_model
from samewise.language.source import Source as RuleText
from samewise.language.syntax import Program
from samewise.learning.estimation import estimated_weights
from samewise.learning.weights import Weights, reweighted, weights_of
from samewise.learning.writing import flattened, with_weights
from samewise.pipeline import passes, prepared, program_of
from samewise.progress import log
from samewise.tables import Data, Source, output_file

HOLDOUT = 0.25

Scores = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True, repr=False)
class Learned(Displayed):
    text: str
    """The new rule file."""
    model: Program
    """The same, ready for `resolve`."""
    before: Weights
    after: Weights
    """The weights that were learned, by rule name."""
    scores: Scores
    """For `before` and `after`, the scores on each part of the labels. Empty if there were none."""

    @cached_property
    def weights(self) -> Any:
        """A data frame of each weighted `rule`, its weight `before` and `after`, and `learned`."""
        import pandas as pd

        rows = [
            (name, old, self.after.get(name, old), name in self.after) for name, old in self.before.items()
        ]
        return pd.DataFrame(rows, columns=["rule", "before", "after", "learned"])

    def _parts(self) -> Iterator[Part]:
        if self.after:
            yield Grid(["rule", "before", "after"], [(r, self.before[r], w) for r, w in self.after.items()])
        if parts := self.scores.get("after"):
            yield Grid(
                ["labels", "weights", *(name.replace("_", " ") for name in parts["training"])],
                [(part, when, *s[part].values()) for part in parts for when, s in self.scores.items()],
            )
        yield f"Learned {len(self.after)} of {len(self.before)} weights."


def learn(
    model: str | PathLike[str],
    data: Data,
    out: str | PathLike[str] | None = None,
    *,
    truth: Source | None = None,
    answers: Source | None = None,
    columns: Mapping[str, str] | None = None,
    holdout: float = HOLDOUT,
) -> Learned:
    """Fit a model's weights to `truth`, to `answers`, or with neither to the data alone.

    The share `holdout` of the labelled entities is used only for scoring. The new rule file goes to `out`.
    """
    if truth is not None and answers is not None:
        raise InputError("Give either --truth or --answers, not both.")
    if not 0 <= holdout < 1:
        raise InputError(f"--holdout is a share of the entities, from 0 to below 1, but got {holdout:g}.")
    if out is not None and not str(out).lower().endswith(".rules"):
        raise InputError(f"{out} cannot be a model: a rule file's name ends in .rules.")
    path = model_path(model)
    program = program_of(path)
    sources = sources_of(program, data)
    require_entity(model, program)
    before = weights_of(program)
    if not before:
        raise InputError(f"{model} has no weighted rule, so there is nothing to learn.")
    text = flattened(path)
    files = [path, *(rule.place.file for rule in program.rules), *sources.values(), truth, answers]
    with (
        output_file(out, inputs=files) if out is not None else nullcontext() as scratch,
        prepared(program, sources, columns) as facts,
    ):
        scores: Scores
        if (labels := truth if answers is None else answers) is None:
            after, scores = estimated_weights(Grounding(facts)), {}
            if not after:
                log.warning("There are too few candidate pairs to move any weight, so the weights stay.")
        else:
            after, scores = _from_labels(facts, labels, answers is not None, holdout)
        rules = parse_model(text, str(path), SIGNATURES).rules
        learned = (after.get(rule.name) for rule in program.rules)
        text = with_weights(RuleText(text, str(path)), zip(rules, learned, strict=True))
        if scratch:
            scratch.write_text(text, encoding="utf-8")
    return Learned(text, parse_model(text, str(out or path), SIGNATURES), before, after, scores)


def _from_labels(facts: Facts, source: Source, is_answers: bool, holdout: float) -> tuple[Weights, Scores]:
    from samewise.learning.examples import Example
    from samewise.learning.labels import read_labels
    from samewise.learning.supervised import Trial, train

    labels, groups = read_labels(facts, source, is_answers, holdout), facts.labels()
    written = weights_of(facts.program)

    def run(weights: Weights) -> Trial:
        facts.program = reweighted(facts.program, weights)
        if facts.pass_number > 1:  # Otherwise the candidates and definitions still hold.
            facts.regroup(groups, pass_number=1)
        examples = []
        for one in passes(facts):
            examples.append(Example.of(one.grounding, one.solution.values, labels.truth(one.grounding)))
        scores = labels.scores(facts, one.labels)
        merit = fmean(score for name, score in scores["training"].items() if name.endswith("f1"))
        return Trial(weights_of(facts.program), examples, merit, scores)

    first = run(written)
    facts.program = replace(facts.program, settings=replace(facts.program.settings, estimate=0))
    best, fitted = train(first, run)
    if not fitted:
        log.warning("No fit did as well on the training labels as the model does now, so its weights stay.")
    after = {name: w for name, w in best.weights.items() if name in fitted or w != written[name]}
    return after, {"before": first.scores, "after": best.scores}
