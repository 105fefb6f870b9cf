"""Decisions that may be wrong, ranked by the pairs of records that putting each right should gain."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.margins import logistic

APART, TOGETHER, MERGED, STRAYED = range(4)
"""Two clusters; two sides of one cluster; two sides of a merged group; records that an answer should have
brought along but did not."""

PRIOR = np.array([0, 0, 3, 2, 1, 0, 0, 0, 0], np.float64)
SPREAD = np.array([1, 1, 1.5, 1, 0.5, 0.25, 0.25, 0.3, 0.3])
"""The mean and deviation of the weights on `features`. At first a margin is taken for log-odds."""
WIDEST = 8.0
"""Margins are clipped to this."""


def features(kind: int, margins: Floats, sizes: Ints) -> Floats:
    """A row for each doubt, from the mean, best and worst margin between its sides, and from their sizes."""
    margins = margins.clip(-WIDEST, WIDEST)
    margins[1:] -= margins[0]
    kinds = np.tile(np.eye(4)[kind, :, None], margins.shape[1])
    return np.vstack([kinds, margins, np.log(np.sort(sizes, axis=0))]).T


@dataclass(frozen=True)
class Doubt:
    kind: int
    sides: tuple[Ints, Ints]
    features: Floats


class Odds:
    """The chance that a doubt's sides are one entity: a logistic regression on the replies so far."""

    def __init__(self) -> None:
        self.examples: list[tuple[Floats, bool]] = []

    def weights(self) -> Floats:
        """The most probable ones, by iteratively reweighted least squares."""
        weights = PRIOR.copy()
        if self.examples:
            rows, same = map(np.array, zip(*self.examples[-2000:], strict=True))
            for _ in range(12):
                scores = rows @ weights
                # Jaakkola and Jordan's bound on the curvature, with which no step can overshoot.
                curvature = np.tanh(np.abs(scores) / 2 + 1e-6) / (2 * np.abs(scores) + 4e-6)
                slope = rows.T @ (same - logistic(scores)) - (weights - PRIOR) / SPREAD**2
                weights += np.linalg.solve((rows.T * curvature) @ rows + np.diag(SPREAD**-2), slope)
        return weights


class Doubts:
    """Each doubt names the clusters of its two sides. Unless it is within a group, it lapses with them."""

    def __init__(self) -> None:
        self.features = np.empty((0, len(PRIOR)))
        self.clusters = np.empty((0, 2), np.int64)
        self.stakes = np.empty(0)
        self.lapsing = np.empty(0, np.bool_)
        self.sides = np.empty(0, object)
        """None stands for the two whole clusters."""
        self._fresh: list[list[np.ndarray]] = []

    def add(
        self,
        rows: Floats,
        clusters: Ints,
        stakes: Floats,
        sides: tuple[Ints, Ints] | None = None,
        lapsing: bool = True,
    ) -> None:
        held = np.empty(len(rows), object)
        held.fill(sides)
        self._fresh.append([rows, clusters, stakes, np.full(len(rows), lapsing), held])

    def lapse(self, clusters: Ints) -> None:
        self._gather()
        self.stakes[np.isin(self.clusters, clusters).any(axis=1) & self.lapsing] = 0

    def gains(self, weights: Floats) -> Floats:
        """Each doubt's stake times the chance that the clusters have it wrong."""
        self._gather()
        signs = 2 * (self.features[:, APART] + self.features[:, STRAYED]) - 1
        return self.stakes * logistic((signs * (self.features @ weights)).clip(-30, 30))

    def keep(self, rows: Ints) -> None:
        self._store(column[rows] for column in self._columns())

    def _gather(self) -> None:
        if self._fresh:
            self._store(map(np.concatenate, zip(self._columns(), *self._fresh, strict=True)))
            self._fresh.clear()

    def _columns(self) -> list[np.ndarray]:
        return [self.features, self.clusters, self.stakes, self.lapsing, self.sides]

    def _store(self, columns: Iterable[np.ndarray]) -> None:
        self.features, self.clusters, self.stakes, self.lapsing, self.sides = columns
