"""Immutable DuckDB tables that last as long as something refers to them."""

import re
import weakref
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from typing import Any

import duckdb
import numpy as np

from samewise.database import Connection, limit_tables
from samewise.workers import Workers

Columns = list[np.ndarray]

UNKNOWN_BYTES = 150
"""What is held for each unknown at the worst moment of solving, clustering or writing."""
WORTH_KEEPING = 2_000_000
"""The most rows of a table that is kept in case another rule asks for it, unless it sums up many more."""
MOST_SHARES = 100

_INDIVISIBLE = re.compile(r" OVER \(| LIMIT ")


def columns(positions: Iterable[int], prefix: str = "") -> list[str]:
    return [f"{prefix}c{position}" for position in positions]


def select_list(expressions: Sequence[str], count: str | None = None) -> str:
    """Name the expressions as a table's columns. SQL has no empty row, so one without any gets a filler."""
    named = [f"{sql} AS c{i}" for i, sql in enumerate(expressions)]
    return ", ".join([*named, f"{count} AS n"] if count else named) or "true AS filler"


def share_of(source: str, index: int, shares: int) -> str:
    """A query for one share of some rows.

    DuckDB moves the test on the first column into the query's joins. It would not move one that used `%`.
    """
    low, high = (edge * 2**64 // shares for edge in (index, index + 1))
    test = f" WHERE hash(c0) BETWEEN {low}::UBIGINT AND {high - 1}::UBIGINT"
    return f"FROM {source}{test if shares > 1 else ''}"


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

    def arrays(self, ordered: bool = True) -> Columns:
        """The columns, followed by the counts if there are any."""
        sql = f"FROM {self} ORDER BY ALL" if ordered else f"FROM {self}"
        return self.store.arrays(sql)[: self.width + self.counted]

    def require_room(self, what: str, cell_bytes: int) -> None:
        """Refuse, under a memory limit, to hold more of these rows than fit."""
        size = self.size * (self.width + self.counted) * cell_bytes
        self.store.workers.memory.require(size, f"{what}, with {self.size:,} rows to hold at once,")


class Store:
    def __init__(self, db: Connection, workers: Workers) -> None:
        self.db, self.workers = db, workers
        self._numbers = count()
        self._known: weakref.WeakValueDictionary[Hashable, Rows] = weakref.WeakValueDictionary()
        self._kept: list[Rows] | None = None
        self._unused: list[str] = []
        self.prepare(db)

    @staticmethod
    def prepare(db: Connection) -> None:
        # Joins are ordered in `joins`, from the data's own degrees.
        db.execute("SET disabled_optimizers = 'join_order'")

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.db.execute(sql).fetchall()[0]

    def arrays(self, sql: str) -> Columns:
        return _arrays(self.db, sql)

    def in_parts[R](self, function: Callable[..., R], tables: Sequence[Rows], cell_bytes: int) -> Iterator[R]:
        """The function's result for the tables' sorted columns, a share of their first column at a time."""
        size = cell_bytes * sum(rows.size * (rows.width + rows.counted) for rows in tables)
        shares = self.workers.parts(size) if tables[0].width and tables[0].size else 1
        parts = [[f"{share_of(str(rows), i, shares)} ORDER BY ALL" for rows in tables] for i in range(shares)]
        return self._each(partial(_with_columns, function), parts)

    def create(
        self, sql: str, width: int, counted: bool = False, key: Iterable[int] | None = None, joined: float = 0
    ) -> Rows:
        """The result of a query, run once, over stored tables that it may join into `joined` rows."""
        return self.remember(sql, lambda: self.run(sql, width, counted, key, joined), joined)

    def load(
        self, arrays: Sequence[np.ndarray], counted: bool = False, key: Iterable[int] | None = None
    ) -> Rows:
        width = len(arrays) - counted
        names = [*columns(range(width)), "n"]
        self.db.register("loaded", dict(zip(names, map(np.ascontiguousarray, arrays), strict=False)))
        rows = self.run("FROM loaded", width, counted, key)
        self.db.unregister("loaded")
        return rows

    def reserve_unknowns(self, name: str, count: int, what: str, advice: str = "") -> None:
        self.workers.memory.reserve(name, UNKNOWN_BYTES * count, what, advice)
        limit_tables(self.db, self.workers.memory.tables)

    def empty(self, width: int, counted: bool = False) -> Rows:
        nothing = select_list(["0::INTEGER"] * width, "0::DOUBLE" if counted else None)
        return self.create(f"SELECT {nothing} WHERE false", width, counted)

    def union(self, parts: Sequence[Rows], width: int) -> Rows:
        parts = [part for part in parts if part.size]
        if len(parts) <= 1:
            return parts[0] if parts else self.empty(width)
        return self.create(" UNION ".join(f"FROM {part}" for part in parts), width)

    def remember(self, question: Hashable, answer: Callable[[], Rows], work: float = 0) -> Rows:
        """`work` is the number of rows that it takes to answer."""
        rows = self._known.get(question)
        if rows is None:
            rows = self._known[question] = answer()
            if self._kept is not None and rows.size <= max(WORTH_KEEPING, work / 5):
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

    def drop_unused(self) -> None:
        """A finalizer may fire in the middle of a fetch, so it only lists its table for this."""
        while self._unused:
            self._drop(self._unused.pop())

    def run(
        self, sql: str, width: int, counted: bool = False, key: Iterable[int] | None = None, joined: float = 0
    ) -> Rows:
        """The result of a query over tables that may have changed."""
        self.drop_unused()
        name = f"rows_{next(self._numbers)}"
        size = self._make_in_shares(name, sql, width, joined)
        rows = Rows(self, name, size, width, counted, frozenset(range(width) if key is None else key))
        weakref.finalize(rows, self._unused.append, name)
        return rows

    def _each[R](
        self, function: Callable[[Connection, Sequence[str]], R], parts: list[list[str]]
    ) -> Iterator[R]:
        return (function(self.db, queries) for queries in parts)

    def _make_in_shares(self, name: str, sql: str, width: int, joined: float) -> int:
        """DuckDB cannot spill every step of a query, so one that outgrows a memory limit is split further."""
        divisible, wanted = width and not _INDIVISIBLE.search(sql), self._workers_for(sql, joined)
        shares = max(wanted, 1) if divisible else 1
        while True:
            queries = [share_of(f"({sql})", i, shares) for i in range(shares)] if shares > 1 else [sql]
            try:
                return self._make(name, queries, remotely=wanted > 0)
            except duckdb.OutOfMemoryException, MemoryError:
                if self.workers.each.limit is None or not divisible or shares > MOST_SHARES:
                    raise
                shares *= 8

    def _workers_for(self, sql: str, joined: float) -> int:
        """How many should share a query, or 0 if it is for this process."""
        return 0

    def _make(self, name: str, queries: Sequence[str], remotely: bool) -> int:
        verbs = [f"CREATE OR REPLACE TABLE {name} AS", *[f"INSERT INTO {name}"] * (len(queries) - 1)]
        return sum(self.row(f"{verb} {sql}")[0] for verb, sql in zip(verbs, queries, strict=True))

    def _drop(self, name: str) -> None:
        self.db.execute(f"DROP TABLE {name}")


def _arrays(db: Connection, sql: str) -> Columns:
    return [np.asarray(column) for column in db.sql(sql).fetchnumpy().values()]


def _with_columns[R](function: Callable[..., R], db: Connection, queries: Sequence[str]) -> R:
    return function(*(_arrays(db, sql) for sql in queries))
