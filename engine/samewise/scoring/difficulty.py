"""How hard each true entity is to resolve, whatever the algorithm (chapter 4 of the Sandia report)."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np

from samewise.arrays import Bools, Floats, Ints
from samewise.errors import InputError
from samewise.evidence.close import close_pairs
from samewise.jit import in_threads, thread_count
from samewise.progress import log
from samewise.scoring import kernels
from samewise.scoring.columns import Columns
from samewise.scoring.lists import Lists, group
from samewise.scoring.quality import Tally, pairs_among, ratio, summarise
from samewise.scoring.references import References

WEIGHT_UNIT = 1 << 20
"""Lures are weighed in whole multiples of 1 / WEIGHT_UNIT, so that their sum does not depend on its order."""


@dataclass(frozen=True)
class Parameters:
    distance: int = 2
    """ε: names are close within this edit distance."""
    delta: int = 1000
    """Δ: the most events of an entity, and the most entities of an event, that are followed."""
    neighbour_share: float = 0.1
    """A neighbour is in at least this share of an entity's events, and in at least two."""

    def __post_init__(self) -> None:
        if self.delta < 2:
            raise InputError(f"delta must be at least 2, but is {self.delta}.")
        if not 0 <= self.neighbour_share <= 1:
            raise InputError(f"The neighbour share must be between 0 and 1, but is {self.neighbour_share}.")


@dataclass(frozen=True)
class Neighbours:
    """For each entity: how many neighbours it has, and the most frequent ones."""

    count: Ints
    best: Ints
    shared_events: Ints
    """0 where `best` has no entry."""


