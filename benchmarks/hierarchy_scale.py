"""The time and memory of `samewise hierarchy`, on geo_cities and on generated records of the same shape.

python benchmarks/hierarchy_scale.py                      geo_cities and 100,000 generated records
python benchmarks/hierarchy_scale.py --records 3000000
"""

import argparse
import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import measure
from scipy.spatial import KDTree

import samewise

SYLLABLES = [a + b + c for a in "bdfghklmnprstvz" for b in "aeiou" for c in ("", "", "n", "r", "s")]
SQUARE_DEGREES = 0.035
"""For each city. It is kept the same at every size, so three million records cover most of the globe."""


def generate(count: int, folder: Path) -> None:
    """Cities under one to four names, a dozen to a region, in 244 countries on 7 continents."""
    rng = np.random.default_rng(0)
    names_each = rng.choice([1, 2, 3, 4], count, p=[0.24, 0.20, 0.14, 0.42])
    cities = np.repeat(np.arange(count), names_each)[:count]
    total = int(cities[-1]) + 1
    height = min(130, (total * SQUARE_DEGREES / 2.7) ** 0.5)
    spots = (rng.random((total, 2)) - 0.5) * [height, 2.7 * height]
    paths, points = [], spots
    labels = np.arange(total)
    for parts in (max(2, total // 12), 244, 7):
        centres = points[rng.choice(len(points), min(parts, len(points)), replace=False)]
        labels, points = KDTree(centres).query(points)[1][labels], centres
        paths.insert(0, pd.Series(labels[cities]).astype(str))

    syllables = rng.integers(len(SYLLABLES), size=(total, 3))[cities]
    is_alias = np.diff(cities, prepend=-1) == 0
    changed = is_alias[:, None] & (rng.random((count, 3)) < [0.15, 0.25, 0.4])
    syllables[changed] = rng.integers(len(SYLLABLES), size=changed.sum())
    ids, places = rng.permutation(count), (spots[cities] + rng.normal(0, 0.05, (count, 2))).round(3)
    texts = np.array(SYLLABLES, dtype=object)[syllables].sum(axis=1)
    records = pd.DataFrame({"record_id": ids, "text": texts, "lat": places[:, 0], "lon": places[:, 1]})
    records.to_csv(folder / "records.csv", index=False)
    truth = pd.DataFrame(
        {"record_id": ids, "entity_id": cities, "path": paths[0].str.cat(paths[1:], sep="/")}
    )
    truth.to_csv(folder / "truth.csv", index=False)


def report(name: str, data: Path, per_record: float, out: Path) -> None:
    count = len(pd.read_csv(data / "truth.csv", usecols=[0]))
    oracle, budget = f"truth:{data / 'truth.csv'}", str(round(per_record * count))
    cost = measure(
        "samewise", "hierarchy", data / "records.csv", "--oracle", oracle, "--budget", budget, "--out", out
    )
    run = json.loads((out / "run.json").read_text())
    score = samewise.score(out / "hierarchy.csv", data / "truth.csv").summary["hierarchy"]["node_f1"]
    stages = ", ".join(f"{stage} {seconds:.0f}" for stage, seconds in run["seconds"].items())
    print(
        f"| {name} | {count:,} | {run['questions']:,} | {score:.3f} | {cost.seconds:.0f} "
        f"| {cost.cpu_seconds:.0f} | {cost.gib:.1f} | {stages} |",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--records", type=int, nargs="*", default=[100_000], help="sizes to generate")
    parser.add_argument("--per-record", type=float, default=0.5, help="the budget, in questions a record")
    options = parser.parse_args()
    print(f"| Data | Records | Questions | Node F1 | Seconds | CPU seconds | GiB | Stages |\n{'|---' * 8}|")
    with tempfile.TemporaryDirectory() as scratch:
        if (options.data / "geo_cities").is_dir():
            report("geo_cities", options.data / "geo_cities", options.per_record, Path(scratch, "geo"))
        for size in options.records:
            generate(size, Path(scratch))
            report("generated", Path(scratch), options.per_record, Path(scratch, str(size)))
