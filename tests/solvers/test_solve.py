import numpy as np
import pytest

from samewise.solvers import FullProgram, solve
from samewise.solvers.terms import AT_MOST, EQUAL, LINEAR, SQUARED
from solvers.random_programs import Withholding, optimum, random_terms

SOLVERS = ["admm", "cvxpy"]


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("lazy", [FullProgram, Withholding])
@pytest.mark.parametrize("kinds", [(LINEAR, SQUARED, AT_MOST, EQUAL), (LINEAR, LINEAR, AT_MOST), (SQUARED,)])
def test_random_programs_reach_the_optimum(solver, lazy, kinds):
    for seed in range(15):
        terms = random_terms(seed, kinds=kinds)
        solution = solve(lazy(terms, np.zeros(12)), solver)
        best = optimum(terms, 12)
        assert solution.status == "solved"
        assert solution.objective == pytest.approx(best, rel=1e-6, abs=1e-5)
        assert solution.objective == pytest.approx(terms.objective(solution.values), abs=1e-7)
        assert best - 1e-3 <= solution.bound <= best + 1e-5
        assert solution.max_violation == pytest.approx(terms.max_violation(solution.values), abs=1e-12)
        assert solution.max_violation < 1e-6


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_multipliers_prove_the_bound_on_the_terms_as_handed_out(solver):
    for seed in range(40):
        solution = solve(Withholding(random_terms(seed), np.zeros(12)), solver)
        terms, multipliers = solution.terms, solution.multipliers
        assert np.all(multipliers[(terms.kinds != EQUAL) & (terms.weights > 0)] >= 0)
        assert np.all((multipliers <= np.maximum(terms.weights, 0) + 1e-9)[terms.kinds == LINEAR])
        conjugates = (multipliers**2 / (4 * terms.weights))[terms.kinds == SQUARED]
        forces = terms.matrix(12).T @ multipliers
        bound = multipliers @ terms.offsets - conjugates.sum() + np.minimum(forces, 0).sum()
        assert bound == pytest.approx(solution.objective, rel=1e-5, abs=1e-3)


@pytest.mark.parametrize("solver", SOLVERS)
def test_infeasible_programs_name_terms_that_conflict(solver):
    conflicts = 0
    for seed in range(40):
        terms = random_terms(seed)
        terms.offsets[np.flatnonzero(terms.kinds >= AT_MOST)[seed % 3 :: 7]] += 0.2
        solution = solve(Withholding(terms, np.zeros(12)), solver)
        assert (solution.status == "infeasible") == np.isinf(optimum(terms, 12))
        if solution.status == "infeasible":
            conflicts += 1
            assert np.isinf(optimum(solution.terms.take(solution.conflict), 12))
    assert conflicts > 10
