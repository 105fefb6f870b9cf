"""How many questions each strategy needs for a hierarchy. Every part prints a Markdown table.

python benchmarks/hierarchy.py questions    the default against HierER and the baselines
python benchmarks/hierarchy.py noise        an oracle that is wrong on one question in five
python benchmarks/hierarchy.py synthetic    HierER on a near-binary tree, as in the paper's Figure 12

Only a share of geo_cities is used, the northernmost records, unless --share is 1.
"""

import argparse
import bisect
import logging
import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from hierarchy_baselines import Hybrid, InsSort, average_link, ideal, with_neighbours

import samewise
from samewise.hierarchy.building import Builder
from samewise.hierarchy.growth import Strategy
from samewise.hierarchy.guided import Guided
from samewise.hierarchy.nodes import KnownTree
from samewise.hierarchy.paper import HierER, HierType, NoBenefit, TypesThenEquality
from samewise.hierarchy.referee import Referee
from samewise.hierarchy.rulebook import Rulebook
from samewise.hierarchy.similarity import Graph, Similarity
from samewise.oracles.interview import Interview
from samewise.oracles.questions import Oracle, Stop
from samewise.oracles.simulated import Simulated
from samewise.oracles.specs import simulate
from samewise.pipeline import program_of
from samewise.scoring.trees import Labelling, Tree, read_labelling, score_trees

SETS = ("phylo_bats", "alaska_cameras", "geo_cities")
STEP = 1.05
"""The tree is recorded whenever the questions have grown by this factor."""
Scores = Callable[[int], dict[str, float]]


def row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def first_to_reach(scores: Scores, name: str, count: int) -> int:
    return bisect.bisect(range(count), 0.9, key=lambda index: scores(index)[name])


