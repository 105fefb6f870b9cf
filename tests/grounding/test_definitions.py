"""Derived predicates against the same thing in plain Python."""

import math
import random
from collections import Counter, defaultdict

import pandas as pd
import pytest

from samewise.errors import InputError, LimitError
from samewise.evidence.catalog import SIGNATURES
from samewise.grounding import Grounding, joins
from samewise.language import parse_model
from samewise.pipeline import prepared

HEAD = """
table rows(id, word, amount?)
define Word(R, W) := rows(id: R, word: W)
define Amount(R, N) := rows(id: R, amount: X) & N = number(X)
"""
WORDS = ["b a", "B A", "a", "it's", 'x"; DROP TABLE symbols; --', "{R}", "Ünï", "007", None]


def rows_of(seed):
    rng = random.Random(seed)
    return [(f"r{i}", rng.choice(WORDS), rng.choice(["-2", "0", "1.5", "4", None])) for i in range(14)]


def atoms(definition, rows):
    program = parse_model(HEAD + definition, "test.rules", SIGNATURES)
    with prepared(program, {"rows": pd.DataFrame(rows, columns=["id", "word", "amount"])}) as facts:
        return {row[:-1]: row[-1] for row in facts.store.db.sql(facts.readable("Out")).fetchall()}


def crisp(tuples):
    return dict.fromkeys(tuples, 1)


def summed(pairs):
    totals = defaultdict(float)
    for key, value in pairs:
        totals[key] += value
    return totals


CASES = {
    "define Out(A, B) := Word(A, W) & Word(B, W) & A != B": lambda word, amount: crisp(
        (a, b) for a in word for b in word if a != b and word[a] == word[b]
    ),
    "define Out(A, B) := Word(A, V) & Word(B, W) & lower(V) = lower(W) & V < W": lambda word, amount: crisp(
        (a, b) for a in word for b in word if word[a].lower() == word[b].lower() and word[a] < word[b]
    ),
    "define Out(V, W) := Word(_, V) & Word(_, X) & W = lower(X) & W > V": lambda word, amount: crisp(
        (v, x.lower()) for v in word.values() for x in word.values() if x.lower() > v
    ),
    "define Out(R) := Word(R, _) & !Amount(R, _)": lambda word, amount: crisp(
        (r,) for r in word if r not in amount
    ),
    r"""define Out(R) := Word(R, 'it\'s') | Word(R, "{R}") | Word(R, 'absent')""": lambda word, amount: crisp(
        (r,) for r in word if word[r] in ("it's", "{R}")
    ),
    "define Out(W, count(R)) := Word(R, W)": lambda word, amount: crisp(Counter(word.values()).items()),
    "define Out(W) := Word(R, W) & Amount(R, N) value sum(N)": lambda word, amount: summed(
        ((word[r],), amount[r]) for r in word if r in amount
    ),
    "define Out(A) := Word(A, W) & Word(B, W) & Amount(B, N) value sum(2 * N)": lambda word, amount: summed(
        ((a,), 2 * amount[b]) for a in word for b in amount if word.get(b) == word[a]
    ),
    "define Out(R) := Amount(R, N) value log(N) + 1 / (N - 4)": lambda word, amount: {
        (r,): math.log(n) + 1 / (n - 4) for r, n in amount.items() if 0 < n != 4
    },
    "define Out(R, T) := Word(R, W) & T in split(W, ' ') & length(T) = 1": lambda word, amount: crisp(
        (r, t) for r in word for t in word[r].split(" ") if len(t) == 1
    ),
    "define B(R) := Amount(R, N) value abs(N) / 5 define Out(R) := Word(R, _) & !B(R)": lambda word, amount: {
        (r,): 1 - abs(amount.get(r, 0)) / 5 for r in word
    },
    "define Pair(A, B) := Word(A, W) & Word(B, W) define Out(A, A) := Pair(A, A)": lambda word, amount: crisp(
        (a, a) for a in word
    ),
}


@pytest.mark.parametrize("seed, definition", list(enumerate(CASES)))
def test_a_definition_lists_what_it_says(seed, definition):
    rows = rows_of(seed)
    word = {r: w for r, w, _ in rows if w}
    amount = {r: float(n) for r, _, n in rows if n}
    expected = CASES[definition](word, amount)
    assert expected
    assert atoms(definition, rows) == pytest.approx(dict(expected))


def test_a_join_past_the_limit_names_its_definition(monkeypatch):
    monkeypatch.setattr(joins, "MOST_STORED", 1000)
    with pytest.raises(LimitError, match=r"test.rules:5: the definition of Out .* 10,000 rows"):
        atoms("define Out(A, B) := Word(A, W) & Word(B, W)", [(f"r{i}", "a", None) for i in range(100)])


@pytest.mark.parametrize(
    "rule, cause",
    [
        (
            "1: Total(A) & Word(B, _) -> Same(A, B)",
            "takes Total as a truth value, but its values run from -2 to 4",
        ),
        ("1 * Total(A): Same(A, B) ^2", "negative weight"),
        ("1 * Total(A): Same(A, B) & Same(B, C) -> Same(A, C)", "negative weight"),
    ],
)
def test_values_that_a_rule_cannot_take_are_refused(rule, cause):
    model = """define Total(R) := Amount(R, N) value N
        define Pair(A, B) := Word(A, W) & Word(B, W)
        entity Same over Pair\n"""
    rows = pd.DataFrame({"id": list("abc"), "word": "x", "amount": ["-2", "4", "1"]})
    program = parse_model(HEAD + model + rule, "test.rules", SIGNATURES)
    with prepared(program, {"rows": rows}) as facts, pytest.raises(InputError, match=cause):
        Grounding(facts)
