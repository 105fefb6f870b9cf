"""Each worked example, run as its README says, finds exactly its truth."""

import shlex
import shutil
from pathlib import Path

import pytest

import samewise

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("name", ["people", "citations", "link-tables", "clean-list"])
def test_example(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / name, tmp_path / name, ignore=shutil.ignore_patterns("out")))
    for line in Path("README.md").read_text(encoding="utf-8").splitlines():
        if line.startswith("samewise "):
            assert command(*shlex.split(line)[1:]).returncode == 0
    assert samewise.score("out/clusters.csv", "truth.csv").summary["exact_cluster_f1"] == 1
