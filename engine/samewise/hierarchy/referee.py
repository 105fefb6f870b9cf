"""Questions about nodes, settled by inference, by one answer, or by a vote among different questions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from enum import Enum
from itertools import chain, combinations, islice, product
from math import prod

import numpy as np

from samewise.arrays import Ints
from samewise.hierarchy.inference import NO_ROWS, Implications, rows_of
from samewise.hierarchy.nodes import SAMPLE, Node
from samewise.oracles.interview import Interview
from samewise.oracles.questions import DIFFERENT, NONE, SAME, UNSURE, Question
from samewise.scoring.trees import Path

EXACT_QUESTIONS = {False: 1_000, True: 10_000}
"""Exact inference takes time in proportion to the answers, so it covers this many first questions: more if
the oracle is costly. The known tree goes on inferring after that."""
MARGIN = 3
"""The lead in votes that ends a vote. With one wrong reply in five, it leaves one wrong verdict in 500."""
MOST_VOTES = 24
ATTEMPTS = 3
"""Different questions tried before an oracle that is unsure of each is left alone."""


class Side(Enum):
    """Where a node lies, given two siblings that are apart."""

    ELSEWHERE = "under their parent, in neither's branch"
    OUTSIDE = "not under their parent"
    FIRST = "in the first one's branch"
    SECOND = "in the second one's branch"


SIDES = list(Side)


class Undecided(Exception):
    """The oracle could not tell."""


Ballot = tuple[tuple[int, ...], Sequence[int]]
"""The records to ask about, and the reply that each hypothesis predicts."""


class Referee:
    def __init__(
        self, interview: Interview, count: int, kinds: Sequence[Path] = (), fixed: Ints = NO_ROWS
    ) -> None:
        """`kinds` are the types that the model gives each record, if any, and `fixed` its other demands."""
        self.interview = interview
        self.noisy = interview.noisy
        self.kinds = kinds
        self.implications = Implications(np.vstack([fixed, rows_of(interview.answers.replies)]), count)
        self.exact = EXACT_QUESTIONS[interview.oracle is None or interview.oracle.costly]
        self.questions = 0
        """How many were put to the oracle, or found on file."""
        self.verdicts: dict[Question, int] = {}
        self.watch: Callable[[], None] = lambda: None
        """Called at each new reply, before the tree takes it in."""
        self._inferred = 0
        self._seen: set[Question] = set()
        self._equality_votes = [1, 1]

    def side(
        self, node: Node, first: Node, second: Node, *, doubtful: bool = False, near: bool = False
    ) -> Side:
        """If `doubtful`, ELSEWHERE is so likely that one vote for it will do.

        If the node is known to be `near`, OUTSIDE means a new type, so other siblings must agree.
        """
        if not self.noisy:
            x, a, b = node.first, first.first, second.first
            reply = self.ask((x, a, b))
            if reply != UNSURE:
                if reply == NONE:
                    return Side.ELSEWHERE
                return Side.OUTSIDE if reply == x else Side.FIRST if reply == b else Side.SECOND
        ballots = chain(_direct(node, first, second), _witnessed(node, first, second))
        margin = MARGIN + node.size.bit_length() // 2
        side = SIDES[self._vote(ballots, [(MARGIN - 1) * doubtful, 0, 0, 0], margin)]
        if side is Side.OUTSIDE and near and self.noisy:
            with suppress(Undecided):
                return SIDES[self._vote(_witnessed(node, first, second), [0, 1, 0, 0], margin)]
        return side

    def same(self, node: Node, entity: Node) -> bool:
        reply = self.ask((node.first, entity.first))
        if not self.noisy and reply != UNSURE:
            return reply == SAME
        self._equality_votes[reply == SAME] += 1
        pairs = ((pair, (DIFFERENT, SAME)) for pair in _spread(node.sample(), entity.sample()))
        triplets = (
            ((x, *pair), (x, NONE))
            for one, other in [(node, entity), (entity, node)]
            for x in one.sample()
            for pair in combinations(other.sample(), 2)
        )
        return self._vote_same(chain(pairs, triplets), entity.size)

    def is_entity(self, node: Node) -> bool:
        """Whether a type's children are one entity after all."""
        speakers = [child.sample() for child in islice(node.children, SAMPLE)]
        pairs = (pair for two in combinations(speakers, 2) for pair in _spread(*two))
        return self._vote_same(((pair, (DIFFERENT, SAME)) for pair in pairs), node.size)

    def _vote_same(self, ballots: Iterable[Ballot], size: int) -> bool:
        """Two lone records allow one question only, so what such questions usually yield outvotes it."""
        no, yes = self._equality_votes
        leaning = [1.5 * (no > 2 * yes + 5), 1.5 * (yes > 2 * no + 5)]
        return self._vote(ballots, leaning, MARGIN + 1 + size.bit_length() // 2) == 1

    def _vote(self, ballots: Iterable[Ballot], scores: list[float], margin: int) -> int:
        """The hypothesis that predicts the most replies. A trusted oracle's first reply decides."""
        heard: list[tuple[Ballot, int]] = []
        for attempt, (records, predictions) in enumerate(islice(ballots, MOST_VOTES), 1):
            reply = self.ask(records)
            if reply == UNSURE:
                if attempt - len(heard) >= ATTEMPTS or tuple(sorted(records)) in self.interview.put_off:
                    break
                continue
            if not self.noisy:
                if predictions.count(reply) == 1:
                    return predictions.index(reply)
                break
            heard.append(((records, predictions), reply))
            for hypothesis, predicted in enumerate(predictions):
                scores[hypothesis] += predicted == reply
            *_, second, best = sorted(scores)
            if best - second >= margin:
                records, predictions = heard[0][0]
                self.verdicts[tuple(sorted(records))] = predictions[scores.index(best)]
                break
        if not heard:
            raise Undecided
        return scores.index(max(scores))

    def ask(self, records: tuple[int, ...]) -> int:
        question = tuple(sorted(records))
        if self.kinds and (reply := _by_kind(question, self.kinds)) is not None:
            return reply
        reply = self.interview.known(question)
        if reply is None:
            is_exact = self.questions + self._inferred < self.exact and not self.noisy
            if is_exact and (reply := self.implications.implied(question)) is not None:
                self._inferred += 1
                return reply
            reply = self.interview.ask(question)
            if is_exact:
                self.implications.add(question, reply)
        if question not in self._seen:
            self._seen.add(question)
            self.watch()
            self.questions += 1
        return reply


def _by_kind(question: Question, kinds: Sequence[Path]) -> int | None:
    paths = [kinds[record] for record in question]
    for names in zip(*paths, strict=False):
        if len(set(names)) > 1:
            lone = [record for record, name in zip(question, names, strict=True) if names.count(name) == 1]
            return DIFFERENT if len(question) == 2 else lone[0] if len(lone) == 1 else None
    return None


def _spread(*samples: list[int]) -> Iterator[tuple[int, ...]]:
    """Every way to take a record of each sample, starting with ways that share as few as they can."""
    first = [
        tuple(sample[turn % len(sample)] for sample in samples) for turn in range(max(map(len, samples)))
    ]
    yield from first
    if prod(map(len, samples)) > len(first):
        yield from (records for records in product(*samples) if records not in first)


def _direct(node: Node, first: Node, second: Node) -> Iterator[Ballot]:
    for x, a, b in _spread(node.sample(), first.sample(), second.sample()):
        yield (x, a, b), (NONE, x, b, a)


def _witnessed(node: Node, first: Node, second: Node) -> Iterator[Ballot]:
    """A third sibling tells whether the node is in one branch, which helps when the two hold few records."""
    assert first.parent
    others = (child for child in first.parent.children if child not in (node, first, second))
    witnesses = [child.sample() for child in islice(others, SAMPLE)]
    x, a, b = node.first, first.first, second.first
    for w in (sample[turn] for turn in range(SAMPLE) for sample in witnesses if turn < len(sample)):
        yield (x, a, w), (NONE, x, w, NONE)
        yield (x, b, w), (NONE, x, NONE, w)
