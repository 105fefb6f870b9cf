"""Results as CSV: exact for programs, guarded for spreadsheets."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb

from samewise.database import connect, quote_name
from samewise.tables.scans import arrow_table
from samewise.tables.sources import Frame

Table = Frame | duckdb.DuckDBPyRelation

_FORMULA = r"['\s]*[=+@\t\r-]"
"""How a formula starts. Apostrophes before it count too, so that adding one can always be undone."""


def write_csv(
    table: Table, path: str | os.PathLike[str], *, separator: str = ",", header: bool = True
) -> None:
    """Write a data frame or DuckDB relation with every cell as it is."""
    _write(table, path, sep=separator, header=header)


def write_plain(table: Table, path: str | os.PathLike[str]) -> None:
    """Write tab-separated cells with no header and no quoting."""
    _write(table, path, sep="\t", header=False, quotechar="")


def _write(table: Table, path: str | os.PathLike[str], **options: Any) -> None:
    with _relation(table) as relation:
        try:
            relation.write_csv(str(Path(path).absolute()), use_tmp_file=False, **options)
        except duckdb.IOException as error:
            raise OSError(errno.EIO, str(error).removeprefix("IO Error: ")) from None


def write_sheet(table: Table, path: str | os.PathLike[str]) -> None:
    """Write CSV in which text that a spreadsheet would run as a formula gets an apostrophe in front."""
    with _relation(table) as relation:
        cells = []
        for name, kind in zip(relation.columns, relation.types, strict=True):
            cell = quote_name(name)
            if not re.match(r"U?\w*INT(EGER)?$|DOUBLE$|FLOAT$|DECIMAL", str(kind)):
                text = f"{cell}::VARCHAR"
                cell = (
                    f"CASE WHEN regexp_matches({text}, $$^{_FORMULA}$$) THEN '''' || {text} ELSE {text} END"
                )
            cells.append(f"{cell} AS {quote_name(guarded(name))}")
        write_csv(relation.project(", ".join(cells)), path)


def guarded(text: str) -> str:
    """One cell as `write_sheet` writes it."""
    return "'" + text if re.match(_FORMULA, text) else text


def unguarded(cell: str) -> str:
    """SQL for the text that `write_sheet` was given."""
    return f"regexp_replace({cell}, $$^'({_FORMULA})$$, '\\1')"


@contextmanager
def _relation(table: Table) -> Iterator[duckdb.DuckDBPyRelation]:
    if isinstance(table, duckdb.DuckDBPyRelation):
        yield table
    else:
        with connect() as db:
            yield db.from_arrow(arrow_table(table))
