"""How far a point is from the optimum, by weak duality, for each component on its own."""

from dataclasses import dataclass

import numpy as np

from samewise.arrays import Floats
from samewise.jit import kernel
from samewise.solvers.components import components
from samewise.solvers.presolve import Reduced
from samewise.solvers.terms import EQUAL, LINEAR, SQUARED

GAP, SCALE, VIOLATION, OBJECTIVE, BOUND, INVERSE_LIGHTEST = range(6)


@dataclass(frozen=True)
class Certificate:
    objective: float
    bound: float
    errors: Floats
    """For each variable, the least tolerance that its component meets."""

    def holds(self, tolerance: float) -> bool:
        return bool(np.all(self.errors <= tolerance))


def certify(program: Reduced, z: Floats, multipliers: Floats) -> Certificate:
    labels, count = components(program.terms, np.arange(len(program.terms)), len(z))
    sums, errors = np.zeros((count, 6)), np.zeros(count)
    _assess_all(program.arrays(), z, multipliers, labels, sums, errors)
    objective, bound = (program.constant + float(sums[:, column].sum()) for column in (OBJECTIVE, BOUND))
    return Certificate(objective, bound, errors[labels])


@kernel
def _assess_all(program, z, multipliers, labels, sums, errors):
    assess(program, z, multipliers, labels, np.zeros(len(z)), sums, 0, len(multipliers), 0, len(z))
    for component in range(len(errors)):
        errors[component] = error(sums[component])


@kernel
def error(sums):
    return max(sums[GAP] / (sums[SCALE] + 0.01 / (sums[INVERSE_LIGHTEST] or 1.0)), sums[VIOLATION] / 5)


@kernel
def cheapest(cost, curvature):
    """Where on [0, 1] cost·z + curvature·z²/2 is least."""
    return 0.0 if cost >= 0 else 1.0 if -cost >= curvature else -cost / curvature


@kernel
def assess(program, z, multipliers, labels, forces, sums, first_row, last_row, first, last):
    starts, variables, coefficients, offsets, weights, kinds, cost, curvature = program
    forces[first:last] = 0.0
    for row in range(first_row, last_row):
        d, multiplier, weight, kind = offsets[row], multipliers[row], weights[row], kinds[row]
        for entry in range(starts[row], starts[row + 1]):
            d += coefficients[entry] * z[variables[entry]]
            forces[variables[entry]] += coefficients[entry] * multiplier
        label = labels[variables[starts[row]]]
        penalty = conjugate = 0.0
        if kind == LINEAR:
            penalty = weight * max(d, 0.0)
        elif kind == SQUARED:
            penalty, conjugate = weight * max(d, 0.0) ** 2, multiplier**2 / (4 * weight)
        else:
            sums[label, VIOLATION] = max(sums[label, VIOLATION], abs(d) if kind == EQUAL else d)
        sums[label, GAP] += abs(penalty + conjugate - multiplier * d)
        sums[label, SCALE] += penalty + 1e-3 * abs(multiplier)
        if kind <= SQUARED:
            sums[label, INVERSE_LIGHTEST] = max(sums[label, INVERSE_LIGHTEST], 1 / weight)
        sums[label, OBJECTIVE] += penalty
        sums[label, BOUND] += multiplier * offsets[row] - conjugate
    for j in range(first, last):
        c, q, label = cost[j], curvature[j], labels[j]
        alone, best = cheapest(c, q), cheapest(c + forces[j], q)
        sums[label, GAP] += (z[j] - best) * (c + forces[j] + q * (z[j] + best) / 2)
        sums[label, SCALE] += (z[j] - alone) * (c + q * (z[j] + alone) / 2)
        if c != 0 or q != 0:
            sums[label, INVERSE_LIGHTEST] = max(sums[label, INVERSE_LIGHTEST], 1 / (abs(c) + q + 1e-9))
        sums[label, OBJECTIVE] += z[j] * (c + q * z[j] / 2)
        sums[label, BOUND] += best * (c + forces[j] + q * best / 2)
