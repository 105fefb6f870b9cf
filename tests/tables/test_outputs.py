import subprocess
import sys

import pytest

from samewise.errors import InputError
from samewise.tables import output_file, output_folder


def run(out, files, inputs=()):
    with output_folder(out, inputs) as scratch:
        for name, text in files.items():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_text(text)


def content(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and ".samewise" not in str(file))
    return {file.relative_to(folder).as_posix(): file.read_text() for file in files}


def test_a_run_replaces_the_earlier_one_and_keeps_the_users_files(tmp_path):
    out = tmp_path / "a" / "out"
    run(out, {"clusters.csv": "1", "plots/old.svg": "1", "answers.csv": "asked"})
    (out / "notes.txt").write_text("mine")
    run(out, {"clusters.csv": "2"})
    assert content(out) == {"clusters.csv": "2", "notes.txt": "mine", "answers.csv": "asked"}


def test_an_edited_output_and_other_answers_are_set_aside(tmp_path):
    run(tmp_path, {"review.csv": "blank", "answers.csv": "a"})
    (tmp_path / "review.csv").write_text("filled in")
    run(tmp_path, {"review.csv": "new", "answers.csv": "ab"})
    run(tmp_path, {"review.csv": "newer", "answers.csv": "c"})
    kept = {"review-kept-1.csv": "filled in", "answers-kept-1.csv": "ab"}
    assert content(tmp_path) == {"review.csv": "newer", "answers.csv": "c"} | kept


def test_a_failure_leaves_things_as_they_were(tmp_path):
    run(tmp_path / "out", {"clusters.csv": "1"})
    before = sorted(tmp_path.rglob("*"))
    for name in ("out", "new/out"):
        with pytest.raises(KeyboardInterrupt), output_folder(tmp_path / name) as scratch:
            (scratch / "clusters.csv").write_text("half")
            raise KeyboardInterrupt
    assert sorted(tmp_path.rglob("*")) == before
    assert content(tmp_path) == {"out/clusters.csv": "1"}


def test_a_kill_leaves_the_earlier_run_and_does_not_block_the_next(tmp_path):
    run(tmp_path, {"clusters.csv": "1"})
    script = (
        "import os, samewise.tables as t\n"
        "with t.output_folder('.') as scratch: (scratch / 'clusters.csv').write_text('half'); os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
    assert content(tmp_path) == {"clusters.csv": "1"}
    run(tmp_path, {"clusters.csv": "2"})
    assert content(tmp_path) == {"clusters.csv": "2"}


def test_an_unfit_folder_is_refused_before_the_work(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    run(tmp_path / "out", {"entities.csv": "1"})
    for path, inputs, message in [
        (tmp_path, [], "not from an earlier run"),
        (tmp_path / "thesis.tex", [], "is a file"),
        (tmp_path / "thesis.tex" / "out", [], "cannot be written"),
        (tmp_path / "out", [tmp_path / "out" / "entities.csv"], "would replace the input"),
    ]:
        with pytest.raises(InputError, match=message), output_folder(path, inputs):
            pytest.fail("the work began")


def test_an_input_is_never_overwritten(tmp_path):
    data = tmp_path / "clusters.csv"
    data.write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        run(tmp_path, {"clusters.csv": "1"}, [data])
    with pytest.raises(InputError, match="one of the inputs"), output_file(data, [str(data)]):
        pytest.fail("the work began")
    assert content(tmp_path) == {"clusters.csv": "mine"}


def test_a_file_appears_whole_or_not_at_all(tmp_path):
    with output_file(tmp_path / "new" / "pairs.tsv") as scratch:
        scratch.write_text("1")
    with pytest.raises(OSError, match="full"), output_file(tmp_path / "new" / "pairs.tsv") as scratch:
        scratch.write_text("half")
        raise OSError("full")
    assert [file.read_text() for file in (tmp_path / "new").iterdir()] == ["1"]


def test_a_name_may_start_with_a_tilde(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("~results", {"a.csv": "1"})
    with output_file("~draft.csv") as scratch:
        scratch.write_text("2")
    assert content(tmp_path) == {"~results/a.csv": "1", "~draft.csv": "2"}
