"""Random programs, rich in what PSL misreads, have one optimum on all three solvers."""

import json
import random
from itertools import product

import pytest

import samewise

ITEMS = "abcd"
RULES = [
    "{w}: Cue(A) & Link(A, B) -> Hot(B){p}",
    "{w}: Link(A, B) -> Same(A, B){p}",
    "{w}: Link(A, B) -> Same(A, B){p}",
    "{w}: Hot(A) & Same(A, B) -> Hot(B) ^2",
    "{w}: Link(A, B) -> Hot(A) | Hot(B) | Same(A, B) ^2",
    "{w}: Hot(A) & Hot(B) -> Same(A, B) | Same(B, A) ^2",
    "{w}: Same(A, B) & Same(B, C) & A != C -> Same(A, C){p}",
    "{w}: Hot(A) - Hot(B) + Link(A, B) <= {c}{p}",
    "{w}: Hot(A) >= 1 - {c} * Cue(A){p}",
    "{w}: Same(A, +B) / |B| = Hot(A){p}",
    "{w}: Same(A, +B) >= 2 {{B: Cue(B) | Link(A, B)}}",
    "{w}: Same(+A, +B) - Hot(+C) >= 5{p}",
    "{w}: Hot('a') & Hot(A) & A % B & Link(A, B) -> !Same(A, B){p}",
    "-{c}: !Hot(A)",
    "Same(A, B) = Same(B, A) .",
    "Same(A, B) + Same(B, C) - Same(A, C) <= 1 .",
    "3 * Hot(A) <= 2 .",
    "Same(A, +B) <= 1.5 . {{B: Link(A, B)}}",
]


def program(seed):
    chance = random.Random(seed)

    def observed(arity):
        atoms = product(ITEMS, repeat=arity)
        return [[*atom, round(chance.uniform(0.2, 1), 2)] for atom in atoms if chance.random() < 0.7]

    rules = [
        rule.format(w=chance.choice([1, 5]), c=chance.choice([0.2, 0.6]), p=chance.choice(["", " ^2"]))
        for rule in chance.sample(RULES, 8)
    ]
    predicates = {
        "Cue/1": {"observations": observed(1)},
        "Link/2": {"observations": observed(2)},
        "Hot/1": {"targets": [[item] for item in ITEMS[1:]], "observations": [["a", 0.6]]},
        "Same/2": {"targets": list(product(ITEMS, repeat=2))},
    }
    return {"rules": [*rules, "0.5: Hot(A) = 0.7 ^2", "0.5: Same(A, B) = 0.4 ^2"], "predicates": predicates}


@pytest.mark.parametrize("solver", ["cvxpy", "psl"])
@pytest.mark.parametrize("seed", range(12))
def test_the_solvers_agree(seed, solver, write, request):
    if solver == "psl":
        request.getfixturevalue("every_case_on_psl" if seed else "java")
    config = write({"model.json": json.dumps(program(seed))}) / "model.json"
    ours, theirs = (samewise.infer(config=config, solver=name) for name in ("admm", solver))
    assert theirs.run["objective"] == pytest.approx(ours.run["objective"], rel=1e-3, abs=1e-4)
    for predicate in ours:
        assert list(theirs[predicate]["value"]) == pytest.approx(list(ours[predicate]["value"]), abs=5e-3)
