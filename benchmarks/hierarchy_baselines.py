"""The HierER paper's baselines, and HierER with its unplaced records put beside their nearest neighbours."""

import math
from collections import Counter
from collections.abc import Iterator

import numpy as np
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from samewise.hierarchy.guided import Coverage
from samewise.hierarchy.nodes import shuffled
from samewise.hierarchy.paper import HierER, TypesThenEquality
from samewise.hierarchy.referee import Referee
from samewise.hierarchy.search import Search
from samewise.hierarchy.similarity import Graph
from samewise.oracles.questions import NONE, SAME
from samewise.scoring.trees import Tree


class InsSort(TypesThenEquality):
    """Binary insertion by triplets, in random order and blind to similarity; equality questions follow."""

    def order(self) -> Iterator[int]:
        yield from sorted(range(len(self.graph)), key=shuffled)

    def locate(self, search: Search) -> None:
        search.find_sibling(math.inf)

    def inserted(self, record: int) -> None:
        pass


class Hybrid(HierER):
    """Every node is a candidate cluster, tried in full in the order of its similarity to the record."""

    def order(self) -> Iterator[int]:
        yield from self.by_cluster_size()

    def locate(self, search: Search) -> None:
        self.by_benefit(search.node.first)
        ranked = sorted(self.likeness, key=lambda node: -self.likeness[node].value)
        while not search.found:
            for node in ranked:
                if not search.found and search.is_open(node):
                    search.identify_branch(node, math.inf, self.likely(node))
            ranked = [] if search.found else search.top.downwards()[::-1]


def average_link(graph: Graph, referee: Referee) -> Tree:
    """Agglomerative clustering. From the bottom up, the oracle then merges nodes and finds the entities."""
    count = len(graph)
    merges = linkage(squareform(1 - graph.matrix().astype(np.float32).toarray(), checks=False), "average")
    parents, speakers = np.full(2 * count - 1, -1), [(record, record) for record in range(count)]
    is_entity = [True] * count
    owners = np.arange(2 * count - 1)
    for node, (left, right) in enumerate(merges[:, :2].astype(int).tolist(), count):
        parents[[left, right]] = node
        speakers.append((speakers[left][0], speakers[right][0]))
        is_entity.append(is_entity[left] and is_entity[right] and referee.ask(speakers[node]) == SAME)
        for child, other in [(left, right), (right, left)]:
            if is_entity[node] or (
                not is_entity[child] and referee.ask((*speakers[child], speakers[other][0])) == NONE
            ):
                owners[child] = node
    while (owners != owners[owners]).any():
        owners = owners[owners]
    return Tree(np.where(parents < 0, -1, owners[parents]), owners[:count])


def ideal(truth: Tree) -> tuple[list[int], list[int]]:
    """An order that knows the truth, and the questions that prove the places of its first records.

    A duplicate takes one, a new type two, and a further branch one for every two others, up to log n.
    """
    lineages, sizes = truth.lineages(), truth.members().sum(axis=1)
    rows = lineages[truth.entities]
    order = np.lexsort([key for level in rows.T[::-1] for key in (level, -sizes[level])]).tolist()
    branches: Counter[int] = Counter()
    seen, costs = set(), []
    for record in order:
        path = list(dict.fromkeys(rows[record].tolist()))
        new = [node for node in path if node not in seen]
        others = branches[truth.parents[new[0]]] if new else 0
        costs.append(
            1 if not new else 2 if others < 2 else min(math.ceil(others / 2), len(order).bit_length())
        )
        branches.update(truth.parents[new].tolist())
        seen.update(new)
    return order, np.cumsum(costs).tolist()


def with_neighbours(known: Tree, graph: Graph) -> Iterator[Tree]:
    """Each unplaced record beside its nearest placed one: in the same entity, and as a sibling entity."""
    source = Coverage(graph, np.flatnonzero(known.entities >= 0)).source
    nearest = np.where(source >= 0, known.entities[source], -1)
    for alone in (nearest < 0, known.entities < 0):
        homes = np.maximum(np.append(known.parents, 0)[nearest[alone]], 0)
        entities = nearest.copy()
        entities[alone] = len(known.parents) + np.arange(len(homes))
        yield Tree(np.append(known.parents, homes), entities)
