"""Programs cut into parts of a few rows, against CVXPY."""

from dataclasses import dataclass

import numpy as np
import pytest

from samewise.solvers import Terms, parted
from samewise.solvers.terms import AT_MOST, EQUAL, LINEAR, SQUARED
from samewise.workers import Scratch, Workers
from solvers.random_programs import Withholding, optimum, random_terms, terms_of


@dataclass
class Batch:
    terms: Terms

    @property
    def size(self):
        return len(self.terms)

    def scaled(self):
        return self.terms


class InBatches:
    def __init__(self, terms, size):
        self.lazy, self.start, self.batches = Withholding(terms, np.zeros(size)), np.zeros(size), []
        self.handed_out(self.lazy.first_terms())

    def violated_batches(self, values):
        return self.handed_out(self.lazy.violated_terms(values))

    def handed_out(self, terms):
        found = [Batch(terms.take(rows)) for rows in np.array_split(np.arange(len(terms)), 2) if len(rows)]
        self.batches += found
        return found


@pytest.fixture
def solved(tmp_path, monkeypatch):
    monkeypatch.setattr(parted, "FEWEST_ROWS", 1)

    def solve(terms, size, count=3, solver="admm"):
        workers, program = Workers(Scratch(tmp_path)), InBatches(terms, size)
        workers.count = count
        solution = parted.solve_in_parts(program, workers, solver, 1e-4)
        return solution, Terms.concatenate([batch.terms for batch in program.batches])

    return solve


@pytest.mark.parametrize("kinds", [(LINEAR, AT_MOST), (SQUARED, AT_MOST), (LINEAR, SQUARED, AT_MOST, EQUAL)])
@pytest.mark.parametrize("seed", range(1, 4))
def test_the_parts_reach_the_optimum_of_the_whole(solved, seed, kinds):
    terms = random_terms(seed, size=30, count=120, kinds=kinds)
    solution, _ = solved(terms, 30)
    best = optimum(terms, 30)
    assert solution.status == "solved"
    assert solution.bound <= best + 1e-6 * abs(best)
    assert solution.objective == pytest.approx(best, rel=1e-3)
    assert terms.max_violation(solution.values) == pytest.approx(solution.max_violation, abs=1e-9)
    assert solution.max_violation <= 5e-4


def test_parts_of_a_row_or_two_still_agree(solved):
    terms = random_terms(30, size=8, count=24, decades=1)
    solution, _ = solved(terms, 8, count=6)
    assert solution.status == "solved"
    assert solution.objective == pytest.approx(optimum(terms, 8), rel=1e-3)


def chain(length):
    return [(AT_MOST, 1, [(i, 1), (i + 1, -1)], 0) for i in range(length - 1)]


@pytest.mark.parametrize("solver", ["admm", "cvxpy"])
def test_a_pull_at_one_end_of_a_chain_crosses_every_cut(solved, solver):
    ends = [(SQUARED, 3, [(0, -1)], 1), (SQUARED, 1, [(11, 1)], 0)]
    solution, _ = solved(terms_of(*chain(12), *ends), 12, solver=solver)
    assert solution.cuts.parts >= 3 and solution.cuts.shared_variables >= 2
    assert solution.values == pytest.approx(0.75, abs=2e-3)


@pytest.mark.parametrize("count", [1, 3])
@pytest.mark.parametrize("least", [0.7, 1.0])
def test_a_conflict_is_named_wherever_the_cuts_fall(solved, count, least):
    ends = [(AT_MOST, 1, [(0, -1)], least), (AT_MOST, 1, [(8, 1)], least - 1)]
    bystanders = [(AT_MOST, 1, [(9, -1), (10, -1)], 1), (LINEAR, 1, [(4, 1), (9, 1)], -1)]
    solution, handed_out = solved(terms_of(*chain(9), *ends, *bystanders), 11, count)
    assert solution.status == "infeasible"
    assert len(solution.conflict) == 10
    assert optimum(handed_out.take(solution.conflict), 11) == np.inf


def test_a_program_without_terms_keeps_its_start(solved):
    solution, _ = solved(terms_of(), 2)
    assert (solution.status, solution.objective, solution.values.tolist()) == ("solved", 0, [0, 0])
