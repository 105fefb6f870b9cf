"""The time, memory and accuracy of `resolve` on generated credits, beside `imdb-local` and exact names.

Usage: python benchmarks/scale.py [REFERENCES | FOLDER]... [--memory SIZE]

A folder is one that `samewise imdb generate` wrote. Growth is against the same job on the input before.
"""

import argparse
import json
import tempfile
from pathlib import Path

from measure import Measured, measure
from samples import generated, write_exact_names


def scores(clusters: Path, data: Path) -> str:
    found = json.loads(measure("samewise", "score", clusters, "--truth", data / "truth.csv", "--json").output)
    return f"{found['pairwise_f1']:.4f} | {found['b_cubed_f1']:.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=["100000", "1000000"])
    parser.add_argument("--memory", help="also run imdb-collective under this limit")
    options = parser.parse_args()
    jobs = ["imdb-collective", "imdb-local"] + [f"imdb-collective --memory {options.memory}"] * bool(
        options.memory
    )
    print("| References | Job | Unknowns | Seconds | Growth | GiB | Growth | Pairwise F1 | B-cubed F1 |")
    print("|--:|---|--:|--:|--:|--:|--:|--:|--:|")
    earlier: dict[str, Measured] = {}
    for given in options.inputs:
        with tempfile.TemporaryDirectory() as scratch:
            data, exact, out = generated(given, scratch), Path(scratch, "exact.csv"), Path(scratch, "out")
            size = write_exact_names(data, exact)
            for job in jobs:
                run = measure("samewise", "resolve", *job.split(), data, "--out", out)
                time, memory = (
                    (f"{run.seconds / earlier[job].seconds:.1f}", f"{run.gib / earlier[job].gib:.1f}")
                    if job in earlier
                    else ("", "")
                )
                earlier[job], unknowns = run, json.loads((out / "run.json").read_text())["variables"]
                costs = f"{unknowns:,} | {run.seconds:.1f} | {time} | {run.gib:.2f} | {memory}"
                print(f"| {size:,} | `{job}` | {costs} | {scores(out / 'clusters.csv', data)} |", flush=True)
            print(f"| {size:,} | Exact names | | | | | | {scores(exact, data)} |", flush=True)


if __name__ == "__main__":
    main()
