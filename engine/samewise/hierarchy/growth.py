"""What all strategies share: the known tree, the oracle behind it, and the order of their phases."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice

from samewise.hierarchy.joins import Joiner
from samewise.hierarchy.nodes import KnownTree, Node
from samewise.hierarchy.referee import Referee, Undecided
from samewise.hierarchy.search import Search
from samewise.hierarchy.similarity import Calibration, Similarity
from samewise.progress import log

WORTH_A_NOTE = 20_000
"""From this many questions on, the cost of certainty is announced."""


class Strategy:
    """Insert the records one by one, and then make the tree certain."""

    equality = True
    """Whether equality questions are asked along the way."""

    def __init__(self, tree: KnownTree, referee: Referee, similarity: Similarity) -> None:
        self.tree = tree
        self.referee = referee
        self.similarity = similarity
        self.joiner = Joiner(tree, referee, equality=self.equality)
        self.duplicates = Calibration()
        """How often a record belongs to the entity of its best placed Match."""

    def order(self) -> Iterable[int]:
        """The records to insert. It is read as the tree grows."""
        raise NotImplementedError

    def locate(self, search: Search) -> None:
        raise NotImplementedError

    def inserted(self, record: int) -> None:
        """A record has found its place."""

    def grow(self) -> None:
        """Under a noisy oracle, the tree is reviewed whenever it has doubled, before mistakes spread."""
        reviewed = max(len(self.tree), 4)
        for record in chain(
            self.order(), range(len(self.tree.entity_of))
        ):  # The second time, those left out.
            if self.tree.entity_of[record] is None:
                self.insert(record)
            if self.referee.noisy and len(self.tree) >= 2 * reviewed:
                self.review()
                reviewed = len(self.tree)

    def certify(self) -> None:
        if (cost := self.joiner.open_pairs() // 2) >= WORTH_A_NOTE:
            log.warning(
                f"All records are placed. Making the tree certain takes about {cost:,} more questions."
            )
        self.joiner.certify()
        if self.referee.noisy:
            self.review()
            self.joiner.certify()
            self._reunite()

    def insert(self, record: int) -> None:
        """If the oracle cannot tell, the record stays unplaced."""
        if self.tree.root:
            match = self.match(record)
            try:
                search = Search(self.tree, self.referee, record, equality=self.equality)
                self.locate(search)
                search.finish()
            except Undecided:
                # A first record that the oracle cannot judge would hold up all the others.
                if len(self.tree) > 1 or self.tree.seeded.any() or self.referee.interview.put_off:
                    return
                self.tree.entity_of[self.tree.root.first] = None
                self.tree.plant(Node([record]))
            if match:
                self.duplicates.learn(match[1], self.tree.entity_of[record] is match[0])
        else:
            self.tree.plant(Node([record]))
        with suppress(Undecided):
            self.inserted(record)

    def match(self, record: int) -> tuple[Node, float] | None:
        for other, weight in self.similarity.match.neighbours(record):
            if entity := self.tree.entity_of[other]:
                return entity, weight
        return None

    def review(self) -> None:
        """Place every type and record again, now that more records can vote. A seed tree stays as it is."""
        assert self.tree.root
        for node in reversed(self.tree.root.downwards()):
            if node.parent and node.children and not self.tree.seeded[node.first]:
                with suppress(Undecided):
                    self.joiner.move(node)
        self._reunite()
        for record, entity in enumerate(self.tree.entity_of):
            if entity and not self.tree.seeded[record] and len(self.tree) > 1:
                self.tree.take_out(record)
                self.insert(record)

    def _reunite(self) -> None:
        """Join the pieces of an entity. Triplets cannot, since three pieces have no odd one either."""
        if not self.equality:
            return
        self.joiner.collapse()
        tree, tried = self.tree, set()
        for record in range(len(tree.entity_of)):
            for other, _ in islice(self.similarity.match.neighbours(record), 3):
                ours, theirs = tree.entity_of[record], tree.entity_of[other]
                if not (ours and theirs) or ours is theirs or ours.parent is not theirs.parent:
                    continue
                if ours.size > 1 and (ours, theirs) not in tried and not tree.seeded[ours.first]:
                    tried.add((ours, theirs))
                    with suppress(Undecided):
                        if self.referee.same(ours, theirs):
                            tree.loosen(ours)
                            tree.absorb(theirs, ours)
