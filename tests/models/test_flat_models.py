"""`people` and `citations` on tables of other shapes."""

import pandas as pd
import pytest

import samewise
from households import households
from samewise.errors import InputError


def f1(model, records, truth):
    return samewise.score(samewise.resolve(model, records).clusters, truth).summary["pairwise_f1"]


def entities(model, **columns):
    table = pd.DataFrame(columns)
    return list(samewise.resolve(model, table.assign(id=range(len(table)))).clusters.entity_id)


def test_households_are_not_duplicates():
    assert f1("people", *households(150)) > 0.97


def test_a_table_without_duplicates_is_left_nearly_alone():
    records, _ = households(300, copies=(1,))
    assert samewise.resolve("people", records).clusters.entity_id.nunique() > 0.98 * len(records)


def test_one_name_column_is_enough():
    names = ["Ann Lindgren", "LINDGREN, Ann", "Dr. Ann Lindgren", "Tom Lindgren", "Ann Petrov", None]
    assert entities("people", name=names) == [1, 1, 1, 2, 3, 4]


def test_a_partial_or_unreadable_date_is_no_sign_of_a_relative():
    born = ["1971-03-14", "1971", "26006", "1999-08-02"]
    assert entities("people", name=["Ann Lindgren"] * 4, phone=["555 0141"] * 4, dob=born)[:2] == [1, 1]
    assert entities("people", name=["Ann Lindgren"] * 2, phone=["555 0141"] * 2, dob=born[::2]) == [1, 1]


def test_one_person_may_fill_much_of_a_table():
    found = entities(
        "people",
        name=["Ann Lindgren"] * 80 + ["Ann Lindgern", "Tom Petrov"],
        email=["ann@example.org"] * 81 + ["tom@example.org"],
    )
    assert found == [1] * 81 + [2]


def test_other_headers_are_found_and_unread_ones_named(caplog):
    columns = {"FirstName": ["Bill", "William"], "Family Name": ["Roux", "Roux"], "Hobby": ["golf", "chess"]}
    assert entities("people", **columns, **{"E-mail (work)": ["wr@example.org"] * 2}) == [1, 1]
    assert "E-mail (work) is read as email; Hobby is not read" in caplog.text


def test_a_table_with_no_known_column_is_refused():
    with pytest.raises(InputError, match="none of the columns name, first_name"):
        entities("people", nom=["Ann Roux", "Ann Roux"])


def test_two_sources_are_linked_one_to_one():
    titles = [
        "Why owls ignore street lamps",
        "Why owls ignore street lamps again",
        "Why Owls Ignore Street Lamps.",
    ]
    columns = {"title": titles, "authors": ["Greta Holm"] * 3, "year": ["2017"] * 3}
    assert entities("citations", **columns) == [1, 1, 1]
    assert entities("citations", **columns, source=["a", "a", "b"]) == [1, 2, 1]
    assert entities("citations", **columns, source=["a", "b", "a"]) == [1, 1, 1], "a lists one work twice"


@pytest.mark.parametrize(
    ("model", "name", "least"), [("citations", "cora", 0.89), ("citations", "dblp_acm", 0.985)]
)
def test_real_data(shared, model, name, least):
    assert f1(model, shared / "data" / name, shared / "data" / name / "truth.csv") > least
