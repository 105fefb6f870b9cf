"""Lazy rounds: solve the terms at hand, ask the program which others that violates, and repeat."""

from collections.abc import Callable

import numpy as np

from samewise.arrays import Floats
from samewise.errors import InputError
from samewise.progress import log
from samewise.solvers import admm
from samewise.solvers.certificate import certify
from samewise.solvers.presolve import IMPOSSIBLE, Presolve, Reduced
from samewise.solvers.solution import Solution, Status
from samewise.solvers.terms import LazyProgram

TOLERANCE = 1e-4
LOOSE = 1e-2
"""Enough for a round whose only use is to find more terms."""
SMALL = 100_000
"""A program of fewer terms is solved past the tolerance, since that costs next to nothing."""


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
    presolve = Presolve(program.first_terms(), program.start)
    z, multipliers = _starting_point(presolve, program.start, warm)

    status: Status = "unconverged"
    rounds = iterations = 0
    growing = True
    while status == "unconverged":
        if np.any(presolve.fates == IMPOSSIBLE):
            status = "infeasible"
            break
        rounds += 1
        log.info(f"Solving, round {rounds}: {len(presolve.fates):,} ground rules")
        size = len(presolve.reduced.terms)
        aim = min(tolerance, max(tolerance * (size / SMALL) ** 2, 1e-10))
        target = max(aim, LOOSE) if growing and size > SMALL else aim
        outcome = improve(presolve.reduced, z, multipliers, target)
        iterations += outcome.iterations
        if outcome.ray is not None:
            status, multipliers = "infeasible", outcome.ray
            break

        found = program.violated_terms(presolve.values(z))
        if len(found):
            presolve.add(found)
        added = len(presolve.reduced.terms) - size
        multipliers = np.append(multipliers, np.zeros(added))
        growing = added > size / 20
        certificate = certify(presolve.reduced, z, multipliers)
        finished = certificate.holds(aim) or (target == aim and not len(found))
        if finished and not np.any(presolve.fates == IMPOSSIBLE):
            status = "solved" if certificate.holds(tolerance) else "unconverged"
            break

    values = presolve.values(z)
    violation = max(batch.max_violation(values) for batch in presolve.batches)
    objective, bound = (
        (np.inf, np.inf) if status == "infeasible" else (certificate.objective, certificate.bound)
    )
    return Solution(status, values, objective, bound, violation, iterations, rounds, presolve, multipliers)


def _method(solver: str) -> Callable[[Reduced, Floats, Floats, float], admm.Outcome]:
    if solver == "admm":
        return admm.improve
    if solver == "cvxpy":
        from samewise.solvers import exact

        return exact.improve
    raise InputError(f"There is no solver named {solver!r}. Choose admm or cvxpy.")


def _starting_point(presolve: Presolve, start: Floats, warm: Solution | None) -> tuple[Floats, Floats]:
    reduced = presolve.reduced
    z = np.clip((start if warm is None else warm.values)[presolve.kept], 0.0, 1.0, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        alone = np.clip(0.0 - reduced.cost / reduced.curvature, 0.0, 1.0)
    multipliers = np.zeros(len(reduced.terms))
    if warm is None:
        return np.where(np.isnan(alone), z, alone), multipliers
    if warm.term_count == len(presolve.fates) and warm.status != "infeasible":
        kept = presolve.fates >= 0
        multipliers += np.bincount(presolve.fates[kept], warm.multipliers[kept], len(multipliers))
    return z, np.clip(multipliers, *reduced.multiplier_limits())
