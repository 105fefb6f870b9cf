"""The DuckDB connection, and the only ways in which outside text enters SQL."""

import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from samewise.jit import thread_count

Connection = duckdb.DuckDBPyConnection
JOINS_AT_ONCE = 4
"""Each join needs some memory that cannot spill, so a wide table is taken a few columns at a time."""
THREAD_BYTES = 125_000_000
"""The least memory that DuckDB advises for each of its threads."""


@contextmanager
def connect(memory: int | None = None) -> Iterator[Connection]:
    """A database in memory, and past `memory` bytes in a private folder. It never fetches an extension."""
    with tempfile.TemporaryDirectory(prefix="samewise-") as spill:
        config = {"threads": thread_count(), "temp_directory": spill, "autoinstall_known_extensions": False}
        with duckdb.connect(config={key: str(value) for key, value in config.items()}) as connection:
            # In a notebook without ipywidgets the bar is off already, and DuckDB refuses to set it.
            with suppress(duckdb.InvalidInputException):
                connection.execute("SET enable_progress_bar = false")
            try:
                limit_tables(connection, memory)
                yield connection
            except duckdb.OutOfMemoryException as error:
                raise MemoryError(str(error)) from error
            except duckdb.IOException as error:
                raise OSError(str(error).removeprefix("IO Error: ")) from error
            except RuntimeError as error:
                if str(error) != "Query interrupted":  # How DuckDB passes Ctrl-C on.
                    raise
                connection.interrupt()  # Its other threads are still at work.
                raise KeyboardInterrupt from None


def limit_tables(db: Connection, memory: int | None) -> None:
    if memory is not None:
        threads = max(1, min(thread_count(), memory // THREAD_BYTES))
        db.execute(f"SET threads = {threads}; SET memory_limit = '{memory}B'")


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    pieces = ("'" + piece.replace("'", "''") + "'" for piece in text.split("\0"))
    return " || chr(0) || ".join(pieces)


def file_literal(path: Path) -> str:
    """The path in SQL, such that DuckDB takes it for neither a pattern nor an address."""
    return quote_text(re.sub(r"[*?\[]", r"[\g<0>]", str(path.absolute())))
