"""Solving a grounding with any of the three solvers, or failing in the user's own terms."""

from dataclasses import asdict
from typing import Any

from samewise.errors import ConflictError, InputError, SolverError, did_you_mean
from samewise.grounding import Grounding
from samewise.solvers import TOLERANCE, Solution, solve
from samewise.solvers.parted import solve_in_parts
from samewise.solvers.solution import Summary

SOLVERS = ("admm", "cvxpy", "psl")


def require_solver(solver: str) -> None:
    """Fail before the work if this solver cannot do it."""
    if solver not in SOLVERS:
        raise InputError(
            f"There is no solver {solver!r}: use admm, cvxpy or psl.{did_you_mean(solver, SOLVERS)}"
        )
    if solver == "psl":
        from samewise.psl.bridge import require_psl

        require_psl()


def solved(grounding: Grounding, solver: str = "admm", tolerance: float = TOLERANCE) -> Solution:
    """A certified optimum."""
    if solver == "psl":
        from samewise.psl.bridge import solve_with_psl

        solution = solve_with_psl(grounding, tolerance)
    else:
        solution = solve(grounding, solver, tolerance)
    _require_optimum(grounding, solver, solution)
    return solution


def solved_by_workers(grounding: Grounding, solver: str, tolerance: float) -> Summary:
    """The same optimum, found part by part if the terms are kept in files."""
    if not grounding.facts.workers.in_parts:
        return solved(grounding, solver, tolerance).summary()
    solution = solve_in_parts(grounding, grounding.facts.workers, solver, tolerance)
    _require_optimum(grounding, solver, solution)
    return solution


def _require_optimum(grounding: Grounding, solver: str, solution: Solution | Summary) -> None:
    if solution.status == "infeasible":
        rules = (f"{rule.place}: {rule.text}" for rule in grounding.rules_of(solution.conflict))
        raise ConflictError(
            "\n  ".join(["The program is infeasible. These hard rules cannot all hold:", *rules])
        )
    if solution.status != "solved":
        raise SolverError(
            f"The solver {solver} did not converge: the objective is {solution.objective:.6g}, the optimum "
            f"may be as low as {solution.bound:.6g}, and a hard rule is off by {solution.max_violation:.2g}. "
            "Try a larger --tolerance or another --solver."
        )


def certificate(solution: Solution | Summary) -> dict[str, Any]:
    """What run.json says of a solve."""
    return {
        "status": solution.status,
        "objective": solution.objective,
        "bound": solution.bound,
        "max_violation": solution.max_violation,
        "ground_rules": solution.term_count,
        "variables": len(solution.values),
    } | ({"cuts": asdict(solution.cuts)} if isinstance(solution, Summary) and solution.cuts else {})
