import csv
import random

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import samewise
from samewise.errors import InputError

GIVEN = ["Ann", "Omar", "William", "Ivy", "Peter", "Maria", "Hugo", "Edith", "Samuel", "Nora", "Felix"]


def word(rng):
    return "".join(rng.choice("bdfgklmnprstv") + rng.choice("aeiou") for _ in range(3)).title()


@pytest.fixture(scope="module")
def customers():
    """Households of relatives, some of them entered twice with a slip or a gap."""
    rng, rows = random.Random(0), []
    for _ in range(80):
        home = {
            "Last Name": word(rng),
            "Street Address": f"{rng.randint(1, 999)} {word(rng)} Road",
            "ZIP": str(rng.randint(10_000, 10_030)),
            "contact": f"({rng.randint(200, 999)}) 555-{rng.randint(1000, 9999)}",
        }
        for name in rng.sample(GIVEN, 2):
            person = home | {
                "First Name": name,
                "born": f"{rng.randint(13, 28)}/{rng.randint(1, 12)}/{rng.randint(1940, 2005)}",
                "write to": f"{name}{len(rows)}@example.org",
                "plan": rng.choice(["gold", "basic"]),
                "visits": str(rng.randint(0, 90)),
                "country": "US",
                "notes": "",
                "entity_id": str(len(rows)),
            }
            rows.append(person)
            if rng.random() < 0.5:
                slip = {"Last Name": home["Last Name"][:-1], "First Name": name.replace("William", "Bill")}
                rows.append(person | slip | {rng.choice(["born", "contact", "write to"]): ""})
    return pd.DataFrame(rows).rename_axis("CustomerID").reset_index().astype(str)


def groups(resolution):
    clusters = resolution.clusters
    return sorted(sorted(ids) for _, ids in clusters.groupby("entity_id")[clusters.columns[-2]])


def test_columns_are_told_by_their_headers_and_cells(customers):
    found = {c.headers[0]: c.left_out or c.kind for c in samewise.init(customers).columns}
    assert found == {
        "Last Name": "surname",
        "Street Address": "address",
        "ZIP": "postcode",
        "contact": "phone",
        "First Name": "given name",
        "born": "date of birth",
        "write to": "email",
        "plan": "category",
        "visits": "number",
        "country": "one value only",
        "notes": "empty",
        "entity_id": "may hold the answer",
    }


def test_the_starter_joins_copies_and_keeps_relatives_apart(customers):
    found = samewise.resolve(samewise.init(customers).model, customers)
    truth = customers[["CustomerID", "entity_id"]]
    assert samewise.score(found.clusters, truth).summary["pairwise_f1"] > 0.97


def test_row_order_does_not_change_the_model(customers):
    assert samewise.init(customers[::-1]).text == samewise.init(customers).text


