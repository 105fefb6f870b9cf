"""Similarities between records as sparse graphs, and their calibration into probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from samewise.arrays import Floats, Ints
from samewise.hierarchy.honouring import groupings
from samewise.hierarchy.nodes import shuffled
from samewise.scoring.trees import Path

if TYPE_CHECKING:
    from samewise.hierarchy.rulebook import Pairs, Rulebook

THINNING = 8
"""Each sample keeps one in this many records of the sample before it."""
BUCKETS = 20


@dataclass(frozen=True)
class Graph:
    """Each record's neighbours in compressed rows, the most similar first."""

    starts: Ints
    others: Ints
    weights: Floats
    scales: Ints
    """The first sample in which the two were neighbours; 0 is all of the records."""

    @staticmethod
    def of(count: int, samples: list[Pairs]) -> Graph:
        """Pairs count in both directions. Values are rounded, so that no sum's order can break a tie."""
        a, b, weights = (np.concatenate(column) for column in zip(*samples, strict=True))
        scales = np.repeat(np.arange(len(samples), dtype=np.int8), [len(pairs[0]) for pairs in samples])
        steps = np.rint(np.minimum(weights, 1) * 2**20).astype(np.int64)
        keys = np.minimum(a, b).astype(np.int64) * count + np.maximum(a, b)
        order = np.lexsort((scales.astype(np.int32) * 2**21 - steps, keys))
        order = order[(np.diff(keys[order], prepend=-1) > 0) & (a != b)[order] & (steps[order] > 0)]
        low, high = np.divmod(keys[order], count)
        owners, others, steps = np.append(high, low), np.append(low, high), np.tile(steps[order], 2)
        ranked = np.argsort((owners << 21) - steps, kind="stable")
        starts = np.append(0, np.cumsum(np.bincount(owners, minlength=count)))
        scales = np.tile(scales[order], 2)[ranked]
        return Graph(starts, others[ranked].astype(np.int32), steps[ranked] / 2**20, scales)

    def __len__(self) -> int:
        return len(self.starts) - 1

    def owners(self) -> Ints:
        """The record that each edge starts from."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    def sums(self, per_edge: Floats) -> Floats:
        totals = np.add.reduceat(np.append(per_edge, 0), self.starts[:-1])
        return np.where(np.diff(self.starts) > 0, totals, 0.0)

    def neighbours(self, record: int) -> Iterator[tuple[int, float]]:
        edges = slice(self.starts[record], self.starts[record + 1])
        return zip(self.others[edges].tolist(), self.weights[edges].tolist(), strict=True)

    def matrix(self) -> csr_array:
        return csr_array((self.weights, self.others, self.starts), shape=(len(self), len(self)), copy=True)


@dataclass(frozen=True)
class Similarity:
    alike: Graph
    match: Graph
    is_calibrated: bool = False
    """Whether the values of `match` are probabilities already."""


def similarity_of(rulebook: Rulebook, kinds: Sequence[Path] = ()) -> Similarity:
    """Alike is also worked out on ever smaller samples, whose nearest neighbours link distant parts.

    Records that the model puts in different types are no match, however similar.
    """
    count = len(rulebook.ids)
    alike, match = rulebook.pairs(["Alike", "Match"])
    samples, share = [alike], 1 / THINNING
    while count * share >= THINNING:
        samples += rulebook.pairs(["Alike"], shuffled(np.arange(count)) < share * 2**32)
        share /= THINNING
    for labels in groupings(kinds) if kinds else []:
        first, second = labels[match[0]], labels[match[1]]
        match = match[0], match[1], match[2] * ((first == second) | (first < 0) | (second < 0))
    return Similarity(Graph.of(count, samples), Graph.of(count, [match]))


class Calibration:
    """The probability of an outcome given a similarity: its share of the cases seen in that bucket.

    A bucket starts from the similarity itself, weighted as two cases.
    """

    def __init__(self) -> None:
        self.cases = [2.0] * BUCKETS
        self.hits = [2.0 * (bucket + 0.5) / BUCKETS for bucket in range(BUCKETS)]

    def learn(self, similarity: float, outcome: bool) -> None:
        bucket = min(int(similarity * BUCKETS), BUCKETS - 1)
        self.cases[bucket] += 1
        self.hits[bucket] += outcome

    def chance(self, similarity: float) -> float:
        bucket = min(int(similarity * BUCKETS), BUCKETS - 1)
        return self.hits[bucket] / self.cases[bucket]


def calibrated(similarities: Floats, seen: Floats, outcomes: Floats) -> Floats:
    """As `Calibration` would have it after those cases, but never falling as the similarity rises."""
    from scipy.optimize import isotonic_regression

    start = Calibration()
    buckets = np.minimum((seen * BUCKETS).astype(int), BUCKETS - 1)
    cases = np.bincount(buckets, minlength=BUCKETS) + start.cases
    hits = np.bincount(buckets, outcomes, BUCKETS) + start.hits
    chances = isotonic_regression(hits / cases, weights=cases).x
    result: Floats = np.interp(similarities, (np.arange(BUCKETS) + 0.5) / BUCKETS, chances)
    return result
