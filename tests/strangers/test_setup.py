"""Samewise where it cannot write beside itself, and where there is no Java."""

import os
import subprocess
import sys
from pathlib import Path

FIRST = Path(__file__).parents[2] / "examples" / "first"


def test_only_the_psl_solver_needs_java(command, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    words = ["resolve", FIRST / "people.rules", FIRST / "people.csv", "--out", tmp_path / "out"]
    assert command(*words).returncode == 0
    refused = command(*words, "--solver", "psl")
    assert refused.returncode == 1
    assert "The solver psl needs" in refused.stderr


def test_a_kernel_runs_with_nowhere_to_cache_it(tmp_path):
    """A file stands where each cache folder would be, which stops root too."""
    (tmp_path / "__pycache__").touch()
    (tmp_path / "loop.py").write_text("from samewise.jit import kernel\nprint(kernel(lambda n: 2 * n)(21))")
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "__pycache__"))
    done = subprocess.run(
        [sys.executable, tmp_path / "loop.py"], env=os.environ | nowhere, capture_output=True, text=True
    )
    assert done.stdout == "42\n"
