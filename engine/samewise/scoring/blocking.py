"""How many true matches survive blocking."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from samewise.arrays import Ints


@dataclass(frozen=True)
class BlockingRecall:
    true_pairs: int
    paired: int
    """True pairs that were merged or are candidates."""
    reachable: int
    """True pairs that a chain of such pairs links."""
    wrongly_merged: int
    lost: Ints
    """Two rows of records: for each entity that no chain makes whole, a pair from two of its parts."""


def blocking_recall(groups: Ints, candidates: Ints, truth: Ints) -> BlockingRecall:
    """`candidates` has two rows of groups, each pair once. A record whose truth is -1 is unlabelled."""
    labelled = np.flatnonzero(truth >= 0)
    # A cell is the records of one entity in one group.
    cells, firsts, sizes = np.unique(
        np.stack([groups[labelled], truth[labelled]]), axis=1, return_index=True, return_counts=True
    )
    numbers = csr_array((np.arange(1, len(sizes) + 1), tuple(cells)), (len(groups), truth.max() + 1))
    left, right = numbers[candidates[0]], numbers[candidates[1]]
    a, b = left.multiply(right > 0).tocsr().data - 1, right.multiply(left > 0).tocsr().data - 1
    _, parts = connected_components(coo_array((np.ones(len(a)), (a, b)), (len(sizes),) * 2), directed=False)
    heads = np.unique(parts, return_index=True)[1]
    heads = heads[np.argsort(cells[1, heads], kind="stable")]
    torn = np.flatnonzero(np.diff(cells[1, heads]) == 0)
    torn = torn[np.unique(cells[1, heads[torn]], return_index=True)[1]]
    return BlockingRecall(
        true_pairs=_pairs(np.bincount(cells[1], sizes)),
        paired=_pairs(sizes) + int(sizes[a] @ sizes[b]),
        reachable=_pairs(np.bincount(parts, sizes)),
        wrongly_merged=_pairs(np.bincount(cells[0], sizes)) - _pairs(sizes),
        lost=labelled[firsts[np.stack([heads[torn], heads[torn + 1]])]],
    )


def _pairs(sizes: np.ndarray) -> int:
    return int(sizes @ (sizes - 1)) // 2
