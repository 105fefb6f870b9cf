"""Lazy rounds: solve the terms at hand, ask the program which others that violates, and repeat."""

from collections.abc import Callable

import numpy as np

from samewise.arrays import Bools, Floats, Ints
from samewise.errors import InputError
from samewise.progress import log
from samewise.solvers import admm
from samewise.solvers.admm import Goal, Outcome
from samewise.solvers.certificate import certify
from samewise.solvers.components import components
from samewise.solvers.presolve import Presolve
from samewise.solvers.reduced import Reduced
from samewise.solvers.solution import Solution, Status
from samewise.solvers.terms import LazyProgram

TOLERANCE = 1e-4
SMALL = 30_000
"""A program of fewer rows is solved past the tolerance, since that costs next to nothing."""
FINEST_AIM = 1e-9

Method = Callable[[Reduced, Ints, Bools, Floats, Floats, Goal], Outcome]


def solve(
    program: LazyProgram, solver: str = "admm", tolerance: float = TOLERANCE, warm: Solution | None = None
) -> Solution:
    """The optimum of the whole program, though only the terms that matter to it are ever ground.

    `warm` is an earlier solution over the same variables. Its values are the starting point, and so are its
    multipliers if the first terms are that solution's terms with other weights.
    """
    improve = method_for(solver, tolerance)
    presolve = Presolve(program.first_terms(), len(program.start))
    z, multipliers = _starting_point(presolve, program.start, warm)
    labels = components(presolve.reduced)
    pending = np.ones(labels.max(initial=-1) + 1, bool)
    rounds = iterations = 0
    while True:
        rounds += 1
        log.info(f"Solving, round {rounds}: {len(presolve.fates):,} ground rules")
        goal = goal_for(tolerance, len(multipliers))
        outcome = Outcome(0, multipliers)
        if not presolve.impossible:
            outcome = improve(presolve.reduced, labels, pending, z, multipliers, goal)
        iterations += outcome.iterations
        if outcome.ray is not None:
            return Solution(
                "infeasible",
                presolve.values(z),
                np.inf,
                np.inf,
                np.inf,
                iterations,
                rounds,
                presolve,
                outcome.ray,
            )

        found = program.violated_terms(presolve.values(z))
        if len(found):
            presolve.add(found)
            multipliers = np.append(multipliers, np.zeros(len(presolve.reduced.offsets) - len(multipliers)))
            labels = components(presolve.reduced)
        certificate = certify(presolve.reduced, labels, z, multipliers)
        pending = certificate.failing(goal.aim)
        if not presolve.impossible and not (len(found) and pending.any()):
            break

    status: Status = "unconverged" if certificate.failing(tolerance).any() else "solved"
    values, objective = presolve.values(z), presolve.constant + certificate.objective
    bound = min(presolve.constant + certificate.bound, objective)
    violation = max(batch.max_violation(values) for batch in presolve.batches)
    return Solution(status, values, objective, bound, violation, iterations, rounds, presolve, multipliers)


def goal_for(tolerance: float, rows: int) -> Goal:
    return Goal(tolerance, min(tolerance, max(tolerance * (rows / SMALL) ** 2, FINEST_AIM)))


def method_for(solver: str, tolerance: float) -> Method:
    if not 0 < tolerance < 1:
        raise InputError(f"The tolerance must be above 0 and below 1, not {tolerance}.")
    if solver == "admm":
        return admm.improve
    if solver == "cvxpy":
        from samewise.solvers import exact

        return exact.improve
    raise InputError(f"There is no solver named {solver!r}. Choose admm or cvxpy.")


def _starting_point(presolve: Presolve, start: Floats, warm: Solution | None) -> tuple[Floats, Floats]:
    z = np.clip((start if warm is None else warm.values)[presolve.kept], 0.0, 1.0, dtype=np.float64)
    if warm is not None and warm.status != "infeasible" and warm.term_count == len(presolve.fates):
        return z, presolve.by_row(warm.multipliers)
    return presolve.reduced.best_alone(z) if warm is None else z, np.zeros(len(presolve.reduced.offsets))
