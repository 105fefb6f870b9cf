import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs ../shared")
    return folder


@pytest.fixture
def command(capsys):
    """Run a command in this process, and return its exit code, output and error output."""
    from samewise.cli import main

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            main([str(word) for word in words])
        code = stop.value.code
        out, err = capsys.readouterr()
        if isinstance(code, str):
            code, err = 1, err + code
        return subprocess.CompletedProcess([sys.executable, *words], code or 0, out, err)

    return run
