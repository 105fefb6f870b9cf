"""How alike two strings are, character by character."""

from collections.abc import Callable

import numpy as np
from rapidfuzz.distance import JaroWinkler, Levenshtein
from rapidfuzz.process import cpdist

from samewise.arrays import Floats
from samewise.evidence.columns import Text, codes, objects
from samewise.jit import in_threads

_BATCH = 1 << 14


def _scores(scorer: Callable[..., float], first: Text, second: Text) -> Floats:
    left, right = objects(first.dictionary), objects(second.dictionary)
    a, b = codes(first), codes(second)
    scores = np.empty(len(first))

    def score(start: int) -> None:
        rows = slice(start, start + _BATCH)
        scores[rows] = cpdist(
            left[a[rows]].tolist(), right[b[rows]].tolist(), scorer=scorer, dtype=np.float64
        )

    in_threads(score, range(0, len(scores), _BATCH))
    return scores


def jaro_winkler(first: Text, second: Text) -> Floats:
    return _scores(JaroWinkler.similarity, first, second)


def levenshtein(first: Text, second: Text) -> Floats:
    return _scores(Levenshtein.distance, first, second)


def edit_similarity(first: Text, second: Text) -> Floats:
    return _scores(Levenshtein.normalized_similarity, first, second)
