"""Trees of records, entities and types: reading them from files, and scoring one against another."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.sparse import csr_array

from samewise.arrays import Bools, Floats, Ints
from samewise.database import Connection, connect
from samewise.errors import InputError
from samewise.evidence.columns import strings_of
from samewise.scoring.listings import Listing, header_among, load_labels, positions_shared
from samewise.scoring.truth import read_truth
from samewise.tables import Source, header_of, load_table

Path = tuple[str, ...]


@dataclass(frozen=True)
class Tree:
    """Each node's parent, -1 for the root, and each record's entity node, -1 if it is unplaced."""

    parents: Ints
    entities: Ints

    @staticmethod
    def flat(count: int) -> Tree:
        """Each record an entity of its own, directly under the root."""
        return Tree(np.append(-1, np.zeros(count, np.int64)), np.arange(1, count + 1))

    def ancestors(self, nodes: Ints) -> Ints:
        """One row per node: itself, its parent and so on, padded with -1."""
        columns = [nodes]
        above = np.append(self.parents, -1)
        while (step := above[columns[-1]]).max(initial=-1) >= 0:
            columns.append(step)
        return np.stack(columns, axis=1)

    def lineages(self) -> Ints:
        """One row per node: its ancestors from the root down, and then itself in every further column."""
        ups = self.ancestors(np.arange(len(self.parents)))
        steps = (ups >= 0).sum(axis=1, keepdims=True) - 1 - np.arange(ups.shape[1])
        return np.take_along_axis(ups, np.maximum(steps, 0), axis=1)

    def members(self) -> csr_array:
        """Nodes by records."""
        chains = self.ancestors(self.entities)
        records, steps = np.nonzero(chains >= 0)
        entries = np.ones(len(records), np.int32), (chains[records, steps], records)
        return csr_array(entries, shape=(len(self.parents), len(self.entities)))

    def spliced(self, records: Bools) -> Tree:
        """The tree over these records alone, without the types that then have one child."""
        entities = self.entities[records]
        used = np.zeros(len(self.parents) + 1, bool)
        used[self.ancestors(np.unique(entities))] = True
        children = np.bincount(self.parents[used[:-1] & (self.parents >= 0)], minlength=len(used))
        parents = np.append(self.parents, -1)
        while (idle := (children[parents] == 1)).any():
            parents[idle] = parents[parents[idle]]
        kept = (used & (children != 1))[:-1]
        numbers = np.append(np.cumsum(kept) - 1, -1)
        return Tree(numbers[parents[:-1][kept]], numbers[entities])


@dataclass(frozen=True)
class Labelling:
    """A tree as a file holds it: each record's entity or -1, and each entity's name and types."""

    entities: Ints
    names: Sequence[str]
    paths: Sequence[Path]

    def tree(self) -> Tree:
        parents = [-1]
        types: dict[Path, int] = {(): 0}
        for path in dict.fromkeys(self.paths):
            for depth in range(1, len(path) + 1):
                if path[:depth] not in types:
                    types[path[:depth]] = len(parents)
                    parents.append(types[path[: depth - 1]])
        placed = np.where(self.entities >= 0, self.entities + len(parents), -1)
        return Tree(np.array(parents + [types[path] for path in self.paths]), placed)


def first_of(labels: Ints, count: int) -> Ints:
    """The first record with each of `count` labels, and one more entry that gives -1 for the label -1."""
    firsts = np.full(count + 1, -1)
    firsts[labels[::-1]] = np.arange(len(labels))[::-1]
    firsts[-1] = -1
    return firsts


def score_trees(output: Tree, truth: Tree) -> dict[str, float]:
    """The F-score over t-ancestor relationships, and node F1, on the records that the truth labels."""
    labelled = truth.entities >= 0
    output, truth = output.spliced(labelled), truth.spliced(labelled)
    shared = _pair_weight(output, truth)
    scores = _with_f1("ancestor", shared, _pair_weight(output, output), shared, _pair_weight(truth, truth))
    return scores | _node_scores(output, truth)


def score_hierarchy(hierarchy: Source, truth: Source) -> dict[str, float]:
    """Score one file of ids, entities and paths against another."""
    with connect() as db:
        labels = load_labels(db, "truth", truth)
        return score_trees(_labelling(db, hierarchy, labels).tree(), _labelling(db, truth, labels).tree())


def has_paths(source: Source) -> bool:
    return header_among(header_of(source), ["path"]) is not None


def read_labelling(source: Source, ids: Sequence[str], *, whole: bool = False) -> Labelling:
    """What a file says of the records with these ids. If `whole`, it may name no others."""
    import pyarrow as pa

    with connect() as db:
        load_table(db, "records", pa.table({"id": strings_of(ids)}), ["id"])
        return _labelling(db, source, Listing(db, "records", "the data"), whole)


def read_lineages(source: Source, ids: Sequence[str]) -> list[tuple[object, ...]]:
    """For each id its types and then its entity, or nothing if it is unlabelled. Paths are optional."""
    if has_paths(source):
        labels = read_labelling(source, ids)
        entities, paths = labels.entities, labels.paths
    else:
        entities = read_truth(source, ids)
        paths = [()] * (int(entities.max()) + 1)
    lineages: list[tuple[object, ...]] = [(*path, entity) for entity, path in enumerate(paths)]
    return [lineages[entity] if entity >= 0 else () for entity in entities.tolist()]


def split_path(text: str | None) -> Path:
    return tuple(name.strip() for name in (text or "").split("/") if name.strip())


def _labelling(db: Connection, source: Source, records: Listing, whole: bool = False) -> Labelling:
    listed = load_labels(db, "listed", source)
    load_table(db, "paths", source, ["path"])
    positions, numbers = positions_shared(listed, records), listed.numbered("label")
    if whole and (positions < 0).any():
        stranger = "SELECT id, _row FROM listed WHERE rowid = ?"
        name, row = db.execute(stranger, [int(np.argmax(positions < 0))]).fetchall()[0]
        raise InputError(f"{listed.origin}, row {row}: no record has the id {name!r}.")
    rows = db.execute(
        """SELECT number, path, min(_row), label FROM listed JOIN listed_label ON label = value
        LEFT JOIN paths USING (_row) GROUP BY ALL ORDER BY 1, 3"""
    ).fetchall()
    parsed = {text: split_path(text) for text in {row[1] for row in rows}}
    paths: list[Path] = []
    first = 0
    for number, text, row, _ in rows:
        if number == len(paths):
            paths.append(parsed[text])
            first = row
        elif paths[number] != parsed[text]:
            raise InputError(f"{listed.origin}: rows {first} and {row} give one entity two paths.")
    entities = np.full(len(records), -1, np.int64)
    entities[positions[positions >= 0]] = numbers[positions >= 0]
    return Labelling(entities, list(dict.fromkeys(row[3] for row in rows)), paths)


def _pair_weight(first: Tree, second: Tree) -> float:
    """The sum over pairs of records of 2^-t, where t is the larger of their two heights in the two trees.

    Records that have the same lowest type in both trees form one super-node. Pairs that meet exactly at
    the nodes (u, v) are those under both, less those that already meet under a child of either.
    """
    placed = (first.entities >= 0) & (second.entities >= 0)
    ends = first.entities[placed], second.entities[placed]
    together = np.unique(ends[0] * len(second.parents) + ends[1], return_counts=True)[1].astype(float)
    lowest = [
        np.where(t.parents[e] >= 0, t.parents[e], e) for t, e in zip((first, second), ends, strict=True)
    ]
    cells, sizes = np.unique(lowest[0] * len(second.parents) + lowest[1], return_counts=True)
    ups = first.ancestors(cells // len(second.parents)), second.ancestors(cells % len(second.parents))
    cell, i, j = np.nonzero((ups[0] >= 0)[:, :, None] & (ups[1] >= 0)[:, None, :])
    total = 0.0
    for down_i, down_j in product((0, 1), repeat=2):
        rows = (i >= down_i) & (j >= down_j)
        keys = ups[0][cell, i - down_i] * len(second.parents) + ups[1][cell, j - down_j]
        weight = _weight_within(keys[rows], np.maximum(i, j)[rows] + 1, sizes[cell[rows]])
        total += (-1) ** (down_i + down_j) * weight
    # So far each record met itself, and the others of its entity, at height 1.
    return float(total - placed.sum() / 2 + (together * (together - 1)).sum() / 2) / 2


def _weight_within(keys: Ints, heights: Ints, sizes: Ints) -> float:
    """The sum of 2^-(the larger height) over ordered pairs of records with equal keys."""
    order = np.lexsort((heights, keys))
    keys, heights, counts = keys[order], heights[order], sizes[order].astype(float)
    before = np.cumsum(counts) - counts
    before -= before[np.searchsorted(keys, keys)]
    return float((counts * (2 * before + counts) * 0.5**heights).sum())


def _node_scores(output: Tree, truth: Tree) -> dict[str, float]:
    members = [tree.members()[np.flatnonzero(tree.parents >= 0)] for tree in (output, truth)]
    sizes = [matrix.sum(axis=1) for matrix in members]
    overlaps = (members[0] @ members[1].T).tocoo()
    f1 = 2 * overlaps.data / (sizes[0][overlaps.row] + sizes[1][overlaps.col])

    def matched(nodes: Ints, size: Floats) -> float:
        best = np.zeros(len(size))
        np.maximum.at(best, nodes, f1)
        return float(best @ size)

    found = matched(overlaps.row, sizes[0]), matched(overlaps.col, sizes[1])
    return _with_f1("node", found[0], sizes[0].sum(), found[1], sizes[1].sum())


def _with_f1(name: str, right: float, claimed: float, found: float, wanted: float) -> dict[str, float]:
    precision, recall = float(right / claimed) if claimed else 1.0, float(found / wanted) if wanted else 1.0
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    return {f"{name}_precision": precision, f"{name}_recall": recall, f"{name}_f1": f1}
