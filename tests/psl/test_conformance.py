import shutil
from pathlib import Path

import numpy as np
import pytest
from scipy.optimize import minimize

import samewise

CASES = Path(__file__).parent / "conformance"
SOLVABLE = sorted(case.name for case in CASES.iterdir() if (case / "expected").is_dir())
QUICK_ON_PSL = ["syntax-constants", "quirk-filter-disjunction"]
REFUSALS = {
    "conjunction-in-head": "head",
    "no-variables": "variable",
    "no-weight-no-period": "weight",
    "observed-and-target": r"Hot\('i1'\) is listed both as an observation and as a target",
    "only-negated-body": "X",
    "open-predicate-in-filter": "Lit",
    "positive-prior": "X",
    "unbound-head-variable": "Y",
    "undeclared-predicate": "Clue",
    "wrong-arity": "Cue",
}


def arguments(case):
    configs = [*case.glob("model.json"), *case.glob("model.yaml")]
    return {"config": configs[0]} if configs else {"model": case / "model.psl", "data": case / "model.data"}


def rows(file):
    lines = (line.split("\t") for line in file.read_text(encoding="utf-8").splitlines())
    return {tuple(cells[:-1]): float(cells[-1]) for cells in lines}


def results(folder):
    return {(file.stem, *key): value for file in folder.glob("*.txt") for key, value in rows(file).items()}


def filter_disjunction(case):
    """Red or Blue covers all three items, so each row has one sum."""
    fit, expected = rows(case / "fit_obs.txt"), {}
    for row in ("m1", "m2", "m3"):
        keys = [key for key in fit if key[0] == row]
        wanted = np.array([fit[key] for key in keys])
        best = minimize(
            lambda x, wanted=wanted: 3 * (np.maximum(wanted - x, 0) ** 2).sum() + 0.5 * (x**2).sum(),
            np.zeros(3),
            bounds=[(0, 1)] * 3,
            constraints={"type": "ineq", "fun": lambda x: 0.6 - x.sum()},
            tol=1e-12,
        )
        expected |= {("PICK", *key): value for key, value in zip(keys, best.x, strict=True)}
    return expected


def greedy_coefficient(case):
    """3 (1 - 0.4 cue - x)² + x² is least at 3/4 of the bound, and 0.3 hint never reaches 0.5."""
    hot = {("HOT", *key): 0.75 * (1 - 0.4 * cue) for key, cue in rows(case / "cue_obs.txt").items()}
    return hot | {("LIT", *key): 0 for key in rows(case / "hint_obs.txt")}


def opposite_signs(case):
    """By symmetry every Same is 0.5 and cancels, which leaves 8 (x - 0.2)² + 2 (x - 0.9)²."""
    return {key: 0.34 if key[0] == "HOT" else 0.5 for key in results(case / "expected")}


def untouched_target(case):
    return results(case / "expected") | {("HOT", "i3"): 0}


def repeated_clause(case):
    """The first two rules are one clause, so it weighs 5."""
    hints, expected = rows(case / "hint_obs.txt"), {}
    for key, cue in rows(case / "cue_obs.txt").items():

        def cost(x, cue=cue, hint=hints[key]):
            hinges = np.maximum([cue + hint - 1 - x.sum(), cue - x[0]], 0)
            return hinges**2 @ [5, 1.5] + x**2 @ [1, 0.5]

        hot, lit = minimize(cost, np.zeros(2), bounds=[(0, 1)] * 2, tol=1e-12).x
        expected |= {("HOT", *key): hot, ("LIT", *key): lit}
    return expected


def overlapping_sums(case):
    """Each row's sum shares an atom with the column's, which cancels."""
    fit = dict(sorted(rows(case / "fit_obs.txt").items()))

    def cost(x):
        grid, short = x.reshape(3, 3), np.maximum(list(fit.values()) - x, 0)
        gaps = grid.sum(axis=1) - grid[:, 1].sum()
        return 2 * max(x.sum() - 2.5, 0) ** 2 + gaps @ gaps + 3 * short @ short + 0.5 * x @ x

    best = minimize(cost, np.zeros(9), bounds=[(0, 1)] * 9, tol=1e-12)
    return {("PICK", *key): value for key, value in zip(fit, best.x, strict=True)}


AS_WRITTEN = {
    "quirk-filter-disjunction": filter_disjunction,
    "quirk-greedy-coefficient": greedy_coefficient,
    "quirk-opposite-signs": opposite_signs,
    "quirk-untouched-target": untouched_target,
    "logic-connective-spellings": repeated_clause,
    "sum-two-variables": overlapping_sums,
}


def check(name, solver, out):
    case = CASES / name
    inference = samewise.infer(**arguments(case), output=out, solver=solver)
    expected = AS_WRITTEN[name](case) if name in AS_WRITTEN else results(case / "expected")
    assert inference.run["status"] == "solved"
    assert results(out) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("solver", ["admm", "cvxpy"])
@pytest.mark.parametrize("name", SOLVABLE)
def test_our_solvers_give_the_known_optimum(name, solver, tmp_path):
    check(name, solver, tmp_path)


@pytest.mark.parametrize("name", SOLVABLE)
def test_psl_gives_the_known_optimum(name, request, tmp_path):
    request.getfixturevalue("java" if name in QUICK_ON_PSL else "every_case_on_psl")
    check(name, "psl", tmp_path)


@pytest.mark.parametrize("name", ["logic-connective-spellings", "sum-two-variables"])
def test_without_the_rule_that_psl_ignores_the_answer_is_psls(name, tmp_path, caplog):
    case = shutil.copytree(CASES / name, tmp_path / name)
    samewise.infer(**arguments(case))
    assert "model.psl:3" in caplog.text
    lines = (case / "model.psl").read_text().splitlines()
    (case / "model.psl").write_text("\n".join(lines[:2] + lines[3:]))
    samewise.infer(**arguments(case), output=tmp_path / "out")
    assert results(tmp_path / "out") == pytest.approx(results(case / "expected"), abs=1e-3)


@pytest.mark.parametrize("case", sorted(CASES.glob("reject-*")), ids=lambda case: case.name)
def test_what_psl_refuses_is_refused_with_its_place(case, tmp_path):
    with pytest.raises(samewise.SamewiseError, match=REFUSALS[case.name.removeprefix("reject-")]) as error:
        samewise.infer(**arguments(case), output=tmp_path / "out")
    assert case.name in str(error.value)
    assert not list(tmp_path.iterdir())
