"""Solving with real PSL, in a Java process of its own, and checking what it returns."""

import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from samewise.arrays import Floats
from samewise.errors import InputError, SolverError
from samewise.grounding import Grounding
from samewise.jit import thread_count
from samewise.progress import log
from samewise.psl.lowering import Lowering
from samewise.psl.options import OUTPUT_FOLDER
from samewise.psl.results import read_results, result_file
from samewise.solvers import Solution, Terms, solve
from samewise.solvers.solution import Status
from samewise.solvers.terms import SQUARED

EFFORTS = ((1e-1, 25_000), (1e-3, 100_000))
"""For each try, PSL's relative tolerance as a share of ours, and its most iterations."""


def require_psl() -> list[str]:
    """The command that runs PSL, but for the config's path."""
    package = importlib.util.find_spec("pslpython")
    if package is None or package.origin is None:
        raise InputError('The solver psl needs pslpython. Install it with: pip install "pslpython==2.4.1"')
    java = shutil.which("java") or shutil.which(Path(os.environ.get("JAVA_HOME", "/"), "bin", "java"))
    if java is None:
        raise InputError(
            "The solver psl needs Java. Install a runtime, as with: apt install default-jre-headless"
        )
    jar = Path(package.origin).with_name("psl-runtime.jar")
    return [java, "-XX:MaxRAMPercentage=70", "-Dfile.encoding=UTF-8", "-jar", str(jar)]


def solve_with_psl(grounding: Grounding, tolerance: float) -> Solution:
    """PSL's values, with their objective and violation on the whole program.

    PSL gives no bound, misses infeasibility, and can converge to a wrong point. So our own solver supplies
    the bound, and the status is `solved` only if PSL's values come within the tolerance of it.
    """
    ours = solve(grounding, "admm", tolerance / 4)
    if ours.status == "infeasible" or not len(ours.values):
        return ours
    terms = ours.terms
    with tempfile.TemporaryDirectory(prefix="samewise-") as name:
        folder = Path(name)
        lowering = Lowering(grounding, folder)
        if not lowering.files.has_rules:
            return ours
        for share, iterations in EFFORTS:
            log.info("Running PSL")
            lowering.files.finish(_options(folder / "results", tolerance * share, iterations))
            run_psl(folder / "model.json")
            values = _values(lowering, folder / "results")
            terms = Terms.concatenate([terms, grounding.violated_terms(values)])
            objective, violation = terms.objective(values), terms.max_violation(values)
            scale = max(abs(objective), np.abs(terms.weights[terms.kinds <= SQUARED]).max(initial=0) / 10)
            if holds := objective - ours.bound <= tolerance * scale and violation <= 5 * tolerance:
                break
    status: Status = "solved" if holds else "unconverged"
    return replace(ours, status=status, values=values, objective=objective, max_violation=violation)


def _options(results: Path, tolerance: float, iterations: int) -> dict[str, object]:
    return {
        OUTPUT_FOLDER: str(results),
        "admmreasoner.epsilonrel": tolerance,
        "admmreasoner.epsilonabs": tolerance / 10,
        "admmreasoner.maxiterations": iterations,
        "inference.initialvalue": "ATOM",
        "random.seed": 1,
        "parallel.numthreads": thread_count(),
        # Our grounding has already refused unlisted atoms, unless it too was told to drop them.
        "pam.throw": False,
    }


def run_psl(config: Path) -> None:
    done = subprocess.run(
        [*require_psl(), config.name],
        cwd=config.parent,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        report = done.stdout + done.stderr
        causes = re.findall(r"^(?:Caused by:|Exception in thread \S+) (.*)", report, re.MULTILINE)
        raise SolverError(f"PSL failed: {(causes or report.splitlines() or [done.returncode])[-1]}")


def _values(lowering: Lowering, results: Path) -> Floats:
    values = lowering.grounding.start.copy()
    for targets in lowering.targets:
        file = results / result_file(targets.name)
        found = dict(read_results(file)) if file.exists() else {}
        for *arguments, variable in lowering.db.execute(targets.atoms).fetchall():
            values[variable] = found.get(tuple(arguments), np.nan)
    if np.isnan(values).any():
        raise SolverError(f"PSL gave no value for {np.isnan(values).sum():,} of the {len(values):,} targets.")
    return np.clip(values, 0, 1)
