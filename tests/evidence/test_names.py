from itertools import product

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from evidence.calling import call, one, rows
from samewise.evidence.columns import strings_of
from samewise.evidence.names import parse

FORENAMES = [
    "William",
    "Bill",
    "W.",
    "Wiliam",
    "Federico",
    "Fede",
    "Jean-Luc",
    "Jean",
    "Dr. Anna",
    "Anna M.",
    "Anna Maria",
    "Anna K.",
    "Maria",
]
SURNAMES = ["Lindgren", "Lindgrem", "Lindgren-Roux", "de Luca", "Roux Jr.", "Roux Sr."]
NAMES = [f"{first} {last}" for first, last in product(FORENAMES, SURNAMES)]
PIECES = ["Ann", "Lee", "van", "Dr.", "Jr.", "J.", "JA", *",-()' 王|3"]
ODD_NAMES = st.lists(st.sampled_from(PIECES), max_size=6).map(" ".join)


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("García Roux, Gabriel J.", ("gabriel", "j", "garcia roux", None)),
        ("Prof. Dr. Jean-Luc van der Berg Jr., PhD", ("jean luc", None, "van der berg", "jr")),
        ("Berg, Jr., Martin Lee", ("martin", "lee", "berg", "jr")),
        ("Berg, Martin III", ("martin", None, "berg", "iii")),
        ("Berg, Vincent van", ("vincent", None, "van berg", None)),
        ("Berg R. S.", ("r", "s", "berg", None)),
        ("Berg JA", ("j", "a", "berg", None)),
        ("Wei LI", ("wei", None, "li", None)),
        ("J. - S. BERG,", ("j s", None, "berg", None)),
        ("Curtis 'Big C' O'Neil", ("curtis", None, "oneil", None)),
        ("Van Roux", ("van", None, "roux", None)),
        ("Anna Bishop", ("anna", None, "bishop", None)),
        ("Bishop, Anna", ("anna", None, "bishop", None)),
        ("Bishop J.", ("j", None, "bishop", None)),
        ("Judge", (None, None, "judge", None)),
        ("Иван Петров", ("иван", None, "петров", None)),
        ("?", (None, None, None, None)),
    ],
)
def test_parts(name, parts):
    assert tuple(one(part, name) for part in ("given", "middle", "surname", "generation")) == parts


@pytest.mark.parametrize(
    ("first", "second", "level"),
    [
        ("Wei-Nan Zhou", "Weinan Zhou", "format"),
        ("Berg JA", "BERG JA", "format"),
        ("Tom 'Tank' Berg", "Tank Berg", "nickname"),
        ("Bobby Berg", "Bob Berg", "nickname"),
        ("J.-L. Roux", "Jean-Luc Roux", "initial"),
        ("J.-P. Roux", "Jean-Luc Roux", "middle_conflict"),
        ("Anna M. K. Berg", "Anna Karin Berg", "middle_dropped"),
        ("Jean Roux", "Jean-Luc Roux", "short_form"),
        ("Wei Zhou", "Wei-Nan Zhou", "loose"),
        ("Yan Liu", "Yang Liu", "different"),
        ("Jian Wang", "Jian Yang", "surname_changed"),
        ("Joan Berg", "Mark Berg", "different"),
        ("Mary Berg", "Mark Berg", "different"),
        ("Paul Berg", "Paula Berg", "different"),
        ("Juan Luis Roux", "Luis Enrique Roux", "different"),
        ("Tom Berg (I)", "Tom Berg (II)", "generation_conflict"),
        ("Mrs. Tom Berg", "Mr. Tom Berg", "different"),
        ("Berg", "Roux", "different"),
        ("王 伟", "王明 伟", "different"),
        ("?", "!", "different"),
    ],
)
def test_levels(first, second, level):
    assert call("name_level", [first, second], [second, first]) == [level, level]


