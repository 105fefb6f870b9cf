"""The `learned` oracle: random forests that take after a teacher. What they predict is only ever evidence."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from rapidfuzz import fuzz, process
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer

from samewise.arrays import Floats, Ints
from samewise.oracles.questions import DIFFERENT, SAME, Question, Records, Stop

BATCH = 20
"""Questions between one fit and the next."""
POOL = 20_000
"""The most pairs to choose questions from, or to learn from."""
VIEWS = (r"\w+", r"\b\w*\d\w*", r"\b[^\W\d]+\d\w*", r"^\w+", r"\w+$")
"""All words, those with a digit, codes, the first word and the last."""


def pair_features(records: Records, a: Ints, b: Ints) -> Floats:
    """For each column but the id: how far apart two numbers are, or what two texts share and lack."""
    features = [np.zeros(len(a))]
    for column in records.table.columns[1:]:
        texts = np.array([str(cell or "").lower() for cell in column.to_pylist()], dtype=object)
        try:
            numbers = np.array([float(text or "nan") for text in texts])
            features.append(np.nan_to_num(np.abs(numbers[a] - numbers[b]), nan=-1, posinf=-1).clip(max=1e30))
        except ValueError:
            features.append(process.cpdist(texts[a], texts[b], scorer=fuzz.ratio))
            for view in VIEWS:
                with suppress(ValueError):  # No text has such a word.
                    words = TfidfVectorizer(token_pattern=view, binary=True, norm=None).fit_transform(texts)
                    totals, shared = words.sum(axis=1).A1, words[a].minimum(words[b]).sum(axis=1).A1
                    features += [shared, *np.sort([totals[a] - shared, totals[b] - shared], axis=0)]
    return np.column_stack(features)


def predicted(features: Floats, labels: Floats, wanted: Floats) -> Floats | None:
    """The chance that each wanted pair's label is 1, if there are both 1s and 0s. NaN is no label."""
    taught = np.flatnonzero(~np.isnan(labels))
    taught = taught[:: len(taught) // POOL + 1]
    if len(np.unique(labels[taught])) < 2 or not len(wanted):
        return None
    forest: Any = RandomForestClassifier(50, min_samples_leaf=2, random_state=0)
    chances: Floats = forest.fit(features[taught], labels[taught]).predict_proba(wanted)[:, 1]
    return chances


def learn_equality(ask: Callable[[Question], int], pairs: Ints, features: Floats, labels: Floats) -> Floats:
    """Ask about the pairs that the forest is least sure of, until told to stop. Return the fuller labels."""
    labels = labels.copy()
    pool = np.random.default_rng(0).permutation(np.flatnonzero(np.isnan(labels)))[:POOL]
    with suppress(Stop):
        while len(pool):
            chances = predicted(features, labels, features[pool])
            order = np.arange(len(pool)) if chances is None else np.argsort(abs(chances - 0.5), kind="stable")
            for pair in pool[order[:BATCH]]:
                labels[pair] = {SAME: 1, DIFFERENT: 0}.get(ask(tuple(pairs[pair].tolist())), np.nan)
            pool = np.delete(pool, order[:BATCH])
    return labels