def test_the_printed_command_runs_and_nothing_is_overwritten(command, customers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers.to_csv("2024 export.csv", index=False, sep=";")
    first = command("init", "2024 export.csv", "--out", "my.rules")
    assert first.stdout.endswith("samewise resolve my.rules '2024 export.csv' --out out\n")
    assert command("resolve", "my.rules", "2024 export.csv", "--out", "out").returncode == 0
    assert "pairwise" in command("score", "out", "--truth", "2024 export.csv").stdout
    (tmp_path / "my.rules").write_text("edited")
    assert "exists already" in command("init", "2024 export.csv", "--out", "my.rules").stderr
    assert (tmp_path / "my.rules").read_text() == "edited"


def test_names_in_events_get_the_collective_model():
    sample = samewise.imdb.generate(400, seed=1)
    credits = sample.references.rename(columns={"ref_id": "Row", "name": "Actor", "event_id": "Movie ID"})
    ours = samewise.resolve(samewise.init(credits).model, credits)
    assert groups(ours) == groups(samewise.resolve("imdb-collective", sample.references))


@pytest.mark.parametrize("header", ["shop_name", "payee"])
def test_linked_columns_meet_by_their_headers_or_their_words(header):
    shops = ["Green Tea House", "Blue Lagoon Bar", "Old Mill Bakery"]
    left = pd.DataFrame({"id": ["1", "2", "3"], "Shop name": shops, "owner": ["a", "b", "c"]})
    right = pd.DataFrame({"key": ["1", "2"], header: ["Old Mill Bakery.", "Green Tea Hause"]})
    starter = samewise.init({"ours": left, "theirs": right})
    clusters = samewise.resolve(starter.model, starter.sources).clusters
    named = clusters["table"] + clusters.iloc[:, 0]
    assert sorted(map(sorted, named.groupby(clusters["entity_id"]).agg(list))) == [
        ["ours1", "theirs2"],
        ["ours2"],
        ["ours3", "theirs1"],
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,phone number\nAnn,5550100\nBo,5550101\n", "has no id column.*--id HEADER"),
        (",name\n0,Ann\n1,Bo\n", "has no id column"),
        ("id,name\n1,Ann\n2,Bo\n1,Cy\n", "rows 2 and 4 both have the id '1'"),
        ("id,name\n", "fewer than two rows"),
        ("id\n1\n2\n", "nothing to compare"),
        ("id,name\n1,\n2,\n", r"no column to compare \(name: empty\)"),
    ],
)
def test_a_table_that_cannot_be_resolved_is_refused(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        samewise.init(tmp_path, tmp_path / "t.rules")
    assert not (tmp_path / "t.rules").exists()


def test_the_id_can_be_named():
    frame = pd.DataFrame({"name": ["Ann Lee", "Ann Lee"], "Log in": ["ann", "alee"]})
    assert "table records('Log in', name)" in samewise.init(frame, id="log_in").text


ODD = ["Same", "key", "value", "in", "_row", "c1", "a'b\\", "x\n1: !Same(A, B)", "/* 名", '"); DROP TABLE t']


@example(ODD)
@settings(max_examples=6)
@given(st.lists(st.sampled_from(ODD) | st.text("aé1_ ?*/'\"\\\r\u2028", max_size=5), min_size=1, max_size=5))
def test_odd_headers_stay_data(tmp_path_factory, headers):
    path = tmp_path_factory.mktemp("odd") / "group.csv"
    cells = ["tea", "tea", "rye"]
    rows = [
        [n, "Ann Lee" if n < 2 else "Omar Haddad", *(f"{c}{'s' * i}" for i in range(len(headers)))]
        for n, c in enumerate(cells)
    ]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["id", "name", *headers], *rows])
    assert groups(samewise.resolve(samewise.init(path).model, path)) == [["0", "1"], ["2"]]


@pytest.mark.parametrize(("name", "least"), [("chicago_ecp", 0.9), ("cora", 0.75)])
def test_real_tables_unedited(shared, name, least):
    folder = shared / "data" / name
    starter = samewise.init(folder)
    found = samewise.resolve(starter.model, starter.sources)
    assert samewise.score(found.clusters, folder / "truth.csv").summary["pairwise_f1"] >= least


def test_of_headers_that_differ_only_in_case_the_first_is_used(tmp_path):
    (tmp_path / "shops.csv").write_text("id,Town,town\n1,Leeds,north\n2,Bath,south\n")
    assert "table shops(id, Town)" in samewise.init(tmp_path / "shops.csv").text


def test_films_named_after_people_are_still_the_events(tmp_path):
    credits = "id,movie,name\n1,Annie Hall,Ann Oak\n2,Annie Hall,Bo Elm\n3,Michael Clayton,Ann Oak\n"
    (tmp_path / "credits.csv").write_text(credits)
    kinds = {column.headers[0]: column.kind for column in samewise.init(tmp_path / "credits.csv").columns}
    assert kinds == {"movie": "event", "name": "person's name"}
