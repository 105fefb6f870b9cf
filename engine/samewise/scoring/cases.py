"""The entities on which clusterings disagree, described so that a person can judge them."""

from dataclasses import dataclass
from itertools import permutations
from typing import Literal

import numpy as np
import pyarrow as pa

from samewise.arrays import Ints
from samewise.scoring.contest import Contest, Result, wins
from samewise.scoring.lists import group

MOST_CASES = 1500
MOST_NAMES = 5
MOST_EVENTS = 200
"""Co-stars are counted over this many of an entity's events."""


@dataclass
class Mistake:
    """A pair of records that a clustering got wrong. The first is the entity's."""

    kind: Literal["split", "merged"]
    ids: list[str]
    names: list[str | None]
    explanation: str = ""
    """Why the model decided so. The page shows it under the pair."""


@dataclass(frozen=True)
class Outcome:
    precision: float
    recall: float
    f1: float
    mistakes: list[Mistake]


@dataclass(frozen=True)
class Case:
    id: str
    records: int
    names: list[tuple[str, int]]
    other_names: int
    costars: list[tuple[str, int]]
    outcomes: list[Outcome]
    """One for each of the contest's results."""


def describe_cases(contest: Contest, entity_ids: pa.Array, record_ids: pa.Array, id_rank: Ints) -> list[Case]:
    """The largest wins of each result over each other. `id_rank` points into the sorted `record_ids`."""
    inherent = contest.inherent
    place = np.full(inherent.count, MOST_CASES)
    for result, other in permutations(contest.results, 2):
        won = wins(result, other)[:MOST_CASES]
        place[won] = np.minimum(place[won], np.arange(len(won)))
    chosen = np.argsort(place, kind="stable")[: min(MOST_CASES, int(np.sum(place < MOST_CASES)))]
    witness = _Witness(contest, record_ids, id_rank)
    outcomes = [witness.outcomes(result, chosen) for result in contest.results]
    return [
        Case(
            entity_ids[entity].as_py(),
            int(inherent.sizes[entity]),
            witness.names(entity),
            max(0, len(inherent.names.of(entity)) - MOST_NAMES),
            witness.costars(entity),
            list(by_result),
        )
        for entity, *by_result in zip(chosen.tolist(), *outcomes, strict=True)
    ]


class _Witness:
    """Looks up one entity at a time. Records are numbered by id, so the row order does not matter."""

    def __init__(self, contest: Contest, record_ids: pa.Array, id_rank: Ints) -> None:
        self.inherent, self.record_ids, self.id_rank = contest.inherent, record_ids, id_rank
        self.position = np.argsort(id_rank)
        self.truth = self.inherent.truth[self.position]
        self.records = group(self.inherent.truth, id_rank, self.inherent.count)

    def names(self, entity: int) -> list[tuple[str, int]]:
        names = self.inherent.references.name[self.position[self.records.of(entity)]]
        return [(self._text(name) or "", uses) for name, uses in _commonest(names[names >= 0])]

    def costars(self, entity: int) -> list[tuple[str, int]]:
        casts = [self.inherent.casts.of(event) for event in self.inherent.events.of(entity)[:MOST_EVENTS]]
        people = np.concatenate([[entity], *casts])
        commonest = _commonest(people[people != entity])
        return [(self._text(self.inherent.usual_name[person]) or "", shared) for person, shared in commonest]

    def outcomes(self, result: Result, entities: Ints) -> list[Outcome]:
        clusters = result.entry.clusters[self.position]
        members = group(result.entry.clusters, self.id_rank, int(clusters.max()) + 1)
        scores = np.column_stack([result.tally.precision, result.tally.recall, result.tally.f1])[entities]
        outcomes = []
        for entity, (precision, recall, f1) in zip(entities.tolist(), scores.round(6).tolist(), strict=True):
            own = self.records.of(entity)
            mistakes = []
            pieces = np.where(clusters[own] < 0, -1 - own, clusters[own])
            _, firsts, sizes = np.unique(pieces, return_index=True, return_counts=True)
            if len(firsts) > 1:
                mistakes.append(self._mistake("split", *own[firsts[np.lexsort((firsts, -sizes))[:2]]]))
            if result.tally.false_pairs[entity]:
                mixed = np.concatenate([members.of(c) for c in np.unique(clusters[own]) if c >= 0])
                strangers = mixed[self.truth[mixed] != entity]
                stranger = strangers[np.argmax(self.truth[strangers] >= 0)]
                mistakes.append(
                    self._mistake("merged", own[clusters[own] == clusters[stranger]][0], stranger)
                )
            outcomes.append(Outcome(precision, recall, f1, mistakes))
        return outcomes

    def _mistake(self, kind: Literal["split", "merged"], *pair: int) -> Mistake:
        names = [self._text(self.inherent.references.name[self.position[record]]) for record in pair]
        return Mistake(kind, [self.record_ids[record].as_py() for record in pair], names)

    def _text(self, name: int) -> str | None:
        return None if name < 0 else str(self.inherent.references.names[name].as_py())


def _commonest(values: Ints) -> list[tuple[int, int]]:
    distinct, counts = np.unique(values, return_counts=True)
    return [(int(distinct[i]), int(counts[i])) for i in np.argsort(-counts, kind="stable")[:MOST_NAMES]]
