"""The relations on company, against their definitions in sets."""

import random

import numpy as np
import pytest

from samewise.errors import LimitError
from samewise.evidence import company
from samewise.evidence.shares import Share


def columns(rows):
    return tuple(np.array(list(rows), np.int32).reshape(-1, 2).T)


def rows(relation, *predicates, shares=1):
    found = [
        tuple(map(int, row))
        for index in range(shares)
        for row in zip(*relation(*map(columns, predicates), share=Share(index, shares)), strict=True)
    ]
    assert len(set(found)) == len(found)
    return set(found)


@pytest.mark.parametrize("seed", range(12))
def test_each_relation_is_what_its_definition_gives(seed, monkeypatch):
    monkeypatch.setattr(company, "STEPS_AT_ONCE", 7)
    rng, shares = random.Random(seed), 1 + seed % 3
    people = rng.sample(range(200), 20)
    attends = {(rng.choice(people[2:]), rng.randrange(10)) for _ in range(5 * seed)}
    pairs, knows = ({(rng.choice(people), rng.choice(people)) for _ in range(n)} for n in (3 * seed, 25))
    near = {p: {q for q, e in attends if (p, e) in attends} - {p} for p in people}
    circle = {p: {s for h, s in knows if h in near[p]} - {p} for p in people}

    assert rows(company.company_size, attends, shares=shares) == {
        (p, len(near[p])) for p in people if near[p]
    }
    assert rows(company.shared_company, attends, pairs, shares=shares) == {
        (a, b, h) for a, b in pairs for h in near[a] & near[b]
    }
    assert rows(company.matching_company, attends, pairs, shares=shares) == {
        (a, b, x, y) for a, b in pairs for x in near[a] for y in near[b] if {(x, y), (y, x)} & pairs
    }
    assert rows(company.circle_overlap, attends, knows, pairs, shares=shares) == {
        (a, b, len(circle[a] & circle[b]), len(circle[a]), len(circle[b])) for a, b in pairs
    }


def test_one_vast_event_is_refused():
    with pytest.raises(LimitError, match="Leave out the largest events"):
        rows(company.company_size, [(person, 0) for person in range(200_000)])


def test_too_many_companions_in_common_are_refused():
    cast, pairs = columns((person, 0) for person in range(30)), columns([(0, 1), (2, 3)])
    with pytest.raises(LimitError, match="more than 50 companions in common"):
        company.shared_company(cast, pairs, share=Share(0, 1, most_rows=50))
