"""`samewise.score` beside er-evaluation: the same scores, and the time that each takes.

er-evaluation is AGPL, so it is no dependency: `pip install er-evaluation` to run this.
Usage: python benchmarks/scoring.py [DATA_FOLDER]
"""

import json
import sys
import tempfile
import time
from pathlib import Path

import duckdb
from measure import measure

PEER_NAMES = {"pairwise": "pairwise", "b_cubed_by_entity": "b_cubed", "exact_cluster": "cluster"}


def peer(clusters: str, truth: str) -> None:
    import er_evaluation
    import pandas as pd

    start = time.perf_counter()
    labels = [pd.read_csv(file, index_col=0, keep_default_na=False).entity_id for file in (clusters, truth)]
    scores = {
        f"{family}_{part}": getattr(er_evaluation, f"{their_family}_{part}")(*labels)
        for family, their_family in PEER_NAMES.items()
        for part in ("precision", "recall")
    }
    print(json.dumps([time.perf_counter() - start, scores]))


def ours(clusters: str, truth: str) -> None:
    from samewise import score

    start = time.perf_counter()
    scores = score(clusters, truth).summary
    print(json.dumps([time.perf_counter() - start, scores]))


def main(data: Path) -> None:
    print("| Data | Largest difference | Call: ours | Peer | Ratio | Process: ours | Peer | Ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name in ("acl_anthology", "imdb_job_2013", "aminer_110"):
        with tempfile.TemporaryDirectory() as scratch:
            clusters, references = Path(scratch, "exact.csv"), next((data / name).glob("references.csv*"))
            table = duckdb.read_csv(str(references), all_varchar=True)
            table.select("ref_id, name AS entity_id").write_csv(str(clusters))
            runs = [
                measure(sys.executable, "-W", "ignore", __file__, side, clusters, data / name / "truth.csv")
                for side in ("--ours", "--peer")
            ]
        (call, scores), (peer_call, peer_scores) = (json.loads(run.output.splitlines()[-1]) for run in runs)
        gap = max(abs(scores[key] - value) for key, value in peer_scores.items())
        times = [(call, peer_call), (runs[0].seconds, runs[1].seconds)]
        print(f"| `{name}` | {gap:.0e} |", *(f"{a:.2f} s | {b:.2f} s | {a / b:.2f} |" for a, b in times))


if __name__ == "__main__":
    word, *files = sys.argv[1:] or ["../shared/data"]
    if files:
        {"--ours": ours, "--peer": peer}[word](*files)
    else:
        main(Path(word))
