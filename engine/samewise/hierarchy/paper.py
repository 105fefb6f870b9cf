"""The strategies of Galhotra et al., Hierarchical Entity Resolution using an Oracle: Algorithms 3 and 4."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from samewise.hierarchy.candidate import similarity_hierarchy
from samewise.hierarchy.growth import Strategy
from samewise.hierarchy.nodes import KnownTree, Node, shuffled
from samewise.hierarchy.referee import Referee
from samewise.hierarchy.search import Search
from samewise.hierarchy.similarity import Calibration, Similarity


class Mean:
    def __init__(self) -> None:
        self.total, self.count = 0.0, 0

    def add(self, total: float, count: int = 1) -> None:
        self.total += total
        self.count += count

    @property
    def value(self) -> float:
        return self.total / self.count if self.count else 0.0


class HierER(Strategy):
    def __init__(self, tree: KnownTree, referee: Referee, similarity: Similarity) -> None:
        super().__init__(tree, referee, similarity)
        self.graph = similarity.alike
        self.patience = math.ceil(math.log2(len(self.graph) + 1))
        """The paper's τ."""
        self.siblings = Calibration()
        """How often a record lands under the parent of its nearest placed neighbour's entity."""
        self.cohesion: dict[Node, Mean] = defaultdict(Mean)
        """For each type, the similarity of the neighbours that meet exactly there."""
        self.likeness: dict[Node, Mean] = {}
        """For the record being inserted, its similarity to the neighbours under each node."""
        self.nearest: list[Node] = []

    def by_cluster_size(self) -> list[int]:
        sizes = self.graph.sums(self.graph.weights * (self.graph.scales == 0))
        return list(np.argsort(-sizes, kind="stable").tolist())

    def order(self) -> Iterator[int]:
        """By expected cluster size, each record followed by those that expand-branch adds."""
        ranked, candidate = self.by_cluster_size(), similarity_hierarchy(self.graph)
        parents, leaves = candidate.parents.tolist(), candidate.entities.tolist()
        speakers: dict[int, dict[int, int]] = defaultdict(dict)
        for record in ranked:
            node = leaves[record]
            while parents[node] >= 0 and node not in speakers[parents[node]]:
                speakers[parents[node]][node], node = record, parents[node]
        for record in ranked:
            if self.tree.entity_of[record] is None:
                yield record
                node, found = leaves[record], []
                while parents[node] >= 0:
                    others = speakers.pop(parents[node], {})
                    found += [speaker for child, speaker in others.items() if child != node][:1]
                    node = parents[node]
                yield from reversed(found)

    def locate(self, search: Search) -> None:
        """Algorithm 4: places by benefit until γ questions are spent, then find-sibling, and τ at most."""
        enough = math.log2(len(self.tree) + 1) / 2
        for node in self.by_benefit(search.node.first):
            if search.found or search.questions >= enough:
                break
            if search.is_open(node) and not (self.referee.noisy and not search.can_try(node)):
                search.identify_branch(node, self.patience - search.questions, self.likely(node))
                if search.top is node and search.inside:
                    return
        search.find_sibling(self.patience, self.likely)

    def by_benefit(self, record: int) -> list[Node]:
        """Nodes by the chance that the record belongs there, times the pair weight that this would add."""
        neighbours = [
            (e, s) for other, s in self.graph.neighbours(record) if (e := self.tree.entity_of[other])
        ]
        self.likeness = defaultdict(Mean)
        for entity, similarity in neighbours:
            for node in entity.upwards():
                self.likeness[node].add(similarity)
        self.nearest = list(dict.fromkeys(entity for entity, _ in neighbours))[: self.patience]
        benefits: dict[Node, float] = {}
        match = self.match(record)
        duplicate = self.duplicates.chance(match[1]) if match and self.equality else 0.0
        for rank, entity in enumerate(self.nearest):
            chance = (1 - duplicate) * self.siblings.chance(self.likeness[entity].value) / (1 + rank) ** 2
            if entity.parent:
                benefits.setdefault(entity.parent, chance * (1 + entity.size))
        ranked = sorted(benefits, key=lambda node: -benefits[node])
        ranked[:0] = self._expected_place(self.nearest[0]) if self.nearest else []
        return [match[0], *ranked] if match and duplicate > 0.5 else ranked

    def likely(self, node: Node) -> list[Node]:
        children = [child for child in self.likeness if child.parent is node]
        return sorted(children, key=lambda child: -self.likeness[child].value)

    def inserted(self, record: int) -> None:
        entity = self.tree.entity_of[record]
        assert entity
        if self.nearest and (parent := self.nearest[0].parent):
            above = list(entity.upwards())
            self.siblings.learn(self.likeness[self.nearest[0]].value, parent in above[1:3])
        branch = set(entity.upwards())
        for other, similarity in self.graph.neighbours(record):
            if theirs := self.tree.entity_of[other]:
                self.cohesion[next(node for node in theirs.upwards() if node in branch)].add(similarity)

    def _expected_place(self, entity: Node) -> list[Node]:
        """identify-branch with similarities for replies: the two nodes around the edge that fits them best.

        Above its place, a record is as similar to a type's other branches as those are to each other. Below
        it, the record is equally similar to everything.
        """
        path = list(entity.upwards())
        sums = np.array([(self.likeness[node].total, self.likeness[node].count) for node in path])
        totals, counts = np.diff(sums, axis=0, prepend=0).T
        usual = np.array([self.cohesion[node].value for node in path])
        above = np.cumsum((counts * usual**2 - 2 * totals * usual)[::-1])[::-1]
        errors = np.append(above[1:], 0) - sums[:, 0] ** 2 / sums[:, 1]
        below = path[int(np.argmin(errors))]
        return [node for node in (below.parent, below) if node and node.children]


class HierType(HierER):
    """Triplets only, so every record is an entity of its own."""

    equality = False


class TypesThenEquality(HierType):
    """HierTr.Eq: one equality question then tells whether each lowest type is really an entity."""

    def certify(self) -> None:
        super().certify()
        self.joiner.collapse()


class NoBenefit(HierER):
    """HierER-Nb: records in random order, each placed by find-sibling."""

    def order(self) -> Iterator[int]:
        yield from sorted(range(len(self.graph)), key=shuffled)

    def by_benefit(self, record: int) -> list[Node]:
        return []
