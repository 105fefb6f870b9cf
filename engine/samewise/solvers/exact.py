"""The reference solver: an interior-point method, through CVXPY."""

import warnings
from contextlib import suppress

import cvxpy as cp
import numpy as np

from samewise.arrays import Floats
from samewise.solvers import admm
from samewise.solvers.components import components
from samewise.solvers.presolve import Reduced
from samewise.solvers.terms import EQUAL, SQUARED

ACCURACY = 1e-12
NOISE = 1e-8
"""An interior point is never quite on a bound, and lazy grounding would follow up every such trace."""


def improve(program: Reduced, z: Floats, multipliers: Floats, tolerance: float) -> admm.Outcome:
    """Replace z and the multipliers by the optimum, as exactly as the arithmetic allows."""
    terms = program.terms
    if not len(terms):
        return admm.improve(program, z, multipliers, tolerance)
    labels, count = components(terms, np.arange(len(terms)), len(z))
    row_labels = labels[terms.variables[terms.starts[:-1]]]
    soft = np.flatnonzero(terms.kinds <= SQUARED)
    # Components share nothing, so each is scaled by its own heaviest weight.
    scales = np.zeros(count)
    np.maximum.at(scales, labels, np.abs(program.cost) + program.curvature)
    np.maximum.at(scales, row_labels[soft], terms.weights[soft])
    scales[scales == 0] = 1.0

    x = cp.Variable(len(z))
    objective = (program.cost / scales[labels]) @ x + (program.curvature / scales[labels] / 2) @ cp.square(x)
    matrix, constraints = terms.matrix(len(z)), []
    for kind in np.unique(terms.kinds):
        rows = np.flatnonzero(terms.kinds == kind)
        d = matrix[rows] @ x + terms.offsets[rows]
        if kind <= SQUARED:
            excess = cp.Variable(len(rows), nonneg=kind != SQUARED)
            weights = terms.weights[rows] / scales[row_labels[rows]]
            objective += weights @ (cp.square(excess) if kind == SQUARED else excess)
            d = d - excess
        constraints.append((rows, d == 0 if kind == EQUAL else d <= 0))

    problem = cp.Problem(
        cp.Minimize(objective), [x >= 0, x <= 1, *(constraint for _, constraint in constraints)]
    )
    with warnings.catch_warnings(action="ignore"), suppress(cp.SolverError):  # The certificate is the judge.
        problem.solve(cp.CLARABEL, tol_gap_abs=ACCURACY, tol_gap_rel=ACCURACY, tol_feas=ACCURACY)
    if problem.status in (cp.INFEASIBLE, cp.INFEASIBLE_INACCURATE):
        return admm.improve(program, z, multipliers, tolerance)  # Its proof of infeasibility names few terms.
    if x.value is None:
        return admm.Outcome(0)

    used = (program.cost != 0) | (program.curvature != 0)
    used[terms.variables] = True
    z[used] = np.where(x.value < NOISE, 0.0, np.where(x.value > 1 - NOISE, 1.0, x.value))[used]
    for rows, constraint in constraints:
        multipliers[rows] = constraint.dual_value * scales[row_labels[rows]]
    np.clip(multipliers, *program.multiplier_limits(), out=multipliers)
    return admm.Outcome(problem.solver_stats.num_iters)
