"""The last word: a tree as close to the completed one as the answers and the fixed types allow."""

from collections.abc import Sequence

import numpy as np

from samewise.arrays import Bools, Ints
from samewise.hierarchy import inference
from samewise.hierarchy.inference import obeyed, same_rows
from samewise.hierarchy.kernels import FAN, ODD, PARTED
from samewise.scoring.trees import Path, Tree, first_of

FREE = -1
"""In a grouping, a record that may lie in any of its groups. Equal labels from 0 up make one node."""


def groupings(paths: Sequence[Path | None]) -> list[Ints]:
    """One grouping for each depth of the paths. A record whose path is too short for it is free."""
    numbers = {path: number for number, path in enumerate(dict.fromkeys(paths))}
    codes = np.array([numbers[path] for path in paths])
    found = []
    for depth in range(1, max(len(path or ()) for path in numbers) + 1):
        labels: dict[Path, int] = {}
        of_path = [
            labels.setdefault(path[:depth], len(labels)) if path and len(path) >= depth else FREE
            for path in numbers
        ]
        found.append(np.array(of_path)[codes])
    return found


def honour(guess: Tree, rows: Ints, groups: Sequence[Ints]) -> Tree | None:
    """Split from the top, each node only in ways that the rows and groups allow. None if there is none.

    What they tie together goes to the child in the guess that most of it prefers.
    """
    if obeyed(guess, rows).all() and all(_holds(guess, labels) for labels in groups):
        return guess
    count, lineages = len(guess.entities), guess.lineages()
    parents, nodes, depth = [np.array([-1])], np.zeros(count, np.int64), 0
    while True:
        depth += 1
        is_last = depth >= lineages.shape[1]
        rows = rows[(nodes[rows[:, 1]] == nodes[rows[:, 2]]) & (nodes[rows[:, 1]] == nodes[rows[:, 3]])]
        tied, crowded = _tied(nodes, rows, groups)
        wishes = lineages[guess.entities, min(depth, lineages.shape[1] - 1)]
        parts = _parted_for_fans(nodes << 32 | majority(tied, wishes), tied, rows)
        if is_last and len(np.unique(parts)) == len(np.unique(nodes)):
            strict = np.isin(nodes, nodes[rows[np.isin(rows[:, 0], (ODD, PARTED)), 1]]) | crowded
            if not strict.any():
                return Tree(np.concatenate(parents), nodes).spliced(np.ones(count, bool))
            parts = np.where(strict, -1 - tied, parts)
            if len(np.unique(parts)) == len(np.unique(nodes)):
                return None
        _, firsts, numbers = np.unique(parts, return_index=True, return_inverse=True)
        parents.append(nodes[firsts])
        nodes = sum(map(len, parents[:-1])) + numbers


def _holds(tree: Tree, labels: Ints) -> bool:
    """Whether no node's records cut across a group, and no entity mixes two."""
    bound = np.flatnonzero(labels >= 0)
    members = tree.members()[:, bound].tocoo()
    cells, shared = np.unique(
        members.row.astype(np.int64) << 32 | labels[bound][members.col], return_counts=True
    )
    sizes = np.bincount(labels[bound])
    exact = (shared == sizes[cells & 0xFFFFFFFF]) & (shared == np.bincount(members.row)[cells >> 32])
    return len(np.unique(cells[exact] & 0xFFFFFFFF)) == np.count_nonzero(sizes)


def _tied(nodes: Ints, rows: Ints, groups: Sequence[Ints]) -> tuple[Ints, Bools]:
    """The records that must share a child, and those in a node that still holds several groups."""
    links, crowded = [rows], np.zeros(len(nodes), bool)
    for labels in groups:
        firsts = first_of(labels, int(labels.max()) + 1)
        is_mixed = (np.bincount(nodes[firsts[firsts >= 0]], minlength=nodes.max() + 1) > 1)[nodes]
        links.append(same_rows(np.where(is_mixed, labels, FREE)))
        crowded |= is_mixed
    return inference.tied(np.vstack(links), len(nodes)), crowded


def majority(tied: Ints, wishes: Ints) -> Ints:
    """For each member of a group, the wish that is commonest in that group."""
    cells, votes = np.unique(tied << 32 | wishes, return_counts=True)
    cells = cells[np.argsort(votes, kind="stable")]
    winners = np.empty(len(tied), np.int64)
    winners[cells >> 32] = cells & 0xFFFFFFFF
    return winners[tied]


def _parted_for_fans(parts: Ints, tied: Ints, rows: Ints) -> Ints:
    """A fan may not have just two records in one part, so the one with less tied to it moves out."""
    fans, sizes = rows[rows[:, 0] == FAN, 1:], np.bincount(tied)
    while True:
        leaving = np.zeros(len(tied), bool)
        for turn in range(3):
            a, b, c = np.roll(fans, turn, axis=1).T
            broken = (parts[a] == parts[b]) & (parts[a] != parts[c])
            a, b = tied[a[broken]], tied[b[broken]]
            leaving[np.where(sizes[a] < sizes[b], a, b)] = True
        if not leaving.any():
            return parts
        parts = np.where(leaving[tied], -1 - tied, parts)
