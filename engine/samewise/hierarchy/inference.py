"""What a set of answers implies, and whether any tree obeys them all."""

from collections.abc import Mapping

import numpy as np

from samewise.arrays import Bools, Ints
from samewise.hierarchy.kernels import FAN, JOINED, ODD, PARTED, fits, tie
from samewise.oracles.questions import DIFFERENT, NONE, SAME, UNSURE, Question, possible_replies
from samewise.scoring.trees import Tree, first_of

NO_ROWS: Ints = np.empty((0, 4), np.int32)
_KINDS = {NONE: FAN, SAME: JOINED, DIFFERENT: PARTED}


def row_of(question: Question, reply: int) -> tuple[int, ...]:
    if reply < 0:
        return _KINDS[reply], question[0], question[1], question[-1]
    a, b, c = question
    return (ODD, b, c, a) if reply == a else (ODD, a, c, b) if reply == b else (ODD, a, b, c)


def question_of(row: Ints) -> Question:
    return tuple(sorted(set(row[1:].tolist())))


def rows_of(replies: Mapping[Question, int]) -> Ints:
    """The replies that bind, in their order, as the rows that `kernels` describes."""
    rows = (row_of(question, reply) for question, reply in replies.items() if reply != UNSURE)
    return np.fromiter(rows, np.dtype((np.int32, 4)))


def same_rows(labels: Ints) -> Ints:
    """Rows that make one entity of the records with each label but -1."""
    firsts = first_of(labels, int(labels.max()) + 1)[labels]
    later = np.flatnonzero((firsts >= 0) & (firsts != np.arange(len(labels))))
    return np.column_stack([np.full(len(later), JOINED), later, firsts[later], firsts[later]]).astype(
        np.int32
    )


def tied(rows: Ints, count: int) -> Ints:
    """For each record, the leader of those that must share its branch of a node that holds all the rows."""
    leaders = np.arange(count)
    tie(np.ascontiguousarray(rows, np.int32), leaders)
    while (leaders != leaders[leaders]).any():
        leaders = leaders[leaders]
    return leaders


def consistent(rows: Ints) -> bool:
    return not len(rows) or fits(rows.copy(), np.empty(int(rows.max()) + 1, np.int64), False)


def obeyed(tree: Tree, rows: Ints) -> Bools:
    """Which rows hold in a tree. One about an unplaced record does not."""
    kinds, (a, b, c) = rows[:, 0], tree.entities[rows[:, 1:]].T
    together, first, second = (np.zeros(len(rows), np.int16) for _ in range(3))
    for level in tree.lineages().T:
        x, y, z = level[a], level[b], level[c]
        together += x == y
        first += x == z
        second += y == z
    holds = [together > first, (together == first) & (first == second), a == b, a != b]
    result: Bools = np.choose(kinds, holds) & (a >= 0) & (b >= 0) & (c >= 0)
    return result


class Implications:
    """Exact inference: a question is implied if only one reply to it fits the answers so far."""

    def __init__(self, rows: Ints, count: int) -> None:
        self.rows, self.length = np.vstack([rows, np.empty((16, 4), np.int32)]), len(rows)
        self.leaders = np.empty(count, np.int64)
        self.named = np.zeros(count, bool)
        self.named[rows[:, 1:]] = True

    def add(self, question: Question, reply: int) -> None:
        if reply != UNSURE:
            self.rows[self.length] = row_of(question, reply)
            self.length += 1
            self.named[list(question)] = True
            if self.length == len(self.rows):
                self.rows = np.vstack([self.rows, self.rows])

    def allows(self, question: Question, reply: int) -> bool:
        self.rows[self.length] = row_of(question, reply)
        return fits(self.rows[: self.length + 1].copy(), self.leaders, True)

    def implied(self, question: Question) -> int | None:
        if not all(self.named[record] for record in question):
            return None
        fitting = (reply for reply in reversed(possible_replies(question)) if self.allows(question, reply))
        first = next(fitting, None)
        return first if next(fitting, None) is None else None
