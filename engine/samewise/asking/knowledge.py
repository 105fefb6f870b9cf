"""What follows from the answers so far."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

from samewise.oracles.questions import DIFFERENT, NONE, SAME, Question


class Knowledge:
    """Answers are Horn clauses over "same", so they have a least partition, whose parts are called classes.

    Two records must be the same just if they are in one class, and different just if joining their classes,
    with all that this brings along, would join two records that were answered apart.
    """

    def __init__(self, replies: Mapping[Question, int], joined: Iterable[tuple[int, int]] = ()) -> None:
        """`joined` holds the pairs that hard rules put together."""
        self._classes: dict[int, list[int]] = {}
        self._enemies: defaultdict[int, list[int]] = defaultdict(list)
        self._triplets: defaultdict[int, list[Question]] = defaultdict(list)
        for pair in joined:
            self.add(pair, SAME)
        for question, reply in replies.items():
            self.add(question, reply)

    def add(self, question: Question, reply: int) -> None:
        if reply == SAME:
            for classes in self._joining(*question):
                largest = max(classes, key=len)
                for other in classes:
                    if other is not largest:
                        largest += other
                    self._classes.update(dict.fromkeys(other[:1] if other is largest else other, largest))
        elif reply == DIFFERENT:
            self._enemies[question[0]].append(question[1])
            self._enemies[question[1]].append(question[0])
        elif reply == NONE:
            for record in question:
                self._triplets[record].append(question)
            a, b, c = question
            if len({self.class_of(record)[0] for record in question}) == 2:
                self.add((a, b), SAME)
                self.add((a, c), SAME)
        elif reply >= 0:
            for record in set(question) - {reply}:
                self.add((reply, record), DIFFERENT)

    def class_of(self, record: int) -> list[int]:
        return self._classes.get(record) or [record]

    def enemies_of(self, record: int) -> list[int]:
        """The records that it was answered apart from."""
        return self._enemies.get(record, [])

    def implied(self, a: int, b: int) -> int | None:
        """SAME or DIFFERENT if the other reply would contradict the answers."""
        if self.class_of(a)[0] == self.class_of(b)[0]:
            return SAME
        for records in map(set, self.if_same(a, b)):
            if any(enemy in records for record in records for enemy in self.enemies_of(record)):
                return DIFFERENT
        return None

    def if_same(self, a: int, b: int) -> list[list[int]]:
        """The new classes that this answer would make."""
        return [[record for part in classes for record in part] for classes in self._joining(a, b)]

    def _joining(self, *pair: int) -> list[list[list[int]]]:
        """The sets of classes that become one each if the pair does."""
        heads: dict[int, int] = {}
        parts: dict[int, list[list[int]]] = {}

        def head(record: int) -> int:
            first = self.class_of(record)[0]
            return heads.get(first, first)

        waiting = [pair]
        while waiting:
            a, b = map(head, waiting.pop())
            if a != b:
                moved = parts.pop(b, [self.class_of(b)])
                parts.setdefault(a, [self.class_of(a)]).extend(moved)
                heads.update((part[0], a) for part in moved)
                for triplet in (
                    t for part in moved for record in part for t in self._triplets.get(record, ())
                ):
                    if len(set(map(head, triplet))) == 2:
                        waiting += [triplet[:2], triplet[1:]]
        return list(parts.values())
