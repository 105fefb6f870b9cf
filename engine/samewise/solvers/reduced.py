"""The form of program that the solvers work on."""

from typing import NamedTuple

import numpy as np

from samewise.arrays import Bools, Floats, Ints


class Reduced(NamedTuple):
    """Minimise the rows' penalties plus Σ cost·z + curvature·z²/2, over z in [0, 1].

    With d = a·z + offset, a row costs above·|d| where d > 0 and below·|d| where d < 0, with d² in place of
    |d| if it is squared. An infinite weight forbids its side, and `above` is never 0. No row is empty or
    names a variable twice. Indexes are unsigned, which spares the kernels a test for negative ones.
    """

    starts: Ints
    variables: Ints
    coefficients: Floats
    offsets: Floats
    above: Floats
    below: Floats
    squared: Bools
    cost: Floats
    curvature: Floats

    @staticmethod
    def blank(rows: int, entries: int, cost: Floats, curvature: Floats) -> Reduced:
        """Room for a kernel to fill."""
        starts, variables = np.zeros(rows + 1, np.uint32), np.zeros(entries, np.uint32)
        offsets, above, below = np.zeros(rows), np.zeros(rows), np.zeros(rows)
        return Reduced(
            starts, variables, np.zeros(entries), offsets, above, below, np.zeros(rows, bool), cost, curvature
        )

    def extended(self, more: Reduced, rows: int) -> Reduced:
        """These rows followed by the first of `more`, under its cost and curvature."""
        entries = more.starts[rows]
        return more._replace(
            starts=np.append(self.starts, more.starts[1 : rows + 1] + self.starts[-1]),
            variables=np.append(self.variables, more.variables[:entries]),
            coefficients=np.append(self.coefficients, more.coefficients[:entries]),
            offsets=np.append(self.offsets, more.offsets[:rows]),
            above=np.append(self.above, more.above[:rows]),
            below=np.append(self.below, more.below[:rows]),
            squared=np.append(self.squared, more.squared[:rows]),
        )

    def feasible_multipliers(self, multipliers: Floats) -> Floats:
        """The nearest multipliers that give a lower bound."""
        most, least = (np.where(self.squared & (side > 0), np.inf, side) for side in (self.above, self.below))
        return np.clip(multipliers, -least, most)

    def first_variables(self) -> Ints:
        return self.variables[self.starts[:-1]]

    def hard(self) -> Bools:
        return np.isinf(self.above)

    def best_alone(self, values: Floats) -> Floats:
        """Each variable's best value if there were no rows, or its given value if any is as good."""
        with np.errstate(divide="ignore", invalid="ignore"):
            best = np.clip(0.0 - self.cost / self.curvature, 0.0, 1.0)
        return np.where(np.isnan(best), values, best)
