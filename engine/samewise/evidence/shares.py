"""Splitting the work of a relation among workers."""

from dataclasses import dataclass

from samewise.arrays import Bools, Ints

MOST_PAIRS = 200_000_000


@dataclass(frozen=True)
class Share:
    """One of `count` parts of a relation, numbered from 0.

    Each is worked out from the whole predicate, and gives the notes of the whole. Together their rows are
    exactly the relation's, though a row may be in two of them.
    """

    index: int
    count: int
    most_rows: int = MOST_PAIRS
    """The most that the whole may have, where no setting bounds them."""

    def owns(self, numbers: Ints) -> Bools:
        owned: Bools = numbers % self.count == self.index
        return owned


WHOLE = Share(0, 1)
