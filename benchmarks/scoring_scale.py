"""Time and memory of `difficulty` and `score` on generated credits of growing size.

Usage: python benchmarks/scoring_scale.py [REFERENCES | FOLDER]...

A folder is one that `samewise imdb generate` wrote.
"""

import sys
import tempfile
from pathlib import Path

from measure import measure
from samples import generated, write_exact_names


def main(inputs: list[str]) -> None:
    print("| References | Command | Seconds | CPU seconds | GiB |")
    print("|--:|---|--:|--:|--:|")
    for given in inputs:
        with tempfile.TemporaryDirectory() as scratch:
            data, clusters = generated(given, scratch), Path(scratch, "exact.csv")
            size = write_exact_names(data, clusters)
            commands = {
                "score": ["score", clusters],
                "score --data": ["score", clusters, "--data", data],
                "difficulty": ["difficulty", data, "--out", Path(scratch, "out")],
            }
            for name, words in commands.items():
                run = measure("samewise", *words, "--truth", data / "truth.csv")
                print(
                    f"| {size:,} | `{name}` | {run.seconds:.1f} | {run.cpu_seconds:.1f} | {run.gib:.2f} |",
                    flush=True,
                )


if __name__ == "__main__":
    main(sys.argv[1:] or ["100000", "1000000"])
