import shlex
import shutil
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "examples" / "imdb"


def test_three_commands_lead_from_a_dump_to_a_comparison(tmp_path, command, monkeypatch):
    shutil.copy(EXAMPLE / "actors.list", tmp_path)
    monkeypatch.chdir(tmp_path)
    lines = [line for line in (EXAMPLE / "README.md").read_text().splitlines() if line.startswith("samewise")]
    runs = [command(*shlex.split(line)[1:]) for line in lines]
    assert [run.returncode for run in runs] == [0, 0, 0], runs[-1].stderr
    assert not Path("out/imdb/skipped.csv").exists()
    assert "imdb-collective" in runs[-1].stdout
    assert list(Path("out/comparison").glob("*.html"))
