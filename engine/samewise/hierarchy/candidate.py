"""HierER's candidate hierarchy, built from similarities alone: Algorithms 1 and 2 of Galhotra et al."""

import math
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from samewise.arrays import Bools, Floats, Ints
from samewise.hierarchy.kernels import spread
from samewise.hierarchy.nodes import shuffled
from samewise.hierarchy.similarity import Graph
from samewise.scoring.trees import Tree

DEGREE = 2
"""The paper's α."""
DENSE = 200
"""The similarities among this many records or fewer are held as a full matrix."""


def similarity_hierarchy(graph: Graph) -> Tree:
    """Algorithm 1. Records stay in a shuffled order, so that the first few of any set are a random sample."""
    count = len(graph)
    order = np.argsort(shuffled(np.arange(count)))
    few = max(3, round(math.log2(count + 1)))
    parents: list[int] = []
    leaves = np.empty(count, np.int64)
    waiting: list[tuple[Ints, Any, int, tuple[float, float]]] = [
        (order, graph.matrix()[order][:, order], -1, (-math.inf, 0.0))
    ]
    while waiting:
        records, matrix, parent, above = waiting.pop()
        if len(records) == 1:
            leaves[records[0]] = len(parents)
            parents.append(parent)
            continue
        if isinstance(matrix, csr_array) and len(records) <= DENSE:
            matrix = matrix.toarray()
        side = greedy_partition(matrix) if len(records) <= few else robust_partition(matrix, 2 * few)
        cohesion = _cohesion(matrix[side][:, ~side])
        node = parent
        if not merge_internal(cohesion, above):
            node = len(parents)
            parents.append(parent)
        waiting += [(records[part], matrix[part][:, part], node, cohesion) for part in (side, ~side)]
    return Tree(np.array(parents), leaves)


def greedy_partition(matrix: Floats) -> Bools:
    """Two centres: the first record, and the one least like it. Every other record joins the nearer."""
    far = 1 + int(np.argmin(matrix[0, 1:]))
    side: Bools = matrix[far] > matrix[0]
    side[0], side[far] = False, True
    return side


def robust_partition(matrix: Any, sample: int) -> Bools:
    """Algorithm 2. A record that blocking paired with none of the sample follows its nearest neighbour."""
    count = matrix.shape[0]
    size = min(sample, (count + 1) // 2)
    rows = matrix[:size].toarray() if isinstance(matrix, csr_array) else matrix[:size]
    pairs, thirds = rows[:, :size], rows[:, size : 2 * size]
    wins = (pairs[:, :, None] > np.maximum(thirds[:, None], thirds[None])).sum(axis=2)
    inner = (wins > thirds.shape[1] / (2 * DEGREE)) | np.eye(size, dtype=bool)
    agrees = (inner == inner[0]).sum(axis=1) > size / 2
    if agrees.all():
        agrees = ~greedy_partition(pairs)
    first, second = np.flatnonzero(agrees), np.flatnonzero(~agrees)
    paired = min(len(first), len(second))
    votes = np.sign(rows[second[:paired]] - rows[first[:paired]]).sum(axis=0)
    votes[:size] = np.where(agrees, -1, 1)
    if not votes.all():
        sparse, source = csr_array(matrix), np.zeros(count, np.int64)
        starts, others = sparse.indptr.astype(np.int64), sparse.indices.astype(np.int32)
        reach = np.zeros(count)
        spread(starts, others, sparse.data, np.flatnonzero(votes), reach, source)
        if not reach.all():
            return _halves(sparse)
        votes = votes[source]
    side: Bools = votes > 0
    return side


def merge_internal(child: tuple[float, float], parent: tuple[float, float]) -> bool:
    """Two nodes are more likely one if the child's branches are not clearly more alike than the parent's."""
    return child[0] - parent[0] <= 2 * math.hypot(child[1], parent[1])


def _cohesion(across: Any) -> tuple[float, float]:
    """The mean similarity between two branches, and its standard error."""
    pairs = across.shape[0] * across.shape[1]
    mean = float(across.sum()) / pairs
    return mean, math.sqrt(max(0.0, float((across * across).sum()) / pairs - mean**2) / pairs)


def _halves(matrix: csr_array) -> Bools:
    """Part a graph that falls to pieces between its pieces."""
    from scipy.sparse.csgraph import connected_components

    count, pieces = connected_components(matrix, directed=False)
    side: Bools = pieces % 2 == 1 if count > 1 else np.arange(len(pieces)) % 2 == 1
    return side
