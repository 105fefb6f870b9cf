"""The time and memory of the main commands, each as a whole process.

Usage: python benchmarks/commands.py [DATA_FOLDER] [--references N]
"""

import argparse
import compileall
import sys
import tempfile
from pathlib import Path

from measure import measure

import samewise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--references", type=int, default=1_000_000, help="of the generated sample")
    options = parser.parse_args()
    compileall.compile_dir(samewise.__path__[0], quiet=1)  # As installing a wheel does.
    first, grafted = Path(__file__).parents[1] / "examples" / "first", options.data / "imdb_grafted"
    with tempfile.TemporaryDirectory() as scratch:
        generated, size = Path(scratch, "generated"), options.references
        collective, models = ["resolve", "imdb-collective"], ["imdb-local", "imdb-collective"]
        jobs = {
            "`--help`": ["--help"],
            "`demo`": ["demo"],
            "`resolve`, the README's 7 records": ["resolve", first / "people.rules", first / "people.csv"],
            "`resolve imdb-collective`, `imdb_job_2013`": [*collective, options.data / "imdb_job_2013"],
            "`resolve imdb-collective`, `imdb_grafted`": [*collective, grafted],
            "`compare` of both IMDb models, `imdb_grafted`": [
                *["compare", *models, "--data", grafted, "--truth", grafted / "truth.csv"]
            ],
            f"`resolve imdb-collective`, {size:,} generated references": [*collective, generated],
        }
        samewise.imdb.generate(size, seed=1, out=generated)
        measure(sys.executable, "-m", "samewise", "demo")  # The first run compiles.
        print("| Command | Seconds | GiB |\n|---|--:|--:|")
        for number, (name, words) in enumerate(jobs.items()):
            out = ["--out", Path(scratch, str(number))] if len(words) > 1 else []
            run = measure(sys.executable, "-m", "samewise", *words, *out)
            print(f"| {name} | {run.seconds:.2f} | {run.gib:.2f} |", flush=True)


if __name__ == "__main__":
    main()
