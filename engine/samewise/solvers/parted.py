"""Lazy rounds over a program that is kept in files, and solved part by part.

The caller holds a few numbers for each variable. Only workers read terms and rows, a piece at a time.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from samewise.arrays import Bools, Floats, Ints
from samewise.progress import log
from samewise.solvers.certificate import Tally, hard_tally
from samewise.solvers.consensus import agree
from samewise.solvers.cuts import cut, regrouped
from samewise.solvers.pieces import KeptPiece, Piece
from samewise.solvers.presolve import Presolve, may_tie_or_fix
from samewise.solvers.reduced import Reduced
from samewise.solvers.reduction import IMPOSSIBLE, reduce
from samewise.solvers.rounds import goal_for, method_for, solve
from samewise.solvers.solution import Cuts, Status, Summary
from samewise.solvers.terms import AT_MOST, FullProgram, Terms
from samewise.workers import Kept, Scratch, Workers

ROW_BYTES = 600
"""The memory for each row of a part's intended size. The part may be twice that, and its solver copies it."""
FEWEST_ROWS = 50_000
"""Smaller parts are not worth a cut."""
FIRST_BUDGET = 10
"""The rounds of consensus before the program is cut anew. They grow by half each time no term is added."""
DROWSY_CUTS = 4
"""After this many such cuts no row is left asleep, since a chain of rows would wake one cut at a time."""
MOST_CUTS = 16


class KeptBatch(Protocol):
    @property
    def size(self) -> int: ...

    def scaled(self) -> Terms: ...


class KeptProgram(Protocol):
    """A `LazyProgram` whose terms come in batches that are read only when they are needed."""

    @property
    def start(self) -> Floats: ...

    @property
    def batches(self) -> Sequence[KeptBatch]:
        """All that have been handed out."""

    def violated_batches(self, values: Floats) -> Sequence[KeptBatch]: ...


def solve_in_parts(program: KeptProgram, workers: Workers, solver: str, tolerance: float) -> Summary:
    method, keep = method_for(solver, tolerance), workers.scratch.keep
    rows, cuts = _Rows(program, workers), Cuts()
    z = rows.costs.best_alone(np.clip(program.start[rows.presolve.kept], 0.0, 1.0))
    idle, budget = 0, FIRST_BUDGET
    while rows.suspects is None:
        log.info(f"Solving: {rows.term_count:,} ground rules")
        goal, kept_z = goal_for(tolerance, rows.count), keep(z)
        ((labels, owners),) = workers.map(
            partial(cut, rows.pieces, kept_z), [_part_size(workers, rows.count)]
        )
        if cuts.rounds:
            certificate = rows.tally(labels, kept_z).certificate(rows.costs, labels, z)
            if not certificate.failing(tolerance if idle else goal.aim).any() or idle > MOST_CUTS:
                break
            if idle > 1 and (label := rows.tally(labels, None).infeasible(labels)) is not None:
                rows.suspects = np.flatnonzero(labels == label)
                break

        kept_owners = keep(owners)
        parts, asleep = regrouped(workers, rows.pieces, kept_owners, kept_z, idle >= DROWSY_CUTS)
        finer = goal_for(tolerance / 2 ** max(0, idle - 2), rows.count)
        agreement = agree(workers, parts, rows.costs, z, method, finer, budget)
        rows.pieces, rows.suspects = agreement.pieces + asleep, agreement.suspects
        cuts.parts, cuts.shared_variables = (
            max(cuts.parts, len(parts)),
            max(cuts.shared_variables, agreement.shared),
        )
        cuts.rounds += agreement.rounds
        cuts.bytes_per_round = max(cuts.bytes_per_round, agreement.exchanged)
        kept_z.drop()
        kept_owners.drop()
        if rows.suspects is None:
            found = program.violated_batches(rows.presolve.values(z))
            rows.add(found)
            idle = 0 if found else idle + 1
            budget += 0 if found else budget // 2

    values = rows.presolve.values(z)
    for piece in rows.pieces:
        piece.drop()
    if rows.suspects is not None:
        conflict = rows.conflict(program.batches, rows.suspects)
        return Summary("infeasible", values, np.inf, np.inf, np.inf, rows.term_count, cuts, conflict)
    status: Status = "unconverged" if certificate.failing(tolerance).any() else "solved"
    objective, bound = rows.constant + certificate.objective, rows.constant + certificate.bound
    violation = max(workers.map(partial(_violation, keep(values)), workers.dealt(rows.hard)), default=0.0)
    return Summary(status, values, objective, min(bound, objective), violation, rows.term_count, cuts)


def _part_size(workers: Workers, rows: int) -> int:
    shared_out = max(FEWEST_ROWS, math.ceil(1.05 * rows / workers.count))
    return int(min(shared_out, max(workers.each.free / ROW_BYTES, 1)))


