"""The default strategy: ask about the records whose place the rules are least able to tell."""

import heapq
import math
from collections.abc import Iterator

import numpy as np
from scipy.sparse.csgraph import connected_components

from samewise.arrays import Floats, Ints
from samewise.hierarchy.growth import Strategy
from samewise.hierarchy.kernels import spread
from samewise.hierarchy.nodes import KnownTree, Node
from samewise.hierarchy.referee import Referee
from samewise.hierarchy.search import Search, pairs_to_try
from samewise.hierarchy.similarity import THINNING, Graph, Similarity

GROWTH = 0.2
"""Each round of questions adds this share to the placed records."""
HINTS = 6
SHARPNESS = 4
"""The power of similarity to which a hint's weight is proportional."""
DOUBT = 0.01
"""The weight of all unhinted places together, where a perfect hint has 1."""
SPILL = 0.3
"""The part of a hint's weight that passes to the places just outside a node that turns out wrong."""
ENOUGH = 0.5
"""A record becomes a new child once the untried branches weigh less than this, against those tried."""
BORDER = 3.0
"""How much a disagreement among a record's neighbours counts, against their distance from placed records."""
MEND = 0.3
"""A hint this strong, against the best, casts doubt on a tentative border between it and the record."""


class Coverage:
    """For each record, the nearest placed record, and the product of similarities on the way there."""

    def __init__(self, graph: Graph, placed: Ints) -> None:
        self.graph = graph
        self.reach: Floats = np.zeros(len(graph))
        self.source: Ints = np.full(len(graph), -1, np.int64)
        self.add(placed)

    def add(self, placed: Ints) -> None:
        if len(placed):
            spread(self.graph.starts, self.graph.others, self.graph.weights, placed, self.reach, self.source)


class Guided(Strategy):
    def __init__(self, tree: KnownTree, referee: Referee, similarity: Similarity) -> None:
        super().__init__(tree, referee, similarity)
        self.graph = similarity.alike
        self.coverage = Coverage(self.graph, np.flatnonzero(tree.seeded))
        self.patience = math.log2(len(self.graph) + 1)
        self.hints: dict[Node, float] = {}

    def order(self) -> Iterator[int]:
        """Rounds of the records with the most to gain, no two of them nearest to the same placed record."""
        graph, coverage = self.graph, self.coverage
        waiting = ~self.tree.seeded
        islands = -1 - connected_components(graph.matrix(), directed=False)[1]
        owners = graph.owners()
        while waiting.any():
            ranked = np.flatnonzero(waiting)
            ranked = ranked[np.argsort(-self._gains(owners)[ranked], kind="stable")]
            cells = np.where(coverage.source >= 0, coverage.source, islands)[ranked]
            leaders = ranked[np.sort(np.unique(cells, return_index=True)[1])]
            done = len(graph) - len(ranked)
            wanted = 1 + int(GROWTH * done)
            chosen = leaders[:wanted] if len(leaders) > wanted / 4 else ranked[:wanted]
            waiting[chosen] = False
            yield from chosen.tolist()

    def _gains(self, owners: Ints) -> Floats:
        """How much nearer a record would bring others to a placed one, and more so on a border of types."""
        graph, reach = self.graph, self.coverage.reach
        known = self.tree.arrays()
        homes = np.append(known.parents, -1)[np.append(known.entities, -1)[self.coverage.source]]
        nearer = np.maximum(graph.weights - reach[graph.others], 0) * np.float64(THINNING) ** graph.scales
        pulls = (graph.weights * reach[graph.others]) ** 2
        dissent = graph.sums(pulls * (homes[owners] != homes[graph.others])) / (graph.sums(pulls) + 1e-30)
        gains: Floats = (1 - reach + graph.sums(nearer)) * (1 + BORDER * dissent)
        return gains

    def locate(self, search: Search) -> None:
        record = search.node.first
        self.hints = self._hints(record)
        match = self.match(record)
        if match and not self.referee.noisy and self.duplicates.chance(match[1]) > 0.5:
            search.try_entity(match[0])
        while not search.found:
            if search.top.records:
                search.try_entity(search.top)
            elif pair := self._next_branches(search):
                search.try_branches(*pair)
            else:
                return

    def inserted(self, record: int) -> None:
        self.coverage.add(np.array([record]))
        for hint, weight in self.hints.items():
            if weight >= MEND * max(self.hints.values()):
                self._mend(self.tree.entity_of[record], self.tree.entity_of[hint.first])

    def _mend(self, one: Node | None, other: Node | None) -> None:
        """Neighbours in two tentative sibling types suggest that those belong together."""
        if one and other and one is not other:
            branches = {node.parent: node for node in one.upwards()}
            theirs = next(node for node in other.upwards() if node.parent in branches)
            ours = branches[theirs.parent]
            if ours.children and not ours.is_apart(theirs):
                self.joiner.test(ours, [theirs])

    def _hints(self, record: int) -> dict[Node, float]:
        """The placed entities that the record's neighbours lead to."""
        edges = slice(self.graph.starts[record], self.graph.starts[record + 1])
        others = self.graph.others[edges]
        weights = (self.graph.weights[edges] * self.coverage.reach[others]) ** SHARPNESS
        hints: dict[Node, float] = {}
        for weight, source in sorted(
            zip((-weights).tolist(), self.coverage.source[others].tolist(), strict=True)
        ):
            if weight < 0 and (entity := self.tree.entity_of[source]):
                hints.setdefault(entity, -weight)
                if len(hints) == HINTS:
                    break
        return hints

    def _next_branches(self, search: Search) -> tuple[Node, Node] | None:
        """The likeliest branches of the lowest node that probably holds the record; None to stop there."""
        hinted, tried = self._live_hints(search)
        prior = DOUBT / len(self.tree)

        def weight(node: Node) -> float:
            return hinted.get(node, 0.0) + prior * search.room(node)

        node, half = search.top, (weight(search.top) + tried) / 2
        while True:
            likely = [child for child in hinted if child.parent is node]
            if prior * search.room(node) > 0.1 * weight(node) or not likely:
                likely += heapq.nlargest(4, node.children, key=search.room)
            likely = sorted(
                (c for c in dict.fromkeys(likely) if c not in search.excluded), key=weight, reverse=True
            )
            if not (likely and search.can_try(likely[0]) and weight(likely[0]) > half):
                break
            node = likely[0]
        is_known = node is search.top and search.inside
        if is_known:
            untried = sum(weight(child) * (1 if child.children else 0.5) for child in likely)
            tried += 0.1 * prior * (node.size - search.room(node))
            if untried < ENOUGH * tried or len(search.excluded) > 2 * self.patience:
                return None
        return next(pairs_to_try(likely), None if is_known else node.anchors())

    def _live_hints(self, search: Search) -> tuple[dict[Node, float], float]:
        """The weight of the hints under each open node, and of those in the excluded branches."""
        hinted: dict[Node, float] = {}
        tried = 0.0
        for entity, weight in self.hints.items():
            path: list[Node] = []
            for node in entity.upwards():
                if node in search.holes:
                    path, weight = [], weight * SPILL
                if node in search.excluded:
                    tried += weight
                    break
                path.append(node)
                if node is search.top:
                    for step in path:
                        hinted[step] = hinted.get(step, 0.0) + weight
                    break
        return hinted, tried
