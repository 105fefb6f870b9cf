import networkx as nx
import pandas as pd
import pytest

from samewise import imdb
from samewise.errors import InputError

CREDITS = [
    ("007", "Jaime Núñez", "m1", "jaime"),
    ("2", "Ann Oak", "m1", "ann"),
    ("3", "Jim Nunez", "m2", "jaime"),
    ("4", "Bo Elm", "m2", "bo"),
    ("5", "Cy Fir", "m2", "cy"),
    ("6", "Ann Oak", "m3", "ann"),
    ("7", "Di Yew", "m3", "di"),
    ("8", "Ann Oak", "m4", "other ann"),
    ("9", "Ed Ash", None, "ed"),
    ("10", "Flo Box", None, "flo"),
]
FRAME = pd.DataFrame(CREDITS, columns=["ref_id", "name", "event_id", "entity_id"])
DATA = {"references": FRAME.drop(columns="entity_id"), "truth": FRAME[["ref_id", "entity_id"]]}


def ids(actor, data=DATA, **options):
    return set(imdb.sample(data, actor, **options).references.ref_id)


@pytest.mark.parametrize("actor", ["Jaime Núñez", "jaime  nunez", "Nunez, Jim", "jaime"])
def test_the_truth_brings_in_events_under_an_alias(actor):
    assert ids(actor) == {"007", "2", "3", "4", "5"}


def test_without_truth_a_name_is_a_person():
    assert ids("Ann Oak", DATA["references"]) == {"007", "2", "6", "7", "8"}


def test_the_busiest_namesake_is_taken_and_the_others_are_named(caplog):
    assert ids("Ann Oak") == {"007", "2", "6", "7"}
    assert "'other ann' (1)" in caplog.text


def test_blank_events_are_not_one_cast():
    assert ids("Ed Ash", hops=9) == {"9"}


def test_a_limit_keeps_casts_whole():
    assert ids("jaime", limit=4) == {"007", "2"}
    with pytest.raises(InputError, match="has 2 references, but the limit is 1"):
        ids("jaime", limit=1)


def test_a_misspelt_name_gets_suggestions():
    with pytest.raises(InputError, match="Did you mean 'Jaime Núñez'"):
        ids("Jamie Nunes")
    with pytest.raises(InputError, match="nobody called"):
        ids("'); DROP TABLE credits; --")


@pytest.mark.parametrize("hops", [1, 2])
def test_hops_agree_with_a_graph_search(hops):
    data = imdb.generate(5_000, seed=2)
    credits = data.references.merge(data.truth)
    graph = nx.Graph(zip("p" + credits.entity_id, credits.event_id, strict=True))
    actor = credits.entity_id.value_counts().loc[lambda count: count == 2].index[0]
    near = nx.single_source_shortest_path_length(graph, "p" + actor, 2 * hops - 1)
    sample = imdb.sample(data.tables, actor, hops=hops)
    assert set(sample.truth.ref_id) == set(credits.ref_id[credits.event_id.isin(list(near))])
    assert set(sample.events.event_id) == set(sample.references.event_id)


def test_any_table_in_any_row_order_gives_the_same_file(tmp_path, command):
    table = DATA["references"].rename(columns={"name": "Author", "event_id": "paper"}).assign(place="first")
    for name, rows in [("a", table), ("b", table[::-1])]:
        rows.to_csv(tmp_path / f"{name}.csv", index=False)
        columns = ["--column", "name=Author", "--column", "event_id=paper"]
        command(
            "imdb",
            "sample",
            tmp_path / f"{name}.csv",
            "--actor",
            "Di Yew",
            *columns,
            "--out",
            tmp_path / name,
        )
        written = (tmp_path / name / "references.csv").read_text()
        assert written == "ref_id,name,event_id,place\n6,Ann Oak,m3,first\n7,Di Yew,m3,first\n"


def test_tables_may_hold_each_others_columns():
    assert ids("jaime", {"references": FRAME, "truth": FRAME}) == ids("jaime")
    assert ids("Ann Oak", FRAME) == ids("Ann Oak", DATA["references"])
