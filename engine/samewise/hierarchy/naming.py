"""Names for a tree's nodes: those that the user gave, and otherwise a type's most distinctive words."""

from collections.abc import Sequence
from itertools import count

import numpy as np
import pyarrow.compute as pc
from scipy.sparse import csr_array

from samewise.arrays import Bools, Ints
from samewise.evidence.columns import Strings, in_order, literal
from samewise.evidence.text import words
from samewise.scoring.trees import Labelling, Path, Tree, first_of

WORDS = 2


def labelled(
    tree: Tree, ids: Sequence[str], texts: Strings, seed: Labelling | None, kinds: Sequence[Path]
) -> Labelling:
    """An entity goes by its first record's id, unless the seed has a name for it."""
    lineages = tree.lineages()
    given: dict[int, Path] = {}
    if kinds:
        given |= _given_names(tree, lineages, kinds, widen=False)
    if seed:
        paths = [seed.paths[entity] if entity >= 0 else None for entity in seed.entities.tolist()]
        given |= _given_names(tree, lineages, paths, widen=True)
    is_type = np.isin(np.arange(len(tree.parents)), tree.parents)
    made = _distinctive_words(tree, is_type, texts)
    firsts = first_of(tree.entities, len(tree.parents))
    parents = tree.parents.tolist()
    path_of: dict[int, Path] = {-1: ()}
    taken = {(parents[node], names[0]) for node, names in given.items()}
    top_down = np.argsort((lineages != lineages[:, -1:]).sum(axis=1), kind="stable")
    for node in top_down[is_type[top_down]].tolist():
        parent = parents[node]
        names = given.get(node) or (() if parent < 0 else (_unused(made.get(node, "type"), parent, taken),))
        path_of[node] = path_of[parent] + names

    nodes, entities = np.unique(tree.entities, return_inverse=True)
    entity_ids = [ids[first] for first in firsts[nodes].tolist()]
    if seed:
        seeded = np.flatnonzero(seed.entities >= 0)
        kept = dict(zip(entities[seeded].tolist(), seed.entities[seeded].tolist(), strict=True))
        used = {(0, name) for name in seed.names}
        entity_ids = [
            seed.names[kept[e]] if e in kept else _unused(name, 0, used) for e, name in enumerate(entity_ids)
        ]
    return Labelling(
        entities, entity_ids, [path_of[parents[node]] + given.get(node, ()) for node in nodes.tolist()]
    )


def _given_names(tree: Tree, lineages: Ints, paths: Sequence[Path | None], *, widen: bool) -> dict[int, Path]:
    """A name goes to the lowest node over its records.

    With `widen`, the name of a lone example goes to the highest node that holds no other example.
    """
    named: dict[Path, set[int]] = {}
    examples = {
        (path, node) for path, node in zip(paths, tree.entities.tolist(), strict=True) if path is not None
    }
    for path, node in examples:
        for depth in range(1, len(path) + 1):
            named.setdefault(path[:depth], set()).add(node)
    above = tree.ancestors(np.array([node for _, node in examples], np.int64))
    crowds = np.bincount(above[above >= 0], minlength=len(tree.parents))
    names: dict[int, Path] = {}
    for path in sorted(named):
        rows = lineages[list(named[path])]
        shared = rows[0, (rows == rows[0]).all(axis=0)]
        is_lone = widen and len(rows) == 1
        node = int(shared[crowds[shared] == 1][0] if is_lone else shared[-1])
        names[node] = (*names.get(node, ()), path[-1])
    return names


def _distinctive_words(tree: Tree, is_type: Bools, texts: Strings) -> dict[int, str]:
    """The words that most of a type's records have, and the rest of its parent's lack."""
    records, found = words(pc.fill_null(texts, literal("")))
    vocabulary, codes = in_order(found)
    has = csr_array(
        (np.ones(len(codes)), (records, codes)), shape=(len(texts), max(1, len(vocabulary)))
    ).sign()
    types = np.flatnonzero(is_type)
    members = tree.members()[types]
    counts, sizes = members @ has, members.sum(axis=1)
    counts.sort_indices()
    cells = counts.tocoo()
    parents = np.searchsorted(types, tree.parents[types])
    kept = (tree.parents[types] >= 0)[cells.row] & (50 * cells.data >= np.minimum(sizes[cells.row], 100))
    node, word, here = cells.row[kept], cells.col[kept], cells.data[kept]
    if not len(node):
        return {}
    around, others = counts[parents[node], word], sizes[parents[node]] - sizes[node]
    scores = (here / sizes[node] - (around - here) / others) * here / around
    order = np.lexsort((word, -scores, node))
    node, word, scores = node[order], word[order], scores[order]
    best = np.searchsorted(node, node)
    chosen = (np.arange(len(node)) - best < WORDS) & (scores >= scores[best] - abs(scores[best]) / 2)
    names: dict[int, str] = {}
    spellings = vocabulary.to_pylist()
    for number, code in zip(types[node[chosen]].tolist(), word[chosen].tolist(), strict=True):
        names[number] = f"{names.get(number, '')} {spellings[code]}".strip()
    return {number: name for number, name in names.items() if name}


def _unused(name: str, among: int, taken: set[tuple[int, str]]) -> str:
    tries = (name if number == 1 else f"{name} ({number})" for number in count(1))
    name = next(spelling for spelling in tries if (among, spelling) not in taken)
    taken.add((among, name))
    return name
