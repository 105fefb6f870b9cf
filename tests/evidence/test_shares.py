import pickle
import random
from itertools import product

import pytest

from evidence.calling import rows
from samewise.errors import LimitError
from samewise.evidence import name_blocking
from samewise.evidence.catalog import ON_CODES, SHARED
from samewise.evidence.shares import Share

CALLS = [
    ("close", 1),
    ("close", 2),
    ("close", 2, 1),
    ("close", 3, 4),
    ("similar_names",),
    ("similar_names", 1),
]


def crowded_names(seed, count=600):
    """So few letters that many names have more partners than they may keep."""
    choose = random.Random(seed).choice

    def word(*lengths):
        return "".join(choose("abdklo") for _ in range(choose(lengths))).title()

    forenames = ["Bill", "William", "W.", "Anna", "Anna M.", "", word(4), word(4)]
    return [f"{choose(forenames)} {word(3, 4, 4, 5)}".strip() for _ in range(count)]


def test_every_shared_relation_is_tried():
    assert {name for name, *_ in CALLS} == SHARED - ON_CODES  # Those are in test_company.py.
    assert pickle.loads(pickle.dumps(Share(1, 3))) == Share(1, 3)


@pytest.mark.parametrize("count", [2, 3, 7])
@pytest.mark.parametrize("call", CALLS, ids=str)
def test_shares_make_up_the_whole(call, count):
    name, *settings = call
    names = crowded_names(count)
    whole = rows(name, names, *settings)
    parts = [rows(name, names, *settings, share=Share(index, count)) for index in range(count)]
    assert set().union(*parts) == set(whole)
    assert len(whole) > len(names)
    assert max(map(len, parts)) < len(whole) * (1 / count + 0.25)


@pytest.mark.parametrize("names", [[], ["Ann Lee"], ["Ann Lee", "Anne Lee"]])
def test_more_shares_than_values(names):
    for name, *settings in CALLS[1:5]:
        parts = [rows(name, names, *settings, share=Share(index, 3)) for index in range(3)]
        assert set().union(*parts) == set(product(names, names))


def test_every_share_gives_the_note_of_the_whole(caplog, monkeypatch):
    monkeypatch.setattr(name_blocking, "_LARGEST_BLOCK", 1)
    for share in Share(0, 1), Share(0, 2), Share(1, 2):
        rows("similar_names", crowded_names(0), share=share)
    notes = [message for message in caplog.messages if "did not try" in message]
    assert notes == notes[:1] * 3 != []


def test_small_batches_change_nothing(monkeypatch):
    whole = rows("similar_names", crowded_names(1), 2)
    monkeypatch.setattr(name_blocking, "_MOST_WAITING", 200)
    assert rows("similar_names", crowded_names(1), 2) == whole


def test_a_share_refuses_what_the_whole_would():
    with pytest.raises(LimitError, match="about"):
        rows("close", [f"{number:05}" for number in range(40_000)], 5, share=Share(3, 100))
