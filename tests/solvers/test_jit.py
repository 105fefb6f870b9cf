import os
import subprocess
import sys

SCRIPT = """
import sys
import numpy as np
from samewise.jit import kernel, lean_kernel, warm_up

@lean_kernel
def double(x):
    return 2 * x

@kernel
def doubled(numbers):
    return np.array([double(x) for x in numbers])

assert "numba" not in sys.modules
warm_up()
print(doubled(np.arange(3)), "compiler loaded:", "numba.np.linalg" in sys.modules)
"""


def run(folder, **environment):
    script = folder / "script.py"
    if not script.exists():
        script.write_text(SCRIPT)
    environment = {**os.environ, "NUMBA_CACHE_DIR": "", "SAMEWISE_THREADS": "2", **environment}
    return subprocess.run(
        [sys.executable, script], env=environment, capture_output=True, text=True, check=True
    )


def test_only_the_first_run_compiles_and_says_so(tmp_path):
    first, second = run(tmp_path), run(tmp_path)
    assert (first.stdout, first.stderr.count("First run")) == ("[0 2 4] compiler loaded: True\n", 1)
    assert (second.stdout, second.stderr) == ("[0 2 4] compiler loaded: False\n", "")


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (blocker := tmp_path / "__pycache__").touch()
    done = run(tmp_path, HOME=str(blocker), XDG_CACHE_HOME=str(blocker))
    assert done.stdout.startswith("[0 2 4]")
    assert "Traceback" not in done.stderr
