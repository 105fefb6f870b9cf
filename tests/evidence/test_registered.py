import numpy as np
import pytest

import samewise
from evidence.calling import call
from samewise.errors import InputError
from samewise.evidence import catalog


@pytest.fixture(autouse=True)
def forget():
    yield
    catalog._signatures.pop("mine", None)
    catalog._registered.pop("mine", None)


def test_plain_and_vectorised_functions():
    samewise.register_similarity("mine", lambda a, b: None if a == "?" else a[0] == b[0])
    assert call("mine", ["ab", "ab", "?"], ["ac", "b", "c"]) == [1, 0, None]
    samewise.register_similarity("mine", lambda a, b: np.array([1 + 1e-9, np.nan]), vectorised=True)
    assert call("mine", ["a", "b"], ["c", "d"]) == [1, None]
    assert call("mine", [], []) == []


def test_a_model_can_call_it(tmp_path):
    samewise.register_similarity("mine", lambda a, b: a == b[::-1])
    (tmp_path / "words.csv").write_text("id,word\n1,stop\n2,pots\n3,spot\n")
    (tmp_path / "model.rules").write_text("""
        table words(id, word)
        define Mirror(R1, R2) := words(id: R1, word: A) & words(id: R2, word: B) value mine(A, B)
        entity Same over Mirror
        3: Mirror(R1, R2) -> Same(R1, R2) ^2
        1: !Same(R1, R2) ^2
    """)
    first, second, third = samewise.resolve(
        tmp_path / "model.rules", tmp_path / "words.csv"
    ).clusters.entity_id
    assert first == second != third


@pytest.mark.parametrize(
    ("function", "vectorised", "message"),
    [
        (lambda a, b: 1 / 0, False, r"mine\('a', 'b'\) raised ZeroDivisionError"),
        (lambda a, b: 1 / 0, True, "mine raised ZeroDivisionError"),
        (lambda a, b: 85, False, r"mine\('a', 'b'\) returned 85. A similarity is a number from 0 to 1"),
        (lambda a, b: "0.5", False, "returned '0.5'"),
        (lambda a, b: [float("inf")], True, "returned inf"),
        (lambda a, b: 0.5, True, "one number for each of the 1 pairs"),
    ],
)
def test_failures_are_explained(function, vectorised, message):
    samewise.register_similarity("mine", function, vectorised=vectorised)
    with pytest.raises(InputError, match=message):
        call("mine", ["a"], ["b"])


@pytest.mark.parametrize(("name", "function"), [("fold", max), ("log", max), ("My Name", max), ("mine", 3)])
def test_bad_registrations_are_refused(name, function):
    with pytest.raises(InputError, match=name):
        samewise.register_similarity(name, function)
