"""Run a command, and tell its wall time and peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from typing import NamedTuple


class Measured(NamedTuple):
    seconds: float
    cpu_seconds: float
    gib: float
    output: str


def measure(*command: object) -> Measured:
    """The cost of the whole process, and what it printed. A command that fails ends the benchmark."""
    words = [str(word) for word in command]
    # A child's peak memory starts at its parent's, so a small launcher stands in between.
    with tempfile.NamedTemporaryFile("r") as costs:
        launcher = [sys.executable, "-S", __file__, costs.name]
        run = subprocess.run([*launcher, *words], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        if run.returncode:
            sys.exit(f"{' '.join(words)} failed:\n{run.stdout[-2000:]}")
        seconds, cpu_seconds, gib = map(float, costs.read().split())
    return Measured(seconds, cpu_seconds, gib, run.stdout)


def launch(costs: str, *command: str) -> int:
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    seconds = time.perf_counter() - start
    gib = usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    with open(costs, "w") as file:
        print(seconds, usage.ru_utime + usage.ru_stime, gib, file=file)
    return os.waitstatus_to_exitcode(status)


if __name__ == "__main__":
    sys.exit(launch(*sys.argv[1:]))
