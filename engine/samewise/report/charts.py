"""The numbers behind the plots, as shares of a plot's width and height. The templates draw them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.scoring.contest import Difference

BINS = 11
"""Ten tenths, and one bin for exactly 1, where most entities are."""
LABEL_GAP = 0.075


class Cell(NamedTuple):
    column: int
    row: int
    entities: int
    shade: float


@dataclass(frozen=True)
class HeatMap:
    cells: list[Cell]
    means: list[tuple[int, float]]
    """For each column in use, the mean actual score, in bins from the bottom."""
    short: int
    """The entities whose actual score is below their inherent one."""


def heat_map(inherent: Floats, actual: Floats) -> HeatMap:
    """Shades are logarithmic, and alike in all maps of the same entities."""
    column, row = _bin(inherent), _bin(actual)
    counts = np.bincount(column * BINS + row, minlength=BINS * BINS).reshape(BINS, BINS)
    cells = [
        Cell(x, y, int(counts[x, y]), math.log1p(counts[x, y]) / math.log1p(len(actual)))
        for x, y in np.argwhere(counts).tolist()
    ]
    used = np.unique(column).tolist()
    means = [(x, float(actual[column == x].mean()) * (BINS - 1) + 0.5) for x in used]
    return HeatMap(cells, means, int(np.sum(actual < inherent - 1e-9)))


def share_below(scores: Floats) -> list[float]:
    """The share of the scores that are below 0, 0.01, ..., 1."""
    return [
        count / max(len(scores), 1)
        for count in np.searchsorted(np.sort(scores), np.arange(101) / 100 - 1e-9).tolist()
    ]


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    logarithmic: bool = False

    def at(self, value: float) -> float:
        low, high = self.ticks[0], self.ticks[-1]
        return math.log(value / low, high / low) if self.logarithmic else (value - low) / (high - low)


def linear_axis(values: Sequence[float]) -> Axis:
    """Round ticks that take in all the values."""
    low, high = min(values), max(values)
    if high - low < 1e-4:
        low -= 1e-2
    power = 10.0 ** math.floor(math.log10((high - low) / 5))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= (high - low) / 5)
    return Axis(
        [round(i * step, 9) for i in range(math.floor(low / step), math.ceil(high / step - 1e-9) + 1)]
    )


def difference_axis(differences: Sequence[Difference]) -> Axis:
    return linear_axis([0, *(end for d in differences for end in (d.low, d.value, d.high))])


def logarithmic_axis(values: Sequence[float]) -> Axis:
    powers = range(math.floor(math.log10(min(values))), math.floor(math.log10(max(values))) + 2)
    return Axis([10.0**power for power in powers], logarithmic=True)


def spread(heights: Sequence[float]) -> list[float]:
    """Heights for labels, pushed down just enough that none covers another."""
    placed, ceiling = list(heights), math.inf
    for i in sorted(range(len(heights)), key=lambda i: -heights[i]):
        placed[i] = ceiling = min(heights[i], ceiling - LABEL_GAP)
    return placed


def _bin(scores: Floats) -> Ints:
    return (scores * (BINS - 1) + 1e-9).astype(int)
