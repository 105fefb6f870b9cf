"""What hard rules ask of a clustering."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.solvers.terms import AT_MOST, Terms


@dataclass(frozen=True)
class Demands:
    """Inequalities whose variables are pairs of nodes, 1 if the two are in one cluster and otherwise 0.

    The variables of `terms` index `left` and `right`. `rules` holds each inequality's rule, by its number.
    """

    terms: Terms
    left: Ints
    right: Ints
    rules: Ints

    def __len__(self) -> int:
        return len(self.terms)

    @staticmethod
    def any_flipped(rule: int, left: Ints, right: Ints, together: Sequence[bool]) -> Demands:
        """Each row's pairs, one to a column, may not all be as `together` has them."""
        size, width = left.shape
        coefficients: Floats = np.tile(np.where(together, 1.0, -1.0), size)
        offsets, kinds = np.full(size, 1.0 - sum(together)), np.full(size, AT_MOST, np.int8)
        terms = Terms(
            np.arange(size + 1) * width, np.arange(left.size), coefficients, offsets, np.ones(size), kinds
        )
        return Demands(terms, left.ravel(), right.ravel(), np.full(size, rule))

    @staticmethod
    def concatenate(parts: Sequence[Demands]) -> Demands:
        def joined(arrays: Sequence[Ints]) -> Ints:
            return np.concatenate([np.empty(0, np.int64), *arrays])

        left = joined([part.left[part.terms.variables] for part in parts])
        right = joined([part.right[part.terms.variables] for part in parts])
        terms = replace(Terms.concatenate([part.terms for part in parts]), variables=np.arange(len(left)))
        return Demands(terms, left, right, joined([part.rules for part in parts]))

    def take(self, rows: Ints) -> Demands:
        return Demands.concatenate([replace(self, terms=self.terms.take(rows), rules=self.rules[rows])])
