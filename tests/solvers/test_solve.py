from dataclasses import replace

import numpy as np
import pytest

from samewise.errors import InputError
from samewise.solvers import FullProgram, Terms, admm, solve, threads
from samewise.solvers.presolve import Presolve
from samewise.solvers.terms import AT_MOST, EQUAL, LINEAR, SQUARED
from solvers.random_programs import Withholding, optimum, random_terms, terms_of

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


def test_a_conflict_leaves_out_the_terms_that_play_no_part():
    terms = terms_of(
        (EQUAL, 1, [(0, 1)], -1),
        (EQUAL, 1, [(0, 1), (5, -1)], 0),  # A tie that leads nowhere.
        (EQUAL, 1, [(0, 1), (1, -1)], 0),
        (AT_MOST, 1, [(1, 1), (2, -1)], 0),
        (AT_MOST, 1, [(2, 1), (4, -1)], 0),  # A consequence that nothing opposes.
        (SQUARED, 5, [(2, 1), (4, 1)], -1),
        (AT_MOST, 1, [(2, 1), (3, -1)], 0),
        (AT_MOST, 1, [(3, 1)], -0.9),
    )
    solution = solve(FullProgram(terms, np.zeros(6)))
    assert solution.status == "infeasible"
    assert solution.conflict.tolist() == [0, 2, 3, 6, 7]
    assert solution.iterations < 2_000


def test_observations_rounded_to_single_precision_are_no_conflict():
    terms = terms_of((EQUAL, 1, [(0, 1), (1, 1)], 0.33333334 + 0.6666667 - 1), (LINEAR, -1, [(0, 1)], 0))
    solution = solve(FullProgram(terms, np.ones(2)))
    assert solution.status == "solved"
    assert solution.values == pytest.approx([0, 0], abs=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("rows", [[], [(SQUARED, 1, [(1, -1), (2, 1)], 0.5), (SQUARED, 1, [(1, 1)], 0)]])
def test_a_variable_in_no_term_keeps_its_start(solver, rows):
    solution = solve(FullProgram(terms_of(*rows), np.array([0.3, 0.9, 0.9, 0.7])), solver)
    assert solution.status == "solved"
    assert solution.values == pytest.approx([0.3, 0.25, 0, 0.7] if rows else [0.3, 0.9, 0.9, 0.7], abs=1e-6)


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_program_without_variables_is_solved(solver):
    solution = solve(FullProgram(terms_of((SQUARED, 2, [], 0.5)), np.zeros(0)), solver)
    assert (solution.status, solution.objective) == ("solved", 0.5)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize("joined", [False, True])
def test_heavy_weights_do_not_hide_light_ones(solver, joined):
    for seed in range(8):
        light, heavy = (random_terms(2 * seed + i, kinds=(LINEAR, SQUARED, AT_MOST)) for i in range(2))
        heavy = replace(heavy, variables=heavy.variables + 12, weights=heavy.weights * 1e9)
        # The bridge can always be met by its own last variable, so it changes neither optimum.
        bridge = terms_of(*[(AT_MOST, 1, [(j, 0.5), (j + 12, 0.5), (24, -1)], 0) for j in range(12 * joined)])
        solution = solve(FullProgram(Terms.concatenate([light, heavy, bridge]), np.zeros(25)), solver)
        assert solution.status == "solved"
        assert light.objective(solution.values) == pytest.approx(optimum(light, 12), rel=1e-3, abs=1e-2)


def test_a_long_chain_of_implications_is_followed():
    links = [(AT_MOST, 1, [(j, 1), (j + 1, -1)], 0) for j in range(199)]
    costs = [(LINEAR, 1 if j else -500, [(j, 1)], 0) for j in range(200)]
    solution = solve(FullProgram(terms_of(*links, *costs), np.zeros(200)))
    assert solution.status == "solved"
    assert solution.values == pytest.approx(1, abs=1e-2)


def test_running_out_of_iterations_is_not_called_solved(monkeypatch):
    monkeypatch.setattr(admm, "MOST_ITERATIONS", 16)
    terms = random_terms(1, size=100, count=400)
    solution = solve(FullProgram(terms, np.zeros(100)))
    assert solution.status == "unconverged"
    assert solution.bound <= optimum(terms, 100)


def test_a_warm_start_reaches_the_new_optimum_sooner():
    terms, start = random_terms(3, size=200, count=800, kinds=(SQUARED, SQUARED, EQUAL)), np.zeros(200)
    earlier = solve(FullProgram(terms, start))
    changed = FullProgram(replace(terms, weights=terms.weights * np.linspace(1, 1.001, len(terms))), start)
    cold, warm = solve(changed), solve(changed, warm=earlier)
    assert warm.objective == pytest.approx(cold.objective, rel=1e-6)
    assert warm.iterations < cold.iterations


def test_lanes_and_batches_give_the_same_bits_at_any_thread_count(monkeypatch):
    monkeypatch.setattr(threads, "LANE_ROWS", 40)
    monkeypatch.setattr(threads, "BATCH_ROWS", 20)
    parts = [random_terms(0, size=60, count=1500, kinds=(SQUARED,)), *map(random_terms, range(20))]
    terms = Terms.concatenate([replace(p, variables=p.variables + 60 * i) for i, p in enumerate(parts)])
    results = set()
    for count in "1", "2", "5":
        monkeypatch.setenv("SAMEWISE_THREADS", count)
        solution = solve(FullProgram(terms, np.zeros(60 * len(parts))))
        results.add((solution.values.tobytes(), solution.multipliers.tobytes(), solution.bound))
    assert len(results) == 1
    assert solution.objective == pytest.approx(optimum(terms, 60 * len(parts)), rel=1e-5)


def test_presolve_adds_up_repeats_and_mirror_images():
    terms = terms_of(
        (EQUAL, 1, [(0, 1), (1, -1)], 0),
        (SQUARED, 1, [(0, 1), (2, -1)], 0),
        (SQUARED, 2, [(2, -1), (1, 1)], 0),
        (SQUARED, 4, [(2, 1), (0, -1)], 0),
        (LINEAR, 5, [(1, 1)], 0),
        (SQUARED, 6, [(2, 1)], 0),
        (LINEAR, 7, [(0, 1), (1, -1)], 0),
        (SQUARED, 8, [(2, 1)], -0.5),
        (SQUARED, 8, [(2, -1)], 0.5),
    )
    reduced = Presolve(terms, 3).reduced
    assert (reduced.above.tolist(), reduced.below.tolist()) == ([3], [4])
    assert (reduced.cost.tolist(), reduced.curvature.tolist()) == ([5, -8], [0, 28])


@pytest.mark.parametrize("options", [{"solver": "gurobi"}, {"tolerance": 0}, {"tolerance": np.nan}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        solve(FullProgram(terms_of(), np.zeros(1)), **options)
