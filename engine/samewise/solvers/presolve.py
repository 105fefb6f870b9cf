"""A smaller program with the same optimum, and the way back from it."""

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.solvers.components import join
from samewise.solvers.reduced import Reduced
from samewise.solvers.reduction import FOLDED, IMPOSSIBLE, reduce
from samewise.solvers.terms import AT_MOST, EQUAL, SQUARED, Terms


class Presolve:
    """Reduces a program batch by batch. The first batch says which variables are tied or fixed."""

    def __init__(self, first: Terms, size: int) -> None:
        lengths = np.diff(first.starts)
        self._ties, self._roots = _tie(first, lengths, size)
        fixes, values = _fixes(first, lengths)
        fixed_roots, chosen = np.unique(self._roots[first.variables[first.starts[fixes]]], return_index=True)
        self._fixes = fixes[chosen]

        fixed = np.full(size, np.nan)
        fixed[fixed_roots] = values[chosen]
        self.kept = np.flatnonzero((self._roots == np.arange(size)) & np.isnan(fixed))
        """The variable of the whole program that stands for each reduced one."""
        columns = np.full(size, -1, np.int32)
        columns[self.kept] = np.arange(len(self.kept))
        self.columns, self.fixed = columns[self._roots], fixed[self._roots]
        """For each variable of the whole program, its reduced one or -1, and its fixed value."""

        self.batches: list[Terms] = []
        self.fates: Ints = np.empty(0, np.int32)
        self.reduced = Reduced.blank(0, 0, np.zeros(len(self.kept)), np.zeros(len(self.kept)))
        self.constant = 0.0
        self.add(first)

    def add(self, batch: Terms) -> None:
        """Equal terms are violated together, so it is enough to add them up within a batch."""
        self.reduced, fates, constant = reduce(batch, self.columns, self.fixed, self.reduced)
        self.batches.append(batch)
        self.fates = np.append(self.fates, fates)
        self.constant += constant

    @property
    def impossible(self) -> bool:
        """Whether some hard term cannot hold, given the ties and fixes."""
        return bool(np.any(self.fates == IMPOSSIBLE))

    def values(self, z: Floats) -> Floats:
        return np.where(self.columns >= 0, np.append(z, 0.0)[self.columns], self.fixed)

    def by_row(self, multipliers: Floats) -> Floats:
        """The rows' multipliers, from the terms'."""
        terms, rows, signs = self._in_rows()
        sums = np.bincount(rows, signs * multipliers[terms], len(self.reduced.offsets))
        return self.reduced.feasible_multipliers(sums.astype(np.float64))

    def by_term(self, terms: Terms, values: Floats, multipliers: Floats) -> Floats:
        """The terms' multipliers, from the rows'. A folded term's is its slope."""
        slopes = terms.weights * np.where(terms.kinds == SQUARED, 2 * terms.distances(values), 1.0)
        return self._balanced(terms, np.where(self.fates == FOLDED, slopes, self._shared(terms, multipliers)))

    def ray_by_term(self, terms: Terms, ray: Floats) -> Floats:
        """A proof of infeasibility, from the rows' or from the first term that cannot hold at all."""
        if not self.impossible:
            return self._balanced(terms, self._shared(terms, ray))
        ray, index = np.zeros(len(terms)), np.flatnonzero(self.fates == IMPOSSIBLE)[:1]
        term, anywhere = terms.take(index), self.values(np.zeros(len(self.kept)))
        ray[index] = np.sign(term.coefficients @ anywhere[term.variables] + term.offsets)
        return self._balanced(terms, ray)

    def _in_rows(self) -> tuple[Ints, Ints, Ints]:
        terms = np.flatnonzero(self.fates >= 0)
        return terms, self.fates[terms] // 2, 1 - 2 * (self.fates[terms] % 2)

    def _shared(self, terms: Terms, multipliers: Floats) -> Floats:
        """A row's multiplier goes, in proportion to weight, to those of its terms that push that way."""
        indexes, rows, signs = self._in_rows()
        kinds, whole = terms.kinds[indexes], signs * multipliers[rows]
        shares = np.where(kinds <= SQUARED, terms.weights[indexes], 1.0) * ((whole >= 0) | (kinds == EQUAL))
        totals = np.bincount(rows, shares)[rows]
        shared = np.zeros(len(terms))
        shared[indexes] = whole * shares / np.where(totals > 0, totals, 1.0)
        return shared

    def _balanced(self, terms: Terms, multipliers: Floats) -> Floats:
        """With the multipliers of fixes and ties, which cancel the forces on the variables they removed."""
        if not len(self._fixes) + len(self._ties):
            return multipliers
        from scipy.sparse.linalg import spsolve

        matrix, entries = terms.matrix(len(self._roots)), terms.starts[self._fixes]
        totals = np.bincount(self._roots, matrix.T @ multipliers)
        holds = -totals[self._roots[terms.variables[entries]]] / terms.coefficients[entries]
        multipliers[self._fixes] = np.where(terms.kinds[self._fixes] == EQUAL, holds, np.maximum(holds, 0.0))
        if len(self._ties):
            tied = np.flatnonzero(self._roots != np.arange(len(self._roots)))
            multipliers[self._ties] = spsolve(matrix[self._ties][:, tied].T, -(matrix.T @ multipliers)[tied])
        return multipliers


def may_tie_or_fix(terms: Terms) -> Terms:
    """The only terms that can remove a variable."""
    lengths = np.diff(terms.starts)
    unary, binary = (terms.kinds >= AT_MOST) & (lengths == 1), (terms.kinds == EQUAL) & (lengths == 2)
    return terms.take(np.flatnonzero(unary | binary))


def _tie(terms: Terms, lengths: Ints, size: int) -> tuple[Ints, Ints]:
    """A spanning forest of the terms that say x = y, and the first variable of each variable's tree."""
    rows = np.flatnonzero((terms.kinds == EQUAL) & (lengths == 2) & (terms.offsets == 0))
    left, right = terms.coefficients[terms.starts[rows]], terms.coefficients[terms.starts[rows] + 1]
    rows = rows[(left == -right) & (left != 0)]
    pairs = terms.variables[terms.starts[rows, None] + np.arange(2)].astype(np.uint32).ravel()
    joining, roots = np.ones(len(rows), bool), np.arange(size)
    join(np.arange(0, len(pairs) + 1, 2, dtype=np.uint32), pairs, joining, roots)
    return rows[joining], roots


def _fixes(terms: Terms, lengths: Ints) -> tuple[Ints, Floats]:
    """The hard terms that leave their one variable one value, and those values."""
    rows = np.flatnonzero((terms.kinds >= AT_MOST) & (lengths == 1))
    rows = rows[terms.coefficients[terms.starts[rows]] != 0]
    slopes = terms.coefficients[terms.starts[rows]]
    values = 0.0 - terms.offsets[rows] / slopes
    fixing = np.where(terms.kinds[rows] == EQUAL, (values >= 0) & (values <= 1), values == (slopes < 0))
    return rows[fixing], values[fixing]
