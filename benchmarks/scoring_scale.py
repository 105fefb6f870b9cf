"""Time and memory of `difficulty` and `score` on generated credits of growing size.

Usage: python benchmarks/scoring_scale.py [REFERENCES | FOLDER]...

A folder is one that `samewise imdb generate` wrote.
"""

import sys
import tempfile
from pathlib import Path

import duckdb
from measure import measure


def main(inputs: list[str]) -> None:
    print("| References | Command | Seconds | CPU seconds | GiB |")
    print("|--:|---|--:|--:|--:|")
    for given in inputs:
        with tempfile.TemporaryDirectory() as scratch:
            data, clusters = Path(given), Path(scratch, "exact.csv")
            if given.isdecimal():
                data = Path(scratch, "data")
                measure("samewise", "imdb", "generate", "--references", given, "--seed", 1, "--out", data)
            table = duckdb.read_csv(str(data / "references.csv"), all_varchar=True)
            table.select("ref_id, name AS entity_id").write_csv(str(clusters))
            size = len(table)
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
