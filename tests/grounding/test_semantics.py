"""Random small models against their brute-force meaning."""

import itertools
import random

import numpy as np
import pandas as pd
import pytest

import oracle
import samewise
from samewise.errors import ConflictError
from samewise.evidence.catalog import SIGNATURES
from samewise.grounding import Grounding, clauses, search
from samewise.language import parse_model
from samewise.pipeline import prepared
from samewise.solvers import FullProgram, solve

HEAD = """
table records(id, name, movie, key?)
table similar(a, b, score)
table said(a, b, c, what)
define Name(R, N) := records(id: R, name: N)
define In(R, M) := records(id: R, movie: M)
define Key(R, K) := records(id: R, key: K)
define Like(A, B) := similar(a: A, b: B, score: S) value number(S)
define Yes(A, B) := said(a: A, b: B, what: 'yes')
define No(A, B) := said(a: A, b: B, what: 'no')
define Trio(A, B, C) := said(a: A, b: B, c: C, what: 'trio')
define Candidate(R1, R2) := Name(R1, N1) & Name(R2, N2) & Like(N1, N2)
entity Same over Candidate
"""
MERGE = "merge Key(R1, K) & Key(R2, K) -> Same(R1, R2)"
SOFT = [
    "Same(R1, R2) & Same(R2, R3) -> Same(R1, R3)",
    "Same(R1, R2) & Same(R1, R3) & R2 != R3 -> !Same(R2, R3)",
    "Same(R1, R2) & R2 != R3 -> !Same(R1, R3)",
    "In(R1, M1) & In(R2, M2) & In(R3, M1) & In(R4, M2) & R1 != R3 & R2 != R4 & Same(R3, R4) -> Same(R1, R2)",
    "Name(R1, N1) & Name(R2, N2) & Same(R1, R2) -> Like(N1, N2)",
    "Name(R1, N) & Name(R2, N) & R1 != R2 -> Same(R1, R2)",
    "In(R1, M) & In(R2, M) & R1 < R2 -> !Same(R1, R2)",
    "Same(R1, R2) + Same(R2, R3) <= 1.2",
    "Same(R1, R2) - 0.5 * Same(R2, R3) = 0.25",
]
HARD = [
    "Same(R1, R2) & Same(R2, R3) -> Same(R1, R3) .",
    "In(R1, M) & In(R2, M) & Name(R1, N1) & Name(R2, N2) & N1 != N2 -> !Same(R1, R2) .",
    "In(R1, M) & In(R2, M) & R1 != R2 -> !Same(R1, R2) .",
    "Yes(R1, R2) -> Same(R1, R2) .",
    "No(R1, R2) -> !Same(R1, R2) .",
    "Trio(R1, R2, R3) & Same(R1, R2) -> Same(R1, R3) .",
    "Trio(R1, R2, R3) & Same(R1, R2) -> !Same(R2, R3) .",
    "Trio(R1, R2, R3) -> Same(R1, R2) | Same(R1, R3) .",
    "Trio(R1, R2, R3) + Same(R1, R2) - Same(R2, R3) = 1 .",
]
BASE = "3: Name(R1, N1) & Name(R2, N2) & Like(N1, N2) -> Same(R1, R2) ^2\n0.7: !Same(R1, R2) ^2\n"


