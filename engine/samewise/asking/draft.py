"""The clusters between two full runs, solved again just where an answer touches them."""

from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage

from samewise.arrays import Floats, Ints
from samewise.asking.knowledge import Knowledge
from samewise.clustering.partitions import Affinities, correlate
from samewise.graphs import Graph, Partition
from samewise.margins import Margins

MOST_GROUPS = 500
"""The most groups of one cluster among which cuts are sought."""
MOST_CUTS = 30
UNPAIRED = 0.01
"""The margin against two groups that are not candidates."""


class Weighted(Graph):
    """One pass's candidates and their margins."""

    def __init__(self, solved: Margins) -> None:
        super().__init__(solved.pairs, len(solved.groups))
        self.margins = solved.margins

    def among(self, groups: Ints) -> tuple[Ints, Floats]:
        """The pairs of candidates within sorted groups, as positions there, and their margins."""
        columns = self.between(groups, groups)
        return np.searchsorted(groups, self.pairs[:, columns]), self.margins[columns]


def cuts(graph: Weighted, groups: Ints) -> Iterator[tuple[Ints, Ints, Floats]]:
    """The two sides of each last step of average linkage on the groups, and the margins between them."""
    pairs, margins = graph.among(groups)
    if len(groups) > MOST_GROUPS:
        holds = np.bincount(pairs.ravel(), np.tile(margins, 2), len(groups))
        order = np.argsort(holds, kind="stable")
        yield from cuts(graph, np.sort(groups[np.r_[order[: MOST_GROUPS // 2], order[-MOST_GROUPS // 2 :]]]))
    elif len(groups) > 1:
        matrix = np.full((len(groups), len(groups)), np.nan)
        matrix[pairs[0], pairs[1]] = matrix[pairs[1], pairs[0]] = margins
        likeness = np.nan_to_num(matrix[np.triu_indices(len(groups), 1)])
        sides = [[position] for position in range(len(groups))]
        steps = linkage(likeness.max() - likeness, "average")[:, :2].astype(int).tolist()
        for left, right in steps:
            sides.append(sides[left] + sides[right])
        for left, right in steps[-MOST_CUTS:]:
            between = matrix[np.ix_(sides[left], sides[right])]
            yield groups[sides[left]], groups[sides[right]], between[~np.isnan(between)]


class Draft:
    """Correlation clustering on the last pass's margins, which is that pass's program if it is linear."""

    def __init__(self, last: Margins) -> None:
        self.graph = Weighted(last)
        self.groups = last.groups.copy()
        self.clusters = Partition(last.labels)

    def around(self, records: list[int]) -> Ints:
        """All the records in these records' clusters."""
        labels = np.unique(self.clusters.labels[records]).tolist()
        return np.sort(np.concatenate([self.clusters.part(label) for label in labels]))

    def detach(self, side: Ints) -> None:
        """Make a group of its own of some records of one group."""
        records = self.around([side[0]])
        rest = np.setdiff1d(records[self.groups[records] == self.groups[side[0]]], side)
        for part in side, rest:
            self.groups[part] = part.min(initial=len(self.groups))

    def solve(self, records: Ints, knowledge: Knowledge) -> None:
        """Cluster again the sorted records of some whole clusters, under the answers about them."""
        groups, positions = np.unique(self.groups[records], return_inverse=True)
        place = dict(zip(records.tolist(), positions.tolist(), strict=True))
        together = [(place[r], place.get(knowledge.class_of(r)[0], place[r])) for r in place]
        apart = [
            (place[r], place[enemy]) for r in place for enemy in knowledge.enemies_of(r) if enemy in place
        ]
        pairs, margins = self.graph.among(groups)
        labels = correlate(
            Affinities(np.ones(len(groups)), pairs, 0.5 + margins, 0.5 - UNPAIRED),
            *(np.array(listed, np.int64).reshape(-1, 2).T for listed in (together, apart)),
        )
        self.clusters.relabel(records, labels[positions])
