"""Making the known tree certain: testing tentative siblings, and joining those that share a branch."""

from collections.abc import Iterable
from contextlib import suppress

from samewise.hierarchy.nodes import KnownTree, Node
from samewise.hierarchy.referee import Referee, Side, Undecided
from samewise.hierarchy.search import pairs_to_try

WIDE = 8
"""Among more siblings than this, a vote expects any two to be apart."""


class Joiner:
    def __init__(self, tree: KnownTree, referee: Referee, *, equality: bool = True) -> None:
        self.tree = tree
        self.referee = referee
        self.equality = equality

    def certify(self) -> None:
        """Ask until all siblings are apart, from the root down."""
        nodes = [self.tree.root] if self.tree.root else []
        for node in nodes:
            self._certify_children(node)
            nodes += [child for child in node.children if child.children]

    def open_pairs(self) -> int:
        """How many pairs of siblings are not known to be apart. Each question of `certify` parts two."""
        twice = 0
        for node in self.tree.root.downwards() if self.tree.root else []:
            count, settled = len(node.children), sum(child.settled for child in node.children)
            twice += count * (count - 1) - settled * (settled - 1)
            twice -= sum(not (node.settled and other.settled) for other in node.apart)
        return twice // 2

    def test(self, node: Node, rivals: Iterable[Node]) -> Node | None:
        """Part a node from these siblings, or join it to one. If so, return what holds both."""
        assert node.parent
        doubtful = len(node.parent.children) > WIDE
        for first, second in pairs_to_try(
            (r for r in rivals if r is not node and not node.is_apart(r)), node
        ):
            with suppress(Undecided):
                side = self.referee.side(node, first, second, doubtful=doubtful)
                if side is Side.FIRST or side is Side.SECOND:
                    return self.join(first if side is Side.FIRST else second, node)
                node.set_apart(first)
                node.set_apart(second)
        return None

    def join(self, one: Node, other: Node) -> Node:
        """Make one node of two siblings that share a branch: they are equal, nested, or under a new type."""
        if other.settled or (other.size > one.size and not one.settled):
            one, other = other, one
        inner = self.within(other, one)
        outer = inner if one.records and other.records else self.within(one, other)
        if outer and not inner:
            one, other = other, one
        self.tree.loosen(other, heir=one)
        if inner and outer:
            self.tree.absorb(one, other)
        elif inner or outer:
            self.tree.adopt(one, other)
            return self._gain_partners(other)
        else:
            return self.tree.pair(one, other)
        return one

    def within(self, inner: Node, outer: Node) -> bool:
        if outer.records:
            return bool(inner.records) and self.equality and self.referee.same(inner, outer)
        parts, anchors = inner.anchors() if inner.children else [inner], outer.anchors()
        return all(self.referee.side(part, *anchors, near=True) is not Side.OUTSIDE for part in parts)

    def move(self, node: Node) -> None:
        """Find a node's place afresh, starting from where it is. Only wrong replies make this necessary."""
        assert node.parent
        siblings = [child for child in node.parent.children if child is not node]
        top = node.parent if len(siblings) > 1 else siblings[0]
        self.tree.loosen(node)
        try:
            while top.parent and not (top.children and self.within(node, top)):
                top = top.parent
            is_inside = bool(top.children) and self.within(node, top) and not self.within(top, node)
        except BaseException:
            self.tree.adopt(top, node) if top.children else self.tree.pair(top, node)
            raise
        if not is_inside:
            self.tree.pair(top, node)
            self.join(top, node)
            return
        self.tree.adopt(top, node)
        self._gain_partners(node)

    def collapse(self) -> None:
        """Make an entity of each lowest type whose children the oracle finds the same."""
        assert self.tree.root
        for node in reversed(self.tree.root.downwards()):
            is_lowest = node.children and all(child.records for child in node.children)
            with suppress(Undecided):
                if is_lowest and not self.tree.seeded[node.first] and self.referee.is_entity(node):
                    first, *others = node.children
                    for other in others:
                        self.tree.loosen(other)
                        self.tree.absorb(first, other)

    def _gain_partners(self, node: Node) -> Node:
        """Test a newly adopted node against its largest siblings. Return the node that then holds it."""
        parent = node.parent
        assert parent
        ranked = sorted(parent.children, key=lambda child: -child.size)
        anchors = parent.anchors()
        joined = self.test(node, [*anchors, *ranked[: WIDE * self.referee.noisy]])
        return parent if parent.children or not joined else joined

    def _certify_children(self, node: Node) -> None:
        """Grow a set of children that are all apart, so that any two of them make a sound question."""
        if not node.children:
            return
        clique = {child: None for child in node.children if child.settled}
        ranked = sorted(node.children, key=lambda child: -child.size)
        waiting = ranked[::-1]
        if len(clique) < 2:
            first, second = node.anchors()
            first.set_apart(second)
            waiting += [second, first]
        while waiting:
            child = waiting.pop()
            if child.parent is node and not child.settled:
                if joined := self.test(child, clique):
                    clique = {c: None for c in [*clique, joined] if c.settled and c.parent is node}
                    waiting.append(joined)
                elif all(map(child.is_apart, clique)):
                    child.settled = True
                    clique[child] = None
        if len(clique) == len(node.children):
            for child in clique:
                child.apart = {}
