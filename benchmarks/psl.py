"""Samewise and PSL side by side on the same files, each as a whole process. Needs the `psl` extra and Java.

PSL takes over ten minutes for all the programs. Its runs are kept in the folder, and --reuse takes them up.
"""

import argparse
import compileall
import importlib.util
import json
import re
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import psl_programs
from measure import Measured, measure

import samewise
from samewise.database import connect
from samewise.psl.config import read_config
from samewise.psl.phases import facts_of, grounding_of, program_of
from samewise.psl.results import read_results, result_file
from samewise.solvers import Terms

PROGRAMS = {
    "blocked": partial(psl_programs.actors, 20_000),
    "linear": partial(psl_programs.actors, 20_000, linear=True),
    "dense100": partial(psl_programs.actors, 100, dense=True),
    "dense621": partial(psl_programs.actors, 621, dense=True),
    "classification": partial(psl_programs.classification, 30_000),
    "ratings": partial(psl_programs.ratings, 2_000),
    "ten-atoms": partial(psl_programs.smokers, 6),
}
TOO_LARGE_FOR_PSL = {"dense621"}
HEADER = [
    "Program",
    "PSL's ground rules",
    "PSL s",
    "Ours s",
    "Times faster",
    "PSL GiB",
    "Ours GiB",
    "Share of memory",
    "PSL objective",
    "Our objective",
    "PSL violation",
    "Our violation",
    "Ground rules per s",
]


def run_samewise(folder: Path) -> Measured:
    """The median of three runs, which leaves out a first one that compiles."""
    command = sys.executable, "-m", "samewise", "infer", "--config", folder / "model.json"
    return sorted(measure(*command, "--output", folder / "samewise") for _ in range(3))[1]


def run_psl(folder: Path, reuse: bool) -> Measured:
    """PSL's default ADMM. Its output is cut down to the number of ground rules."""
    record = folder / "psl-run.json"
    if not (reuse and record.exists()):
        config = json.loads((folder / "model.json").read_text())
        config["options"] = {
            "runtime.inference.output.results.dir": str(folder / "psl"),
            "runtime.log.level": "DEBUG",
        }
        (folder / "psl.json").write_text(json.dumps(config))
        jar = Path(importlib.util.find_spec("pslpython").origin).with_name("psl-runtime.jar")
        run = measure("java", "-Xmx4g", "-jar", jar, folder / "psl.json")
        record.write_text(json.dumps(run._replace(output=re.search(r"Generated (\d+) terms", run.output)[1])))
    return Measured(*json.loads(record.read_text()))


def judge(folder: Path, tool: str) -> tuple[float, float]:
    """The objective and worst hard violation, on the whole program, of the values that a tool wrote."""
    phase = read_config(folder / "model.json", {})["infer"]
    with connect() as db:
        grounding = grounding_of(facts_of(db, phase, program_of(phase)), phase)
        values = np.full(len(grounding.start), np.nan)
        for name in grounding.unknowns.variables:
            written = dict(read_results(folder / tool / result_file(name)))
            for *atom, variable in db.sql(grounding.results(name, np.arange(len(values)))).fetchall():
                values[variable] = written[tuple(atom)]
        terms = Terms.concatenate([grounding.first_terms(), grounding.violated_terms(values)])
    return terms.objective(values), terms.max_violation(values)


def compare(name: str, folder: Path, seed: int, reuse: bool) -> list[str]:
    PROGRAMS[name](seed).write(folder)
    ours = run_samewise(folder)
    objective, violation = judge(folder, "samewise")
    cells = {
        "Program": name,
        "Ours s": f"{ours.seconds:.2f}",
        "Ours GiB": f"{ours.gib:.2f}",
        "Our objective": f"{objective:,.3f}",
        "Our violation": f"{violation:.1g}",
    }
    if name not in TOO_LARGE_FOR_PSL:
        psl = run_psl(folder, reuse)
        objective, violation = judge(folder, "psl")
        cells |= {
            "PSL's ground rules": f"{int(psl.output):,}",
            "PSL s": f"{psl.seconds:.2f}",
            "Times faster": f"{psl.seconds / ours.seconds:.1f}",
            "PSL GiB": f"{psl.gib:.2f}",
            "Share of memory": f"{ours.gib / psl.gib:.2f}",
            "PSL objective": f"{objective:,.3f}",
            "PSL violation": f"{violation:.1g}",
            "Ground rules per s": f"{int(psl.output) / ours.seconds:,.0f}",
        }
    return [cells.get(column, "") for column in HEADER]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="*", default=list(PROGRAMS), help=", ".join(PROGRAMS))
    parser.add_argument("--folder", type=Path, default=Path(tempfile.gettempdir(), "samewise-psl"))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--reuse", action="store_true", help="do not repeat PSL's runs in the folder")
    options = parser.parse_args()
    if unknown := set(options.programs) - set(PROGRAMS):
        parser.error(f"there is no program {min(unknown)}")

    compileall.compile_dir(samewise.__path__[0], quiet=1)  # As installing a wheel does.
    print("|", " | ".join(HEADER), "|\n|---" + "|--:" * (len(HEADER) - 1) + "|")
    for name in options.programs:
        folder = options.folder.resolve() / f"seed-{options.seed}" / name
        print("|", " | ".join(compare(name, folder, options.seed, options.reuse)), "|", flush=True)


if __name__ == "__main__":
    main()
