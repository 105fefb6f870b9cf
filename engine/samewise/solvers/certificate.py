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
TENSION_PER_PUSH = 1e-3
"""A row that holds costs nothing, so a little of its multiplier counts as tension."""
OBJECTIVE, BOUND, GAP, TENSION, VIOLATION, FINEST = range(6)


class Certificate(NamedTuple):
    objective: float
    bound: float
    errors: Floats
    """For each component, the least tolerance that it meets."""

    def failing(self, tolerance: float) -> Bools:
        return ~(self.errors <= tolerance)


class Tally(NamedTuple):
    """The rows' part of a certificate. The tallies of any pieces of a program add up to that of the whole."""

    sums: Floats
    """A line for each component."""
    forces: Floats
    """Aᵀλ."""

    @staticmethod
    def blank(labels: Ints) -> Tally:
        return Tally(np.zeros((labels.max(initial=-1) + 1, 6)), np.zeros(len(labels)))

    @staticmethod
    def of(program: Reduced, labels: Ints, z: Floats, multipliers: Floats) -> Tally:
        tally = Tally.blank(labels)
        _add_rows(program, labels, z, multipliers, tally.forces, tally.sums)
        return tally

    def add(self, piece: Tally, components: Ints, variables: Ints) -> None:
        self.sums[components, :VIOLATION] += piece.sums[:, :VIOLATION]
        self.sums[components, VIOLATION:] = np.maximum(self.sums[components], piece.sums)[:, VIOLATION:]
        self.forces[variables] += piece.forces

    def certificate(self, program: Reduced, labels: Ints, z: Floats) -> Certificate:
        """A gap is relative to the component's tension, so that no cost which nothing opposes can hide it.

        Tension is what the component costs beyond each variable's best value alone. Where there is none, a
        hundredth of the lightest weight stands in.
        """
        _add_variables(program.cost, program.curvature, labels, z, self.forces, self.sums)
        sums = self.sums.T
        scales = sums[TENSION] + 0.01 / np.where(sums[FINEST] > 0, sums[FINEST], 1.0)
        errors = np.maximum(sums[GAP] / scales, sums[VIOLATION] / VIOLATION_PER_GAP)
        return Certificate(float(sums[OBJECTIVE].sum()), float(sums[BOUND].sum()), errors)

    def infeasible(self, labels: Ints) -> int | None:
        """From the hard rows' multipliers at z = 0: a component whose bound is positive even with no cost."""
        bounds = self.sums[:, BOUND] + np.bincount(labels, np.minimum(self.forces, 0), len(self.sums))
        proven = bounds > SLACK * self.sums[:, TENSION] / TENSION_PER_PUSH
        return int(proven.argmax()) if proven.any() else None


def certify(program: Reduced, labels: Ints, z: Floats, multipliers: Floats) -> Certificate:
    return Tally.of(program, labels, z, multipliers).certificate(program, labels, z)


def hard_tally(program: Reduced, labels: Ints, multipliers: Floats) -> Tally:
    """What `Tally.infeasible` reads. The soft rows weigh nothing in it."""
    hard = program.hard()
    bare = program._replace(above=np.full(len(hard), np.inf), below=np.full(len(hard), np.inf))
    return Tally.of(bare, labels, np.zeros(len(labels)), np.where(hard, multipliers, 0.0))


def farkas_ray(program: Reduced, labels: Ints, multipliers: Floats) -> Floats | None:
    """One component's hard multipliers, if they prove that it is infeasible."""
    label = hard_tally(program, labels, multipliers).infeasible(labels)
    if label is None:
        return None
    return np.where(program.hard() & (labels[program.first_variables()] == label), multipliers, 0.0)


@lean_kernel
def _add_rows(
    program: Reduced, labels: Ints, z: Floats, multipliers: Floats, forces: Floats, sums: Floats
) -> None:
    starts, variables, coefficients, offsets, above, below, squared, _, _ = program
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
        sums[label, TENSION] += penalty + TENSION_PER_PUSH * abs(multiplier)
        sums[label, FINEST] = max(sums[label, FINEST], 1 / above[row])
        # A soft row whose multiplier is still at the wrong limit has had no say in z, however light it is.
        limit = 0.0 if squared[row] else -below[row] if d > 0 else above[row]
        if weight == np.inf or (weight > 0 and multiplier == 0) or (limit != 0 and multiplier == limit):
            sums[label, VIOLATION] = max(sums[label, VIOLATION], abs(d))


@lean_kernel
def _add_variables(
    cost: Floats, curvature: Floats, labels: Ints, z: Floats, forces: Floats, sums: Floats
) -> None:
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