class Difficulty:
    """The measures of each labelled entity, worked out on first use. NaN marks what Δ made us skip.

    An unlabelled reference counts only as a co-star, and stands for one person per name.
    """

    def __init__(self, references: References, truth: Ints, parameters: Parameters) -> None:
        self.references, self.truth, self.parameters = references, truth, parameters
        self.count = int(truth.max()) + 1
        self.sizes = np.bincount(truth[truth >= 0])
        self.names = group(truth, references.name, self.count)
        self._event_count = int(references.event.max()) + 1

    @cached_property
    def identifying_attribute(self) -> Floats:
        """The share of the entity's pairs of references whose names are close."""
        return ratio(self._close_pairs[0], pairs_among(self.sizes))

    @cached_property
    def inherent_precision(self) -> Floats:
        """Of the close pairs that touch the entity, the share that lie within it."""
        within, across = self._close_pairs
        return ratio(within, within + across)

    @cached_property
    def identifying_relationship(self) -> Floats:
        """The share of the entity's pairs of events that a second entity is in too."""
        log.info("counting identifying relationships")
        people = self.events.owners
        people[self.events.lengths[people] > self.parameters.delta] = -1
        casts = group(self.events.items, people, self._event_count)
        found = _summed(partial(kernels.count_identifying_pairs, self.events, casts))[: self.count]
        return np.where(self.skipped, np.nan, ratio(found, pairs_among(self.event_counts), empty=0))

    def inherent_recall(self, level: int = 1) -> Floats:
        """a + (1 − a) × r × min(1, Σ share × the neighbour's recall one level down), where level 0 is a."""
        recall = self._level_one
        for _ in range(level - 1):
            recall = self._level_above(recall)
        return np.where(self.skipped & (self.identifying_attribute < 1), np.nan, recall[: self.count])

    @cached_property
    def _level_one(self) -> Floats:
        stand_ins = np.ones(len(self.events.lengths) - self.count)
        return self._level_above(np.append(self.identifying_attribute, stand_ins))

    def _level_above(self, below: Floats) -> Floats:
        a, r = self.identifying_attribute, self.identifying_relationship
        helped = np.flatnonzero((a < 1) & (r > 0))
        support = self._visit(helped, below, kept=0)[0]
        recall = below.copy()
        recall[helped] = a[helped] + (1 - a[helped]) * r[helped] * np.minimum(support, 1)
        return recall

    @cached_property
    def hard(self) -> Bools:
        """Whether closeness of names alone gets the entity wrong."""
        return (self.identifying_attribute < 1) | (self.inherent_precision < 1)

    @cached_property
    def level_one_recall(self) -> Floats:
        return self.inherent_recall(1)

    @property
    def groups(self) -> dict[str, Bools]:
        """The kinds of entity that are also scored on their own."""
        return {"hard": self.hard, "several_names": self.names.lengths > 1}

    def summarise(self, result: Tally) -> dict[str, Any]:
        """A clustering's scores over all entities, and over each of the `groups`."""
        sums = result.sums(self.level_one_recall)
        return {**summarise(sums), **{name: summarise(sums, among) for name, among in self.groups.items()}}

    def columns(self) -> Columns:
        """What to show beside an entity's actual scores."""
        return {
            "names": self.names.lengths,
            "inherent_recall": self.level_one_recall,
            "inherent_precision": self.inherent_precision,
            "hard": self.hard,
        }

    def neighbours(self, kept: int) -> Neighbours:
        log.info("finding neighbours")
        wanted = np.flatnonzero(~self.skipped & (self.event_counts > 1))
        found = self._visit(wanted, np.zeros(len(self.events.lengths)), kept)[1:]
        columns = [np.zeros((self.count, *column.shape[1:]), np.int32) for column in found]
        for whole, column in zip(columns, found, strict=True):
            whole[wanted] = column
        return Neighbours(*columns)

    @cached_property
    def relational_ambiguity(self) -> Floats:
        """L / (1 + L), where L is the weight of the entity's lures.

        A lure is one of the entity's names and a close name of another entity, beside one co-star name in
        different events. It weighs 1 / log2 of the number of that co-star name's events.
        """
        log.info("weighing relational ambiguity")
        references, delta = self.references, self.parameters.delta
        name_count, close = len(references.names), self._close
        event = np.where(np.append(self.crowded, True)[references.event], -1, references.event)
        events = group(references.name, event, name_count)
        spread = events.lengths
        weights = np.where((spread > 1) & (spread <= delta), WEIGHT_UNIT / np.log2(np.maximum(spread, 2)), 0)

        # Only a name that two entities bear, or that is close to another, can be in a lure.
        rivalled = np.bincount(self.names.items, minlength=name_count + 1) > 1
        rivalled[close.items] = rivalled[np.flatnonzero(close.lengths)] = True
        chosen = np.flatnonzero(rivalled[references.name] & (self.truth >= 0))
        casts = group(event[chosen], chosen, self._event_count)
        roles = np.column_stack([references.name[casts.items], self.truth[casts.items]])
        graph = events, casts.starts, roles, close, weights.astype(np.int64), self.count
        lures = _summed(partial(kernels.weigh_lures, *graph))
        return lures / (WEIGHT_UNIT + lures)

    @cached_property
    def events(self) -> Lists:
        """The events of each entity, and then of each name's unlabelled references."""
        name = self.references.name
        stand_in = np.where(name < 0, -1, self.count + name)
        people = np.where(self.truth < 0, stand_in, self.truth)
        return group(people, self.references.event, max(self.count, int(people.max()) + 1))

    @cached_property
    def usual_name(self) -> Ints:
        """The most frequent name of each entity, and then of each stand-in; -1 if it has none."""
        names = self.names
        by_use = np.append(names.items[np.lexsort((-names.counts, names.owners))], -1)
        usual = np.where(names.lengths > 0, by_use[names.starts[:-1]], -1)
        return np.append(usual, np.arange(len(self.references.names)))

    @property
    def event_counts(self) -> Ints:
        return self.events.lengths[: self.count]

    @property
    def skipped(self) -> Bools:
        """The entities with more than Δ events."""
        return self.event_counts > self.parameters.delta

    @cached_property
    def crowded(self) -> Bools:
        """The events with more than Δ entities, which make no neighbours and no lures."""
        return np.bincount(self.events.items, minlength=self._event_count) > self.parameters.delta

    @cached_property
    def _close(self) -> Lists:
        """Each pair of close names once, under the rarer, whose list is then read less often."""
        log.info("finding close names")
        names, name = self.references.names, self.references.name
        first, second, _ = close_pairs(names, self.parameters.distance)
        uses = np.bincount(name[name >= 0], minlength=len(names)).astype(np.int32)
        turned = uses[first] > uses[second]
        return group(np.where(turned, second, first), np.where(turned, first, second), len(names))

    @cached_property
    def _close_pairs(self) -> tuple[Ints, Ints]:
        return kernels.count_close_pairs(self.names, self._close)

    @cached_property
    def casts(self) -> Lists:
        """The entities and stand-ins of each event that is not crowded."""
        event = self.events.items
        return group(np.where(self.crowded[event], -1, event), self.events.owners, self._event_count)

    def _visit(self, wanted: Ints, values: Floats, kept: int) -> list[np.ndarray]:
        events, casts, share = self.events, self.casts, float(self.parameters.neighbour_share)
        parts = in_threads(
            lambda some: kernels.visit_neighbours(events, casts, some, share, values, kept),
            np.array_split(wanted, 4 * thread_count()),
        )
        return [np.concatenate(columns) for columns in zip(*parts, strict=True)]


def _summed(count: Callable[[int, int], Ints]) -> Ints:
    parts = thread_count()
    total: Ints = np.sum(in_threads(lambda part: count(part, parts), range(parts)), axis=0)
    return total
