"""Narrowing a rule's join to the rows that could be part of a violated term.

Each part of a term falls short of the most that it can add to the distance, and the term is violated just if
the shortfalls add up to less than its room. So a row need not be joined if its own shortfall, with the least
that the other tables could add to it, fills the room.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.grounding.forms import Form
from samewise.grounding.joins import Factor, Join, Test, shared
from samewise.grounding.store import Columns, Rows


def shortfalls(form: Form, part: int, column: np.ndarray, values: Floats) -> Floats:
    """For a column of an unknown part's atoms, or of an observed part's values."""
    coefficient, unknown = form.coefficients[part], part < len(form.unknown)
    found: Floats = max(coefficient, 0) - coefficient * (values if unknown else column)
    return found[column] if unknown else found


@dataclass
class _Table:
    factor: Factor
    arrays: Columns
    kept: Ints
    shortfalls: Floats

    def column(self, variable: str) -> np.ndarray:
        return self.arrays[self.factor.variables.index(variable)].take(self.kept)

    def keep_below(self, room: float | Floats) -> None:
        fitting = np.flatnonzero(self.shortfalls < room)
        self.kept, self.shortfalls = self.kept[fitting], self.shortfalls[fitting]

    def least_for(self, other: _Table) -> Floats:
        """For each row of the other table, no more than the least shortfall of a row here that it joins."""
        least = np.full(len(other.kept), self.shortfalls.min(initial=np.inf))
        for variable in shared(self.factor, other.factor):
            own, asked = self.column(variable), other.column(variable)
            if own.dtype == asked.dtype == np.int32:
                by_code = np.full(max(own.max(initial=0), asked.max(initial=0)) + 1, np.inf)
                np.minimum.at(by_code, own, self.shortfalls)
                np.maximum(least, by_code.take(asked), out=least)
        return least


class Pruned:
    """The tables of a join that hold its parts, less the rows that cannot be in a violated term."""

    def __init__(
        self, form: Form, join: Join, values: Floats, room: float, arrays_of: Callable[[Rows], Columns]
    ) -> None:
        self._join, self._room = join, room
        self._tables: dict[Factor, _Table] = {}
        self._in_sql: list[str] = []
        for part, (name, coefficient) in enumerate(zip(join.outputs, form.coefficients, strict=False)):
            if factor := next((factor for factor in join.factors if name in factor.variables), None):
                size, arrays = factor.rows.size, arrays_of(factor.rows)
                table = self._tables.setdefault(
                    factor, _Table(factor, arrays, np.arange(size), np.zeros(size))
                )
                table.shortfalls += shortfalls(form, part, arrays[factor.variables.index(name)], values)
            elif part >= len(form.unknown):
                self._in_sql.append(f"({max(coefficient, 0)!r} - {coefficient!r} * {{{name}}})")

        tables = list(self._tables.values())
        for table in tables:
            table.keep_below(room)
        for table in sorted(tables, key=lambda table: -len(table.kept)):
            table.keep_below(room - sum(other.least_for(table) for other in tables if other is not table))
        self.share = math.prod(len(table.kept) / max(table.factor.rows.size, 1) for table in tables)
        """Roughly, how much of the whole join is left."""

    def violated(self) -> Join:
        join, addends = self._join.plus(), list(self._in_sql)
        for factor, table in self._tables.items():
            rows, name = factor.rows, f"~shortfall{len(addends)}"
            arrays = [array.take(table.kept) for array in table.arrays]
            arrays.insert(rows.width, table.shortfalls)
            narrow = Factor(join.store.load(arrays, rows.counted, rows.key), (*factor.variables, name))
            join.factors[join.factors.index(factor)] = narrow
            addends.append(f"{{{name}}}")
        return join.plus(Test(f"{' + '.join(addends) or 0} < {self._room!r}"))
