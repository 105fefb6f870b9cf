"""Several clusterings of one data set: their scores, their differences, and what those show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.scoring.bootstrap import Bootstrap, interval
from samewise.scoring.difficulty import Difficulty
from samewise.scoring.quality import Tally, tally

Kind = Literal["collective", "local", "baseline", "file"]
FEWEST_DIFFERENCES = 10
"""A bootstrap cannot be trusted on fewer entities that differ, so the interval is then stretched to zero."""


@dataclass(frozen=True)
class Entry:
    name: str
    kind: Kind
    clusters: Ints
    seconds: float | None
    missing: int = 0
    """The labelled records that it gave no cluster."""


@dataclass(frozen=True)
class Measure:
    title: str
    score: str
    hard_only: bool = False


MEASURES = (
    Measure("Pairwise F1", "pairwise_f1"),
    Measure("Per-entity F1", "per_entity_f1"),
    Measure("Per-entity F1, hard entities", "per_entity_f1", hard_only=True),
)
"""What the verdict rests on. Large entities decide the first, and each entity counts alike in the others."""


@dataclass(frozen=True)
class Result:
    entry: Entry
    tally: Tally
    summary: dict[str, Any]
    draws: dict[Measure, Floats]

    @property
    def name(self) -> str:
        return self.entry.name

    def score(self, measure: Measure) -> float:
        return float((self.summary["hard"] if measure.hard_only else self.summary)[measure.score])


@dataclass(frozen=True)
class Difference:
    """One result's score minus another's, with its interval."""

    measure: Measure
    result: Result
    other: Result
    value: float
    low: float
    high: float

    @property
    def sign(self) -> int:
        """0 if the interval holds zero."""
        return (self.low > 0) - (self.high < 0)


@dataclass(frozen=True)
class Verdict:
    question: str
    answer: str
    reason: str
    differences: list[Difference]


class Contest:
    def __init__(self, entries: Sequence[Entry], inherent: Difficulty, whole_entities: bool) -> None:
        self.inherent = inherent
        self.measures = [measure for measure in MEASURES if inherent.hard.any() or not measure.hard_only]
        self.results = []
        bootstrap = Bootstrap(inherent.count)
        for entry in entries:
            counts = tally(entry.clusters, inherent.truth, whole_entities=whole_entities)
            sums = counts.sums()
            scores = {False: bootstrap.scores(sums), True: bootstrap.scores(sums, inherent.hard)}
            draws = {measure: scores[measure.hard_only][measure.score] for measure in self.measures}
            self.results.append(Result(entry, counts, inherent.summarise(counts), draws))

    def difference(self, measure: Measure, result: Result, other: Result) -> Difference:
        low, high = interval(result.draws[measure] - other.draws[measure])
        if np.sum(result.tally.f1 != other.tally.f1) < FEWEST_DIFFERENCES:
            low, high = min(low, 0.0), max(high, 0.0)
        return Difference(measure, result, other, result.score(measure) - other.score(measure), low, high)

    def against(self, measure: Measure, other: Result) -> list[Difference]:
        return [self.difference(measure, result, other) for result in self.results if result is not other]

    def verdict(self) -> Verdict:
        """Set the best collective model against the best alternative on each measure.

        Without a collective model, the best of the user's entries takes its place, against all others.
        """
        collective = [result for result in self.results if result.entry.kind == "collective"]
        challengers = collective or [result for result in self.results if result.entry.kind != "baseline"]
        best = max(challengers, key=lambda result: sum(map(result.score, self.measures)))
        rivals = [
            result for result in self.results if result is not best and result.entry.kind != "collective"
        ]
        differences = [
            self.difference(measure, best, max(rivals, key=lambda rival: rival.score(measure)))
            for measure in self.measures
        ]
        question = "Is collective worth it on this data?" if collective else f"Is {best.name} the best here?"
        answer, reason = _reading([difference.sign for difference in differences])
        return Verdict(question, answer, f"{best.name} {reason}.", differences)


def wins(result: Result, other: Result) -> Ints:
    """The entities on which `result` has the higher F1, those that gain most first."""
    gain = (result.tally.f1 - other.tally.f1) * np.sqrt(result.tally.records)
    won = np.flatnonzero(gain > 1e-12)
    return won[np.argsort(-gain[won], kind="stable")]


def _reading(signs: list[int]) -> tuple[str, str]:
    ahead, behind, count = signs.count(1), signs.count(-1), len(signs)
    if ahead == count:
        return "Yes", "is ahead of the best alternative on every measure, by more than chance explains"
    if ahead and behind:
        return (
            "Mixed",
            f"is ahead of the best alternative on {ahead} of {count} measures, and behind on {behind}",
        )
    if ahead:
        return (
            "In part",
            f"is clearly ahead of the best alternative on {ahead} of {count} measures, not on all",
        )
    if behind:
        return (
            "No",
            f"is behind the best alternative on {behind} of {count} measures, and clearly ahead on none",
        )
    return "No clear difference", "differs from the best alternative by no more than chance explains"
