"""The known tree: the part of the hierarchy that the answers have established.

Every node stands for a true node, the lowest one that holds its records, and lies strictly below its
parent's. Two siblings are *apart* once they are known to be in different branches of their parent; until
then they are tentative, and may yet be joined. The tree is certain when all siblings are apart.
"""

import heapq
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from samewise.arrays import Ints
from samewise.scoring.trees import Tree

SAMPLE = 12
"""How many records may speak for a node."""


def shuffled[Position: (int, Ints)](record: Position) -> Position:
    """A fixed order that has nothing to do with the ids."""
    return (record + 1) * 0x9E3779B1 & 0xFFFFFFFF


class Node:
    """An entity, which has records, or a type, which has at least two children. Dicts are ordered sets."""

    __slots__ = ("_sample", "apart", "children", "first", "parent", "records", "settled", "size")

    def __init__(self, records: Sequence[int] = ()) -> None:
        self.records = list(records)
        self.children: dict[Node, None] = {}
        self.parent: Node | None = None
        self.size = len(records)
        self.first = records[0] if records else -1
        """The record that usually speaks for it."""
        self.apart: dict[Node, None] = {}
        self.settled = False
        """Settled siblings are all apart, without being listed."""
        self._sample: list[int] | None = None

    def is_apart(self, sibling: Node) -> bool:
        return sibling in self.apart or (self.settled and sibling.settled)

    def set_apart(self, sibling: Node) -> None:
        self.apart[sibling] = sibling.apart[self] = None

    def partners(self) -> Iterator[Node]:
        """The siblings that are known to be apart from it."""
        yield from self.apart
        if self.settled and self.parent:
            yield from (other for other in self.parent.children if other.settled and other is not self)

    def anchors(self) -> tuple[Node, Node]:
        """Two large children whose records meet exactly at this node."""
        ranked = sorted(self.children, key=lambda child: -child.size)
        pairs = ((a, b) for a in ranked for b in ranked if a is not b and a.is_apart(b))
        return next(pairs, (ranked[0], ranked[1]))

    def sample(self) -> list[int]:
        """Records spread evenly over the node, which change little as it grows."""
        if self._sample is None:
            records = chain(self.records, *(child.sample() for child in self.children))
            self._sample = heapq.nsmallest(SAMPLE, records, key=shuffled)
        return self._sample

    def upwards(self) -> Iterator[Node]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def downwards(self) -> list[Node]:
        """Itself and all below it, parents first."""
        nodes = [self]
        for node in nodes:
            nodes.extend(node.children)
        return nodes

    def _resize(self, change: int, part: Node) -> None:
        node: Node | None = self
        while node:
            node.size += change
            if node._sample is not None and (
                len(node._sample) < SAMPLE or shuffled(part.sample()[0]) <= shuffled(node._sample[-1])
            ):
                node._sample = None
            node = node.parent


class KnownTree:
    def __init__(self, count: int) -> None:
        self.root: Node | None = None
        self.entity_of: list[Node | None] = [None] * count
        self.seeded = np.zeros(count, bool)

    def __len__(self) -> int:
        return self.root.size if self.root else 0

    def plant(self, node: Node) -> None:
        self.root = node
        self._own(node)

    def adopt(self, parent: Node, child: Node) -> None:
        """Make a loose node a tentative child."""
        child.parent = parent
        parent.children[child] = None
        if parent.first < 0:
            parent.first = child.first
        parent._resize(child.size, child)
        self._own(child)

    def absorb(self, keeper: Node, twin: Node) -> None:
        """Add a loose node's content to the node that stands for the same entity or type."""
        keeper.records += twin.records
        for child in twin.children:
            child.parent, child.settled = keeper, False
        keeper.children |= twin.children
        keeper._resize(twin.size, twin)
        for record in twin.records:
            self.entity_of[record] = keeper

    def pair(self, node: Node, loose: Node) -> Node:
        """Put a new type over the two in the first one's place."""
        parent = Node()
        parent.size, parent.first = node.size, node.first
        self._replace(node, parent)
        parent.children[node], node.parent = None, parent
        self.adopt(parent, loose)
        node.set_apart(loose)
        return parent

    def loosen(self, node: Node, heir: Node | None = None) -> None:
        """Take a node out. `heir`, a sibling in the same branch, is then apart from whatever it was."""
        parent = node.parent
        assert parent
        if heir:
            self._hand_over(node, heir)
        for other in node.apart:
            del other.apart[node]
        node.apart, node.settled, node.parent = {}, False, None
        del parent.children[node]
        parent._resize(-node.size, node)
        self._speak_anew(parent, node.first)
        if len(parent.children) == 1:
            (only,) = parent.children
            only.apart, only.settled = {}, False
            self._replace(parent, only)
            parent.children = {}

    def take_out(self, record: int) -> None:
        """Forget where a record is. It must not be the only one."""
        entity = self.entity_of[record]
        assert entity
        self.entity_of[record] = None
        if entity.size == 1:
            self.loosen(entity)
        else:
            entity.records.remove(record)
            entity._resize(-1, Node([record]))
            self._speak_anew(entity, record)

    def arrays(self) -> Tree:
        nodes = (self.root or Node()).downwards()
        numbers: dict[Node | None, int] = {node: number for number, node in enumerate(nodes)}
        numbers[None] = -1
        parents = np.array([numbers[node.parent] for node in nodes], np.int64)
        return Tree(parents, np.array([numbers.get(entity, -1) for entity in self.entity_of], np.int64))

    def seed(self, tree: Tree) -> None:
        """Start from a tree that is taken as certain."""
        self.seeded = tree.entities >= 0
        tree = tree.spliced(np.ones(len(tree.entities), bool))
        members: list[list[int]] = [[] for _ in tree.parents]
        for record in np.flatnonzero(tree.entities >= 0).tolist():
            members[tree.entities[record]].append(record)
        nodes = list(map(Node, members))
        depths = (tree.ancestors(np.arange(len(nodes))) >= 0).sum(axis=1)
        for number in np.argsort(-depths, kind="stable").tolist():
            if tree.parents[number] < 0:
                self.plant(nodes[number])
            else:
                self.adopt(nodes[tree.parents[number]], nodes[number])
                nodes[number].settled = True

    def _own(self, node: Node) -> None:
        for record in node.records:
            self.entity_of[record] = node

    def _replace(self, old: Node, new: Node) -> None:
        new.parent = old.parent
        if old.parent:
            del old.parent.children[old]
            old.parent.children[new] = None
        else:
            self.root = new
        self._hand_over(old, new)

    @staticmethod
    def _hand_over(old: Node, new: Node) -> None:
        for other in old.apart:
            del other.apart[old]
            if other is not new:
                new.set_apart(other)
        new.settled |= old.settled
        old.apart, old.settled = {}, False

    @staticmethod
    def _speak_anew(lowest: Node, gone: int) -> None:
        for node in lowest.upwards():
            if node.first == gone:
                node.first = node.records[0] if node.records else next(iter(node.children)).first
