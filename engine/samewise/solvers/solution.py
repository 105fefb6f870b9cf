"""What a solver found, and how far it can be trusted."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.solvers.presolve import Presolve
from samewise.solvers.terms import Terms

Status = Literal["solved", "infeasible", "unconverged"]


@dataclass(frozen=True)
class Solution:
    """The objective and violation are those of the whole program, whose optimum is at least `bound`."""

    status: Status
    values: Floats
    objective: float
    bound: float
    max_violation: float
    iterations: int
    rounds: int
    presolve: Presolve = field(repr=False)
    reduced_multipliers: Floats = field(repr=False)
    """For an infeasible program, the Farkas ray that proves it."""

    @property
    def term_count(self) -> int:
        return len(self.presolve.fates)

    @cached_property
    def terms(self) -> Terms:
        """Every term that the program handed out, in that order."""
        return Terms.concatenate(self.presolve.batches)

    @cached_property
    def multipliers(self) -> Floats:
        """For each term, its λ: the term pushes each of its variables down with the force λ·a."""
        return self.presolve.multipliers(self.terms, self.values, self.reduced_multipliers)

    @cached_property
    def conflict(self) -> Ints:
        """The indexes of hard terms that cannot hold together; none unless the program is infeasible."""
        if self.status != "infeasible":
            return np.empty(0, np.int64)
        return self.presolve.conflict(self.terms, self.reduced_multipliers)
