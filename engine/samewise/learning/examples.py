"""A ground program with some labelled variables, and the losses that weights incur on it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from samewise.arrays import Bools, Floats, Ints
from samewise.grounding import Grounding
from samewise.learning.weights import Weights, pulls
from samewise.solvers import FullProgram, Solution, Terms, solve
from samewise.solvers.terms import LINEAR

TOLERANCE = 1e-3
CLAMP = 1e3
"""The weight that holds a variable at its label. It is not hard, since labels may break a hard rule."""


@dataclass
class Example:
    """The connected parts of one pass that hold a label."""

    rules: Mapping[str, Terms]
    """Each weighted rule's terms, with its scale left out."""
    hard: Terms
    values: Floats
    labelled: Ints
    labels: Floats
    _free: Solution | None = None
    _clamped: Solution | None = None

    @staticmethod
    def of(grounding: Grounding, values: Floats, truth: Floats) -> Example:
        """`truth` is NaN where a variable has no label."""
        known = ~np.isnan(truth)
        grounding.violated_terms(np.where(known, truth, values))
        kept = _connected_to(known, grounding.first_terms())
        numbers = (np.cumsum(kept) - 1).astype(np.int32)
        parts: dict[str | None, list[Terms]] = {}
        for batch in grounding.batches:
            touching = batch.terms.row_sums(kept[batch.terms.variables].astype(np.float64))
            terms = batch.terms.take(np.flatnonzero(touching))
            if len(terms):
                name = batch.rule.name if batch.rule.weight else None
                parts.setdefault(name, []).append(replace(terms, variables=numbers[terms.variables]))
        rules = {name: Terms.concatenate(terms) for name, terms in parts.items() if name}
        hard = Terms.concatenate(parts.get(None, []))
        return Example(rules, hard, values[kept], numbers[known], truth[known])

    def features(self, names: list[str]) -> Floats:
        """Each rule's pull on each labelled variable, at a weight of 1."""
        table = np.zeros((len(self.labels), len(names)))
        for column, name in enumerate(names):
            if name in self.rules:
                table[:, column] = pulls(self.rules[name], self.values)[self.labelled]
        return table

    def gradient(self, weights: Weights, random: np.random.Generator) -> Floats:
        """The slope of the perturbed structured loss, for one draw of the noise.

        The loss is the least cost with the labels held, less the least cost without them, when each labelled
        variable's cost has logistic noise. If no rule links two variables, its mean is the logistic loss.
        """
        scaled = [replace(terms, weights=terms.weights * weights[name]) for name, terms in self.rules.items()]
        zeros = np.zeros(len(self.labels))
        noise = self._each(1.0, zeros, random.logistic(size=len(zeros)))
        clamps = [self._each(sign, -sign * self.labels, zeros + CLAMP) for sign in (1.0, -1.0)]
        self._free = self._solved([*scaled, self.hard, noise], self._free)
        self._clamped = self._solved([*scaled, self.hard, *clamps], self._clamped)
        held, free = self._clamped.values, self._free.values
        slopes = {name: terms.objective(held) - terms.objective(free) for name, terms in self.rules.items()}
        return np.array([slopes.get(name, 0.0) for name in weights])

    def _each(self, coefficient: float, offsets: Floats, weights: Floats) -> Terms:
        size = len(offsets)
        kinds = np.full(size, LINEAR, np.int8)
        return Terms(np.arange(size + 1), self.labelled, np.full(size, coefficient), offsets, weights, kinds)

    def _solved(self, parts: list[Terms], warm: Solution | None) -> Solution:
        return solve(FullProgram(Terms.concatenate(parts), self.values), tolerance=TOLERANCE, warm=warm)


def _connected_to(chosen: Bools, terms: Terms) -> Bools:
    firsts = terms.variables[np.repeat(terms.starts[:-1], np.diff(terms.starts))]
    links = coo_array((np.ones(len(firsts), np.bool_), (firsts, terms.variables)), (len(chosen),) * 2)
    parts = connected_components(links, directed=False)[1]
    return np.isin(parts, parts[chosen])
