"""Consensus ADMM among the parts of a program.

A part has a copy x of each variable that its rows name. Where there are several copies, each is drawn towards
their mean z by a price y and a spring ρ, which the part's solver sees as more cost and curvature:

    minimise  the part + y·x + ρ/2 (x − z)²,    then    z ← mean of x,    y ← y + ρ (x − z)

The copies' prices always add up to 0. A round exchanges only those three numbers for each copy.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from samewise.arrays import Bools, Floats, Ints
from samewise.progress import log
from samewise.solvers.admm import Goal
from samewise.solvers.certificate import VIOLATION_PER_GAP, certify
from samewise.solvers.components import components
from samewise.solvers.cuts import Part
from samewise.solvers.pieces import KeptPiece
from samewise.solvers.reduced import Reduced
from samewise.solvers.rounds import Method
from samewise.workers import Kept, Scratch, Workers

IMBALANCE, STIFFENING = 5.0, 1.5
"""A spring is tightened or loosened by the second where one residual is the first times the other."""


class _Costs(NamedTuple):
    cost: Floats
    curvature: Floats
    shared: Ints
    """The places among the part's variables of those with several copies."""


@dataclass(frozen=True)
class _State:
    piece: KeptPiece
    costs: Kept[_Costs]
    z: Kept[Floats]


class _Step(NamedTuple):
    state: _State
    copies: Floats
    suspects: Ints | None
    """If the part is infeasible, the variables of the rows that prove it."""


@dataclass
class Agreement:
    pieces: list[KeptPiece]
    shared: int
    """The variables that have several copies."""
    reached: bool = False
    rounds: int = 0
    exchanged: int = 0
    """The bytes in the last round."""
    suspects: Ints | None = None


def agree(
    workers: Workers,
    parts: Sequence[Part],
    whole: Reduced,
    z: Floats,
    method: Method,
    goal: Goal,
    budget: int,
) -> Agreement:
    """Solve the parts until their copies agree, for at most `budget` rounds, and move z in place."""
    counts = np.zeros(len(z), np.int32)
    for part in parts:
        counts[part.variables] += 1
    z[counts == 0] = whole.best_alone(z)[counts == 0]
    places = [np.flatnonzero(counts[part.variables] > 1) for part in parts]
    states = []
    for part, own in zip(parts, places, strict=True):
        cost, curvature = (
            column[part.variables] / counts[part.variables] for column in (whole.cost, whole.curvature)
        )
        costs = workers.scratch.keep(_Costs(cost, curvature, own))
        states.append(_State(part.piece, costs, workers.scratch.keep(z[part.variables])))
    border = _Border(parts, places, whole, z)
    agreement, precision = Agreement([], len(border.variables)), VIOLATION_PER_GAP * goal.tolerance / 4
    residual, changed = 1.0, np.ones(len(border.prices), np.bool_)

    while not agreement.reached and agreement.rounds < budget and agreement.suspects is None:
        agreement.rounds, before = agreement.rounds + 1, workers.exchanged
        inner = max(residual, precision) / VIOLATION_PER_GAP / 4
        step = partial(_step, workers.scratch, method, Goal(inner, inner) if agreement.shared else goal)
        steps = list(workers.map(step, zip(states, border.pulls(changed), strict=True)))
        for state in states:
            state.z.drop()
            state.piece.multipliers.drop()
        states = [step.state for step in steps]
        agreement.exchanged = workers.exchanged - before
        agreement.suspects = next((step.suspects for step in steps if step.suspects is not None), None)
        copies = np.concatenate([np.empty(0), *(step.copies for step in steps)])
        residual, changed = border.update(copies, precision)
        agreement.reached = residual <= precision and (inner <= precision or not agreement.shared)
        log.info(f"Solving: {agreement.shared:,} unknowns at the cuts differ by up to {residual:.2g}")

    for part, state in zip(parts, states, strict=True):
        z[part.variables] = state.z.load()
        state.z.drop()
        state.costs.drop()
    z[border.variables] = border.means
    agreement.pieces = [state.piece for state in states]
    return agreement


class _Border:
    """The variables that have several copies. Arrays by copy hold each part's in turn."""

    def __init__(self, parts: Sequence[Part], places: Sequence[Ints], whole: Reduced, z: Floats) -> None:
        own = list(zip(parts, places, strict=True))
        copies = np.concatenate([np.empty(0, np.uint32), *(part.variables[at] for part, at in own)])
        forces = np.concatenate([np.empty(0), *(part.forces[at] for part, at in own)])
        self.ends = np.cumsum([len(at) for at in places], dtype=np.int64)
        self.variables, self.index = np.unique(copies, return_inverse=True)
        self.means = z[self.variables]
        # With these prices each copy feels the same share of the force on the whole variable.
        self.prices = self._mean(forces)[self.index] - forces
        scales = (np.abs(whole.cost) + whole.curvature)[self.variables] + self._mean(np.abs(forces))
        self.springs = np.where(scales > 0, scales, np.median(scales[scales > 0]) if scales.any() else 1.0)

    def pulls(self, changed: Bools) -> list[tuple[Floats, Floats, Bools]]:
        """For each part: its copies' added cost and curvature, and whether those have changed."""
        springs = self.springs[self.index]
        costs = self.prices - springs * self.means[self.index]
        return list(
            zip(*(np.split(column, self.ends)[:-1] for column in (costs, springs, changed)), strict=True)
        )

    def update(self, copies: Floats, precision: float) -> tuple[float, Bools]:
        """The largest disagreement or move, and the copies whose pulls it changes."""
        before, self.means = self.means, self._mean(copies)
        self.prices += self.springs[self.index] * (copies - self.means[self.index])
        apart, moved = (
            np.sqrt(self._mean((copies - self.means[self.index]) ** 2)),
            np.abs(self.means - before),
        )
        self.springs[apart > IMBALANCE * moved + precision / 100] *= STIFFENING
        self.springs[moved > IMBALANCE * apart + precision / 100] /= STIFFENING
        worst = np.maximum(apart, moved)
        return float(worst.max(initial=0)), (worst > 0)[self.index]

    def _mean(self, by_copy: Floats) -> Floats:
        return np.bincount(self.index, by_copy).astype(np.float64) / np.bincount(self.index)


def _step(
    scratch: Scratch, method: Method, goal: Goal, task: tuple[_State, tuple[Floats, Floats, Bools]]
) -> _Step:
    state, (added_cost, springs, changed) = task
    piece, (cost, curvature, shared), z = state.piece.load(), state.costs.load(), state.z.load()
    cost, curvature = cost.copy(), curvature.copy()
    cost[shared] += added_cost
    curvature[shared] += springs
    program, multipliers = piece.rows._replace(cost=cost, curvature=curvature), piece.multipliers
    labels = components(program)
    pending = certify(program, labels, z, multipliers).failing(goal.aim)
    pending[labels[shared[changed]]] = True
    outcome = method(program, labels, pending, z, multipliers, goal)
    suspects = None if outcome.ray is None else piece.take(np.flatnonzero(outcome.ray)).variables
    kept = replace(state.piece, multipliers=scratch.keep(multipliers))
    return _Step(_State(kept, state.costs, scratch.keep(z)), z[shared], suspects)
