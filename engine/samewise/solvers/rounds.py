"""Lazy rounds: solve the terms at hand, ask the program which others that violates, and repeat."""

from collections.abc import Callable

import numpy as np

from samewise.arrays import Bools, Floats, Ints
from samewise.errors import InputError
from samewise.progress import log
from samewise.solvers import admm
from samewise.solvers.certificate import certify, farkas_ray
from samewise.solvers.components import components
from samewise.solvers.presolve import Presolve
from samewise.solvers.reduced import Reduced
from samewise.solvers.solution import Solution, Status
from samewise.solvers.terms import LazyProgram

TOLERANCE = 1e-4
SMALL = 30_000
"""A program of fewer rows is solved past the tolerance, since that costs next to nothing."""
FINEST_AIM = 1e-9

Method = Callable[[Reduced, Ints, Bools, Floats, Floats, float, float], int]


def solve(
    program: LazyProgram, solver: str = "admm", tolerance: float = TOLERANCE, warm: Solution | None = None
) -> Solution:
    """The optimum of the whole program, though only the terms that matter to it are ever ground.

    `warm` is an earlier solution over the same variables. Its values are the starting point, and so are its
    multipliers if the first terms are that solution's terms with other weights.
    """
    if not 0 < tolerance < 1:
        raise InputError(f"The tolerance must be above 0 and below 1, not {tolerance}.")
    improve = _method(solver)
    presolve = Presolve(program.first_terms(), len(program.start))
    reduced = presolve.reduced
    z, multipliers = _starting_point(presolve, program.start, warm)
    labels = components(reduced)
    certificate = certify(reduced, labels, z, multipliers)
    pending = np.ones(len(certificate.errors), bool)

    rounds, iterations, ray = 0, 0, None
    while not presolve.impossible:
        rounds += 1
        log.info(f"Solving, round {rounds}: {len(presolve.fates):,} ground rules")
        aim = min(tolerance, max(tolerance * (len(multipliers) / SMALL) ** 2, FINEST_AIM))
        idle = np.bincount(reduced.variables, minlength=len(z)) == 0
        z[idle] = reduced.best_alone(z)[idle]
        iterations += improve(reduced, labels, pending, z, multipliers, aim, tolerance)
        certificate = certify(reduced, labels, z, multipliers)
        stuck = not np.all(certificate.errors <= tolerance)
        if stuck and (ray := farkas_ray(reduced, labels, multipliers)) is not None:
            break

        found = program.violated_terms(presolve.values(z))
        if not len(found):
            break
        presolve.add(found)
        reduced = presolve.reduced
        multipliers = np.append(multipliers, np.zeros(len(reduced.offsets) - len(multipliers)))
        labels = components(reduced)
        certificate = certify(reduced, labels, z, multipliers)
        pending = certificate.errors > aim
        if not pending.any():
            break

    values = presolve.values(z)
    violation = max(batch.max_violation(values) for batch in presolve.batches)
    status: Status = "solved" if np.all(certificate.errors <= tolerance) else "unconverged"
    objective = presolve.constant + certificate.objective
    bound = min(presolve.constant + certificate.bound, objective)
    if presolve.impossible or ray is not None:
        status, objective, bound = "infeasible", np.inf, np.inf
    final = multipliers if ray is None else ray
    return Solution(status, values, objective, bound, violation, iterations, rounds, presolve, final)


def _method(solver: str) -> Method:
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
