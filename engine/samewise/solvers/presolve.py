"""A smaller program with the same optimum, and the way back from it."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.jit import kernel
from samewise.solvers.components import join
from samewise.solvers.terms import AT_MOST, EQUAL, LINEAR, SQUARED, Terms

ROUNDING = 1e-9
"""A distance this small is the arithmetic's, not the program's."""
DROPPED, FOLDED, IMPOSSIBLE = -1, -2, -3
"""The fates of a term that has no row in the reduced program."""


@dataclass(frozen=True)
class Reduced:
    """Minimise the terms plus Σ cost·z + curvature·z²/2 plus a constant. No row is empty or repeats a variable."""

    terms: Terms
    cost: Floats
    curvature: Floats
    constant: float

    def arrays(self) -> tuple[Any, ...]:
        return (*_arrays(self.terms), self.cost, self.curvature)

    def multiplier_limits(self) -> tuple[Floats, Floats]:
        kinds = self.terms.kinds
        return np.where(kinds == EQUAL, -np.inf, 0.0), np.where(kinds == LINEAR, self.terms.weights, np.inf)


class Presolve:
    """Reduces a program batch by batch. The first batch says which variables are tied or fixed."""

    def __init__(self, first: Terms, start: Floats) -> None:
        lengths = np.diff(first.starts)
        self._ties, self._roots = _tie(first, lengths, len(start))
        fixes, values = _fixes(first, lengths)
        fixed_roots, chosen = np.unique(self._roots[first.variables[first.starts[fixes]]], return_index=True)
        self._fixes = fixes[chosen]

        fixed = np.full(len(start), np.nan)
        fixed[fixed_roots] = values[chosen]
        self.kept = np.flatnonzero((self._roots == np.arange(len(start))) & np.isnan(fixed))
        """The variable of the whole program that stands for each reduced one."""
        columns = np.full(len(start), -1, np.int32)
        columns[self.kept] = np.arange(len(self.kept))
        self._columns, self._fixed = columns[self._roots], fixed[self._roots]

        self.batches: list[Terms] = []
        self.fates = np.empty(0, np.int32)
        """For each term, its row in the reduced program, or why it has none."""
        self.reduced = Reduced(Terms.concatenate([]), np.zeros(len(self.kept)), np.zeros(len(self.kept)), 0.0)
        self.add(first)

    def add(self, batch: Terms) -> None:
        """Equal terms are violated together, so it is enough to add them up within a batch."""
        old = self.reduced
        cost, curvature = old.cost.copy(), old.curvature.copy()
        given = _arrays(batch)
        kept = tuple(np.zeros(len(array), array.dtype) for array in given)
        fates = np.empty(len(batch), np.int32)
        slots = np.full(1 << (3 * len(batch) // 2).bit_length(), -1, np.int32)
        count, constant = _reduce(given, self._columns, self._fixed, cost, curvature, kept, fates, slots)

        starts, variables, coefficients, *by_row = kept
        entries = starts[count]
        new = Terms(
            starts[: count + 1], variables[:entries], coefficients[:entries], *(a[:count] for a in by_row)
        )
        self.batches.append(batch)
        self.fates = np.concatenate([self.fates, np.where(fates >= 0, fates + len(old.terms), fates)])
        self.reduced = Reduced(Terms.concatenate([old.terms, new]), cost, curvature, old.constant + constant)

    def values(self, reduced_values: Floats) -> Floats:
        return np.where(self._columns >= 0, np.append(reduced_values, 0.0)[self._columns], self._fixed)

    def multipliers(self, terms: Terms, values: Floats, reduced_multipliers: Floats) -> Floats:
        """Terms that were added up share their multiplier by weight; a folded term's is its slope."""
        shares = np.where(terms.kinds <= SQUARED, terms.weights, 1.0)
        slopes = np.where(terms.kinds == SQUARED, 2 * terms.distances(values), 1.0) * shares
        multipliers = np.where(self.fates == FOLDED, slopes, 0.0)
        rows = self.fates[self.fates >= 0]
        shares = shares[self.fates >= 0]
        multipliers[self.fates >= 0] = reduced_multipliers[rows] * shares / np.bincount(rows, shares)[rows]
        return self._balance(terms, multipliers)

    def conflict(self, terms: Terms, reduced_ray: Floats) -> Ints:
        """The hard terms behind a proof of infeasibility, or behind the first term that cannot hold at all."""
        ray = np.zeros(len(terms))
        if len(impossible := np.flatnonzero(self.fates == IMPOSSIBLE)[:1]):
            term = terms.take(impossible)
            anywhere = self.values(np.zeros(len(self.kept)))
            ray[impossible] = np.sign(term.coefficients @ anywhere[term.variables] + term.offsets)
        else:
            rows, firsts = np.unique(self.fates, return_index=True)
            ray[firsts[rows >= 0]] = reduced_ray
        return np.flatnonzero(np.abs(self._balance(terms, ray)) > ROUNDING * np.abs(ray).max())

    def _balance(self, terms: Terms, multipliers: Floats) -> Floats:
        """Fill in the multipliers of fixes and ties, which cancel the forces on the variables they removed."""
        if not len(self._fixes) + len(self._ties):
            return multipliers
        from scipy.sparse.linalg import spsolve

        matrix = terms.matrix(len(self._roots))
        entries = terms.starts[self._fixes]
        totals = np.bincount(self._roots, matrix.T @ multipliers)
        holds = -totals[self._roots[terms.variables[entries]]] / terms.coefficients[entries]
        multipliers[self._fixes] = np.where(terms.kinds[self._fixes] == EQUAL, holds, np.maximum(holds, 0.0))
        if len(self._ties):
            tied = np.flatnonzero(self._roots != np.arange(len(self._roots)))
            multipliers[self._ties] = spsolve(matrix[self._ties][:, tied].T, -(matrix.T @ multipliers)[tied])
        return multipliers


