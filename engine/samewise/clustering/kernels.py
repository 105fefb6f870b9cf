"""The two loops of clustering."""

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.jit import kernel

MOST_SWEEPS = 100


@kernel
def join_in_order(parents: Ints, left: Ints, right: Ints, heads: Ints, links: Ints, enemies: Ints) -> None:
    """Union each pair in turn unless that would join two enemies, leaving each node's least companion.

    A node's enemies are a linked list: `heads[node]` and `links[entry]` give entries of `enemies`, or -1.
    """
    tails, lengths = heads.copy(), np.zeros(len(parents), np.int64)
    for node in range(len(parents)):
        entry = heads[node]
        while entry >= 0:
            tails[node], entry = entry, links[entry]
            lengths[node] += 1

    def root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for pair in range(len(left)):
        a, b = root(left[pair]), root(right[pair])
        if a == b:
            continue
        few, many = (a, b) if lengths[a] <= lengths[b] else (b, a)
        entry = heads[few]
        while entry >= 0 and root(enemies[entry]) != many:
            entry = links[entry]
        if entry < 0:
            if heads[few] >= 0:
                links[tails[many]], tails[many] = heads[few], tails[few]
            least = min(a, b)
            parents[max(a, b)] = least
            heads[least], tails[least], lengths[least] = heads[many], tails[many], lengths[a] + lengths[b]
    for node in range(len(parents)):
        parents[node] = parents[parents[node]]


@kernel
def move_nodes(
    starts: Ints, others: Ints, gains: Floats, sizes: Floats, repulsion: float, labels: Ints
) -> int:
    """Move each node to the cluster, or the solitude, that gains most, until none does. Returns the moves.

    Being in a cluster gains a node its edges into it, less `repulsion` times the product of their sizes.
    """
    count = len(labels)
    totals, pull = np.zeros(count), np.zeros(count)
    for node in range(count):
        totals[labels[node]] += sizes[node]
    unused, spare = np.empty(count, np.int64), 0
    for label in range(count):
        if totals[label] == 0:
            unused[spare] = label
            spare += 1
    moves = 0
    for _ in range(MOST_SWEEPS):
        before = moves
        for node in range(count):
            own, size = labels[node], sizes[node]
            for edge in range(starts[node], starts[node + 1]):
                pull[labels[others[edge]]] += gains[edge]
            best, most = own, pull[own] - repulsion * size * (totals[own] - size)
            if most < -1e-6:
                best, most = -1, 0.0
            for edge in range(starts[node], starts[node + 1]):
                label = labels[others[edge]]
                gain = pull[label] - repulsion * size * totals[label]
                if label != own and gain > most + 1e-6 + 1e-9 * abs(most):
                    best, most = label, gain
            for edge in range(starts[node], starts[node + 1]):
                pull[labels[others[edge]]] = 0.0
            if best == own:
                continue
            if best < 0:
                spare -= 1
                best = unused[spare]
            totals[own] -= size
            totals[best] += size
            labels[node] = best
            moves += 1
            if totals[own] == 0:
                unused[spare] = own
                spare += 1
        if moves == before:
            break
    return moves