@given(st.lists(ODD_NAMES | st.sampled_from(NAMES), min_size=2, max_size=8))
@settings(max_examples=10)
@example(["", "?"])
def test_comparison_is_symmetric_and_ignores_other_rows(names):
    first, second = map(list, zip(*product(names, names), strict=True))
    levels = call("name_level", first, second)
    assert levels == call("name_level", second, first)
    assert [level == "same" for level in levels] == [a == b for a, b in zip(first, second, strict=True)]
    assert levels[1] == one("name_level", first[1], second[1])


def test_the_quick_path_changes_nothing():
    assert set(call("name_level", NAMES, [f" {name}" for name in NAMES])) == {"format"}


def test_blocking_finds_every_close_level():
    names = [*NAMES, "Roux Federico", "Roux, Federico", "W. DeLuca"]
    pairs = list(product(names, names))
    levels = dict(zip(pairs, call("name_level", *zip(*pairs, strict=True)), strict=True))
    unrelated = {"different", "surname_changed"}
    wanted = {
        pair
        for pair in pairs
        if levels[pair] not in {*unrelated, "loose", "middle_conflict", "generation_conflict"}
    }
    found = set(rows("similar_names", names, 1000))
    assert wanted <= found
    assert not unrelated & {levels[pair] for pair in found}
    keys = dict(zip(names, map(set, call("name_keys", names)), strict=True))
    assert [(a, b) for a, b in wanted if levels[a, b] != "typo" and not keys[a] & keys[b]] == []


def test_each_name_keeps_its_best_partners_in_any_order():
    every, best = rows("similar_names", NAMES, 1000), rows("similar_names", NAMES, 2)
    assert best == rows("similar_names", NAMES[::-1], 2)
    assert len(best) <= len(NAMES) * 5 < len(every)
    scores = dict(zip(every, call("name_similarity", *zip(*every, strict=True)), strict=True))
    for name in NAMES:
        top = [sorted(scores[pair] for pair in pairs if pair[0] == name)[-3:] for pairs in (every, best)]
        assert top[0] == top[1]


def test_a_huge_block_is_refined_and_named(caplog):
    crowd = [f"John {''.join(letters)} Smith" for letters in product("bcdfghklmnprstvw", repeat=3)]
    found = rows("similar_names", [*crowd, "John Zed Smith", "John Z. Smith"])
    assert ("John Z. Smith", "John Zed Smith") in found
    assert len(found) < 25 * len(crowd)
    assert "similar_names did not try every form of 'John " in caplog.text


def test_ambiguity_counts_people_and_not_credits():
    names = [f"{a} {b}" for a, b in product(["John", "Jane", "Ann"], ["Smith", "Berg", "Roux"])] + [
        "Zeno Quill"
    ]
    expected = dict(rows("ambiguity", names))
    assert expected["John Smith"] == pytest.approx(1 + 2.5 * 2.5 / 10)
    assert expected["Zeno Quill"] == pytest.approx(1 + 0.5 * 0.5 / 10)
    assert dict(rows("ambiguity", names + ["Zeno Quill"] * 500)) == expected

    forms = ["John Q. Smith", "John Smith", "J. Smith", "Smith"]
    more = dict(rows("ambiguity", [*names, *forms, "Ann B. Berg"]))
    assert more[forms[0]] < more[forms[1]] < more[forms[2]] < more[forms[3]]


@given(st.lists(ODD_NAMES | st.text("ab é-", max_size=7), max_size=40))
@settings(max_examples=20)
@example(["Ann Lee", "An Nlee", "Lee Ann", "Annlee", "Ann Ann Lee", "", "?"])
def test_hashes_are_equal_where_the_texts_are(strings):
    names = parse(strings_of(strings))
    for hashes, texts in (
        (names.letters(), names.text(separator="")),
        (names.letters(names.in_surname), names.text(names.in_surname, "")),
        (names.bags(), names.sorted_text()),
    ):
        hashes, texts = hashes.tolist(), texts.to_pylist()
        assert list(map(hashes.index, hashes)) == list(map(texts.index, texts))
