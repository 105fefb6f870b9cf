import os
import signal
import subprocess
import sys

import pandas as pd
import pytest

from samewise.errors import ConflictError, InputError
from samewise.oracles.answers import Journal, read_answers
from samewise.oracles.questions import DIFFERENT, NONE, SAME, UNSURE

IDS = ["007", "1", "12", "=x", "é,"]
CLEAN = "a,b,c,answer\n1,007,,same\n12,1,007,a\n"
REPLIES = {(0, 1): SAME, (0, 1, 2): 2}


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        "\ufeff" + CLEAN.replace("\n", "\r\n").replace(",", ";"),
        "My answers\n\nAnswer\tC\tB\tA\tnote\nYes\t\t007\t1\tsure\n\n A \t007\t1\t12\t\n",
        CLEAN + "1,12,,\n",
    ],
)
def test_a_file_is_read_and_extended_as_it_was_saved(tmp_path, content):
    file = tmp_path / "answers.csv"
    file.write_bytes(content.encode())
    journal = Journal(file, IDS)
    assert journal.replies == REPLIES
    journal.add((2, 3, 4), NONE, "me", durably=True)
    assert file.read_bytes().startswith(content.encode())
    assert read_answers(file, IDS).replies == REPLIES | {(2, 3, 4): NONE}


def test_a_file_of_pairs_gains_a_column_for_triplets(tmp_path):
    file = tmp_path / "answers.csv"
    file.write_text("a,b,answer,note\n1,12,no,twins\n")
    Journal(file, IDS).add((0, 1, 2), 1, "me", durably=True)
    assert read_answers(file, IDS).replies == {(1, 2): DIFFERENT, (0, 1, 2): 1}
    assert "twins" in file.read_text()


@pytest.mark.parametrize(("question", "reply"), [((2, 4), DIFFERENT), ((1, 3, 4), NONE), ((3, 4), UNSURE)])
def test_a_line_cut_at_any_byte_is_whole_or_absent(tmp_path, question, reply):
    file = tmp_path / "answers.csv"
    journal = Journal(file, IDS)
    journal.add((0, 1), SAME, "me", durably=True)
    start = file.stat().st_size
    journal.add(question, reply, "me", durably=True)
    whole = file.read_bytes()
    for length in range(start, len(whole)):
        file.write_bytes(whole[:length])
        kept = {question: reply} if length >= len(whole) - len(",me\n") else {}
        Journal(file, IDS).add((0, 2), SAME, "me", durably=True)
        assert read_answers(file, IDS).replies == {(0, 1): SAME, (0, 2): SAME} | kept


@pytest.mark.parametrize(
    ("row", "error", "message"),
    [
        ("1,99,,same", InputError, "line 4: no record has the id '99'"),
        ("1,12,,smae", InputError, "line 4: 'smae' is no answer"),
        ("1,12,=x,same", InputError, "line 4: 'same' is no answer about 3"),
        ("1,1,,same", InputError, "line 4: .* twice"),
        (",1,,same", InputError, "line 4: .* both a and b"),
        ("007,1,,different", ConflictError, "lines 2 and 4"),
    ],
)
def test_a_bad_row_is_named(tmp_path, row, error, message):
    file = tmp_path / "answers.csv"
    file.write_text(CLEAN + row)
    with pytest.raises(error, match=message):
        read_answers(file, IDS)


def test_a_data_frame_holds_answers():
    frame = pd.DataFrame({"a": [1], "b": [12], "answer": [False]})
    assert read_answers(frame, IDS).replies == {(1, 2): DIFFERENT}


def test_ids_never_become_formulas(tmp_path):
    Journal(tmp_path / "answers.csv", IDS).add((3, 4), SAME, "me", durably=True)
    assert (tmp_path / "answers.csv").read_text().splitlines()[1] == '\'=x,"é,",,same,me'


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_killed_process_loses_no_answer(tmp_path):
    script = """
import os, signal, sys
from samewise.oracles.interview import interviewing
from samewise.oracles.questions import SAME, Oracle
class Dying(Oracle):
    def reply(self, question):
        return os.kill(os.getpid(), signal.SIGKILL) if question == (0, 3) else SAME
with interviewing(Dying(), "wxyz", sys.argv[1]) as interview:
    for other in (1, 2, 3):
        interview.ask((0, other))
"""
    file = tmp_path / "answers.csv"
    assert subprocess.run([sys.executable, "-c", script, file], check=False).returncode == -signal.SIGKILL
    assert read_answers(file, "wxyz").replies == {(0, 1): SAME, (0, 2): SAME}
