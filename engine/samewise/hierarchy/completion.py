"""Completing the known tree: rules find the other records' entities, and then those entities' types."""

import numpy as np
from scipy.sparse import coo_array

from samewise.arrays import Bools, Floats, Ints
from samewise.clustering.partitions import NO_PAIRS, Affinities, correlate
from samewise.hierarchy.descent import Descent, summed
from samewise.hierarchy.guided import SHARPNESS
from samewise.hierarchy.honouring import majority
from samewise.hierarchy.inference import obeyed, same_rows, tied
from samewise.hierarchy.kernels import FAN, JOINED
from samewise.hierarchy.rulebook import Rulebook
from samewise.hierarchy.similarity import Graph, Similarity, calibrated
from samewise.scoring.trees import Tree

FAINT = 0.05
"""A Match that is less likely than this is no candidate."""
SECLUDED = 0.5
"""The entities that come down to one known entity form a new type with it if their likeness to those of its
siblings is below this, against their likeness to each other."""
CROWD = 40
"""If more than this many come down to it, similarity alone groups them further."""


def complete(known: Tree, rows: Ints, rulebook: Rulebook, similarity: Similarity, kinds: Ints | None) -> Tree:
    """A tree of all records that extends `known`.

    `rows` are the answers, some of which it may lack. `kinds` number the top types that the model gives.
    """
    loose = rows[~obeyed(known, rows)]
    if (known.entities >= 0).all() and not len(loose):
        return known
    labels = find_entities(known, loose, rulebook, similarity)
    descent = Descent(known, labels, loose, rulebook, similarity.alike)
    ends = descent.ends()
    is_entity = np.isin(ends, known.entities)
    is_crowd = (np.bincount(ends)[ends] > CROWD) | ~is_entity
    columns = [np.where(column == ends, -1, column) for column in known.lineages()[ends].T]
    columns.append(np.where(is_entity & (is_crowd | _is_secluded(known, ends, descent.links)), ends, -1))
    if is_crowd.any():
        columns += [np.where(is_crowd, level, -1) for level in _communities(similarity.alike, labels, kinds)]
    return _nested([*columns, np.arange(len(ends))], labels)


def find_entities(known: Tree, loose: Ints, rulebook: Rulebook, similarity: Similarity) -> Ints:
    """Each record's entity, numbered from 0. The known ones stay apart unless an answer joins them."""
    match, placed = similarity.match, known.entities
    a, b, chances = match.owners(), match.others, match.weights
    if not similarity.is_calibrated:
        seen = (a < b) & (placed[a] >= 0) & (placed[b] >= 0)
        chances = calibrated(chances, chances[seen], placed[a[seen]] == placed[b[seen]])
    leaders = tied(np.vstack([same_rows(placed), loose[np.isin(loose[:, 0], (JOINED, FAN))]]), len(placed))
    placed = np.where(np.isin(leaders, leaders[placed >= 0]), leaders, -1)
    unasked = (a < b) & ((placed[a] < 0) | (placed[b] < 0)) & (chances >= FAINT)
    tables = {
        "chances": rulebook.table(a[unasked], b[unasked], chances[unasked]),
        **rulebook.answer_tables(loose[(placed[loose[:, 1:]] < 0).any(axis=1)]),
    }
    labels: Ints = np.unique(rulebook.entities(placed, tables), return_inverse=True)[1]
    return labels


def _is_secluded(known: Tree, ends: Ints, links: coo_array) -> Bools:
    ours, theirs = ends[links.row], ends[links.col]
    within = ours == theirs
    across = ~within & (known.parents[ours] == known.parents[theirs])
    inner, outer = np.zeros((2, len(known.parents)))
    np.maximum.at(inner, ours[within], links.data[within])
    np.maximum.at(outer, ours[across], links.data[across])
    result: Bools = (outer < SECLUDED**SHARPNESS * inner)[ends]
    return result


def _communities(graph: Graph, labels: Ints, kinds: Ints | None) -> list[Ints]:
    """Two nested groupings of the entities, the coarse one first."""
    owners, others, count = labels[graph.owners()], labels[graph.others], int(labels.max()) + 1
    fine = _modules(owners, others, graph.weights**SHARPNESS, count)
    if kinds is not None:
        given = np.full(count, -1)
        np.maximum.at(given, labels, kinds)
        usual = majority(fine, given + 1) - 1
        return [np.where(given >= 0, given, usual), fine]
    return [_modules(fine[owners], fine[others], graph.weights, count)[fine], fine]


def _modules(a: Ints, b: Ints, weights: Floats, count: int) -> Ints:
    """Modularity is correlation clustering in which any two nodes repel by the product of their degrees."""
    degrees = np.bincount(a, weights, count).astype(np.float64) + 1e-12
    edges = summed(a[a < b], b[a < b], weights[a < b], count)
    pairs, unpaired = np.stack([edges.row, edges.col]).astype(np.int64), 0.5 - 1 / max(degrees.sum(), 1e-3)
    values = unpaired + edges.data / degrees[pairs].prod(axis=0)
    return correlate(Affinities(degrees, pairs, values, unpaired), NO_PAIRS, NO_PAIRS)


def _nested(columns: list[Ints], labels: Ints) -> Tree:
    """Each column parts the entities further, but passes over those for which it holds -1."""
    parents, nodes = [np.array([-1])], np.zeros(len(columns[0]), np.int64)
    for column in columns:
        moving = column >= 0
        keys, numbers = np.unique(nodes[moving] << 32 | column[moving], return_inverse=True)
        nodes[moving] = sum(map(len, parents)) + numbers
        parents.append(keys >> 32)
    return Tree(np.concatenate(parents), nodes[labels]).spliced(np.ones(len(labels), bool))
