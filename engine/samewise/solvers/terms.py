"""Ground terms: all that a solver sees of a program."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from samewise.arrays import Floats, Ints

LINEAR, SQUARED, AT_MOST, EQUAL = range(4)
"""With d = a·z + b, a term costs w·max(0, d) or w·max(0, d)², or demands that d <= 0 or that d = 0."""


@dataclass(frozen=True)
class Terms:
    """Rows a in compressed sparse form, with their offsets b, weights w and kinds, over z in [0, 1].

    A row may be empty or name a variable twice. Only a LINEAR term that is affine on the unit box may have
    a negative weight. The weight of a hard term means nothing.
    """

    starts: Ints
    variables: Ints
    coefficients: Floats
    offsets: Floats
    weights: Floats
    kinds: Ints

    def __len__(self) -> int:
        return len(self.offsets)

    @staticmethod
    def concatenate(parts: Sequence[Terms]) -> Terms:
        def joined(field: str, dtype: type[np.generic]) -> np.ndarray:
            return np.concatenate(
                [np.empty(0, dtype), *(getattr(part, field) for part in parts)], dtype=dtype
            )

        lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        return Terms(
            np.cumsum(lengths),
            joined("variables", np.int32),
            joined("coefficients", np.float64),
            joined("offsets", np.float64),
            joined("weights", np.float64),
            joined("kinds", np.int8),
        )

    def take(self, rows: Ints) -> Terms:
        lengths = self.starts[rows + 1] - self.starts[rows]
        starts = np.concatenate([[0], np.cumsum(lengths)])
        entries = np.repeat(self.starts[rows] - starts[:-1], lengths) + np.arange(starts[-1])
        return Terms(
            starts,
            self.variables[entries],
            self.coefficients[entries],
            self.offsets[rows],
            self.weights[rows],
            self.kinds[rows],
        )

    def matrix(self, size: int) -> Any:
        """The rows as a SciPy sparse array over `size` variables."""
        from scipy.sparse import csr_array

        return csr_array((self.coefficients, self.variables, self.starts), (len(self), size), copy=True)

    def row_sums(self, entries: Floats) -> Floats:
        rows = np.repeat(np.arange(len(self)), np.diff(self.starts))
        return np.bincount(rows, entries, len(self)).astype(np.float64, copy=False)

    def distances(self, values: Floats) -> Floats:
        """How far each term is from being satisfied."""
        d = self.row_sums(self.coefficients * values[self.variables]) + self.offsets
        return np.where(self.kinds == EQUAL, np.abs(d), np.maximum(d, 0.0))

    def penalties(self, values: Floats) -> Floats:
        d = self.distances(values)
        return np.where(self.kinds <= SQUARED, self.weights * np.where(self.kinds == SQUARED, d * d, d), 0.0)

    def objective(self, values: Floats) -> float:
        return float(self.penalties(values).sum())

    def max_violation(self, values: Floats) -> float:
        return float(self.take(np.flatnonzero(self.kinds >= AT_MOST)).distances(values).max(initial=0.0))


class LazyProgram(Protocol):
    """A program that hands out its terms as they are needed, each of them once."""

    @property
    def start(self) -> Floats:
        """Each variable's first value, which it keeps if it is in no term of the whole program."""

    def first_terms(self) -> Terms:
        """The terms that were cheap to ground outright, among them every equality and negative weight."""

    def violated_terms(self, values: Floats, margin: float = 0.0) -> Terms:
        """The terms not yet handed out that have a·values + b > -margin."""


@dataclass(frozen=True)
class FullProgram:
    """A program that is ground already."""

    terms: Terms
    start: Floats

    def first_terms(self) -> Terms:
        return self.terms

    def violated_terms(self, values: Floats, margin: float = 0.0) -> Terms:
        return Terms.concatenate([])
