"""Decisions that may be wrong."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from samewise.arrays import Floats, Ints

KINDS = 4
APART, TOGETHER, MERGED, STRAYED = range(KINDS)
"""Two clusters; two sides of one cluster; two sides of a merged group; records that an answer should have
brought along but did not."""


@dataclass(frozen=True)
class Doubt:
    kind: int
    sides: tuple[Ints, Ints]
    features: Floats


class Doubts:
    """Each doubt names the clusters of its two sides. Unless it is within a group, it lapses with them."""

    def __init__(self, width: int) -> None:
        self.features = np.empty((0, width))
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
        self.gathered()
        self.stakes[np.isin(self.clusters, clusters).any(axis=1) & self.lapsing] = 0

    def keep(self, rows: Ints) -> None:
        self._store(column[rows] for column in self._columns())

    def gathered(self) -> Doubts:
        """With those added lately in the arrays."""
        if self._fresh:
            self._store(map(np.concatenate, zip(self._columns(), *self._fresh, strict=True)))
            self._fresh.clear()
        return self

    def _columns(self) -> list[np.ndarray]:
        return [self.features, self.clusters, self.stakes, self.lapsing, self.sides]

    def _store(self, columns: Iterable[np.ndarray]) -> None:
        self.features, self.clusters, self.stakes, self.lapsing, self.sides = columns
