import random
from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from evidence.calling import call, rows
from samewise.errors import InputError, LimitError
from samewise.evidence import metablocking

ATOMS = st.sets(st.tuples(st.sampled_from("abcdefghij"), st.sampled_from("stuvwxyz")), min_size=1).map(sorted)


def cosines(atoms):
    from sklearn.feature_extraction.text import TfidfVectorizer

    keys = {}
    for record, key in atoms:
        keys.setdefault(record, []).append(key)
    vectors = TfidfVectorizer(analyzer=list).fit_transform(keys.values())
    products = (vectors @ vectors.T).toarray()
    return {
        (a, b): products[i, j]
        for (i, a), (j, b) in product(enumerate(keys), repeat=2)
        if i != j and products[i, j]
    }


def best(scores, most):
    """The best few scores of each record."""
    lists = {}
    for (record, _), score in scores.items():
        lists.setdefault(record, []).append(score)
    return [score for record in sorted(lists) for score in sorted(lists[record])[-most:]]


@settings(max_examples=20)
@given(ATOMS, st.integers(1, 4))
def test_shared_keys_agree_with_scikit_learn(atoms, most):
    expected = cosines(atoms)
    found = {(a, b): weight for a, b, weight in rows("shared_keys", atoms, most)}
    assert found == pytest.approx({pair: expected[pair] for pair in found})
    assert found == {(b, a): weight for (a, b), weight in found.items()}
    assert best(found, most) == pytest.approx(best(expected, most))
    assert len(found) <= 2 * most * len(dict(atoms))


def test_cut_blocks_keep_exact_weights_and_twins_in_any_order(monkeypatch, caplog):
    monkeypatch.setattr(metablocking, "_BUDGET", 30)
    monkeypatch.setattr(metablocking, "_SMALL_JOB", 0)
    draw = random.Random(1)
    keys = [{"the", *(f"w{int(draw.paretovariate(0.5))}" for _ in range(4))} for _ in range(150)]
    atoms = [(f"{twin}{number}", key) for number, held in enumerate(keys) for twin in "ab" for key in held]
    found = rows("shared_keys", atoms, 2)
    assert "'the' (300)" in caplog.text
    expected = cosines(atoms)
    assert [weight for *_, weight in found] == pytest.approx([expected[a, b] for a, b, _ in found])
    assert len({a for a, _, weight in found if weight > 0.999999}) == 300
    monkeypatch.setenv("SAMEWISE_THREADS", "3")
    assert rows("shared_keys", draw.sample(atoms, len(atoms)), 2) == found


@pytest.mark.parametrize(("relation", "rest"), [("shared_keys", ("smith",)), ("nearby", (51.5, 0.0))])
def test_identical_records_form_a_chain(relation, rest):
    graph = nx.Graph(
        (a, b) for a, b, _ in rows(relation, [(str(number), *rest) for number in range(12_000)], 2)
    )
    assert len(graph) == 12_000 and nx.is_connected(graph)
    assert max(degree for _, degree in graph.degree) <= 4


@given(ATOMS, st.integers(1, 30))
def test_sorted_neighbours(atoms, window):
    line = [record for record, _ in sorted(atoms, key=lambda atom: atom[::-1])]
    expected = {
        (a, b) for (i, a), (j, b) in product(enumerate(line), repeat=2) if a != b and abs(i - j) <= window
    }
    assert rows("sorted_neighbours", atoms[::-1], window) == sorted(expected)


@pytest.mark.parametrize("count", [2, 3, 60])
def test_nearby_agrees_with_brute_force(count):
    points = np.random.default_rng(count).uniform([-90, -180], [90, 180], (count, 2))
    atoms = [(str(number), *point) for number, point in enumerate(points.tolist())]
    pairs = [(a, b) for a, b in product(atoms, atoms) if a != b]
    distances = call("km", *zip(*(a[1:] + b[1:] for a, b in pairs), strict=True))
    expected = {(a[0], b[0]): -distance for (a, b), distance in zip(pairs, distances, strict=True)}
    found = {(a, b): -distance for a, b, distance in rows("nearby", [*atoms, ("off", 200, 0)], 3)}
    assert found == pytest.approx({pair: expected[pair] for pair in found})
    assert best(found, 3) == pytest.approx(best(expected, 3))


@given(st.lists(st.text("abé", min_size=1, max_size=4)), st.integers(0, 2))
def test_close_and_frequency(strings, distance):
    expected = {(a, b) for a, b in product(strings, strings) if Levenshtein.distance(a, b) <= distance}
    assert rows("close", strings, distance) == sorted(expected)
    assert set(rows("close", strings, distance, 1)) <= expected
    assert dict(rows("frequency", strings)) == Counter(strings)


def test_bad_and_huge_requests_are_refused():
    with pytest.raises(InputError, match="partners in shared_keys must be a whole number"):
        rows("shared_keys", [("a", "x")], 0)
    with pytest.raises(LimitError, match="Ask for at most 10,000"):
        rows("sorted_neighbours", [(str(number), "x") for number in range(20_000)], 1e9)
