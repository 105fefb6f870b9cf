"""The ADMM iteration's speed on a program too large for the caches, beside NumPy's streaming of memory."""

import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psl_programs

from samewise.database import connect
from samewise.jit import in_threads, thread_count
from samewise.psl.config import read_config
from samewise.psl.phases import facts_of, grounding_of, program_of
from samewise.solvers.components import lay_out
from samewise.solvers.presolve import Presolve
from samewise.solvers.threads import attempt

STEPS = 128


def best_seconds(work: Callable[[], object]) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, connect() as db:
        psl_programs.classification(60_000, seed=1).write(Path(folder))
        phase = read_config(Path(folder, "model.json"), {})["infer"]
        grounding = grounding_of(facts_of(db, phase, program_of(phase)), phase)
        terms = grounding.all_terms()
    program = Presolve(terms, len(grounding.start)).reduced
    rows, size = len(program.offsets), len(program.cost)
    layout = lay_out(program, np.ones(rows, bool))
    # A step reads the program. A row also has four numbers read or written, and a variable eight.
    traffic = sum(array.nbytes for array in program) + 8 * (4 * rows + 8 * size)
    stream = np.ones(2**25)

    print(f"{len(terms):,} ground terms in {rows:,} rows, {traffic / 2**20:.0f} MiB of traffic a step\n")
    print("| Threads | Ground terms per s | GiB per s | NumPy's GiB per s | Share |\n|--:|--:|--:|--:|--:|")
    for threads in sorted({1, thread_count()}):
        os.environ["SAMEWISE_THREADS"] = str(threads)
        step = best_seconds(
            lambda: attempt(layout, np.zeros(size), np.zeros(rows), np.ones(size), 0.0, STEPS)
        )
        ours = traffic * STEPS / step / 2**30
        streaming = best_seconds(lambda: in_threads(np.max, np.array_split(stream, thread_count())))
        peer = stream.nbytes / streaming / 2**30
        print(
            f"| {threads} | {len(terms) * STEPS / step:,.0f} | {ours:.1f} | {peer:.1f} | {ours / peer:.2f} |"
        )


if __name__ == "__main__":
    main()
