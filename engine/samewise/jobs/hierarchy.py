"""`samewise hierarchy`: records in, a tree of entities and types out."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from samewise.display import Displayed, Part, first_lines
from samewise.errors import InputError, did_you_mean
from samewise.evidence.columns import strings_of, to_arrow
from samewise.hierarchy.building import STRATEGIES, Builder, Built
from samewise.hierarchy.naming import labelled
from samewise.hierarchy.outline import Type, graph, newick, outline
from samewise.hierarchy.rulebook import Rulebook
from samewise.oracles.interview import Interview, interviewing
from samewise.oracles.specs import MOST_LESSONS, Spec, open_oracle, teacher_of
from samewise.pipeline import Model, program_of
from samewise.progress import log, stage
from samewise.scoring.trees import Labelling, Tree, read_labelling, score_trees
from samewise.tables import Data, Source, output_folder, write_csv
from samewise.tables.sources import expanded, path_of

FORMAT = 1
LARGE = 2_000
"""From this many records on, a run with no budget says what it will cost."""


@dataclass(frozen=True, repr=False)
class Hierarchy(Displayed):
    run: dict[str, Any]
    """What run.json holds."""
    table: pa.Table
    """hierarchy.csv as an Arrow table."""
    labels: Labelling = field(compare=False)
    ids: Sequence[str] = field(compare=False)

    @cached_property
    def hierarchy(self) -> Any:
        """A data frame of each record's id, `entity_id`, `path`, and whether the oracle `placed` it."""
        return self.table.to_pandas()

    @cached_property
    def outline(self) -> Type:
        return outline(self.labels)

    @property
    def newick(self) -> str:
        return newick(self.outline, self.ids)

    @cached_property
    def graph(self) -> Any:
        """A NetworkX tree of ("type", path), ("entity", id) and ("record", id), under ("type", "")."""
        return graph(self.outline, self.ids)

    def _parts(self) -> Iterator[Part]:
        run = self.run
        counts = [("Records", "records"), ("entities", "entities"), ("types", "types"), ("depth", "depth")]
        lines = [
            ", ".join(f"{label}: {run[key]:,}" for label, key in counts) + ".",
            f"Answers: {run['questions']:,} ({run['asked']:,} new). Placed by answers or a seed: "
            f"{run['placed']:,}; by rules: {run['records'] - run['placed']:,}."
            + " The tree is certain, given those."
            * run["certain"],
        ]
        if scores := run.get("scores"):
            lines.append(
                f"Against the truth: node F1 {scores['node_f1']:.3f}, F-score {scores['ancestor_f1']:.3f}."
            )
        yield "\n".join(lines)

    def _preview(self) -> Iterator[Part]:
        types = (node for node, entering in self.outline.walk() if entering and len(node.path) <= 3)
        yield first_lines(f"{'  ' * len(t.path)}{t.name or 'all records'} ({t.size:,})" for t in types)


