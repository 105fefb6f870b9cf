"""What a run says, and what it leaves behind, when it is refused or cut short."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

FIRST = Path(__file__).parents[2] / "examples" / "first"
RESOLVE = ["resolve", "people.rules", "people.csv", "--answers", "out/answers.csv", "--out", "out"]
NAMES = "table t(id, name)\ndefine Name(R, N) := t(R, N)\nentity Same on t over Pair\n1: !Same(A, B)\n"


def run(words, before="", limits=(), **environment):
    """A command in a process of its own, capped so that a refusal that fails cannot take the machine."""

    def cap():
        for kind, most in [(resource.RLIMIT_DATA, 3 << 30), (resource.RLIMIT_CPU, 90), *limits]:
            resource.setrlimit(kind, (most, most))
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    script = f"{before}\nfrom samewise.cli import main\nmain()"
    environment = os.environ | {"SAMEWISE_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"} | environment
    done = subprocess.run(
        [sys.executable, "-c", script, *words],
        capture_output=True,
        text=True,
        preexec_fn=cap,
        env=environment,
    )
    assert done.returncode != 0
    assert "Traceback" not in done.stderr
    return done


def contents(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir() if file.is_file()}


@pytest.fixture
def earlier(command, tmp_path, monkeypatch):
    """The files of a finished run with an answer. The data has changed since."""
    monkeypatch.chdir(shutil.copytree(FIRST, tmp_path / "first", ignore=shutil.ignore_patterns("out")))
    Path("out").mkdir()
    Path("out/answers.csv").write_text("a,b,c,answer\n5,6,,different\n")
    assert command(*RESOLVE).returncode == 0
    with open("people.csv", "a") as file:
        file.write("8,Ivy Chen,,\n")
    return contents("out")


def while_writing(action):
    """Code that acts once the new tables are written, and before the run is complete."""
    return f"import os, signal\nfrom samewise.runs.replay import Replay\nReplay.write = lambda *_: {action}"


def in_endless_queries(action):
    return (
        "import os, signal, threading, samewise.pipeline as p\n"
        "def load(db, *_):\n"
        f"    {action}\n"
        "    while db.sql('SELECT len(list(md5(range::VARCHAR))) FROM range(2000000)').fetchall(): pass\n"
        "p.load_tables = load"
    )


@pytest.mark.parametrize(
    "before",
    [
        while_writing("signal.raise_signal(signal.SIGINT)"),
        in_endless_queries("threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()"),
    ],
    ids=["writing", "in a query"],
)
def test_ctrl_c_leaves_the_earlier_run(earlier, before):
    done = run(RESOLVE, before)
    assert done.returncode == 130
    assert "Interrupted" in done.stderr
    assert contents("out") == earlier
    assert not list(Path().rglob(".samewise-*"))


def test_a_kill_leaves_the_earlier_run_and_the_next_one_works(command, earlier):
    assert run(RESOLVE, while_writing("signal.raise_signal(signal.SIGKILL)")).returncode == -signal.SIGKILL
    assert contents("out") == earlier
    assert command(*RESOLVE).returncode == 0
    assert contents("out")["clusters.csv"] != earlier["clusters.csv"]
    assert contents("out")["answers.csv"] == earlier["answers.csv"]


def test_a_kill_between_questions_loses_no_answer(earlier):
    Path("fatal.py").write_text(
        "import signal\nreplies = ['different']\n"
        "def oracle(*_): return replies.pop() if replies else signal.raise_signal(signal.SIGKILL)"
    )
    done = run(["ask", *RESOLVE[1:], "--oracle", "fatal:oracle"])
    assert done.returncode == -signal.SIGKILL
    now = contents("out")
    assert now.pop("answers.csv").count(b"different") == earlier.pop("answers.csv").count(b"different") + 1
    assert now == earlier


@pytest.mark.parametrize("room", [20, 1000])
def test_a_full_disk_leaves_the_earlier_run(earlier, room):
    done = run(RESOLVE, limits=[(resource.RLIMIT_FSIZE, room)])
    assert "File too large" in done.stderr
    assert contents("out") == earlier
    assert not list(Path().rglob(".samewise-*"))


def test_running_out_of_memory_is_reported(earlier):
    done = run(RESOLVE, in_endless_queries("db.execute(\"SET memory_limit = '20MB'\")"))
    assert "not enough memory" in done.stderr
    assert contents("out") == earlier


def test_a_bad_thread_count_is_named(command, earlier, monkeypatch):
    for count in ["many", "0", "-1", "2.5", "100000"]:
        monkeypatch.setenv("SAMEWISE_THREADS", count)
        assert f"SAMEWISE_THREADS is '{count}'" in command(*RESOLVE).stderr


REFUSALS = {
    "size": ("// " + "x" * 1_000_000, [], "1,000,000 characters"),
    "nesting": ("1: " + "(" * 5000 + "P(X)" + ")" * 5000, [], "50 deep"),
    "circle": ('include "m.rules"', [], "m.rules"),
    "alternatives": (NAMES + "define Pair(R, R) := " + " & ".join(["(t(R, _) | Name(R, _))"] * 40), [], "64"),
    "join": (
        NAMES + "define Near(N, count(M)) := Name(_, N) & Name(_, M) & levenshtein(N, M) < 2\n"
        "define Pair(R, R) := Name(R, N) & Near(N, 1)",
        [f"n{number}" for number in range(100_000)],
        "needs a join",
    ),
    "partners": (
        NAMES + "define Pair(A, B) := shared_keys(Name, A, B, _, 50000)",
        ["Ann"] * 50_000,
        "200,000,000 pairs",
    ),
    "long text": (
        NAMES + "define Pair(A, B) := Name(A, N) & Name(B, M) & levenshtein(N, M) < 2",
        ["ab" * 900_000, "ba" * 900_000],
        "letter by letter is 10,000",
    ),
    "long word": (
        NAMES + "define Pair(A, B) := Name(A, N) & Name(B, M) & name_similarity(N, M) > 0",
        ["ab" * 100_000, "ba" * 100_000],
        "letter by letter is 10,000",
    ),
    "qgrams": (
        NAMES + "define Pair(A, A) := Name(A, N) & Q in qgrams(N, 5000)",
        ["ab" * 900_000],
        "limit is 32",
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_input_past_a_limit_is_refused(case, tmp_path, monkeypatch):
    rules, names, message = REFUSALS[case]
    monkeypatch.chdir(tmp_path)
    Path("m.rules").write_text(rules)
    Path("t.csv").write_text("id,name\n" + "".join(f"{row},{name}\n" for row, name in enumerate(names)))
    assert message in run(["resolve", "m.rules", "t.csv", "--out", "out"]).stderr
    assert not Path("out").exists()


def test_help_loads_no_large_library():
    script = (
        "import atexit, sys; atexit.register(lambda: print(*sys.modules)); import samewise.cli as c; c.main()"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, "--help"], capture_output=True, text=True, check=True
    )
    assert "Commands:" in done.stdout
    assert not {"numpy", "duckdb", "pyarrow", "pandas", "numba", "lark", "rich"} & set(done.stdout.split())
