import io
import random
import subprocess
import sys
from itertools import combinations

import pytest

import samewise
from answers.worlds import (
    PEOPLE,
    crowd,
    labels_of,
    model,
    obeys,
    partitions,
    random_answers,
    rows_of,
    table,
    wrong_pairs,
)
from samewise.asking.knowledge import Knowledge
from samewise.errors import InputError
from samewise.oracles.questions import DIFFERENT, SAME, reply_of
from samewise.tables import write_csv

ROWS, TRUTH = crowd(16)


def truthful(a, b):
    return TRUTH[a["id"]] == TRUTH[b["id"]]


@pytest.fixture
def words(tmp_path):
    """The command, on files."""
    (tmp_path / "m.rules").write_text(PEOPLE)
    write_csv(table(ROWS), tmp_path / "people.csv")
    write_csv(table([(r, str(p)) for r, p in TRUTH.items()], ["id", "entity_id"]), tmp_path / "truth.csv")
    files = ["--answers", tmp_path / "answers.csv", "--out", tmp_path / "out"]
    return ["ask", tmp_path / "m.rules", tmp_path / "people.csv", *files]


@pytest.mark.parametrize("seed", range(30))
def test_knowledge_implies_just_what_every_partition_does(seed):
    records, worlds, knowledge = list(range(6)), list(partitions(list(range(6)))), Knowledge({})
    for question, word in random_answers(random.Random(seed), records, 8):
        if left := [labels for labels in worlds if obeys(labels, question, word)]:
            worlds = left
            knowledge.add(tuple(sorted(question)), reply_of(question, word))
            for a, b in combinations(records, 2):
                outcomes = {SAME if labels[a] == labels[b] else DIFFERENT for labels in worlds}
                assert knowledge.implied(a, b) == (outcomes.pop() if len(outcomes) == 1 else None)


def test_answers_mend_the_entities_and_none_was_implied(tmp_path):
    file = tmp_path / "answers.csv"
    before = wrong_pairs(labels_of(samewise.resolve(model(), table(ROWS))), TRUTH)
    first = samewise.ask(model(), table(ROWS), file, oracle=truthful, budget=25)
    assert first.run["asked"] == 25
    assert wrong_pairs(labels_of(first), TRUTH) < 0.6 * before
    last = samewise.ask(model(), table(ROWS), file, oracle=truthful)
    assert wrong_pairs(labels_of(last), TRUTH) < 0.15 * before
    knowledge = Knowledge({})
    for row in rows_of(file):
        pair = int(row["a"]), int(row["b"])
        assert knowledge.implied(*pair) is None
        knowledge.add(pair, reply_of(pair, row["answer"]))


def test_the_question_that_moves_most_records_comes_first(tmp_path):
    rows = [("a", "marta"), ("b", "marte")]
    rows += [(f"{name}{i}", name, name) for name in ("johanna", "johanka") for i in range(5)]
    weak = PEOPLE.replace("4 * Similar", "3.51 * Similar")
    samewise.ask(model(weak), table(rows), tmp_path / "a.csv", oracle=lambda a, b: False, budget=1)
    [row] = rows_of(tmp_path / "a.csv")
    assert {row["a"][:-1], row["b"][:-1]} == {"johanna", "johanka"}


def test_no_answer_can_contradict_a_hard_rule(tmp_path):
    rows = [(str(i), "anna", None, room) for i, room in enumerate(["x", "x", "y", "y", None, None])]
    labels = labels_of(samewise.ask(model(), table(rows), tmp_path / "a.csv", oracle=lambda a, b: True))
    assert rows_of(tmp_path / "a.csv")
    assert labels["0"] != labels["1"] and labels["2"] != labels["3"]


def test_the_prompt_takes_yes_no_unsure_and_undo(words, command, monkeypatch, tmp_path):
    def session(keys):
        (tmp_path / "answers.csv").unlink(missing_ok=True)
        monkeypatch.setattr(sys, "stdin", io.StringIO("\n".join(keys) + "\n"))
        result = command(*words)
        assert result.returncode == 0 and "Are these the same?" in result.stderr
        return rows_of(tmp_path / "answers.csv")

    straight = session("yn?")
    assert [row["answer"] for row in straight] == ["same", "different", "unsure"]
    assert session(["u", "n", "y", "u", "u", "y", "what", "?", "u", "n", "?", "q"]) == straight


