"""Seeded random programs, and their optimum by a formulation that shares nothing with the solvers."""

import cvxpy as cp
import numpy as np

from samewise.solvers.terms import AT_MOST, EQUAL, LINEAR, SQUARED, Terms


def terms_of(*rows):
    """Terms from rows of (kind, weight, [(variable, coefficient), ...], offset)."""
    entries = [entry for row in rows for entry in row[2]]
    return Terms(
        np.cumsum([0, *(len(row[2]) for row in rows)]),
        np.array([variable for variable, _ in entries], np.int32),
        np.array([coefficient for _, coefficient in entries], float),
        np.array([row[3] for row in rows], float),
        np.array([row[1] for row in rows], float),
        np.array([row[0] for row in rows], np.int8),
    )


def random_terms(seed, size=12, count=30, kinds=(LINEAR, SQUARED, AT_MOST, EQUAL), decades=2):
    """Clauses, sums, ties, fixes, costs, repeats and mirrors, whose hard terms hold at a hidden point."""
    rng = np.random.default_rng(seed)
    point = rng.choice([0.0, 0.0, 0.25, 0.5, 1.0], size)
    rows = []
    for _ in range(count):
        kind, weight = rng.choice(kinds), 10 ** rng.uniform(0, decades)
        variables = rng.integers(size, size=rng.integers(0, 4))
        coefficients = rng.choice([-1, 1, -1, 1, 0.5, -2], len(variables))
        offset = 1 - np.sum(coefficients > 0) - rng.choice([0, 0, 0.3])
        if kind == EQUAL and rng.random() < 0.6:
            variable = rng.integers(size)
            variables, coefficients = (
                [variable, rng.choice(np.flatnonzero(point == point[variable]))],
                [1, -1],
            )
        if kind >= AT_MOST:
            offset = -np.dot(coefficients, point[variables]) - (kind == AT_MOST) * rng.choice([0, 0.2])
        rows += [(kind, weight, list(zip(variables, coefficients, strict=True)), offset)] * rng.choice(
            [1, 1, 2]
        )
        if kind <= SQUARED and offset % 1:
            rows.append((kind, weight, list(zip(variables, -coefficients, strict=True)), -offset))
    for variable in rng.choice(size, size // 2):
        rows.append((LINEAR, rng.choice([-1, 1]) * 10 ** rng.uniform(0, decades), [(variable, 1)], 0))
    return terms_of(*rows)


def optimum(terms, size):
    """The least objective, which is infinite if the hard terms cannot hold."""
    z = cp.Variable(size, bounds=[0, 1])
    d = terms.matrix(size) @ z + terms.offsets
    weights = terms.weights
    objective = (
        np.where((terms.kinds == LINEAR) & (weights < 0), weights, 0) @ d
        + np.where((terms.kinds == LINEAR) & (weights > 0), weights, 0) @ cp.pos(d)
        + np.where(terms.kinds == SQUARED, weights, 0) @ cp.square(cp.pos(d))
    )
    hard = [cp.multiply(terms.kinds >= AT_MOST, d) <= 0, cp.multiply(terms.kinds == EQUAL, d) >= 0]
    return cp.Problem(cp.Minimize(objective), hard).solve(cp.CLARABEL)


class Withholding:
    """A lazy program that keeps back every term it may."""

    def __init__(self, terms, start):
        self.terms, self.start = terms, start
        self.given = (terms.kinds == EQUAL) | (terms.weights < 0)

    def first_terms(self):
        return self.terms.take(np.flatnonzero(self.given))

    def violated_terms(self, values, margin=0.0):
        d = self.terms.matrix(len(values)) @ values + self.terms.offsets
        rows = np.flatnonzero((d > -margin) & ~self.given)
        self.given[rows] = True
        return self.terms.take(rows)
