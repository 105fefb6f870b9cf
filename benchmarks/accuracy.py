"""The accuracy of the built-in models on real data, with no labels at run time.

    python benchmarks/accuracy.py [DATA_FOLDER] [--only WORD]

Weights were chosen on three quarters of the true entities, or of the blocks if the data has them.
"Held out" scores the other quarter, and counts their false matches with any labelled record.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from measure import measure

from samewise.learning.labels import held_out
from samewise.scoring.quality import summarise, tally

HELD_OUT = 0.25
AUTHORS_AND_PAPERS = Path(__file__).parents[1] / "examples/authors-and-papers/authors-and-papers.rules"


class Run(NamedTuple):
    data: str
    model: str | Path
    target: str = ""


RUNS = [
    Run("imdb_grafted", "imdb-local"),
    Run("imdb_grafted", "imdb-collective", "0.92, and 0.03 above local"),
    Run("imdb_job_2013", "imdb-collective", "Recall 0.70 at precision 0.87"),
    Run("imdb_principals", "imdb-collective"),
    Run("citeseer", "authors-local"),
    Run("citeseer", "authors-collective", "0.985"),
    Run("citeseer", AUTHORS_AND_PAPERS, "0.995"),
    Run("aminer_110", "authors-local"),
    Run("aminer_110", "authors-collective", "0.80"),
    Run("acl_anthology", "authors-local"),
    Run("acl_anthology", "authors-collective", "0.95"),
    Run("historical_50k", "people", "0.91"),
    Run("cora", "citations", "0.91"),
    Run("dblp_acm", "citations", "0.985"),
]


def read(folder: Path, table: str) -> pd.DataFrame:
    """A table as text, indexed by its first column."""
    frame = pd.read_csv(next(folder.glob(f"{table}.csv*")), dtype=str, keep_default_na=False)
    return frame.set_index(frame.columns[0])


def scored_records(folder: Path, out: Path) -> pd.DataFrame:
    """The records whose labels count, with their `entity_id`, `cluster` and whether they are `held` out."""
    records = read(folder, "truth").assign(cluster=read(out, "clusters")["entity_id"])
    if any(folder.glob("references.csv*")):
        records = records.join(read(folder, "references").filter(["name", "block"]))
    if any(folder.glob("curated_entities.csv")):
        records = records[records["entity_id"].isin(read(folder, "curated_entities").index)]
    return records.assign(held=held_out(records.get("block", records["entity_id"]), HELD_OUT))


def scores(records: pd.DataFrame, counted: pd.Series) -> dict[str, float]:
    """Every score of the entities whose records are all counted; with blocks, the mean over them."""
    if "block" in records:
        blocks = (block.drop(columns="block") for _, block in records[counted].groupby("block"))
        return dict(pd.DataFrame([scores(block, counted[block.index]) for block in blocks]).mean())
    entities = pd.factorize(records["entity_id"])[0]
    sums = tally(pd.factorize(records["cluster"])[0], entities).sums()
    return summarise(sums, np.bincount(entities, ~counted) == 0)


def cells(run: Run, records: pd.DataFrame, counted: pd.Series) -> list[str]:
    found = scores(records, counted)
    f1 = f"{found['pairwise_f1']:.4f}"
    if run.target.startswith("Recall"):
        several = records.groupby("entity_id")["name"].transform("nunique") > 1
        recall = scores(records, counted & several)["per_entity_recall"]
        f1 += f" (recall {recall:.3f} at {found['per_entity_precision']:.3f})"
    return [f1, f"{found['b_cubed_f1']:.3f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--only", default="", help="run the rows whose data or model has this word")
    arguments = parser.parse_args()
    print("| Data | Model | Target | Pairwise F1 | B-cubed F1 | Held out: F1 | Held out: B-cubed | Seconds |")
    print("|---" * 8 + "|")
    for run in RUNS:
        model, folder = Path(run.model).stem, arguments.folder / run.data
        if arguments.only not in f"{run.data} {model}":
            continue
        with tempfile.TemporaryDirectory() as out:
            cost = measure("samewise", "resolve", run.model, folder, "--out", out)
            records = scored_records(folder, Path(out))
        whole, held = (cells(run, records, counted) for counted in (records["held"] | True, records["held"]))
        row = [run.data, model, run.target, *whole, *held, f"{cost.seconds:.1f}"]
        print(f"| {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
