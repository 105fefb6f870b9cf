"""The scores of the models that `samewise init` writes, with no labels and no edits.

python benchmarks/starter.py [DATA_FOLDER]
"""

import sys
from pathlib import Path

import samewise

SETS = ("chicago_ecp", "cora", "dblp_acm", "historical_50k", "imdb_grafted")


def main(data: Path) -> None:
    print("| Data | Records | Pairwise precision | Recall | F1 |\n|---|---|---|---|---|")
    for name in SETS:
        starter = samewise.init(data / name)
        clusters = samewise.resolve(starter.model, starter.sources).tables["clusters"]
        summary = samewise.score(clusters, data / name / "truth.csv").summary
        scores = " | ".join(f"{summary[f'pairwise_{part}']:.3f}" for part in ("precision", "recall", "f1"))
        print(f"| {name} | {summary['records']:,} | {scores} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "../shared/data"))
