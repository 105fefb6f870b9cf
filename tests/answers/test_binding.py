import random
import re
from itertools import combinations

import pandas as pd
import pytest

import samewise
from answers.worlds import (
    PEOPLE,
    answers_file,
    crowd,
    labels_of,
    model,
    obeys,
    partitions,
    random_answers,
    table,
)
from samewise.errors import ConflictError, InputError


@pytest.mark.parametrize("seed", range(8))
def test_answers_hold_or_a_minimal_conflict_is_named(seed, tmp_path):
    rng, records = random.Random(seed), list("123456")
    rows = [
        (r, rng.choice(["anna", "anne", "robert"]), rng.choice(["x", None]), rng.choice(["k", None, None]))
        for r in records
    ]
    answers = random_answers(rng, records, rng.choice([3, 5, 7]))
    rooms = [(pair, "different") for pair in combinations([row[0] for row in rows if row[3]], 2)]

    def can_hold(some):
        return any(all(obeys(labels, *answer) for answer in some) for labels in partitions(records))

    file = answers_file(tmp_path / "answers.csv", answers)
    if can_hold(answers + rooms):
        labels = labels_of(samewise.resolve(model(), table(rows), answers=file))
        assert all(obeys(labels, *answer) for answer in answers + rooms)
        return
    with pytest.raises(ConflictError) as error:
        samewise.resolve(model(), table(rows), answers=file)
    named = [answers[int(line) - 2] for line in re.findall(r"answers.csv, line (\d+)", str(error.value))]
    rules = [(pair, "different") for pair in re.findall(r"needs (\d) and (\d) apart", str(error.value))]
    assert not can_hold(named + rules)
    assert all(can_hold(named[:i] + named[i + 1 :] + rules) for i in range(len(named)))


def test_answers_bind_unpaired_records_and_override_merges():
    rows = [
        ("1", "anna", "a@x"),
        ("2", "anna", "a@x"),
        ("3", "anna", "a@x"),
        ("007", "zebedee"),
        ("7", "quentin"),
    ]
    answers = pd.DataFrame({"a": ["1", "007"], "b": ["3", "2"], "answer": ["No", "same"]})
    labels = labels_of(samewise.resolve(model(), table(rows), answers=answers))
    assert labels["1"] == labels["2"] == labels["007"]
    assert len({labels["1"], labels["3"], labels["7"]}) == 3


def test_thousands_of_answers_hold_and_one_wrong_one_is_found(tmp_path):
    (rows, truth), rng, answers = crowd(500), random.Random(1), []
    for _ in range(4000):
        start = rng.randrange(len(rows) - 8)
        records = [str(start + step) for step in rng.sample(range(8), rng.choice([2, 2, 3]))]
        words = ["same", "different"] if len(records) == 2 else ["none", "a", "b", "c"]
        answers.append((records, next(word for word in words if obeys(truth, records, word))))
    labels = labels_of(
        samewise.resolve(model(), table(rows), answers=answers_file(tmp_path / "a.csv", answers))
    )
    assert all(obeys(labels, *answer) for answer in answers)

    answers += [(["0", "700"], "same"), (["700", "1400"], "same"), (["1400", "0"], "different")]
    with pytest.raises(ConflictError) as error:
        samewise.resolve(model(), table(rows), answers=answers_file(tmp_path / "a.csv", answers))
    assert re.findall(r"line (\d+)", str(error.value)) == ["4002", "4003", "4004"]


def test_a_conflict_with_a_rule_over_groups_names_its_lines(tmp_path):
    sized = """define Size(G) := group(Same, R, G) value count(R)
    [small] Size(G) > 2 & group(Same, R, G) & R != G -> !Same(R, G) ."""
    answers = [
        (["4", "5"], "different"),
        (["1", "2"], "same"),
        (["4", "1"], "different"),
        (["2", "3"], "same"),
    ]
    rows = [(str(i), name) for i, name in enumerate(["anna", "robert", "zebedee", "quentin", "xi"], 1)]
    with pytest.raises(ConflictError, match=r"\[small\]") as error:
        samewise.resolve(
            model(PEOPLE + sized), table(rows), answers=answers_file(tmp_path / "a.csv", answers)
        )
    assert re.findall(r"line (\d+)", str(error.value)) == ["3", "5"]


def test_the_model_may_use_any_names(tmp_path):
    text = PEOPLE.replace("Candidate", "Apart").replace("Name(", "Same(").replace("(Name,", "(Same,")
    text = re.sub(r"Same(\(R1, R2\)| over)", r"Together\1", text).replace("people", "answer")
    text = text.replace('transitivity.rules"', 'transitivity.rules" with Same = Together')
    file = answers_file(tmp_path / "a.csv", [(["1", "2"], "different"), (["1", "3"], "same")])
    rows = [("1", "anna"), ("2", "anna"), ("3", "robert")]
    assert labels_of(samewise.resolve(model(text), table(rows), answers=file)) == {"1": 1, "2": 2, "3": 1}


def test_linked_records_are_named_with_their_table(tmp_path):
    linking = model(
        """table shop(id, name) table crm(id, name)
        define Candidate(A, B) := shop(A, N) & crm(B, N)
        entity Same over Candidate
        1: Same(A, B)"""
    )
    data = {name: table([("1", "anna"), ("2", "bob")], ["id", "name"]) for name in ("shop", "crm")}
    file = answers_file(tmp_path / "a.csv", [(["shop:1", "crm:1"], "different")])
    run = samewise.resolve(linking, data, tmp_path / "out", answers=file)
    assert run.clusters.groupby("id").entity_id.nunique().to_dict() == {"1": 2, "2": 1}
    assert samewise.explain(tmp_path / "out", "crm:1", "shop:1").decided_by == "answer"
    with pytest.raises(InputError, match=r"line 2: no record has the id '1'\. Did you mean crm:1 or shop:1"):
        samewise.resolve(linking, data, answers=answers_file(file, [(["1", "crm:2"], "same")]))


def test_an_unknown_id_stops_the_command_and_writes_nothing(tmp_path, command):
    (tmp_path / "m.rules").write_text(PEOPLE)
    (tmp_path / "people.csv").write_text("id,name\n007,anna\n8,anne\n")
    file = answers_file(tmp_path / "a.csv", [(["007", "8"], "same"), (["8", "7"], "unsure")])
    words = ["resolve", tmp_path / "m.rules", tmp_path / "people.csv", "--out", tmp_path / "out"]
    result = command(*words, "--answers", file)
    assert result.returncode == 1
    assert "a.csv, line 3: no record has the id '7'. Did you mean 007?" in result.stderr
    assert not (tmp_path / "out").exists()
    assert command(*words, "--answers", answers_file(file, [])).returncode == 0
