"""What an oracle is asked, and what it may reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Question = tuple[int, ...]
"""Records by position, in rising order. Two: are they one entity? Three: which is the odd one out?"""

NONE, SAME, DIFFERENT, UNSURE = -1, -2, -3, -4
"""A reply is one of these, or the position of the odd one out. NONE says that there is no odd one."""

WORDS = {NONE: "none", SAME: "same", DIFFERENT: "different", UNSURE: "unsure"}
SPELLINGS = {
    2: {
        **dict.fromkeys(["same", "yes", "y", "true", "1"], "same"),
        **dict.fromkeys(["different", "no", "n", "false", "0"], "different"),
        **dict.fromkeys(["unsure", "?"], "unsure"),
    },
    3: {"a": "a", "b": "b", "c": "c", "none": "none", "unsure": "unsure", "?": "unsure"},
}
"""For a question of each size, what people write and the word that it stands for."""
CHOICES = {2: "same, different or unsure", 3: "a, b, c, none or unsure"}
_REPLIES = {word: reply for reply, word in WORDS.items()}


def reply_of(records: Sequence[int], text: str) -> int | None:
    """What `text` says of the records in the order given, or None if it is no answer to such a question."""
    word = SPELLINGS[len(records)].get(text.strip().lower())
    if word is None:
        return None
    return _REPLIES[word] if word in _REPLIES else records["abc".index(word)]


def word_of(question: Question, reply: int) -> str:
    return WORDS[reply] if reply < 0 else "abc"[question.index(reply)]


def possible_replies(question: Question) -> tuple[int, ...]:
    return (SAME, DIFFERENT) if len(question) == 2 else (*question, NONE)


@dataclass(frozen=True)
class Records:
    """What questions are about. Positions are those of `ids`, which are sorted."""

    ids: Sequence[str]
    table: Any
    """An Arrow table with one row for each id."""
    context: Callable[[int], Mapping[str, str]] = lambda _: {}
    """Further lines to show a person, such as a reference's co-authors."""
    linked: bool = False
    """The records come from several tables, and each id is `table:id`."""

    def fields(self, record: int) -> dict[str, Any]:
        return dict(self.table.slice(record, 1).to_pylist()[0])

    def shown(self, record: int) -> dict[str, str]:
        lines = {**self.fields(record), **self.context(record)}
        return {name: str(value) for name, value in lines.items() if value not in (None, "")}


class Oracle:
    """Whoever answers. `source` is written beside each answer."""

    source = ""
    noisy = False
    """Its replies are votes, which bind nothing by themselves."""
    costly = True
    """Its replies cannot be computed again, so each is on disk before the next question."""

    def reply(self, question: Question) -> int | None:
        """None puts the question off. It may raise `Stop` or `Undo`."""
        raise NotImplementedError

    def earlier_replies(self) -> Mapping[Question, int]:
        """Replies to questions that an earlier run put off."""
        return {}

    def close(self) -> None:
        """No more questions will come."""


class Stop(Exception):
    """No more questions may be asked: the budget is spent, or the oracle has had enough."""


class Undo(Exception):
    """The last answer is taken back, so whatever was built on it must be worked out again."""
