"""The store on a cluster: each table is some Parquet files, which workers make from other such files."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from samewise.database import Connection, connect, file_literal, quote_text
from samewise.grounding.store import Store
from samewise.workers import Scratch, Workers

SHARE_ROWS = 200_000
"""A query goes to as many workers as then have this many rows each. A smaller one is not worth sending."""

_TABLE = re.compile(r"\brows_\d+\b")
_OF_THE_CLIENT = re.compile(r"\b(symbols|loaded)\b")


class SharedStore(Store):
    """Texts stay with the client, which therefore runs the queries that turn them into codes or back."""

    def __init__(self, db: Connection, workers: Workers) -> None:
        super().__init__(db, workers)
        self._files: dict[str, list[Path]] = {}
        self._sizes: dict[str, int] = {}

    def row(self, sql: str) -> tuple[Any, ...]:
        if not self._workers_for(sql, 0):
            return super().row(sql)
        ((row, *_),) = self._each(_fetch, [[sql]])
        return tuple(row)

    def _each[R](
        self, function: Callable[[Connection, Sequence[str]], R], parts: list[list[str]]
    ) -> Iterator[R]:
        files = {name: self._files[name] for name in _TABLE.findall(" ".join(parts[0]))}
        return self.workers.map(_OnWorker(function, files, self.workers.each.tables), parts)

    def _workers_for(self, sql: str, joined: float) -> int:
        rows = 0 if _OF_THE_CLIENT.search(sql) else self._rows_read(sql) + joined
        return int(min(self.workers.count, rows // SHARE_ROWS))

    def _make(self, name: str, queries: Sequence[str], remotely: bool) -> int:
        write, parts = partial(_write, self.workers.scratch), [[sql] for sql in queries]
        made = list(self._each(write, parts) if remotely else super()._each(write, parts))
        self._files[name], self._sizes[name] = [path for path, _ in made], sum(size for _, size in made)
        _view(self.db, name, self._files[name])
        return self._sizes[name]

    def _drop(self, name: str) -> None:
        self.db.execute(f"DROP VIEW {name}")
        for path in self._files.pop(name):
            path.unlink()

    def _rows_read(self, sql: str) -> int:
        return sum(self._sizes[name] for name in _TABLE.findall(sql))


@dataclass(frozen=True)
class _OnWorker:
    function: Callable[[Connection, Sequence[str]], Any]
    files: Mapping[str, Sequence[Path]]
    memory: int | None

    def __call__(self, queries: Sequence[str]) -> Any:
        with connect(self.memory) as db:
            Store.prepare(db)
            for name, paths in self.files.items():
                _view(db, name, paths)
            return self.function(db, queries)


def _view(db: Connection, name: str, paths: Sequence[Path]) -> None:
    literal = map(file_literal, paths)
    db.execute(f"CREATE VIEW {name} AS FROM read_parquet([{', '.join(literal)}], hive_partitioning = false)")


def _fetch(db: Connection, queries: Sequence[str]) -> list[tuple[Any, ...]]:
    return db.execute(queries[0]).fetchall()


def _write(scratch: Scratch, db: Connection, queries: Sequence[str]) -> tuple[Path, int]:
    path = scratch.new_file()
    ((size,),) = _fetch(
        db, [f"COPY ({queries[0]}) TO {quote_text(str(path))} (FORMAT parquet, COMPRESSION lz4_raw)"]
    )
    return path, size
