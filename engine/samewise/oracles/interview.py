"""Putting questions to an oracle: none twice, none past the budget, and every reply kept."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from samewise.errors import InputError
from samewise.oracles.answers import Journal
from samewise.oracles.questions import UNSURE, Oracle, Question, Stop, Undo
from samewise.tables import Source


class Interview:
    """A trusted oracle's replies go to `answers`. Those of a noisy one go to `votes`, beside that file."""

    def __init__(
        self, oracle: Oracle | None, ids: Sequence[str], answers: Source | None, budget: int | None = None
    ) -> None:
        if budget is not None and budget < 0:
            raise InputError(f"The budget is a number of questions, so it cannot be {budget}.")
        self.oracle = oracle
        self.budget = budget
        self.noisy = bool(oracle and oracle.noisy)
        self.answers = Journal(answers, ids)
        file = self.answers.path
        self.votes = Journal(file.with_name(f"{file.stem}-votes.csv") if file and self.noisy else None, ids)
        self.journal = self.votes if self.noisy else self.answers
        self.put_off: set[Question] = set()
        self._asked: list[Question] = []
        if oracle:
            self.journal.prepare()
            for question, reply in oracle.earlier_replies().items():
                if self.journal.replies.get(question, UNSURE) == UNSURE:
                    self.journal.add(question, reply, oracle.source, durably=False)
            self.journal.flush()

    @property
    def asked(self) -> int:
        """How many questions this run has put, which is what the budget limits."""
        return len(self._asked) + len(self.put_off)

    def known(self, question: Question) -> int | None:
        """The reply on file, if any. A noisy oracle's own comes first, so that its votes replay unchanged."""
        reply = self.journal.replies.get(question)
        return self.answers.replies.get(question) if reply is None and self.noisy else reply

    def ask(self, question: Question) -> int:
        """The reply on file, or else the oracle's; UNSURE if that puts it off. Raises `Stop` and `Undo`."""
        reply = self.known(question)
        if reply is not None:
            return reply
        if question in self.put_off:
            return UNSURE
        if self.oracle is None or (self.budget is not None and self.asked >= self.budget):
            raise Stop
        while True:
            try:
                reply = self.oracle.reply(question)
                break
            except Undo:
                if self._asked:
                    self.journal.take_back(self._asked.pop(), self.oracle.source)
                    raise
        if reply is None:
            self.put_off.add(question)
            return UNSURE
        self.journal.add(question, reply, self.oracle.source, durably=self.oracle.costly)
        self._asked.append(question)
        return reply

    def settle(self, question: Question, verdict: int) -> None:
        """Make an answer of what the votes say. The caller has checked that it fits the other answers."""
        if question not in self.answers.replies:
            self.answers.add(question, verdict, "votes", durably=False)


@contextmanager
def interviewing(
    oracle: Oracle | None, ids: Sequence[str], answers: Source | None, budget: int | None = None
) -> Iterator[Interview]:
    interview = Interview(oracle, ids, answers, budget)
    try:
        yield interview
    finally:
        interview.votes.flush()
        interview.answers.flush()
    if oracle:
        oracle.close()
