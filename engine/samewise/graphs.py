"""Looking up one node's cluster or candidates without a pass over all nodes."""

import numpy as np

from samewise.arrays import Ints
from samewise.evidence.columns import spans


class Graph:
    """Pairs of nodes, which are known by their columns in `pairs`."""

    def __init__(self, pairs: Ints, count: int) -> None:
        self._order = np.argsort(pairs.ravel(), kind="stable")
        self._starts = np.searchsorted(pairs.ravel()[self._order], np.arange(count + 1))
        self.pairs = pairs

    def links(self, nodes: Ints) -> tuple[Ints, Ints, Ints]:
        """For each pair that one of the nodes is in: that node, the other one, and the column."""
        lengths = self._starts[nodes + 1] - self._starts[nodes]
        sides, columns = np.divmod(self._order[spans(self._starts[nodes], lengths)], self.pairs.shape[1])
        return np.repeat(nodes, lengths), self.pairs[1 - sides, columns], columns

    def between(self, some: Ints, others: Ints) -> Ints:
        """The columns, in order, of the pairs that have a node in each."""
        _, ends, columns = self.links(some)
        return np.unique(columns[np.isin(ends, others)])


class Partition:
    """Nodes' labels, each the first node of its part, with the parts at hand."""

    def __init__(self, labels: Ints) -> None:
        self.labels = labels.astype(np.int64)
        self.sizes = np.bincount(labels, minlength=len(labels))
        self._order, self._starts = np.argsort(labels, kind="stable"), np.cumsum(self.sizes) - self.sizes
        self._changed: dict[int, Ints] = {}

    def part(self, label: int) -> Ints:
        if label in self._changed:
            return self._changed[label]
        return self._order[self._starts[label] :][: self.sizes[label]]

    def relabel(self, nodes: Ints, keys: Ints) -> None:
        """Part sorted nodes, which make up whole parts, by their keys."""
        self.sizes[nodes] = 0
        for key in np.unique(keys):
            part = self._changed[int(nodes[keys == key][0])] = nodes[keys == key]
            self.labels[part], self.sizes[part[0]] = part[0], len(part)
