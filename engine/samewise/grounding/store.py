"""Immutable DuckDB tables that last as long as something refers to them."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from samewise.database import Connection

WORTH_KEEPING = 2_000_000
"""The most rows of a table that is kept in case another rule asks for it."""


def columns(positions: Iterable[int], prefix: str = "") -> list[str]:
    return [f"{prefix}c{position}" for position in positions]


def select_list(expressions: Sequence[str], count: str | None = None) -> str:
    """Name the expressions as a table's columns. SQL has no empty row, so one without any gets a filler."""
    named = [f"{sql} AS c{i}" for i, sql in enumerate(expressions)]
    return ", ".join([*named, f"{count} AS n"] if count else named) or "true AS filler"


@dataclass(eq=False)
class Rows:
    """Distinct rows with columns c0, c1, ..., and if `counted` a column n for how many each stands for."""

    store: Store
    name: str
    size: int
    width: int
    counted: bool
    key: frozenset[int]
    """Columns that tell the rows apart."""
    _degrees: dict[tuple[int, ...], tuple[float, float]] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.name

    def degrees(self, positions: tuple[int, ...]) -> tuple[float, float]:
        """Of the numbers of rows that agree in these columns: the largest, and their Euclidean norm."""
        if self.size <= 1 or self.key <= set(positions):
            return 1, self.size**0.5
        if not positions:
            return self.size, self.size
        if positions not in self._degrees:
            blocks = f"SELECT count(*)::DOUBLE AS k FROM {self} GROUP BY {', '.join(columns(positions))}"
            self._degrees[positions] = self.store.row(f"SELECT max(k), sqrt(sum(k * k)) FROM ({blocks})")
        return self._degrees[positions]

    def project(self, positions: Sequence[int]) -> Rows:
        if list(positions) == list(range(self.width)) and not self.counted:
            return self
        return self.store.create(
            f"SELECT DISTINCT {select_list(columns(positions))} FROM {self}", len(positions)
        )

    def arrays(self, ordered: bool = True) -> list[np.ndarray]:
        """The columns, followed by the counts if there are any."""
        sql = f"FROM {self} ORDER BY ALL" if ordered else f"FROM {self}"
        return self.store.arrays(sql)[: self.width + self.counted]


class Store:
    def __init__(self, db: Connection) -> None:
        self.db = db
        self._numbers = count()
        self._known: weakref.WeakValueDictionary[Hashable, Rows] = weakref.WeakValueDictionary()
        self._kept: list[Rows] | None = None
        self._unused: list[str] = []
        # Joins are ordered in `joins`, from the data's own degrees.
        db.execute("SET disabled_optimizers = 'join_order'")

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.db.execute(sql).fetchall()[0]

    def arrays(self, sql: str) -> list[np.ndarray]:
        return [np.asarray(column) for column in self.db.sql(sql).fetchnumpy().values()]

    def create(self, sql: str, width: int, counted: bool = False, key: Iterable[int] | None = None) -> Rows:
        """The result of a query over stored tables. The same query is run once."""
        return self.remember(sql, lambda: self._run(sql, width, counted, key))

    def load(
        self, arrays: Sequence[np.ndarray], counted: bool = False, key: Iterable[int] | None = None
    ) -> Rows:
        width = len(arrays) - counted
        names = [*columns(range(width)), "n"]
        self.db.register("loaded", dict(zip(names, map(np.ascontiguousarray, arrays), strict=False)))
        rows = self._run("FROM loaded", width, counted, key)
        self.db.unregister("loaded")
        return rows

    def empty(self, width: int, counted: bool = False) -> Rows:
        nothing = select_list(["0::INTEGER"] * width, "0::DOUBLE" if counted else None)
        return self.create(f"SELECT {nothing} WHERE false", width, counted)

    def union(self, parts: Sequence[Rows], width: int) -> Rows:
        parts = [part for part in parts if part.size]
        if len(parts) <= 1:
            return parts[0] if parts else self.empty(width)
        return self.create(" UNION ".join(f"FROM {part}" for part in parts), width)

    def remember(self, question: Hashable, answer: Callable[[], Rows]) -> Rows:
        rows = self._known.get(question)
        if rows is None:
            rows = self._known[question] = answer()
            if self._kept is not None and rows.size <= WORTH_KEEPING:
                self._kept.append(rows)
        return rows

    @contextmanager
    def sharing(self) -> Iterator[None]:
        """Keep intermediate tables meanwhile, since a program's rules have much in common."""
        outer, self._kept = self._kept, []
        try:
            yield
        finally:
            self._kept = outer

    def _run(self, sql: str, width: int, counted: bool, key: Iterable[int] | None) -> Rows:
        # A finalizer may fire in the middle of a fetch, so it only lists its table for dropping.
        while self._unused:
            self.db.execute(f"DROP TABLE {self._unused.pop()}")
        name = f"rows_{next(self._numbers)}"
        (size,) = self.row(f"CREATE TABLE {name} AS {sql}")
        rows = Rows(self, name, size, width, counted, frozenset(range(width) if key is None else key))
        weakref.finalize(rows, self._unused.append, name)
        return rows
