"""PSL's output format: a predicate's targets, one on each line, with their values."""

import re
from collections.abc import Iterator
from pathlib import Path

from samewise.database import Connection
from samewise.psl.atoms import argument_columns
from samewise.tables.writing import write_plain


def result_file(predicate: str) -> str:
    return f"{predicate.upper()}.txt"


def write_results(db: Connection, atoms: str, arity: int, path: Path) -> None:
    """`atoms` is a query for the arguments and then the value. As in PSL, ' and \\ get a backslash."""
    arguments = argument_columns(arity)
    escaped = [rf"replace(replace({name}::VARCHAR, '\', '\\'), '''', '\''')" for name in arguments]
    cells = ", ".join([*escaped, f"c{arity}::FLOAT"])
    write_plain(db.sql(f"SELECT {cells} FROM ({atoms}) ORDER BY {', '.join(arguments)}"), path)


def read_results(path: Path) -> Iterator[tuple[tuple[str, ...], float]]:
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            *arguments, value = re.sub(r"\\(['\\])", r"\1", line).split("\t")
            yield tuple(arguments), float(value)
