"""How firmly a run decided. A linear model's solved values are mostly 0 or 1, so they cannot tell."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.evidence.columns import pair_numbers
from samewise.grounding import Grounding
from samewise.grounding.assembly import Batch
from samewise.solvers.terms import AT_MOST, EQUAL, SQUARED
from samewise.workers import Kept

CERTAIN = 1e6
"""The weight given to a hard rule on one pair."""


@dataclass(frozen=True)
class Margins:
    """One pass. Groups and clusters are named by their first nodes."""

    groups: Ints
    """Each node's group before the pass."""
    labels: Ints
    """Each node's cluster after it."""
    pairs: Ints
    """Two rows of groups: the candidates."""
    margins: Floats
    """What the weighted rules save if a pair is together and not apart, with all other values as solved."""

    @staticmethod
    def of(grounding: Grounding, values: Floats, labels: Ints) -> Margins:
        workers = grounding.facts.workers
        savings = partial(_savings, workers.scratch.keep(values))
        margins = sum(workers.map(savings, workers.dealt(grounding.batches)), np.zeros(len(values)))
        pairs = grounding.unknowns.node_pairs()
        own = pairs[0] >= 0
        return Margins(
            grounding.facts.labels(), labels, pairs[:, own].astype(np.int32), margins[own].round(3)
        )

    def holds(self) -> tuple[Ints, Floats]:
        """The groups that have candidates in their own cluster, and their summed margins with those."""
        inside = self.labels[self.pairs[0]] == self.labels[self.pairs[1]]
        ends = self.pairs[:, inside].ravel()
        held = np.flatnonzero(np.bincount(ends))
        return held, np.bincount(ends, np.tile(self.margins[inside], 2))[held].astype(np.float64)

    def across(self) -> tuple[Ints, Floats]:
        """The two clusters, the lesser first, and the margin of each pair of candidates that ended apart."""
        clusters = np.sort(self.labels[self.pairs], axis=0)
        apart = clusters[0] != clusters[1]
        return clusters[:, apart], self.margins[apart]

    def first(self, count: int) -> Margins:
        """What concerns the first entity, which has `count` records."""
        own = self.pairs[0] < count
        return Margins(self.groups[:count], self.labels[:count], self.pairs[:, own], self.margins[own])


def _savings(kept: Kept[Floats], batches: Sequence[Batch]) -> Floats:
    values = kept.load()
    margins = np.zeros(len(values))
    for batch in batches:
        terms = batch.scaled()
        lengths = np.diff(terms.starts)
        if not len(terms) or (terms.kinds[0] >= AT_MOST and lengths.min() > 1):
            continue
        parts = terms.coefficients * values[terms.variables]
        apart = np.repeat(terms.row_sums(parts) + terms.offsets, lengths) - parts
        ends = np.stack([apart, apart + terms.coefficients])
        costs = np.abs(ends) if terms.kinds[0] == EQUAL else np.maximum(ends, 0)
        costs **= 2 if terms.kinds[0] == SQUARED else 1
        weights = terms.weights if batch.rule.weight else CERTAIN * (lengths == 1)
        savings = np.repeat(weights, lengths) * (costs[0] - costs[1])
        margins += np.bincount(terms.variables, savings, len(values))
    return margins


def confidences(passes: list[Margins]) -> Floats:
    """For each node, the logistic function of the narrowest margin in any decision on its final cluster."""
    labels = passes[-1].labels
    narrowest = np.full(len(labels), np.inf)
    for one in passes:
        groups, holds = one.holds()
        np.minimum.at(narrowest, labels[groups], holds)
    rivals, margins = passes[-1].across()
    _, index = np.unique(pair_numbers(*rivals), return_inverse=True)
    np.minimum.at(narrowest, rivals.ravel(), np.tile(-np.bincount(index, margins)[index], 2))
    return logistic(narrowest[labels])


def logistic(log_odds: Floats) -> Floats:
    chances: Floats = 0.5 + 0.5 * np.tanh(log_odds / 2)
    return chances
