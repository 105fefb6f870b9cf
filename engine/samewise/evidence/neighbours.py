"""Candidate pairs of values that lie near each other."""

import numpy as np

from samewise.evidence.columns import Predicate, Text, distinct, in_order, text_of
from samewise.evidence.settings import whole


def close(predicate: Predicate, distance: float, nearest: float | None = None) -> tuple[Text, Text]:
    from samewise.evidence.close import close_pairs

    strings, _ = in_order(distinct(predicate[-1]))
    edits = whole(distance, "The distance of close", least=0)
    partners = None if nearest is None else whole(nearest, "The number of partners of close")
    a, b, _ = close_pairs(strings, edits, nearest=partners)
    each = np.arange(len(strings), dtype=np.int32)
    return text_of(strings, np.concatenate([each, a, b])), text_of(strings, np.concatenate([each, b, a]))