def load(folder: Path, share: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    records, truth = (
        pd.read_csv(folder / f"{n}.csv", dtype=str, na_filter=False) for n in ("records", "truth")
    )
    if "lat" in records:
        records = records[records.lat.astype(float).rank(pct=True, ascending=False) <= share]
    return records, truth[truth.record_id.isin(records.record_id)]


def run(
    strategy: type[Strategy],
    oracle: Oracle,
    similarity: Similarity,
    budget: int | None = None,
    certify: bool = True,
) -> tuple[list[int], list[Tree], Interview]:
    """The known tree at growing numbers of questions."""
    count = len(similarity.alike)
    interview, tree = Interview(oracle, [""] * count, None, budget), KnownTree(count)
    referee = Referee(interview, count)
    questions, trees = [], []

    def watch() -> None:
        if referee.questions >= (STEP * questions[-1] if questions else count / 200):
            questions.append(referee.questions)
            trees.append(tree.arrays())

    referee.watch = watch
    growing = strategy(tree, referee, similarity)
    with suppress(Stop):
        growing.grow()
        if certify:
            growing.certify()
    return [*questions, referee.questions], [*trees, tree.arrays()], interview


def questions(folder: Path, share: float, baselines: bool = True) -> None:
    records, labels = load(folder, share)
    rulebook = Rulebook(program_of("hierarchy"), records, {})
    ids, oracle = rulebook.records.ids, simulate(labels, rulebook.records)
    truth = read_labelling(labels, ids).tree()
    builder = Builder(rulebook, Interview(None, ids, None))
    similarity, title = builder.similarity, f"{folder.name} ({len(ids):,})"
    counts, trees, _ = run(HierER, oracle, similarity, certify=baselines)
    horizon = counts[bisect.bisect(trees, 0.9, key=lambda tree: score_trees(tree, truth)["node_f1"])]

    def report(name: str, counts: Sequence[int], scores: Scores, is_finished: bool = True) -> None:
        scores = cache(scores)
        marks = [first_to_reach(scores, score, len(counts)) for score in ("node_f1", "ancestor_f1")]
        cells = [f"{counts[mark]:,}" if mark < len(counts) else f"over {counts[-1]:,}" for mark in marks]
        along = [bisect.bisect(counts, horizon * step / 4) - 1 for step in range(1, 5)]
        progressive = np.mean([scores(index)["ancestor_f1"] if index >= 0 else 0 for index in along])
        row(title, name, *cells, f"{progressive:.3f}", f"{counts[-1]:,}" if is_finished and baselines else "")

    asked, known, interview = run(Guided, oracle, similarity, certify=baselines)
    replies = list(interview.answers.replies.items())

    def completed(index: int) -> dict[str, float]:
        builder.interview.answers.replies = dict(replies[: asked[index]])
        return score_trees(builder.completed(known[index], similarity), truth)

    def beside(known: Tree) -> dict[str, float]:
        both = [score_trees(tree, truth) for tree in with_neighbours(known, similarity.alike)]
        return {name: max(scores[name] for scores in both) for name in both[0]}

    report("rules (default)", asked, completed)
    report("its questions + nearest", asked, lambda index: beside(known[index]))
    report("hierer", counts, lambda index: score_trees(trees[index], truth))
    report("hierer + nearest", counts, lambda index: beside(trees[index]))
    if not baselines:
        return
    others = {"hiertr-eq": TypesThenEquality, "hierer-nb": NoBenefit, "InsSort": InsSort, "Hybrid": Hybrid}
    for name, strategy in others.items():
        spent, grown, _ = run(strategy, oracle, similarity, budget=12 * horizon)
        report(name, spent, lambda i, grown=grown: score_trees(grown[i], truth), spent[-1] < 12 * horizon)
    order, costs = ideal(truth)
    ranks = np.argsort(order)
    report(
        "ideal",
        costs,
        lambda i: score_trees(Tree(truth.parents, np.where(ranks <= i, truth.entities, -1)), truth),
        False,
    )
    if len(ids) <= 12_000:
        referee = Referee(Interview(oracle, ids, None), len(ids))
        end = score_trees(average_link(similarity.alike, referee), truth)
        row(title, "AverageLink", *(f"ends at {end[s]:.2f}" for s in ("node_f1", "ancestor_f1")), "", "")


def noise(folder: Path, share: float) -> None:
    records, truth = load(folder, share)
    known = Rulebook(program_of("hierarchy"), records, {}).records
    runs = [
        samewise.build_hierarchy(records, oracle=simulate(truth, known, rate), truth=truth).run
        for rate in (0, 0.2)
    ]
    cells = [f"{run['scores']['node_f1']:.3f} | {run['questions']:,}" for run in runs]
    ratio = runs[1]["questions"] / runs[0]["questions"]
    row(f"{folder.name} ({len(records):,})", *cells, f"{ratio:.1f}")


def synthetic(count: int = 500) -> None:
    """Similarities are normal, with a mean that rises by μ at each level and a variance of aμ²."""
    rng = np.random.default_rng(0)
    paths: list[tuple[str, ...]] = [()] * count

    def grow(records: np.ndarray, path: tuple[str, ...]) -> None:
        if len(records) == 1:
            paths[records[0]] = path[:-1]
            return
        cuts = rng.choice(np.arange(1, len(records)), min(len(records) - 1, 1 + (rng.random() < 0.01)), False)
        for number, part in enumerate(np.split(records, np.sort(cuts))):
            grow(part, (*path, str(number)))

    grow(rng.permutation(count), ())
    truth = Labelling(np.arange(count), [], paths).tree()
    rows, (a, b) = truth.lineages()[truth.entities], np.triu_indices(count, 1)
    depths = (rows[a] == rows[b]).sum(axis=1)
    oracle = Simulated([(*path, record) for record, path in enumerate(paths)], [])
    print("| a | hier-type | hierer | InsSort | n log2 n |\n|---|---|---|---|---|")
    for variance in (0.01, 0.1, 1, 3, 10, 100):
        values = depths + rng.normal(0, math.sqrt(variance), len(depths))
        graph = Graph.of(count, [(a, b, 0.01 + 0.98 * (values - values.min()) / np.ptp(values))])
        spent = [run(s, oracle, Similarity(graph, graph))[0][-1] for s in (HierType, HierER, InsSort)]
        row(f"{variance:g}", *(f"{n / count:.2f} n" for n in spent), f"{math.log2(count):.1f} n")


HEADERS = {
    "questions": "Data (records) | Strategy | To node F1 0.9 | To F-score 0.9 | Progressive F | To certainty",
    "noise": "Data (records) | Truthful: node F1 | Questions | 20% wrong: node F1 | Questions | Cost",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=[*HEADERS, "synthetic"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--share", type=float, default=0.1)
    parser.add_argument(
        "--no-baselines", action="store_true", help="only the default and hierer, and not to certainty"
    )
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    if options.part == "synthetic":
        synthetic()
    else:
        print(f"| {HEADERS[options.part]} |\n{'|---' * 6}|")
        for name in options.sets:
            if options.part == "noise":
                noise(options.data / name, options.share)
            else:
                questions(options.data / name, options.share, not options.no_baselines)
