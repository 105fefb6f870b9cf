"""The ground rules that pull on each variable of a solved pass."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.grounding import Grounding
from samewise.grounding.forms import AnyRule
from samewise.solvers import Solution

FAINTEST = 0.005


@dataclass(frozen=True)
class Pull:
    """One rule's ground rules that pull one variable one way."""

    rule: AnyRule
    strength: float
    """The sum of their multipliers times the variable's coefficient. Above 0 it pulls together."""
    beside: Ints
    """The other variables in the strongest of them."""


class Forces:
    def __init__(self, grounding: Grounding, solution: Solution) -> None:
        self.grounding, self.values = grounding, solution.values
        self._terms = terms = solution.terms
        rows = np.repeat(np.arange(len(terms)), np.diff(terms.starts))
        forces = -solution.multipliers[rows] * terms.coefficients
        acting = np.flatnonzero(forces)
        acting = acting[np.argsort(terms.variables[acting], kind="stable")]
        self._starts = np.searchsorted(terms.variables[acting], np.arange(len(self.values) + 1))
        self._rows, self._forces = rows[acting], forces[acting]
        self._batch_ends = np.cumsum([batch.size for batch in grounding.batches])

    def on(self, variable: int) -> list[Pull]:
        """From the strongest pull together to the strongest pull apart."""
        own = slice(self._starts[variable], self._starts[variable + 1])
        batches = np.searchsorted(self._batch_ends, self._rows[own], "right")
        acting: dict[tuple[int, bool], tuple[AnyRule, list[tuple[float, int]]]] = {}
        for batch, row, force in zip(batches, self._rows[own], self._forces[own], strict=True):
            rule = self.grounding.batches[batch].rule
            acting.setdefault((id(rule), force > 0), (rule, []))[1].append((force, row))
        pulls = []
        for rule, terms in acting.values():
            _, row = max(terms, key=lambda term: abs(term[0]))
            variables = self._terms.variables[self._terms.starts[row] : self._terms.starts[row + 1]]
            pulls.append(
                Pull(rule, float(sum(force for force, _ in terms)), variables[variables != variable])
            )
        return sorted((pull for pull in pulls if abs(pull.strength) >= FAINTEST), key=lambda p: -p.strength)


def cheapest_path(pairs: Ints, costs: Floats, start: int, end: int) -> list[tuple[int, int, int]]:
    """The two nodes and the column of `pairs` for each step. Of equal pairs the first counts."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    nodes, local = np.unique(np.append(np.sort(pairs, axis=0), [start, end]), return_inverse=True)
    (left, right), (source, target) = local[:-2].reshape(2, -1), local[-2:]
    keys, columns = np.unique(left * len(nodes) + right, return_index=True)
    graph = csr_array((costs[columns], (left[columns], right[columns])), (len(nodes), len(nodes)))
    _, following = dijkstra(graph, directed=False, indices=target, return_predecessors=True)
    path = [source]
    while following[path[-1]] >= 0:
        path.append(int(following[path[-1]]))
    return [
        (
            int(nodes[a]),
            int(nodes[b]),
            int(columns[np.searchsorted(keys, min(a, b) * len(nodes) + max(a, b))]),
        )
        for a, b in pairwise(path)
    ]