def _arrays(terms: Terms) -> tuple[Any, ...]:
    """Writable arrays of fixed types, since each new type would compile the kernel again."""
    types = np.int64, np.int32, np.float64, np.float64, np.float64, np.int8
    return tuple(
        np.require(array, type_, "CW") for array, type_ in zip(vars(terms).values(), types, strict=True)
    )


def _tie(terms: Terms, lengths: Ints, size: int) -> tuple[Ints, Ints]:
    """A spanning forest of the terms that say x = y, and the first variable of each variable's tree."""
    rows = np.flatnonzero((terms.kinds == EQUAL) & (lengths == 2) & (terms.offsets == 0))
    left, right = terms.coefficients[terms.starts[rows]], terms.coefficients[terms.starts[rows] + 1]
    rows = rows[(left == -right) & (left != 0)]
    roots, joining = join(*_arrays(terms)[:2], rows, size)
    return rows[joining], roots


def _fixes(terms: Terms, lengths: Ints) -> tuple[Ints, Floats]:
    """The hard terms that leave their one variable one value, and those values."""
    rows = np.flatnonzero((terms.kinds >= AT_MOST) & (lengths == 1))
    rows = rows[terms.coefficients[terms.starts[rows]] != 0]
    slopes = terms.coefficients[terms.starts[rows]]
    values = 0.0 - terms.offsets[rows] / slopes
    fixing = np.where(terms.kinds[rows] == EQUAL, (values >= 0) & (values <= 1), values == (slopes < 0))
    return rows[fixing], values[fixing]


@kernel
def _reduce(
    given: Any,
    columns: Ints,
    fixed: Floats,
    cost: Floats,
    curvature: Floats,
    kept: Any,
    fates: Ints,
    slots: Ints,
) -> tuple[int, float]:
    """Substitute into each given term, then drop it, fold it, add it to an equal one or append it to `kept`."""
    starts, variables, coefficients, offsets, weights, kinds = given
    new_starts, new_variables, new_coefficients, new_offsets, new_weights, new_kinds = kept
    row = np.zeros(len(cost))
    count, constant = 0, 0.0
    for term in range(len(offsets)):
        offset, weight, kind = offsets[term], weights[term], kinds[term]
        for entry in range(starts[term], starts[term + 1]):
            column = columns[variables[entry]]
            if column < 0:
                offset += coefficients[entry] * fixed[variables[entry]]
            else:
                row[column] += coefficients[entry]

        first = end = new_starts[count]
        least = most = offset
        digest = offset * 1e9
        for entry in range(starts[term], starts[term + 1]):
            column = columns[variables[entry]]
            if column >= 0 and row[column] != 0:
                a = row[column]
                new_variables[end], new_coefficients[end], row[column] = column, a, 0.0
                least, most = least + min(a, 0.0), most + max(a, 0.0)
                digest += a * _scatter(column)
                end += 1

        if kind >= AT_MOST and (least > ROUNDING or (kind == EQUAL and most < -ROUNDING)):
            fates[term] = IMPOSSIBLE
        elif (most <= ROUNDING and (kind != EQUAL or end == first)) or (kind <= SQUARED and weight == 0):
            fates[term] = DROPPED
        elif (kind == LINEAR and weight < 0) or (
            least >= -ROUNDING and (kind == LINEAR or (kind == SQUARED and end - first <= 1))
        ):
            fates[term] = FOLDED
            constant += weight * offset * (offset if kind == SQUARED else 1.0)
            for entry in range(first, end):
                column, a = new_variables[entry], new_coefficients[entry]
                cost[column] += weight * a * (2 * offset if kind == SQUARED else 1.0)
                curvature[column] += 2 * weight * a * a if kind == SQUARED else 0.0
        else:
            for entry in range(first, end):
                row[new_variables[entry]] = new_coefficients[entry]
            slot = _scatter(int(digest) & 0x7FFFFFFF) & (len(slots) - 1)
            while slots[slot] >= 0:
                other = slots[slot]
                same = new_offsets[other] == offset and new_kinds[other] == kind
                if same and new_starts[other + 1] - new_starts[other] == end - first:
                    for entry in range(new_starts[other], new_starts[other + 1]):
                        same = same and row[new_variables[entry]] == new_coefficients[entry]
                    if same:
                        break
                slot = (slot + 1) & (len(slots) - 1)
            if slots[slot] < 0:
                slots[slot], new_offsets[count], new_kinds[count] = count, offset, kind
                count += 1
                new_starts[count] = end
            fates[term] = slots[slot]
            new_weights[slots[slot]] += weight
            for entry in range(first, end):
                row[new_variables[entry]] = 0.0
    return count, constant


@kernel
def _scatter(number: int) -> int:
    """A hash from 31 bits to 31 bits."""
    mixed = (np.int64(number) + 1) * 0x9E3779B1 & 0x7FFFFFFF
    mixed = (mixed ^ mixed >> 15) * 0x85EBCA6B & 0x7FFFFFFF
    return int(mixed ^ mixed >> 13)
