"""Finding the substitutions of a rule that some values violate, each of them once."""

from __future__ import annotations

import math

import numpy as np

from samewise.arrays import Bools, Floats
from samewise.grounding.assembly import ROUNDING
from samewise.grounding.forms import Form
from samewise.grounding.joins import Factor, Join, Test
from samewise.grounding.queries import net
from samewise.grounding.store import Rows, columns

DENSE = 0.25
"""A search that cannot rule out all but this share of a join is about as slow as the whole join."""
MOST_POOLED = 10_000_000
"""The largest join that is then made once and searched in memory."""
MOSTLY_VIOLATED = 0.4
"""Where about half of such a pool is violated, the other half is likely next, and is given out too."""
MOST_DRAWS = 30
"""So it is after this many searches, since a long chain of rules comes to be violated one link at a time."""

Columns = list[np.ndarray]


class Search:
    """Substitutions come as sorted columns: the joins' outputs, and then their counts."""

    def __init__(self, form: Form, joins: list[tuple[int, Join]], waiting: float) -> None:
        self.form, self.joins, self.store = form, joins, joins[0][1].store
        self.finished = False
        self._draws = 0
        self._may_pool = waiting <= MOST_POOLED
        self._seen: Rows | None = None
        self._pool: Columns = []
        self._given: Bools = np.zeros(0, np.bool_)
        self._arrays: dict[Rows, Columns] = {}

    def rest(self) -> Columns:
        self.finished = True
        if self._pool:
            return self._draw(~self._given)
        return self._unseen([join.plus() for _, join in self.joins]).arrays()

    def violated(self, values: Floats, margin: float) -> Columns:
        """Those not given before whose parts' shortfalls add up to less than the room.

        A part's shortfall is how much less it adds to the distance than the most that it could.
        """
        room = self.form.constant + sum(max(c, 0) for c in self.form.coefficients) + margin - ROUNDING
        if not self._pool:
            shortfalls = [self._shortfalls(join, values) for _, join in self.joins]
            shares = (
                math.prod(np.sum(s < room) / max(len(s), 1) for s in own.values()) for own in shortfalls
            )
            if not (self._may_pool and max(shares) > DENSE and self._fill_pool()):
                joins = [
                    self._narrowed(j, own, room) for (_, j), own in zip(self.joins, shortfalls, strict=True)
                ]
                return self._remembered(self._unseen(joins)).arrays()

        parts = range(len(self.form.coefficients))
        violated = sum(self._shortfall(part, self._pool[part], values) for part in parts) < room
        violated &= ~self._given
        self._draws += violated.any()
        mostly = np.count_nonzero(violated | self._given) > MOSTLY_VIOLATED * len(self._given)
        return self.rest() if mostly or self._draws > MOST_DRAWS else self._draw(violated)

    def _shortfall(self, part: int, column: np.ndarray, values: Floats) -> Floats:
        coefficient = self.form.coefficients[part]
        if part < len(self.form.unknown):
            return (max(coefficient, 0) - coefficient * values).take(column)
        return max(coefficient, 0) - coefficient * column

    def _shortfalls(self, join: Join, values: Floats) -> dict[int, Floats]:
        """For each factor that holds parts, by position, the sum of their shortfalls in each row."""
        found: dict[int, Floats] = {}
        for part, name in enumerate(join.outputs[: len(self.form.coefficients)]):
            for i in [i for i, factor in enumerate(join.factors) if name in factor.variables][:1]:
                factor = join.factors[i]
                if factor.rows not in self._arrays:
                    self._arrays[factor.rows] = factor.rows.arrays(ordered=False)
                column = self._arrays[factor.rows][factor.variables.index(name)]
                found[i] = found.get(i, 0.0) + self._shortfall(part, column, values)
        return found

    def _narrowed(self, join: Join, shortfalls: dict[int, Floats], room: float) -> Join:
        """The join for violations. No row whose own shortfall fills the room need take part."""
        join, addends = join.plus(), []
        for i, shortfall in shortfalls.items():
            rows, kept = join.factors[i].rows, np.flatnonzero(shortfall < room)
            arrays = [*self._arrays[rows][: rows.width], shortfall, *self._arrays[rows][rows.width :]]
            narrow = self.store.load([array[kept] for array in arrays], rows.counted, rows.key)
            join.factors[i] = Factor(narrow, (*join.factors[i].variables, f"~shortfall{i}"))
            addends.append(f"{{~shortfall{i}}}")
        for (_, c), name in zip(self.form.observed, join.outputs[len(self.form.unknown) :], strict=False):
            if not any(name in factor.variables for factor in join.factors):
                addends.append(f"({max(c, 0)!r} - {c!r} * {{{name}}})")
        return join.plus(Test(f"{' + '.join(addends) or 0} < {room!r}"))

    def _unseen(self, joins: list[Join]) -> Rows:
        rows = net([(sign, join.run()) for (sign, _), join in zip(self.joins, joins, strict=True)])
        if not (self._seen and rows.size):
            return rows
        key = ", ".join(columns(range(rows.width)))
        return self.store.create(f"FROM {rows} ANTI JOIN {self._seen} USING ({key})", rows.width, True)

    def _remembered(self, rows: Rows) -> Rows:
        if rows.size:
            both = f"FROM {rows} UNION ALL FROM {self._seen}"
            self._seen = self.store.create(both, rows.width, True) if self._seen else rows
        return rows

    def _fill_pool(self) -> bool:
        self._may_pool, joins = False, [join.plus() for _, join in self.joins]
        if any(join.advance(MOST_POOLED) for join in joins):
            return False
        self._pool = self._unseen(joins).arrays(ordered=False)
        self._given = np.zeros(len(self._pool[0]), np.bool_)
        self._arrays.clear()
        return True

    def _draw(self, chosen: Bools) -> Columns:
        self._given |= chosen
        return self.store.load([column[chosen] for column in self._pool], counted=True).arrays()
