import csv
import io
from itertools import combinations

import pandas as pd
import pyarrow as pa
import pytest

from samewise.errors import InputError
from samewise.oracles.answers import read_answers
from samewise.oracles.interview import interviewing
from samewise.oracles.questions import DIFFERENT, NONE, SAME, UNSURE, Records, Stop, Undo
from samewise.oracles.specs import open_oracle, simulate

IDS = ["007", "b", "c", "d", "e"]
TABLE = pa.table({"id": IDS, "text": ["=tea", "[red]tea", "green\x1b[2J", "mocha", None]})
RECORDS = Records(IDS, TABLE, lambda record: {"shelf": f"shelf {record}"})


def test_the_simulated_oracle_follows_the_truth(tmp_path):
    truth = tmp_path / "truth.csv"
    truth.write_text("id,entity_id,path\n007,1,tea\nb,1,tea\nc,2,tea\nd,3,\n")
    oracle = open_oracle(f"truth:{truth}", RECORDS)
    expected = {(0, 1): SAME, (0, 2): DIFFERENT, (0, 1, 2): 2, (1, 2, 3): 3, (0, 4): UNSURE}
    assert {question: oracle.reply(question) for question in expected} == expected
    assert not oracle.noisy
    assert open_oracle(f"truth:{truth}:0.2", RECORDS).noisy


def test_mistakes_come_at_the_rate_and_are_the_same_each_time():
    ids = [f"{number:02}" for number in range(30)]
    truth = pd.DataFrame({"id": ids, "entity_id": ids})
    first, second = (simulate(truth, Records(ids, None), 0.2) for _ in range(2))
    replies = [first.reply(question) for question in combinations(range(30), 3)]
    assert replies == [second.reply(question) for question in combinations(range(30), 3)]
    assert 0.18 < sum(reply != NONE for reply in replies) / len(replies) < 0.22


def test_the_prompt_shows_context_and_takes_an_answer_back(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("u\nwhat\ny\nundo\nno\n?\nn\n"))
    file = tmp_path / "answers.csv"
    with interviewing(open_oracle("prompt", RECORDS), IDS, file) as interview:
        assert interview.ask((0, 1)) == SAME
        with pytest.raises(Undo):
            interview.ask((0, 2))
        assert read_answers(file, IDS).replies == {}
        replies = [interview.ask(question) for question in [(0, 1), (0, 2), (0, 2), (0, 1, 2)]]
        with pytest.raises(Stop):
            interview.ask((3, 4))
    assert replies == [DIFFERENT, UNSURE, UNSURE, NONE]
    shown = capsys.readouterr().err
    assert "[red]tea" in shown
    assert "shelf 2" in shown
    assert "\x1b[2J" not in shown


def test_a_function_gets_records_and_the_budget_limits_it(tmp_path, monkeypatch):
    (tmp_path / "my_judge.py").write_text(
        "def judge(a, b, c=None):\n    return 'b' if c else a['id'] == '007'\n"
    )
    monkeypatch.chdir(tmp_path)
    with interviewing(open_oracle("my_judge:judge", RECORDS), IDS, None, budget=3) as interview:
        assert [interview.ask(q) for q in [(0, 1), (1, 2), (1, 2, 3), (0, 1)]] == [SAME, DIFFERENT, 2, SAME]
        with pytest.raises(Stop):
            interview.ask((0, 2))


@pytest.mark.parametrize(
    ("spec", "message"),
    [("promt", "no oracle"), ("no_such:judge", "cannot be loaded"), (lambda a, b: 0.7, "returned 0.7")],
)
def test_a_bad_oracle_is_explained(spec, message):
    with pytest.raises(InputError, match=message):
        open_oracle(spec, RECORDS).reply((0, 1))


def test_a_sheet_goes_out_and_comes_back(tmp_path):
    sheet, file = tmp_path / "sheet.csv", tmp_path / "answers.csv"

    def run():
        with interviewing(open_oracle(f"sheet:{sheet}", RECORDS), IDS, file) as interview:
            return [interview.ask(question) for question in [(0, 1), (0, 2, 3), (3, 4)]]

    assert run() == [UNSURE] * 3
    rows = list(csv.reader(sheet.read_text("utf-8-sig").splitlines()))
    rows[1][1], rows[2][1] = "Yes", "C"
    with sheet.open("w", newline="") as saved:
        csv.writer(saved, delimiter=";").writerows(rows)
    assert run() == [SAME, 3, UNSURE]
    assert read_answers(file, IDS).replies == {(0, 1): SAME, (0, 2, 3): 3}
    assert len(sheet.read_text().splitlines()) == 2


def test_a_noisy_oracle_gives_votes_and_only_verdicts_are_answers(tmp_path):
    file = tmp_path / "answers.csv"
    with interviewing(open_oracle(lambda a, b: True, RECORDS, noisy=True), IDS, file) as interview:
        interview.ask((0, 1))
        interview.ask((0, 2))
        interview.settle((0, 1), DIFFERENT)
    assert read_answers(tmp_path / "answers-votes.csv", IDS).replies == {(0, 1): SAME, (0, 2): SAME}
    assert read_answers(file, IDS).replies == {(0, 1): DIFFERENT}
