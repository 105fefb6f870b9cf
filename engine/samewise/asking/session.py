"""Putting an agenda's doubts to an oracle."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np

from samewise.asking.agenda import Agenda, Step
from samewise.asking.doubts import APART, STRAYED, Doubt
from samewise.asking.knowledge import Knowledge
from samewise.clustering import sure_matches
from samewise.grounding import Facts
from samewise.margins import Margins
from samewise.oracles.interview import Interview
from samewise.oracles.objections import Objections
from samewise.oracles.questions import DIFFERENT, SAME, UNSURE, Question, Stop, Undo
from samewise.pipeline import passes

LEAD_TO_CONFIRM, LEAD_TO_OVERTURN, MOST_VOTES = 2, 3, 7
"""A noisy oracle's verdict binds once it leads by this many votes."""


def margins_of(facts: Facts, solver: str, tolerance: float) -> list[Margins]:
    """Run the passes, and keep what concerns the first entity."""
    count = len(facts.groups[facts.entities[0].name].records)
    solved = passes(facts, solver, tolerance)
    return [Margins.of(one.grounding, one.solution.values, one.labels).first(count) for one in solved]


class Referee:
    """Knows which questions have only one lawful answer. It dissolves the facts' groups."""

    def __init__(self, facts: Facts, interview: Interview) -> None:
        self._interview, self._objections = interview, Objections(facts)
        facts.program = replace(facts.program, merges=())
        forced = sure_matches(facts)
        self._forced = [
            (int(forced[node]), node) for node in np.flatnonzero(forced != np.arange(len(forced))).tolist()
        ]
        self.forget()

    def forget(self) -> None:
        """Start again from the answers on file."""
        self.knowledge = Knowledge(self._interview.answers.replies, self._forced)

    def is_open(self, pair: Question) -> bool:
        return (
            pair not in self._interview.answers.replies
            and pair not in self._interview.put_off
            and self.knowledge.implied(*pair) is None
            and not any(len(self._objections.to(np.array(one))) for one in self.knowledge.if_same(*pair))
        )


@dataclass(frozen=True)
class Turn:
    step: Step
    pair: Question
    asked: int
    """How many questions had been put by its end."""


class Session:
    def __init__(self, facts: Facts, solved: list[Margins], interview: Interview) -> None:
        self.interview, self.agenda, self.referee = interview, Agenda(solved), Referee(facts, interview)
        self._turns: list[Turn] = []
        self._reopened: Doubt | None = None

    def run(self) -> None:
        """Ask until the budget is spent, the oracle stops, or nothing is in doubt."""
        with suppress(Stop):
            while doubt := self._reopened or self._next():
                self._reopened = None
                try:
                    pair, verdict = self._judge(doubt)
                except Undo:
                    self._undo(doubt)
                    continue
                self.referee.knowledge.add(pair, verdict)
                if pair not in self.interview.put_off:
                    step = self.agenda.apply(doubt, pair, verdict, self.referee.knowledge)
                    self._turns.append(Turn(step, pair, self.interview.asked))
                else:
                    self.agenda.put_off(doubt)

    def _next(self) -> Doubt | None:
        doubts = self.agenda.next(self.referee.knowledge)
        return next((doubt for doubt in doubts if self.referee.is_open(next(_pairs(doubt)))), None)

    def _judge(self, doubt: Doubt) -> tuple[Question, int]:
        """A pair of records, one from each side, and the verdict on it."""
        first = next(_pairs(doubt))
        if not self.interview.noisy:
            return first, self.interview.ask(first)
        present = DIFFERENT if doubt.kind in (APART, STRAYED) else SAME
        tally: dict[int, list[Question]] = {SAME: [], DIFFERENT: [], UNSURE: []}
        for question, pair in islice(self._ballot(doubt), MOST_VOTES):
            reply = self.interview.ask(question)
            if len(question) == 3 and reply != UNSURE:
                reply = SAME if reply >= 0 and reply not in pair else DIFFERENT
            tally[reply].append(pair)
            if len(tally[UNSURE]) >= (LEAD_TO_OVERTURN if question in self.interview.put_off else 1):
                break
            lead = 2 * len(tally[reply]) - len(tally[SAME]) - len(tally[DIFFERENT])
            if reply != UNSURE and lead >= (LEAD_TO_CONFIRM if reply == present else LEAD_TO_OVERTURN):
                pair = max(tally[reply], key=tally[reply].count)
                self.interview.settle(pair, reply)
                self.interview.answers.flush()
                return pair, reply
        return first, UNSURE

    def _ballot(self, doubt: Doubt) -> Iterator[tuple[Question, Question]]:
        """Different questions on one doubt, each with the pair that it is about.

        When the sides run out of pairs, the first pair is shown beside a stranger, who is then the odd one
        out just if the pair is one entity.
        """
        first, *others = islice(_pairs(doubt), MOST_VOTES)
        yield from ((pair, pair) for pair in chain([first], filter(self.referee.is_open, others)))
        for stranger in self.agenda.strangers(first, MOST_VOTES):
            yield tuple(sorted([*first, stranger])), first

    def _undo(self, doubt: Doubt) -> None:
        """The last reply is gone from its file. Reopen each doubt that was judged with it or after it."""
        while self._turns and self._turns[-1].asked > self.interview.asked:
            turn = self._turns.pop()
            if self.interview.noisy and turn.step.taught:
                self.interview.answers.take_back(turn.pair, "votes")
            self.agenda.restore(doubt)
            self.agenda.take_back(turn.step)
            doubt = turn.step.doubt
        self._reopened = doubt
        self.referee.forget()


def _pairs(doubt: Doubt) -> Iterator[Question]:
    """Pairs across the sides, the firmest records first, with no record twice while others are left."""
    left, right = doubt.sides
    for turn in range(max(len(left), len(right))):
        yield tuple(sorted([int(left[turn % len(left)]), int(right[turn % len(right)])]))
