"""How alike two strings are, character by character."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import JaroWinkler, Levenshtein
from rapidfuzz.process import cpdist

from samewise.arrays import Floats
from samewise.evidence.columns import Text, codes, in_batches, objects
from samewise.evidence.settings import require_short


def pairwise(scorer: Callable[..., float], left: NDArray[np.object_], right: NDArray[np.object_]) -> Floats:
    return cpdist(left.tolist(), right.tolist(), scorer=scorer, dtype=np.float64).reshape(-1)


def _scores(scorer: Callable[..., float], first: Text, second: Text) -> Floats:
    require_short(first.dictionary)
    require_short(second.dictionary)
    left, right = objects(first.dictionary), objects(second.dictionary)
    a, b = codes(first), codes(second)
    return in_batches(lambda rows: pairwise(scorer, left[a[rows]], right[b[rows]]), len(a))


def jaro_winkler(first: Text, second: Text) -> Floats:
    return _scores(JaroWinkler.similarity, first, second)


def levenshtein(first: Text, second: Text) -> Floats:
    return _scores(Levenshtein.distance, first, second)


def edit_similarity(first: Text, second: Text) -> Floats:
    return _scores(Levenshtein.normalized_similarity, first, second)
