"""ADMM on each component until that component has its certificate."""

from typing import NamedTuple

import numpy as np

from samewise.arrays import Bools, Floats, Ints
from samewise.jit import lean_kernel
from samewise.progress import log
from samewise.solvers.certificate import VIOLATION_PER_GAP, certify, farkas_ray
from samewise.solvers.components import lay_out
from samewise.solvers.iteration import STRIDE
from samewise.solvers.reduced import Reduced
from samewise.solvers.threads import attempt

ROUGH, ROUGH_BUDGET = 0.02, 128
"""The precision, and the most iterations, for an attempt that only finds out which rows matter."""
FIRST_BUDGET = 1024
SCREENED_ATTEMPTS = 10
"""After these every row takes part, since a chain of rows would come to matter one attempt at a time."""
PATIENCE = 4_000
"""The iterations spent on accuracy that the tolerance does not ask for."""
MOST_ITERATIONS = 100_000


class Goal(NamedTuple):
    tolerance: float
    aim: float
    """A finer tolerance, to be met if it comes cheaply."""


class Outcome(NamedTuple):
    iterations: int
    ray: Floats | None = None
    """The proof that the program is infeasible, if it is."""


def improve(
    program: Reduced, labels: Ints, pending: Bools, z: Floats, multipliers: Floats, goal: Goal
) -> Outcome:
    """Move the pending components' z and multipliers in place.

    Each attempt works on the rows that have mattered so far, which fall into smaller components than all rows
    do. It ends when nothing moves by more than the precision, so even the light parts of a heavy component
    come out right. Then the certificate, over all rows, says which components need another.
    """
    row_labels = labels[program.first_variables()]
    working, omegas = np.zeros(len(multipliers), bool), np.ones(len(z))
    precision, budget = min(VIOLATION_PER_GAP * goal.aim, ROUGH), FIRST_BUDGET
    iterations, attempts, settled = 0, 0, False
    while pending.any() and iterations < MOST_ITERATIONS:
        wanted, known = pending[row_labels], np.count_nonzero(working)
        working |= attempts >= SCREENED_ATTEMPTS
        screened = program._replace(cost=program.cost.copy())
        _screen(screened, z, multipliers, wanted, working)
        if settled and np.count_nonzero(working) == known:
            precision /= 4
        layout = lay_out(screened, working & wanted)
        rough = attempts == 0 and np.count_nonzero(multipliers[layout.rows]) < len(layout.rows) / 2
        limits = (ROUGH, ROUGH_BUDGET) if rough else (precision, budget)
        steps = attempt(layout, z, multipliers, omegas, *limits)
        iterations, attempts = iterations + int(steps.max(initial=STRIDE)), attempts + 1
        alone = pending[labels]
        alone[layout.variables] = False
        z[alone] = screened.best_alone(z)[alone]

        unsettled = labels[layout.variables[layout.variable_edges[:-1][steps >= limits[1]]]]
        if len(unsettled) and (ray := farkas_ray(program, labels, multipliers)) is not None:
            return Outcome(iterations, ray)
        if rough:
            working[:] = False
            continue
        patient, settled = iterations < PATIENCE, not len(unsettled)
        pending = certify(program, labels, z, multipliers).failing(goal.aim if patient else goal.tolerance)
        pending[unsettled] |= patient
        if not settled:
            log.info(f"Solving: {len(unsettled):,} parts are unsettled after {iterations:,} iterations")
            budget = max(budget, iterations // 2)
    return Outcome(iterations)


@lean_kernel
def _screen(program: Reduced, z: Floats, multipliers: Floats, wanted: Bools, working: Bools) -> None:
    """Every wanted row joins the working ones, unless it is slack or its full weight can go into the cost."""
    starts, variables, coefficients, offsets, above, below, squared, cost, _ = program
    for row, multiplier in enumerate(multipliers):
        if wanted[row] and not working[row]:
            d = offsets[row]
            for entry in range(starts[row], starts[row + 1]):
                d += coefficients[entry] * z[variables[entry]]
            if not squared[row] and abs(d) > ROUGH and multiplier == (above[row] if d > 0 else -below[row]):
                for entry in range(starts[row], starts[row + 1]):
                    cost[variables[entry]] += multiplier * coefficients[entry]
            else:
                working[row] = multiplier != 0 or d > 0 or below[row] > 0
