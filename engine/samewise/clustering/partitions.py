"""Two ways to part nodes into clusters. Both label each node with the least node of its cluster."""

from dataclasses import dataclass

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.clustering.kernels import join_in_order, move_nodes

Pairs = Ints
"""Two rows of nodes."""
NO_PAIRS: Pairs = np.empty((2, 0), np.int64)


def pair_keys(pairs: Pairs) -> Ints:
    """One number for each pair, whichever way round it is, that sorts as the pairs do."""
    keys: Ints = np.minimum(pairs[0], pairs[1], dtype=np.int64) << 32 | np.maximum(pairs[0], pairs[1])
    return keys


def connect(count: int, pairs: Pairs, apart: Pairs = NO_PAIRS) -> Ints:
    """Join the pairs in their order, passing over each that would bring a pair of `apart` together."""
    owners, enemies = apart.ravel(), apart[::-1].ravel()
    order = np.argsort(owners, kind="stable")
    owners, entries = owners[order], np.arange(len(order))
    opens = np.diff(owners, prepend=-1) != 0
    heads, links = np.full(count, -1), np.where(np.roll(opens, -1), -1, entries + 1)
    heads[owners[opens]] = entries[opens]
    labels = np.arange(count)
    left, right = np.ascontiguousarray(pairs, np.int64)
    join_in_order(labels, left, right, heads, links, enemies[order].astype(np.int64))
    return labels


@dataclass(frozen=True)
class Affinities:
    """Solved values between nodes that stand for `sizes` records each. Any other pair's is `unpaired`."""

    sizes: Floats
    pairs: Pairs
    """In sorted order, the lesser node first."""
    values: Floats
    unpaired: float

    def gains(self, pairs: Pairs) -> Floats:
        """What putting each pair in one cluster gains: its records' pairs times their value above a half."""
        wanted, known = pair_keys(pairs), pair_keys(self.pairs)
        found = np.where(np.isin(wanted, known), np.searchsorted(known, wanted), -1)
        gains: Floats = (np.append(self.values, self.unpaired)[found] - 0.5) * self.sizes[pairs].prod(axis=0)
        return gains


def correlate(affinities: Affinities, together: Pairs, apart: Pairs) -> Ints:
    """Clusters that no move of one node and no merger of two improves, in the sum of their pairs' gains."""
    joined = connect(len(affinities.sizes), together)
    attraction = (affinities.values - affinities.unpaired) * affinities.sizes[affinities.pairs].prod(axis=0)
    gains = np.concatenate([attraction, np.full(apart.shape[1], -np.inf)])
    pairs = joined[np.hstack([affinities.pairs, apart])]
    linked = np.zeros(len(joined), np.bool_)
    linked[pairs] = True
    nodes = np.flatnonzero(linked)
    sizes = np.bincount(joined, affinities.sizes)[nodes].astype(np.float64)
    labels = _improve((np.cumsum(linked) - 1)[pairs], gains, sizes, 0.5 - affinities.unpaired)
    least = np.arange(len(joined))
    _, firsts, inverse = np.unique(labels, return_index=True, return_inverse=True)
    least[nodes] = nodes[firsts][inverse]
    return least[joined]


def _improve(pairs: Pairs, gains: Floats, sizes: Floats, repulsion: float) -> Ints:
    labels = np.arange(len(sizes))
    graph = _adjacency(len(sizes), pairs, gains)
    while True:
        move_nodes(*graph, sizes, repulsion, labels)
        _, labels = np.unique(labels, return_inverse=True)
        totals = np.bincount(labels, sizes).astype(np.float64)
        merged = np.arange(len(totals))
        if not move_nodes(*_adjacency(len(totals), labels[pairs], gains), totals, repulsion, merged):
            return labels
        labels = merged[labels]


def _adjacency(count: int, pairs: Pairs, gains: Floats) -> tuple[Ints, Ints, Floats]:
    between = pairs[0] != pairs[1]
    pairs, gains = pairs[:, between], gains[between]
    order = np.argsort(pairs.ravel(), kind="stable")
    starts = np.concatenate([[0], np.cumsum(np.bincount(pairs.ravel(), minlength=count))])
    return starts, pairs[::-1].ravel()[order], np.tile(gains, 2)[order]
