import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import cdist

from samewise import close_pairs
from samewise.errors import InputError, LimitError
from samewise.evidence import close_search
from samewise.evidence.close_signatures import Plan, choose_plan
from samewise.evidence.close_strings import as_arrow, shelve

CJK = "".join(map(chr, range(0x4E00, 0x5000)))
words = st.lists(st.text("ab\0é😀", max_size=7), max_size=25)


def listed(pairs):
    return list(zip(*(array.tolist() for array in pairs), strict=True))


def brute_force(strings, distance, others=None):
    matrix = cdist(
        strings, strings if others is None else others, scorer=Levenshtein.distance, score_cutoff=distance
    )
    close = matrix <= distance
    left, right = np.nonzero(np.triu(close, 1) if others is None else close)
    return listed((left, right, matrix[left, right]))


def families(seed, alphabet, length, count, edits):
    """Random strings, each followed by a few misspellings."""
    rng, strings = random.Random(seed), []
    for i in range(count):
        if i % 6 == 0:
            parent = rng.choices(alphabet, k=length)
        letters = list(parent)
        for _ in range(rng.randint(0, edits)):
            place = rng.randint(0, len(letters))
            letters[place : place + rng.randint(0, 1)] = rng.choices(alphabet, k=rng.randint(0, 1))
        strings.append("".join(letters))
    return strings


def test_the_example_of_the_sandia_report():
    strings = ["abcde", "abde", "abxe", "abd", "ayze"]
    found = {f"{strings[i]} {strings[j]}" for i, j, _ in listed(close_pairs(strings, 2))}
    assert found == {
        *("abcde abde", "abcde abxe", "abcde abd", "abde abxe"),
        *("abde ayze", "abde abd", "abxe ayze", "abxe abd"),
    }


@given(words, st.integers(0, 9), st.none() | words)
def test_small_lists_match_brute_force(strings, distance, others):
    assert listed(close_pairs(strings, distance, others)) == brute_force(strings, distance, others)


@pytest.mark.parametrize("kept", range(5))
@pytest.mark.parametrize("distance", range(6))
def test_any_cuts_find_every_pair(monkeypatch, distance, kept):
    rng = np.random.default_rng(distance * 10 + kept)

    def arbitrary_plan(letters, distance, _askers):
        length = letters.shape[1]
        inner = np.sort(rng.integers(0, length + 1, max(0, distance + kept - 1)))
        return Plan(distance, kept, np.array([0, *inner, length]))

    monkeypatch.setattr(close_search, "choose_plan", arbitrary_plan)
    for alphabet, length in ("ab", 4), ("abc", 12), (CJK, 20), ("ab", 64):
        strings = families(kept, alphabet, length, 120, distance + 1)
        assert listed(close_pairs(strings, distance)) == brute_force(strings, distance)
        left, right = strings[::2], strings[1::2]
        assert listed(close_pairs(left, distance, right)) == brute_force(left, distance, right)


@pytest.mark.parametrize(
    ("alphabet", "length", "count", "distance"),
    [
        ("abcdef", 9, 5000, 2),
        ("01", 12, 2000, 4),
        (CJK, 8, 3000, 3),
        ("ACGT", 70, 1500, 4),
        ("ACGT", 150, 600, 25),
        ("ab", 10_000, 40, 3),
    ],
    ids=["names", "dense", "large alphabet", "reads", "far", "long"],
)
def test_large_lists_match_brute_force(alphabet, length, count, distance):
    strings = families(1, alphabet, length, count, distance)
    assert listed(close_pairs(strings, distance)) == brute_force(strings, distance)


@pytest.mark.parametrize("threads", ["1", "3"])
def test_threads_and_batches_change_nothing(monkeypatch, threads):
    monkeypatch.setenv("SAMEWISE_THREADS", threads)
    monkeypatch.setattr(close_search, "BATCH", 50)
    monkeypatch.setattr(close_search, "PAIRS_AT_ONCE", 20)
    strings = families(2, "abcd", 8, 1500, 2)
    assert listed(close_pairs(strings, 2)) == brute_force(strings, 2)


