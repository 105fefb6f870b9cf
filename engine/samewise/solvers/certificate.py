"""How far a point is from the optimum, by weak duality, for each component on its own.

Multipliers λ give the lower bound  Σ (λ·offset − λ²/4w) + Σ min over z of ((cost + Aᵀλ)·z + curvature·z²/2),
where only squared rows have the λ² part. The gap to the objective is a sum over rows and variables.
"""

from typing import NamedTuple

import numpy as np

from samewise.arrays import Bools, Floats, Ints
from samewise.jit import lean_kernel
from samewise.solvers.reduced import Reduced

VIOLATION_PER_GAP = 5
"""A hard term may be violated by this many times the tolerance."""
SLACK = 1e-6
"""Hard terms that miss by no more than this are taken to be rounded, not to conflict."""
OBJECTIVE, BOUND, GAP, TENSION, VIOLATION, FINEST = range(6)


class Certificate(NamedTuple):
    objective: float
    bound: float
    errors: Floats
    """For each component, the least tolerance that it meets."""

    def failing(self, tolerance: float) -> Bools:
        return ~(self.errors <= tolerance)


def certify(program: Reduced, labels: Ints, z: Floats, multipliers: Floats) -> Certificate:
    """A gap is relative to the component's tension, so that no cost which nothing opposes can hide it.

    Tension is what the component costs beyond each variable's best value alone. Where there is none, a
    hundredth of the lightest weight stands in.
    """
    sums = _sums(program, labels, z, multipliers)
    scales = sums[TENSION] + 0.01 / np.where(sums[FINEST] > 0, sums[FINEST], 1.0)
    errors = np.maximum(sums[GAP] / scales, sums[VIOLATION] / VIOLATION_PER_GAP)
    return Certificate(float(sums[OBJECTIVE].sum()), float(sums[BOUND].sum()), errors)


def farkas_ray(program: Reduced, labels: Ints, multipliers: Floats) -> Floats | None:
    """One component's hard multipliers, if they prove a positive bound even when nothing has a cost."""
    ray, zeros = np.where(program.hard(), multipliers, 0.0), np.zeros(len(labels))
    bounds = _sums(program._replace(cost=zeros, curvature=zeros), labels, zeros, ray)[BOUND]
    row_labels = labels[program.first_variables()]
    proven = bounds > SLACK * np.bincount(row_labels, np.abs(ray), len(bounds))
    return np.where(row_labels == proven.argmax(), ray, 0.0) if proven.any() else None


def _sums(program: Reduced, labels: Ints, z: Floats, multipliers: Floats) -> Floats:
    sums = np.zeros((labels.max(initial=-1) + 1, 6))
    _add_up(program, labels, z, multipliers, np.zeros(len(z)), sums)
    return sums.T


@lean_kernel
def _add_up(
    program: Reduced, labels: Ints, z: Floats, multipliers: Floats, forces: Floats, sums: Floats
) -> None:
    starts, variables, coefficients, offsets, above, below, squared, cost, curvature = program
    for row, multiplier in enumerate(multipliers):
        d, label = offsets[row], labels[variables[starts[row]]]
        for entry in range(starts[row], starts[row + 1]):
            d += coefficients[entry] * z[variables[entry]]
            forces[variables[entry]] += coefficients[entry] * multiplier
        weight = above[row] if d > 0 else below[row]
        penalty = 0.0 if weight == np.inf else weight * (d * d if squared[row] else abs(d))
        conjugate = 0.0
        if squared[row] and multiplier != 0:
            conjugate = multiplier * multiplier / (4 * (above[row] if multiplier > 0 else below[row]))
        sums[label, OBJECTIVE] += penalty
        sums[label, BOUND] += multiplier * offsets[row] - conjugate
        sums[label, GAP] += abs(penalty + conjugate - multiplier * d)
        sums[label, TENSION] += penalty + 1e-3 * abs(multiplier)
        sums[label, FINEST] = max(sums[label, FINEST], 1 / above[row])
        # A soft row whose multiplier is still at the wrong limit has had no say in z, however light it is.
        limit = 0.0 if squared[row] else -below[row] if d > 0 else above[row]
        if weight == np.inf or (weight > 0 and multiplier == 0) or (limit != 0 and multiplier == limit):
            sums[label, VIOLATION] = max(sums[label, VIOLATION], abs(d))
    for j, label in enumerate(labels):
        c, q = cost[j], curvature[j]
        alone, best = _cheapest(c, q), _cheapest(c + forces[j], q)
        sums[label, OBJECTIVE] += z[j] * (c + q * z[j] / 2)
        sums[label, BOUND] += best * (c + forces[j] + q * best / 2)
        sums[label, GAP] += (z[j] - best) * (c + forces[j] + q * (z[j] + best) / 2)
        sums[label, TENSION] += (z[j] - alone) * (c + q * (z[j] + alone) / 2)
        if c != 0 or q != 0:
            sums[label, FINEST] = max(sums[label, FINEST], 1 / (abs(c) + q))


@lean_kernel
def _cheapest(cost: float, curvature: float) -> float:
    """Where on [0, 1] cost·z + curvature·z²/2 is least."""
    return 0.0 if cost >= 0 else 1.0 if -cost >= curvature else -cost / curvature
