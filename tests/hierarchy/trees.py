"""Small random trees, as each record's lineage: its types, and last its entity."""

from collections import defaultdict
from itertools import combinations, product

import numpy as np

from samewise.hierarchy.similarity import Graph, Similarity
from samewise.scoring.trees import Labelling


def random_lineages(rng, count, duplicates=0.4):
    lineages = [()] * count

    def grow(records, path):
        if len(records) == 1 or (path and len(records) < 5 and rng.random() < duplicates):
            for record in records:
                lineages[record] = (*path[:-1], f"e{records[0]}")
            return
        cuts = sorted(rng.sample(range(1, len(records)), min(len(records) - 1, rng.choice([1, 1, 2, 4, 8]))))
        for start, stop in zip([0, *cuts], [*cuts, None], strict=True):
            grow(records[start:stop], (*path, f"t{start}"))

    grow(rng.sample(range(count), count), ())
    return lineages


def as_tree(lineages):
    numbers = {lineage: n for n, lineage in enumerate(dict.fromkeys(filter(None, lineages)))}
    entities = np.array([numbers.get(lineage, -1) for lineage in lineages])
    return Labelling(entities, [], [lineage[:-1] for lineage in numbers]).tree()


def clades(lineages):
    """The record sets of the entities and types, but for the root's."""
    nodes = defaultdict(set)
    for record, lineage in enumerate(lineages):
        for depth in range(1, len(lineage) + 1):
            nodes[lineage[:depth]].add(record)
    return set(map(frozenset, nodes.values())) - {frozenset(r for r, x in enumerate(lineages) if x)}


def similarity_for(lineages, rng, noise=0.2, keep=0.7):
    """Similarities that grow with the shared types, with noise, and with some pairs missing."""
    pairs = [pair for pair in combinations(range(len(lineages)), 2) if rng.random() < keep]
    shared = [
        sum(lineages[a][: d + 1] == lineages[b][: d + 1] for d in range(len(lineages[a]))) for a, b in pairs
    ]
    values = np.clip([1 - 0.7 ** (depth + 1) + rng.gauss(0, noise) for depth in shared], 0, 1)
    graph = Graph.of(len(lineages), [(*np.array(pairs, int).reshape(-1, 2).T, values)])
    return Similarity(graph, graph)


def lineages_of(tree):
    rows = tree.lineages()
    return [tuple(dict.fromkeys(rows[node].tolist())) if node >= 0 else () for node in tree.entities]


def entities(lineages):
    return {frozenset(r for r, other in enumerate(lineages) if other == own) for own in lineages if own}


def same_tree(first, second):
    return clades(first) == clades(second) and entities(first) == entities(second)


def every_tree(records):
    """Every tree of entities and types over a few records, as a map from record to lineage."""
    yield dict.fromkeys(records, (f"e{records[0]}",))
    for parts in _partitions(records):
        if len(parts) > 1:
            for subtrees in product(*map(every_tree, parts)):
                yield {r: (f"t{records}", *lineage) for subtree in subtrees for r, lineage in subtree.items()}


def _partitions(records):
    if not records:
        yield []
        return
    for rest in _partitions(records[1:]):
        yield [records[:1], *rest]
        for index, part in enumerate(rest):
            yield [*rest[:index], records[:1] + part, *rest[index + 1 :]]


def questions_about(count):
    return [*combinations(range(count), 2), *combinations(range(count), 3)]