def build_hierarchy(
    data: Data,
    out: str | PathLike[str] | None = None,
    *,
    model: Model = "hierarchy",
    oracle: Spec | None = None,
    budget: int | None = None,
    strategy: str = "rules",
    answers: Source | None = None,
    seed_tree: Source | None = None,
    noisy: bool = False,
    truth: Source | None = None,
    columns: Mapping[str, str] | None = None,
) -> Hierarchy:
    """Arrange the records in a tree, and if `out` is given write it to that folder.

    `oracle` is asked at most `budget` new questions; with no budget, until the tree is certain. Its answers
    are added to `answers`, by default `answers.csv` in `out`. `truth` serves only to score the result.
    """
    if strategy not in STRATEGIES:
        known = ", ".join(STRATEGIES)
        raise InputError(
            f"There is no strategy {strategy!r}: use {known}.{did_you_mean(strategy, STRATEGIES)}"
        )
    if budget and oracle is None:
        raise InputError("A budget needs an oracle to spend it on. Add one, such as --oracle prompt.")
    if oracle is None and (file := path_of(answers)) and not file.exists():
        raise InputError(f"{file}: there is no such file.")
    seconds: dict[str, float] = {}
    with stage("load", seconds):
        rulebook = Rulebook(program_of(model), data, columns or {})
        records = rulebook.records
        seed = None if seed_tree is None else read_labelling(seed_tree, records.ids, whole=True)
        true_tree = None if truth is None else read_labelling(truth, records.ids).tree()
        teacher = teacher_of(oracle)
        asked = None if oracle is None else open_oracle(teacher or oracle, records, noisy=noisy)
    if asked and budget is None and not teacher and len(records.ids) >= LARGE:
        log.warning(
            f"With no budget, placing {len(records.ids):,} records takes a few questions each, and certainty "
            "about k²/4 more for each type with k children: 2,500 for 100. A budget of one question for "
            "every two records usually gives a good tree."
        )
    if answers is None and out is not None:
        answers = expanded(out) / "answers.csv"
    inputs = [*rulebook.sources.values(), truth]
    with (
        nullcontext() if out is None else output_folder(Path(out), inputs, replaces=_sheets(oracle)) as folder
    ):
        with interviewing(asked, records.ids, answers, budget) as interview:
            if teacher:
                left = max(0, MOST_LESSONS - len(interview.journal.replies))
                interview.budget = left if budget is None else min(budget, left)
            builder = Builder(rulebook, interview, seed, seconds)
            built = builder.build(STRATEGIES[strategy], learn=teacher is not None)
        with stage("write", seconds):
            labels = labelled(built.tree, records.ids, rulebook.texts, seed, builder.kinds)
            run = {"format": FORMAT, "strategy": strategy, **_summary(built, labels, interview, true_tree)}
            result = Hierarchy(run, _table(rulebook, labels, built.known), labels, records.ids)
            if folder:
                from samewise.report.tree import tree_page

                write_csv(result.table, folder / "hierarchy.csv")
                (folder / "tree.nwk").write_text(result.newick, encoding="utf-8")
                (folder / "tree.html").write_text(
                    tree_page(result.outline, rulebook.texts, run), encoding="utf-8"
                )
        run["seconds"] = seconds
        if folder:
            (folder / "run.json").write_text(json.dumps(run, indent=2) + "\n", encoding="utf-8")
    return result


def _sheets(oracle: Spec | None) -> list[str]:
    """A sheet of questions may lie in the output folder."""
    return (
        [Path(oracle.partition("sheet:")[2]).name] if isinstance(oracle, str) and "sheet:" in oracle else []
    )


def _summary(built: Built, labels: Labelling, interview: Interview, truth: Tree | None) -> dict[str, Any]:
    """Without a truth, the curve shows how far the known tree had come towards the final one."""
    paths, placed = set(labels.paths), int(np.sum(built.known.entities >= 0))
    curve = [
        {"questions": questions, "placed": int(np.sum(known.entities >= 0))}
        | score_trees(known, truth or built.tree)
        for questions, known in built.stages
        if np.sum((known.entities >= 0) & ((truth or built.tree).entities >= 0)) > 1
    ]
    summary = {
        "records": len(labels.entities),
        "entities": len(labels.names),
        "types": len({path[:depth] for path in paths for depth in range(1, len(path) + 1)}),
        "depth": max(map(len, paths)),
        "questions": len(interview.journal.replies),
        "asked": interview.asked - len(interview.put_off),
        "placed": placed,
        "certain": built.is_certain,
        "curve": curve,
    }
    return summary | ({"scores": score_trees(built.tree, truth)} if truth else {})


def _table(rulebook: Rulebook, labels: Labelling, known: Tree) -> pa.Table:
    entities = to_arrow(labels.entities)
    columns = [
        rulebook.ids,
        strings_of(labels.names).take(entities),
        strings_of("/".join(path) for path in labels.paths).take(entities),
        to_arrow(known.entities >= 0),
    ]
    return pa.Table.from_arrays(columns, names=[rulebook.id_column, "entity_id", "path", "placed"])