def test_the_prompt_shows_the_context(tmp_path, monkeypatch, capsys):
    text = PEOPLE.replace("room?)", "room?, event_id) table events(event_id, title)")
    rows = [("1", "anna", "e1"), ("2", "anne", "e2"), ("3", "zebedee", "e1")]
    data = {
        "people": table(rows, ["id", "name", "event_id"]),
        "events": table([("e2", "Vertigo")], ["event_id", "title"]),
    }
    monkeypatch.setattr(sys, "stdin", io.StringIO("q\n"))
    samewise.ask(model(text), data, tmp_path / "a.csv")
    shown = capsys.readouterr().err
    assert all(word in shown for word in ["anna", "anne", "zebedee", "Vertigo"])


def test_a_sheet_is_written_and_read_back(words, command, tmp_path):
    sheet = tmp_path / "out" / "questions.csv"
    words += ["--oracle", f"sheet:{sheet}", "--budget", 6]
    assert command(*words).returncode == 0
    first = [row["ids"] for row in rows_of(sheet)]
    sheet.write_text(sheet.read_text().replace('unsure)",,', 'unsure)",no,', 4))
    assert command(*words).returncode == 0
    assert [row["answer"] for row in rows_of(tmp_path / "answers.csv")] == ["different"] * 4
    assert len(first) == 6 and not set(first[:4]) & {row["ids"] for row in rows_of(sheet)}


def test_a_noisy_oracle_is_outvoted(words, command, tmp_path):
    assert command(*words, "--oracle", f"truth:{tmp_path / 'truth.csv'}:0.1", "--budget", 120).returncode == 0
    votes, verdicts = (rows_of(tmp_path / name) for name in ("answers-votes.csv", "answers.csv"))

    def wrong(rows):
        return sum(not obeys(TRUTH, [r[k] for k in "abc" if r[k]], r["answer"]) for r in rows)

    assert len({(vote["a"], vote["b"], vote["c"]) for vote in votes}) == len(votes) >= 2 * len(verdicts) >= 40
    assert wrong(votes) >= 5 and wrong(verdicts) <= 1


def test_undoing_a_vote_takes_back_its_verdict(words, command, monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "stdin", io.StringIO("y\ny\nu\nq\n"))
    assert command(*words, "--noisy").returncode == 0
    assert len(rows_of(tmp_path / "answers-votes.csv")) == 1
    assert rows_of(tmp_path / "answers.csv") == []


def test_a_killed_run_resumes(words, command, tmp_path):
    (tmp_path / "doomed.py").write_text(
        "import os\nasked = []\n"
        "def judge(a, b):\n    asked.append(a)\n    return os._exit(9) if len(asked) > 5 else False\n"
    )
    run = [sys.executable, "-m", "samewise", *map(str, words), "--oracle", "doomed:judge"]
    assert subprocess.run(run, cwd=tmp_path, timeout=120).returncode == 9
    kept = rows_of(tmp_path / "answers.csv")
    assert command(*words, "--oracle", f"truth:{tmp_path / 'truth.csv'}", "--budget", 5).returncode == 0
    rows = rows_of(tmp_path / "answers.csv")
    assert len(kept) == 5 and rows[:5] == kept
    assert len({(row["a"], row["b"]) for row in rows}) == 10


def test_an_unfit_folder_is_refused_before_any_question(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="not from an earlier run"):
        samewise.ask(model(), table(ROWS), tmp_path / "answers.csv", tmp_path, oracle=truthful)
    assert not (tmp_path / "answers.csv").exists()


def test_linked_tables_are_asked_about(tmp_path):
    linking = """table shop(id, name) table crm(id, name)
    define Candidate(A, B) := shop(A, N) & crm(B, N)
    entity Same over Candidate
    0.2: Same(A, B)"""
    data = {name: table([("1", "anna"), ("2", "bob")], ["id", "name"]) for name in ("shop", "crm")}
    (tmp_path / "truth.csv").write_text("id,table,entity_id\n1,shop,1\n1,crm,1\n2,shop,2\n2,crm,3\n")
    run = samewise.ask(model(linking), data, tmp_path / "a.csv", oracle=f"truth:{tmp_path / 'truth.csv'}")
    assert run.clusters.groupby("id").entity_id.nunique().to_dict() == {"1": 1, "2": 2}