class World:
    def __init__(self, seed, size=6):
        self.rng = rng = random.Random(seed)
        self.domains = {"R": [f"r{i}" for i in range(size)], "N": list("abc"), "M": list("wxyz")}
        rows = [
            (r, rng.choice("abc"), rng.choice("wxyz"), rng.choice(["k", "l", None]))
            for r in self.domains["R"]
        ]
        like = {(a, b): rng.choice([0.4, 0.8, 1.0]) for a in "abc" for b in "abc" if rng.random() < 0.55}
        said = [(*rng.sample(self.domains["R"], 3), what) for what in ["yes", "yes", "no", "trio", "trio"]]
        self.data = {
            "records": pd.DataFrame(rows, columns=["id", "name", "movie", "key"]),
            "similar": pd.DataFrame(
                [(*pair, str(v)) for pair, v in like.items()], columns=["a", "b", "score"]
            ),
            "said": pd.DataFrame(said, columns=["a", "b", "c", "what"]),
        }
        self.group = {r: key or r for r, _, _, key in rows}
        self.observed = {
            "Name": {(r, name): 1.0 for r, name, _, _ in rows},
            "In": {(r, movie): 1.0 for r, _, movie, _ in rows},
            "Like": like,
            "Yes": {row[:2]: 1.0 for row in said if row[3] == "yes"},
            "No": {row[:2]: 1.0 for row in said if row[3] == "no"},
            "Trio": {row[:3]: 1.0 for row in said if row[3] == "trio"},
        }
        self.candidates = {
            frozenset((a[0], b[0])) for a in rows for b in rows if (a[1], b[1]) in like and a != b
        }

    def soft_rules(self):
        weighted = (
            f"{self.rng.choice([0.3, 1, 2])}: {r} {self.rng.choice(['', '^2'])}"
            for r in self.rng.sample(SOFT, 3)
        )
        return BASE + "\n".join(weighted)

    def optimum(self, program, merged, forbidden=()):
        """One variable per pair of records, with contraction written as hard equalities."""
        group = self.group if merged else {r: r for r in self.group}
        by_groups = {}
        for pair in map(frozenset, itertools.combinations(group, 2)):
            by_groups.setdefault(frozenset(group[r] for r in pair), []).append(pair)
        fixed = {pair: 1.0 for groups, pairs in by_groups.items() if len(groups) == 1 for pair in pairs}
        free = [p for groups, p in by_groups.items() if len(groups) == 2 and self.candidates & set(p)]
        fixed |= {pair: 0.0 for pair in forbidden if pair not in self.candidates}
        equal = [(pairs[0], pair) for pairs in free for pair in pairs[1:]]
        return oracle.optimum(
            program, self.domains, self.observed, list(itertools.chain(*free)), fixed, equal
        )


def model(*parts):
    return parse_model("\n".join([HEAD, *parts]), "random.rules", SIGNATURES)


@pytest.fixture(params=["in SQL", "in a pool"])
def always_lazy(monkeypatch, request):
    monkeypatch.setattr(clauses, "CHEAP_ROWS", 0)
    monkeypatch.setattr(clauses, "CHEAP_GROWTH", 0)
    monkeypatch.setattr(search, "DENSE", np.inf if request.param == "in SQL" else -1)
    monkeypatch.setattr(search, "MOSTLY_VIOLATED", np.inf)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("merged", [False, True])
def test_lazy_full_and_uncontracted_programs_share_an_optimum(seed, merged, always_lazy):
    world = World(seed)
    program = model(MERGE * merged, world.soft_rules())
    with prepared(program, world.data) as facts:
        lazy = solve(Grounding(facts), tolerance=1e-6)
        whole = Grounding(facts)
        terms = whole.all_terms()
    full = solve(FullProgram(terms, whole.start), "cvxpy")
    assert lazy.status == full.status == "solved"
    assert lazy.objective == pytest.approx(terms.objective(lazy.values), abs=1e-6)
    assert lazy.objective == pytest.approx(full.objective, rel=1e-4, abs=1e-4)
    assert lazy.objective == pytest.approx(world.optimum(program, merged), rel=1e-4, abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_pair_that_a_hard_rule_forbids_counts_as_zero_in_transitivity(seed, always_lazy, monkeypatch):
    monkeypatch.setattr("samewise.grounding.forbidden.LISTED_PER_RECORD", seed % 2 * 20)
    world = World(seed, size=7)
    program = model(BASE, HARD[0], HARD[2])
    movie = dict(world.observed["In"].keys())
    forbidden = [frozenset((a, b)) for a in movie for b in movie if a != b and movie[a] == movie[b]]
    with prepared(program, world.data) as facts:
        solution = solve(Grounding(facts), tolerance=1e-6)
    assert solution.objective == pytest.approx(world.optimum(program, False, forbidden), rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_a_rule_over_groups_counts_once_for_each_pair_of_groups(seed):
    world = World(seed, size=8)
    rules = "define Link(G, H) := paired(Same, G, H)\n3: Link(G, H) & G < H -> Same(G, H)"
    with prepared(model(MERGE, rules), world.data) as facts:
        terms = Grounding(facts).all_terms()
    between = {frozenset(world.group[record] for record in pair) for pair in world.candidates}
    assert terms.weights.tolist() == [3] * sum(len(groups) == 2 for groups in between)


@pytest.mark.parametrize("seed", range(40))
def test_clusters_obey_every_hard_rule_or_none_could(seed):
    world = World(seed)
    program = model(MERGE * (seed % 2), BASE, *world.rng.sample(HARD, 3))

    def broken(cluster_of):
        return next(oracle.broken_rules(program, world.domains, world.observed, cluster_of), None)

    try:
        clusters = samewise.resolve(program, world.data).clusters
    except ConflictError:
        assert all(map(broken, oracle.partitions(world.domains["R"])))
    else:
        assert broken(dict(zip(clusters["id"], clusters["entity_id"], strict=True))) is None
