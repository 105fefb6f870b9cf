"""How far a score would move if the entities had been others of the same kind."""

import numpy as np

from samewise.arrays import Bools, Floats
from samewise.scoring.quality import Sums, measures

DRAWS = 1000
MOST_UNITS = 20_000
CONFIDENCE = 0.95


class Bootstrap:
    """Seeded draws of the entities with replacement. All clusterings share them, so differences are paired.

    Past `MOST_UNITS`, the entities are dealt at random into that many lots, and the lots are drawn. A total
    varies just as much either way.
    """

    def __init__(self, entities: int) -> None:
        random = np.random.default_rng(0)
        units = min(entities, MOST_UNITS)
        self._unit = random.permutation(entities) % units
        self._times_drawn = np.empty((DRAWS, units))
        for draw in self._times_drawn:
            draw[:] = np.bincount(random.integers(units, size=units), minlength=units)

    def scores(self, sums: Sums, among: Bools | bool = True) -> dict[str, Floats]:
        """Every score in each draw."""
        by_unit = np.column_stack([np.bincount(self._unit, column * among) for column in sums.values()])
        return measures(dict(zip(sums, (self._times_drawn @ by_unit).T, strict=True)))


def interval(draws: Floats) -> tuple[float, float]:
    """The percentile interval, rounded so that a sum's last bits never pass for a difference."""
    low, high = np.quantile(draws, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]).round(9) + 0.0
    return float(low), float(high)
