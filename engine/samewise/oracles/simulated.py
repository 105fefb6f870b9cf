"""An oracle that reads the truth, and may be wrong on purpose."""

from collections.abc import Sequence
from hashlib import blake2b

from samewise.oracles.questions import DIFFERENT, NONE, SAME, UNSURE, Oracle, Question, possible_replies

Lineage = tuple[object, ...]
"""A record's types from the top, and last its entity. It is empty if the record is unlabelled."""


class Simulated(Oracle):
    """Whether it errs on a question, and how, depends on the question's ids alone."""

    source = "truth"
    costly = False

    def __init__(self, lineages: Sequence[Lineage], ids: Sequence[str], error_rate: float = 0.0) -> None:
        self.lineages = lineages
        self.ids = ids
        self.error_rate = error_rate
        self.noisy = error_rate > 0

    def reply(self, question: Question) -> int:
        truth = true_reply(self.lineages, question)
        if not self.error_rate or truth == UNSURE:
            return truth
        key = "\0".join([self.ids[record] for record in question])
        choice, luck = divmod(int.from_bytes(blake2b(key.encode(), digest_size=8).digest()), 1 << 32)
        if luck >= self.error_rate * (1 << 32):
            return truth
        wrong = [reply for reply in possible_replies(question) if reply != truth]
        return wrong[choice % len(wrong)]


def true_reply(lineages: Sequence[Lineage], question: Question) -> int:
    first, second, last = lineages[question[0]], lineages[question[1]], lineages[question[-1]]
    if not (first and second and last):
        return UNSURE
    if len(question) == 2:
        return SAME if first[-1] == second[-1] else DIFFERENT
    for a, b, c in zip(first, second, last, strict=False):
        if a != b:
            return question[1] if a == c else question[0] if b == c else NONE
        if a != c:
            return question[2]
    return NONE
