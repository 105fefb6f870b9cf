"""The search for one record's place in the known tree."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain

from samewise.hierarchy.nodes import KnownTree, Node
from samewise.hierarchy.referee import Referee, Side

QUORUM = 8
"""A noisy oracle is asked about a node with fewer records only once the search has come down to it."""


def pairs_to_try(rivals: Iterable[Node], skipped: Node | None = None) -> Iterator[tuple[Node, Node]]:
    """Siblings two at a time, in about their order, such that the two are known to be apart."""
    waiting = dict.fromkeys(rivals)
    for first in list(waiting):
        if first in waiting:
            del waiting[first]
            fresh = (other for other in waiting if first.is_apart(other))
            if second := next(chain(fresh, (o for o in first.partners() if o is not skipped)), None):
                waiting.pop(second, None)
                yield first, second


class Search:
    """The places still possible: in or just above `top`, less the `holes` and the `excluded` branches."""

    def __init__(self, tree: KnownTree, referee: Referee, record: int, *, equality: bool = True) -> None:
        assert tree.root
        self.tree = tree
        self.referee = referee
        self.node = Node([record])
        self.equality = equality
        """Whether to ask for duplicates. If not, each record is an entity."""
        self.top = tree.root
        self.inside = False
        """Whether the record is known to be in `top`, not just above it."""
        self.holes: dict[Node, None] = {}
        """Nodes that it is not in, though it may be just above one."""
        self.excluded: dict[Node, None] = {}
        """The children of `top` in whose branches it is not."""
        self.ruled_out: dict[Node, int] = {}
        """For each node, how many of its records lie in those two."""
        self.questions = 0

    @property
    def found(self) -> bool:
        return self.top in self.holes or (self.inside and len(self.excluded) == len(self.top.children))

    def is_open(self, node: Node) -> bool:
        """Whether the record may still be in this node."""
        for above in node.upwards():
            if above in self.holes or above in self.excluded:
                return False
            if above is self.top:
                return True
        return False

    def room(self, node: Node) -> int:
        return node.size - self.ruled_out.get(node, 0)

    def try_entity(self, entity: Node) -> None:
        self.questions += self.equality
        if self.equality and self.referee.same(self.node, entity):
            self._narrow(entity, inside=True)
        else:
            self._rule_out(entity, self.holes)

    def try_branches(self, first: Node, second: Node) -> None:
        parent = first.parent
        assert parent
        self.questions += 1
        side = self.referee.side(self.node, first, second, near=parent is self.top)
        if side is Side.FIRST or side is Side.SECOND:
            child = first if side is Side.FIRST else second
            if child not in self.excluded:
                return self._narrow(child, inside=False)
        elif side is Side.OUTSIDE and not (parent is self.top and self.inside):
            return self._rule_out(parent, self.holes)
        self._narrow(parent, inside=True)
        for child in (first, second):
            self._rule_out(child, self.excluded)
        return None

    def identify_branch(self, node: Node, patience: float, likely: Iterable[Node] = ()) -> None:
        """Try the node's branches, the `likely` ones first, until one fits or the patience runs out."""
        if not node.children:
            return self.try_entity(node)
        rivals = (child for child in chain(likely, node.children) if child not in self.excluded)
        asked = 0
        for first, second in pairs_to_try(rivals):
            self.try_branches(first, second)
            asked += 1
            if self.top is not node or not self.inside or asked >= patience:
                return None
        if not asked and not (self.top is node and self.inside):
            return self.try_branches(*node.anchors())
        return None

    def centre(self) -> Node:
        """The open node whose removal leaves the smallest pieces."""
        node, half = self.top, self.room(self.top) / 2
        while child := next((c for c in node.children if self.room(c) > half and self.can_try(c)), None):
            node = child
        return node

    def can_try(self, node: Node) -> bool:
        is_small = self.referee.noisy and node.size < QUORUM
        return bool(node.children) and not (is_small or node in self.holes or node in self.excluded)

    def find_sibling(self, patience: float, likely: Callable[[Node], Iterable[Node]] = lambda _: ()) -> None:
        """Binary search. It stops short at a node where `patience` questions found no branch."""
        while not self.found:
            node = self.centre()
            self.identify_branch(node, patience, likely(node))
            if self.top is node and self.inside:
                return

    def finish(self) -> None:
        """Put the record in the tree: where it was found, or else as a tentative child of `top`."""
        while not (self.inside or self.found):
            self.identify_branch(self.top, 1)
        if not self.inside:
            self.tree.pair(self.top, self.node)
        elif self.top.records:
            self.tree.absorb(self.top, self.node)
        else:
            self.tree.adopt(self.top, self.node)
            for child in self.excluded:
                self.node.set_apart(child)

    def _narrow(self, node: Node, *, inside: bool) -> None:
        if node is not self.top:
            self.excluded = {}
            if self.referee.noisy and node in self.holes:  # A new type is at stake now, so vote again.
                del self.holes[node], self.ruled_out[node]
        self.top, self.inside = node, inside

    def _rule_out(self, node: Node, among: dict[Node, None]) -> None:
        among[node] = None
        lost = self.room(node) - (among is self.holes)
        for above in node.upwards():
            self.ruled_out[above] = self.ruled_out.get(above, 0) + lost
