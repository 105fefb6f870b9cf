"""What a solver found, and how far it can be trusted."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.solvers.presolve import Presolve
from samewise.solvers.terms import EQUAL, Terms

Status = Literal["solved", "infeasible", "unconverged"]


@dataclass
class Cuts:
    """The rounds of all cuts together, and otherwise the most that any one had."""

    parts: int = 0
    shared_variables: int = 0
    rounds: int = 0
    bytes_per_round: int = 0


@dataclass(frozen=True)
class Summary:
    """What `Solution` says, less the terms and their multipliers."""

    status: Status
    values: Floats
    objective: float
    bound: float
    max_violation: float
    term_count: int
    cuts: Cuts | None = None
    conflict: Ints = field(default_factory=lambda: np.empty(0, np.int64))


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

    def summary(self) -> Summary:
        numbers = self.objective, self.bound, self.max_violation, self.term_count
        return Summary(self.status, self.values, *numbers, None, self.conflict)

    @cached_property
    def terms(self) -> Terms:
        """Every term that the program handed out, in that order."""
        return Terms.concatenate(self.presolve.batches)

    @cached_property
    def multipliers(self) -> Floats:
        """For each term, its λ: the term pushes each of its variables down with the force λ·a."""
        return self.presolve.by_term(self.terms, self.values, self.reduced_multipliers)

    @cached_property
    def conflict(self) -> Ints:
        """The indexes of hard terms that cannot hold together; none unless the program is infeasible."""
        if self.status != "infeasible":
            return np.empty(0, np.int64)
        suspects = np.flatnonzero(self.presolve.ray_by_term(self.terms, self.reduced_multipliers))
        return suspects[_essential(self.terms.take(suspects))]


def _essential(terms: Terms) -> Ints:
    """Of some conflicting hard terms, those that hold up the least worst violation at a simplex vertex."""
    from scipy.optimize import linprog
    from scipy.sparse import diags_array, hstack

    used, variables = np.unique(terms.variables, return_inverse=True)
    rows = np.concatenate([np.arange(len(terms)), np.flatnonzero(terms.kinds == EQUAL)])
    signs = np.where(np.arange(len(rows)) < len(terms), 1.0, -1.0)
    matrix = diags_array(signs) @ replace(terms, variables=variables).matrix(len(used))[rows]
    least = linprog(
        np.append(np.zeros(len(used)), 1.0),
        hstack([matrix, -np.ones((len(rows), 1))]),
        -signs * terms.offsets[rows],
        bounds=[(0, 1)] * len(used) + [(0, None)],
        method="highs-ds",
    )
    return np.unique(rows[least.ineqlin.marginals < -1e-9])
