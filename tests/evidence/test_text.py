import re
import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evidence.calling import call, one
from samewise.errors import InputError

TEXTS = st.lists(st.text("abÉß王 -'.1😀\n", max_size=9), max_size=8)
SENTENCES = st.lists(
    st.lists(st.sampled_from(["ab", "cd", "ef", "gh", "ij"]), min_size=1).map(" ".join), min_size=2
)


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("  Łukasz\u00a0Straße,\tJR. ", "lukasz strasse jr"),
        ("İSTANBUL ıĞdır", "istanbul igdir"),
        ("D’Arcy d´Or", "darcy dor"),
        ("ＡＢＣ ﬁn", "abc fin"),
        ("Ὀδυσσεύς", "οδυσσευσ"),
        ("हिन्दी 김민수 ガ", "हिन्दी 김민수 ガ"),
        ("--", None),
    ],
)
def test_fold(text, folded):
    assert call("fold", [text, unicodedata.normalize("NFD", text)]) == [folded, folded]


@given(TEXTS, st.integers(1, 4))
def test_cutting_agrees_with_python(texts, size):
    folded = [text or "" for text in call("fold", texts)]
    assert call("tokens", texts) == [sorted(set(text.split())) for text in folded]
    grams = [{text[at : at + size] for at in range(max(len(text) - size, 0) + 1)} - {""} for text in folded]
    assert call("qgrams", texts, size) == list(map(sorted, grams))
    assert call("prefix", texts, size) == [text[:size] or None for text in texts]
    assert call("suffix", texts, size) == [text[-size:] or None for text in texts]


@given(
    st.lists(
        st.tuples(st.text("ab1\n", max_size=6), st.sampled_from(["a+", r"b(\d)", "^a|1", "(?i)B.", "(a)(b)"]))
    )
)
def test_extract_agrees_with_python(pairs):
    matches = [re.search(pattern, text) for text, pattern in pairs]
    expected = [match and match[min(match.re.groups, 1)] for match in matches]
    assert call("extract", [text for text, _ in pairs], [pattern for _, pattern in pairs]) == expected


def test_extract_does_not_backtrack():
    assert one("extract", "a" * 5000, "(a+)+b") is None


def test_bad_settings_are_named():
    with pytest.raises(InputError, match=r'pattern "\(a"'):
        one("extract", "a", "(a")
    with pytest.raises(InputError, match=r"qgrams must be a whole number, 1 or more, not 2\.5"):
        one("qgrams", "abc", 2.5)


def test_more_rows_than_one_batch():
    texts = [f"Nº {number}" for number in range(70_000)]
    assert call("fold", texts) == [f"no {number}" for number in range(70_000)]
    assert call("levenshtein", texts, ["Nº "] * len(texts)) == [len(text) - 3 for text in texts]


def test_published_examples():
    assert call("soundex", ["Rupert", "Tymczak", "Pfister", "Honeyman"]) == ["R163", "T522", "P236", "H555"]
    assert call("jaro_winkler", ["DWAYNE", "DIXON"], ["DUANE", "DICKSONX"]) == pytest.approx(
        [0.84, 0.813], abs=1e-3
    )


@given(SENTENCES)
def test_word_overlap_agrees_with_sets_and_scikit_learn(texts):
    from sklearn.feature_extraction.text import TfidfVectorizer

    first, second = texts[:-1], texts[1:]
    sets = [(set(a.split()), set(b.split())) for a, b in zip(first, second, strict=True)]
    assert call("jaccard", first, second) == [len(a & b) / len(a | b) for a, b in sets]
    assert call("containment", first, second) == [len(a & b) / min(len(a), len(b)) for a, b in sets]
    vectors = TfidfVectorizer().fit_transform(texts).toarray()
    assert call("tfidf_cosine", texts, first, second) == pytest.approx(
        np.sum(vectors[:-1] * vectors[1:], axis=1)
    )


def test_no_words_are_no_evidence():
    assert [one("jaccard", "?", "a"), one("containment", "?", "?"), one("tfidf_cosine", ["a"], "?", "a")] == [
        None
    ] * 3
