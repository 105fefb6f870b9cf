"""Making a clustering obey hard rules, which are too many to list and so are added as they are broken."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from samewise.arrays import Bools, Floats, Ints
from samewise.clustering.demands import Demands
from samewise.clustering.partitions import Pairs, connect
from samewise.errors import SolverError
from samewise.grounding.assembly import least_distances
from samewise.minimal import minimal_conflict
from samewise.solvers.terms import Terms

MOST_REPAIRS = 1000
SLACK = 1e-6
INFEASIBLE = 2
"""The status that `milp` gives."""

Gains = Callable[[Pairs], Floats]


class Impossible(Exception):
    """Holds demands that no clustering meets, though one meets all but any one of them."""

    def __init__(self, demands: Demands) -> None:
        self.demands = demands


def obey(
    cluster: Callable[[Pairs, Pairs], Ints], broken: Callable[[Ints], Demands], gains: Gains, known: Demands
) -> Ints:
    """Labels for which nothing is `broken`. `cluster` takes the pairs to keep together and apart."""
    for _ in range(MOST_REPAIRS):
        decided = _decide(known, gains)
        if decided is None:
            raise Impossible(known.take(minimal_conflict(np.arange(len(known)), partial(_can_meet, known))))
        labels = cluster(*decided)
        if not len(found := broken(labels)):
            return labels
        known = Demands.concatenate([known, found])
    raise SolverError(f"The clusters still broke a hard rule after {MOST_REPAIRS} repairs.")


def _can_meet(demands: Demands, rows: Ints) -> bool:
    return _decide(demands.take(rows), lambda pairs: np.zeros(pairs.shape[1])) is not None


def _decide(demands: Demands, gains: Gains) -> tuple[Pairs, Pairs] | None:
    """Pairs to keep together and apart so that every demand is met, or None if they cannot be."""
    terms = demands.terms
    pairs = np.stack([demands.left, demands.right])[:, terms.variables]
    lengths = np.diff(terms.starts)
    lowest = least_distances(terms)
    forced = np.repeat(lowest, lengths) + np.abs(terms.coefficients) > SLACK
    together, apart = forced & (terms.coefficients < 0), forced & (terms.coefficients > 0)
    nodes, local = np.unique(pairs, return_inverse=True)
    joined = connect(len(nodes), local[:, together])[local]
    if (lowest > SLACK).any() or (apart & (joined[0] == joined[1])).any():
        return None
    if not forced.all():
        chosen = _choose(replace(terms, variables=np.arange(len(forced))), joined, apart, gains(pairs))
        if chosen is None:
            return None
        together = chosen
    return pairs[:, together], pairs[:, ~together]


def _choose(terms: Terms, pairs: Pairs, apart: Bools, gains: Floats) -> Bools | None:
    """Which pairs to join for the most gain: an integer program, with transitivity added where it fails."""
    from scipy.optimize import Bounds, LinearConstraint, milp
    from scipy.sparse import csr_array, vstack
    from scipy.sparse.csgraph import breadth_first_order

    distinct, index = np.unique(np.sort(pairs, axis=0), axis=1, return_inverse=True)
    size, count = distinct.shape[1], int(pairs.max()) + 1
    number = {(a, b): i for i, (a, b) in enumerate(distinct.T.tolist())}
    costs = -np.bincount(index, gains, size) / np.bincount(index, minlength=size)
    bounds = Bounds(distinct[0] == distinct[1], np.bincount(index, apart, size) == 0)
    rows = [csr_array((terms.coefficients, index, terms.starts), (len(terms), size), copy=True)]
    rows[0].sum_duplicates()
    limits = list(SLACK - terms.offsets)
    while True:
        result = milp(
            costs, integrality=1, bounds=bounds, constraints=LinearConstraint(vstack(rows), ub=limits)
        )
        if result.status == INFEASIBLE:
            return None
        if not result.success:
            raise SolverError(f"The clusters could not be made to obey the hard rules: {result.message}")
        joined: Bools = result.x > 0.5
        labels = connect(count, distinct[:, joined])
        torn = np.flatnonzero(~joined & (labels[distinct[0]] == labels[distinct[1]]))
        if not len(torn):
            return joined[index]
        graph = csr_array((np.ones(joined.sum()), tuple(distinct[:, joined])), (count, count))
        for pair in torn:
            start, node = distinct[:, pair].tolist()
            _, previous = breadth_first_order(graph, start, directed=False)
            path = []
            while node != start:
                path.append(number[min(node, previous[node]), max(node, previous[node])])
                node = previous[node]
            rows.append(csr_array(([1.0] * len(path) + [-1.0], [*path, pair], [0, len(path) + 1]), (1, size)))
            limits.append(len(path) - 1)