def test_shared_text_changes_no_pair_and_makes_up_no_segment():
    cores = [core for core in families(3, "abcdefgh", 12, 3000, 2) if len(core) == 12]
    strings = ["x" * 500 + core + "the end" * 50 for core in cores]
    assert listed(close_pairs(strings, 2)) == brute_force(cores, 2)
    (shelves,) = shelve(as_arrow(strings, "strings"))
    plan = choose_plan(shelves[862].letters, 2, len(strings))
    assert plan.kept and all(500 < cut < 512 for cut in plan.cuts[1:-1])


@pytest.mark.parametrize(
    "container",
    [
        list,
        iter,
        pd.Series,
        pd.Index,
        pl.Series,
        pa.array,
        lambda values: np.array(values, object),
        lambda values: pd.Series(values, dtype=object),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pl.Series(values, dtype=pl.Categorical),
        lambda values: pa.array(["cut", *values], pa.large_string())[1:],
        lambda values: pa.chunked_array([values[:2], values[2:]]),
    ],
)
def test_containers_and_missing_values(container):
    values = ["Zoë", None, "", "Zoe", None, "a", "Zoë"]
    expected = [(0, 3, 1), (0, 6, 0), (2, 5, 1), (3, 6, 1)]
    assert listed(close_pairs(container(values), 1)) == expected
    assert listed(close_pairs(container(values), 1, nearest=3)) == expected


def test_fixed_width_arrays_keep_their_nuls():
    assert listed(close_pairs(np.array(["a\0b", "a\0c"]), 1)) == [(0, 1, 1)]


@given(words, st.integers(0, 7), st.none() | words, st.integers(1, 4) | st.just(10**12))
def test_nearest_matches_brute_force(strings, distance, others, nearest):
    partners = strings if others is None else others

    def chooses(a, b):
        ranked = sorted(set(partners) - {a}, key=lambda other: (Levenshtein.distance(a, other), other))
        return a == b or b in ranked[:nearest]

    expected = [
        (i, j, edits)
        for i, j, edits in brute_force(strings, distance, others)
        if chooses(strings[i], partners[j]) or (others is None and chooses(partners[j], strings[i]))
    ]
    assert listed(close_pairs(strings, distance, others, nearest=nearest)) == expected


def test_nearest_bounds_a_list_in_which_everything_is_close():
    left, _, distances = close_pairs([f"{number:05}" for number in range(50_000)], 5, nearest=2)
    assert 50_000 <= len(left) <= 100_000
    assert set(distances) == {1}


@pytest.mark.parametrize("nearest", [None, 1])
def test_enormous_output_is_refused_with_its_size(nearest):
    with pytest.raises(LimitError, match=r"There are \w+ [45],\d{3},\d{3},\d{3} pairs"):
        close_pairs(["John Smith"] * 100_000, 1, nearest=nearest)


def test_a_generous_nearest_is_refused_with_an_estimate():
    with pytest.raises(LimitError, match="There are about"):
        close_pairs([f"{number:04}" for number in range(10_000)], 4, nearest=5000, limit=1_000_000)


@pytest.mark.parametrize("nearest", [None, 1])
def test_the_limit_is_exact(nearest):
    assert len(close_pairs(["a"] * 2000, 0, nearest=nearest, limit=1_999_000)[0]) == 1_999_000
    with pytest.raises(LimitError):
        close_pairs(["a"] * 2000, 0, nearest=nearest, limit=1_998_999)


@pytest.mark.parametrize(
    ("strings", "distance", "message"),
    [
        ("abc", 1, "not one string"),
        ([1, 2], 1, "of type int64"),
        (["a", 2], 1, "only Unicode strings"),
        ([b"a"], 1, "of type binary"),
        (["\ud800"], 1, "surrogates"),
        (pd.DataFrame({"name": ["a"]}), 1, "only Unicode strings"),
        (["a"], -1, "`distance` must be a whole number"),
        (["a"], 1.5, "`distance` must be a whole number"),
    ],
)
def test_bad_input_is_named(strings, distance, message):
    with pytest.raises(InputError, match=message):
        close_pairs(strings, distance)
