"""The reference solver: an interior-point method, through CVXPY."""

import warnings
from contextlib import suppress

import cvxpy as cp
import numpy as np
from scipy.sparse import csr_array

from samewise.arrays import Bools, Floats, Ints
from samewise.solvers import admm
from samewise.solvers.admm import Goal, Outcome
from samewise.solvers.components import Layout, lay_out
from samewise.solvers.reduced import Reduced

ACCURACY = 1e-12
NOISE = 1e-8
"""An interior point is never quite on a bound, and lazy grounding would follow up every such trace."""


def improve(
    program: Reduced, labels: Ints, pending: Bools, z: Floats, multipliers: Floats, goal: Goal
) -> Outcome:
    """Replace the pending components' z and multipliers by the optimum.

    ADMM takes over from there. It has work to do only in a component that is infeasible, or whose weights lie
    further apart than an interior point can resolve.
    """
    layout, iterations = lay_out(program, pending[labels[program.first_variables()]]), 0
    z[:] = np.where(pending[labels], program.best_alone(z), z)
    if len(layout.rows) and (optimum := _optimum(layout)):
        z[layout.variables], multipliers[layout.rows], iterations = optimum
    finish = admm.improve(program, labels, pending, z, multipliers, goal)
    return finish._replace(iterations=iterations + finish.iterations)


def _optimum(layout: Layout) -> tuple[Floats, Floats, int] | None:
    program = layout.program
    hard = program.hard()
    # Components share nothing, so each is scaled by its own heaviest weight.
    heaviest = np.maximum(
        np.maximum.reduceat(np.abs(program.cost) + program.curvature, layout.variable_edges[:-1]),
        np.maximum.reduceat(np.where(hard, 0.0, program.above + program.below), layout.row_edges[:-1]),
    )
    heaviest[heaviest == 0] = 1.0
    scales, row_scales = (np.repeat(heaviest, np.diff(e)) for e in (layout.variable_edges, layout.row_edges))

    z = cp.Variable(len(scales))
    matrix = csr_array((program.coefficients, program.variables, program.starts), (len(hard), len(scales)))
    objective = (program.cost / scales) @ z + (program.curvature / scales / 2) @ cp.square(z)
    limits = []
    for sign, weights in (1, program.above), (-1, program.below):
        for power, group in enumerate([hard, ~hard & ~program.squared, program.squared]):
            if not len(rows := np.flatnonzero(group & (weights > 0))):
                continue
            excess = cp.Variable(len(rows), nonneg=power == 1) if power else 0.0
            if power:
                objective += (weights[rows] / row_scales[rows]) @ (
                    cp.square(excess) if power == 2 else excess
                )
            limits.append((sign, rows, sign * (matrix[rows] @ z + program.offsets[rows]) <= excess))

    problem = cp.Problem(cp.Minimize(objective), [z >= 0, z <= 1, *(limit for _, _, limit in limits)])
    with warnings.catch_warnings(action="ignore"), suppress(cp.SolverError):  # The certificate is the judge.
        problem.solve(cp.CLARABEL, tol_gap_abs=ACCURACY, tol_gap_rel=ACCURACY, tol_feas=ACCURACY)
    if z.value is None:
        return None
    multipliers = np.zeros(len(hard))
    for sign, rows, limit in limits:
        multipliers[rows] += sign * limit.dual_value * row_scales[rows]
    values = np.where(z.value < NOISE, 0.0, np.where(z.value > 1 - NOISE, 1.0, z.value))
    return values, program.feasible_multipliers(multipliers), problem.solver_stats.num_iters