class _Reduction(NamedTuple):
    costs: Reduced
    """With no rows."""
    constant: float
    pieces: list[KeptPiece]
    hard: list[KeptBatch]
    suspects: Ints | None


class _Rows:
    """The reduced program: its costs here, and its rows in pieces."""

    def __init__(self, program: KeptProgram, workers: Workers) -> None:
        self.workers = workers
        binding = Terms.concatenate(list(workers.map(_binding, workers.dealt(program.batches))))
        self.presolve = Presolve(binding, len(program.start))
        self._substitution = workers.scratch.keep((self.presolve.columns, self.presolve.fixed))
        self.costs = _costless(len(self.presolve.kept))
        self.constant, self.term_count = 0.0, 0
        self.pieces: list[KeptPiece] = []
        self.hard: list[KeptBatch] = []
        """The batches of hard terms."""
        self.suspects: Ints | None = None
        """Once the program is known to be infeasible, reduced variables whose hard terms show that."""
        self.add(program.batches)

    @property
    def count(self) -> int:
        return sum(piece.size for piece in self.pieces)

    def add(self, batches: Sequence[KeptBatch]) -> None:
        self.term_count += sum(batch.size for batch in batches)
        reduced = partial(_reduced, self.workers.scratch, self._substitution, len(self.costs.cost))
        for more in self.workers.map(reduced, self.workers.dealt(batches)):
            self.costs.cost[:] += more.costs.cost
            self.costs.curvature[:] += more.costs.curvature
            self.constant += more.constant
            self.pieces += more.pieces
            self.hard += more.hard
            self.suspects = self.suspects if more.suspects is None else more.suspects

    def tally(self, labels: Ints, z: Kept[Floats] | None) -> Tally:
        """At z, or with none the `hard_tally`."""
        whole, kept = Tally.blank(labels), self.workers.scratch.keep(labels)
        for part in self.workers.map(partial(_tallied, kept, z), self.pieces):
            whole.add(*part)
        kept.drop()
        return whole

    def conflict(self, batches: Sequence[KeptBatch], suspects: Ints) -> Ints:
        """The indexes of hard terms that cannot hold together."""
        involved = np.isin(self.presolve.columns, suspects) | (self.presolve.columns < 0)
        return next(self.workers.map(partial(_conflict, batches), [involved]))


def _costless(size: int) -> Reduced:
    return Reduced.blank(0, 0, np.zeros(size), np.zeros(size))


def _binding(batches: Sequence[KeptBatch]) -> Terms:
    return Terms.concatenate([may_tie_or_fix(batch.scaled()) for batch in batches])


def _reduced(
    scratch: Scratch, substitution: Kept[tuple[Ints, Floats]], size: int, batches: Sequence[KeptBatch]
) -> _Reduction:
    (columns, fixed), costs = substitution.load(), _costless(size)
    total, pieces, hard, suspects = 0.0, [], [], None
    for batch in batches:
        rows, fates, constant = reduce(terms := batch.scaled(), columns, fixed, costs)
        costs, total, count = (
            costs._replace(cost=rows.cost, curvature=rows.curvature),
            total + constant,
            len(rows.offsets),
        )
        if count:
            pieces.append(KeptPiece.of(Piece.of(rows, np.zeros(count, np.bool_), np.zeros(count)), scratch))
        if (terms.kinds >= AT_MOST).any():
            hard.append(batch)
        if (fates == IMPOSSIBLE).any():
            suspects = columns[terms.take(np.flatnonzero(fates == IMPOSSIBLE)[:1]).variables]
    return _Reduction(costs, total, pieces, hard, suspects)


def _tallied(labels: Kept[Ints], z: Kept[Floats] | None, kept: KeptPiece) -> tuple[Tally, Ints, Ints]:
    rows, variables, _, multipliers = kept.load()
    components, own = np.unique(labels.load()[variables], return_inverse=True)
    tally = Tally.of(rows, own, z.load()[variables], multipliers) if z else hard_tally(rows, own, multipliers)
    return tally, components, variables


def _violation(values: Kept[Floats], batches: Sequence[KeptBatch]) -> float:
    loaded = values.load()
    return max(batch.scaled().max_violation(loaded) for batch in batches)


def _conflict(batches: Sequence[KeptBatch], involved: Bools) -> Ints:
    """Solve at once the hard terms that name only the involved variables."""
    parts, indexes, first = [], [], 0
    for batch in batches:
        terms = batch.scaled()
        chosen = np.flatnonzero(
            (terms.kinds >= AT_MOST) & (terms.row_sums(np.where(involved[terms.variables], 0.0, 1.0)) == 0)
        )
        parts.append(terms.take(chosen))
        indexes.append(first + chosen)
        first += batch.size
    found: Ints = np.concatenate(indexes)[
        solve(FullProgram(Terms.concatenate(parts), np.zeros(len(involved)))).conflict
    ]
    return found
