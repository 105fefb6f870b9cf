import json
import random
from collections import Counter

import pytest

import samewise
from answers.worlds import answers_file, crowd, labels_of, model, rows_of, table
from samewise.errors import InputError

BY_KEY = """table things(id, key)
define Candidate(A, B) := things(A, K) & things(B, K)
entity Same over Candidate
merge things(A, K) & things(B, K) -> Same(A, B)"""


def run(keys, out, previous=None):
    return samewise.resolve(model(BY_KEY), table(keys.items(), ["id", "key"]), out, previous=previous)


def test_ids_last_and_changes_are_listed(tmp_path):
    out = tmp_path / "out"
    run(dict(zip("abcdefgh", "11122345", strict=True)), out)
    second = run({"0": "new", "a": "x", "b": "y", "c": "y", "d": "z", "e": "z", "f": "z", "h": "w"}, out, out)
    assert labels_of(second) == {"0": 6, "a": 7, "b": 1, "c": 1, "d": 2, "e": 2, "f": 2, "h": 5}
    assert (out / "changes.csv").read_text().split() == [
        "change,previous_id,entity_id,records",
        *["gone,4,,1", "merge,2,2,2", "merge,3,2,1", "new,,6,1", "split,1,1,2", "split,1,7,1"],
    ]
    assert "1 merged, 1 split, 1 new, 1 gone" in str(second)
    assert {row["entity_id"] for row in rows_of(out / "entities.csv")} == set("12567")


def test_no_id_returns_in_a_chain_of_runs(tmp_path):
    rng, out = random.Random(0), tmp_path / "out"
    keys = {str(i): str(rng.randrange(15)) for i in range(40)}
    before = labels_of(run(keys, out))
    used = set(before.values())
    for step in range(1, 5):
        keys = {r: key if rng.random() < 0.8 else str(rng.randrange(30)) for r, key in keys.items()}
        keys = dict(rng.sample(sorted(keys.items()), 30)) | {f"{step}-{i}": f"{step}-{i}" for i in range(10)}
        after = labels_of(run(keys, out, out))
        assert len(set(after.values())) == len(set(keys.values()))
        for entity in used & set(after.values()):
            heirs = Counter(after[r] for r in before if before[r] == entity and r in after)
            assert heirs[entity] == max(heirs.values()) > 0
        used, before = used | set(after.values()), after
    assert labels_of(run(keys, out, out)) == before
    assert rows_of(out / "changes.csv") == []


def test_an_unfit_previous_folder_is_refused(tmp_path):
    keys, out = {"a": "1"}, tmp_path / "out"
    with pytest.raises(InputError, match=r"holds no run\.json"):
        run(keys, None, tmp_path)
    run(keys, out)
    (out / "clusters.csv").write_text("id,entity_id\na,one\n")
    with pytest.raises(InputError, match=r"clusters\.csv, row 2"):
        run(keys, None, out)
    (out / "run.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(InputError, match="has the format 99"):
        run(keys, None, out)


def test_entities_have_a_typical_record_and_the_doubtful_come_first(tmp_path):
    rows = [
        *[("1", "jon smith", "j@x"), ("2", "john smith", "j@x"), ("3", "john smith", "j@x")],
        *[("4", "marta"), ("5", "marte"), ("6", "=1+1"), ("7", "wilhelmina"), ("8", "wilhelmina")],
    ]
    result = samewise.resolve(model(), table(rows), tmp_path / "out")
    listed = [tuple(row.values()) for row in rows_of(tmp_path / "out/entities.csv")]
    # The margins are 4 * 0.8 - 3 and 4 - 3.
    assert listed == [
        ("2", "2", "0.55", "4", "marta", ""),
        ("4", "2", "0.731", "7", "wilhelmina", ""),
        ("1", "3", "1.0", "2", "john smith", "j@x"),
        ("3", "1", "1.0", "6", "'=1+1", ""),
    ]
    assert list(result.entities.columns) == ["entity_id", "size", "confidence", "id", "name", "email"]
    assert result.entities.name.iloc[-1] == "=1+1"


def test_a_column_may_share_a_name_with_the_results():
    text = BY_KEY.replace("(id, key)", "(id, size)")
    entities = samewise.resolve(model(text), table([("a", "XL"), ("b", "XL")], ["id", "size"])).entities
    assert entities.to_dict("records") == [
        {"entity_id": 1, "size": 2, "confidence": 1.0, "id": "a", "record_size": "XL"}
    ]


def test_the_folder_does_not_depend_on_the_order_of_the_rows(tmp_path):
    rows, _ = crowd(30)
    answers = answers_file(tmp_path / "a.csv", [(["0", "50"], "same")])
    folders = []
    for name, ordered in ("one", rows), ("two", rows[::-1]):
        samewise.resolve(model(), table(ordered), tmp_path / name, answers=answers)
        folders.append({f.name: f.read_bytes() for f in (tmp_path / name).iterdir() if f.name != "run.json"})
    assert folders[0] == folders[1]
