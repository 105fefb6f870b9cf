"""Finding the substitutions of a rule that some values violate, each of them once."""

import numpy as np

from samewise.arrays import Bools, Floats
from samewise.grounding.assembly import ROUNDING
from samewise.grounding.forms import Form
from samewise.grounding.joins import Join
from samewise.grounding.pruning import Pruned, shortfalls
from samewise.grounding.queries import net
from samewise.grounding.store import Columns, Rows, columns

DENSE = 0.5
"""Searches whose shares of a join add up to this have been about as slow as the whole join."""
MOST_POOLED = 10_000_000
"""The largest join that is then made once and searched in memory."""
MOSTLY_VIOLATED = 0.4
"""Where about half of such a pool is violated, the other half is likely next, and is given out too."""
PRUNING_BYTES = 24
"""For each cell of a table."""
MOST_DRAWS = 30
"""So it is after this many searches, since a long chain of rules comes to be violated one link at a time."""


class Search:
    """Substitutions come as counted rows of the joins' outputs."""

    def __init__(self, form: Form, joins: list[tuple[int, Join]], waiting: float) -> None:
        self.form, self.joins, self.store = form, joins, joins[0][1].store
        self.finished = False
        self._draws, self._searched = 0, 0.0
        self._may_pool = waiting <= MOST_POOLED and not self.store.workers.in_parts
        self._seen: Rows | None = None
        self._pool: Columns = []
        self._given: Bools = np.zeros(0, np.bool_)
        self._arrays: dict[Rows, Columns] = {}

    def rest(self) -> Rows:
        self.finished = True
        if self._pool:
            return self._draw(~self._given)
        return self._unseen([join.plus() for _, join in self.joins])

    def violated(self, values: Floats, margin: float) -> Rows:
        """Those not given before whose distance is more than `-margin`."""
        room = self.form.constant + sum(max(c, 0) for c in self.form.coefficients) + margin - ROUNDING
        if not self._pool:
            pruned = [Pruned(self.form, join, values, room, self._arrays_of) for _, join in self.joins]
            self._searched += max(each.share for each in pruned)
            if not (self._may_pool and self._searched > DENSE and self._fill_pool()):
                return self._remembered(self._unseen([each.violated() for each in pruned]))

        parts = range(len(self.form.coefficients))
        violated = sum(shortfalls(self.form, part, self._pool[part], values) for part in parts) < room
        violated &= ~self._given
        self._draws += bool(violated.any())
        mostly = np.count_nonzero(violated | self._given) > MOSTLY_VIOLATED * len(self._given)
        return self.rest() if mostly or self._draws > MOST_DRAWS else self._draw(violated)

    def _arrays_of(self, rows: Rows) -> Columns:
        if self.store.workers.in_parts:
            rows.require_room(self.form.query.purpose, PRUNING_BYTES)
            return rows.arrays(ordered=False)
        if rows not in self._arrays:
            self._arrays[rows] = rows.arrays(ordered=False)
        return self._arrays[rows]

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

    def _draw(self, chosen: Bools) -> Rows:
        self._given |= chosen
        return self.store.load([column[chosen] for column in self._pool], counted=True)
