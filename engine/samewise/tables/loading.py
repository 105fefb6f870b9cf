"""A user's table as a DuckDB table of text columns."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from samewise.database import Connection, connect, quote_name, quote_text
from samewise.errors import InputError
from samewise.progress import log
from samewise.tables import scans
from samewise.tables.headers import header_for, match_columns, other_columns
from samewise.tables.scans import Scan
from samewise.tables.sheets import Sheet, text_lines, text_sheet, workbook_sheet
from samewise.tables.sources import FORMATS, Source, origin_of, path_of, split_name
from samewise.tables.writing import unguarded

LARGE_FILE = 500_000
"""From this many bytes on, DuckDB is the first to try a text file."""
TOTAL = r"(?i)(grand |sub-?)?totals?\s*(:.*)?"


@dataclass(frozen=True)
class Loaded:
    origin: str
    """What a message calls the source."""
    columns: tuple[str, ...]
    """The columns that the source has."""


def load_table(
    db: Connection,
    name: str,
    source: Source,
    columns: Sequence[str],
    optional: Sequence[str] = (),
    *,
    unique: str | None = None,
    headers: Mapping[str, str] | None = None,
    others: bool = False,
    sheet: bool = False,
) -> Loaded:
    """Make the table `name`: the columns as text, NULL where blank or absent, and the row's number `_row`.

    `unique` names a column that must be filled and distinct. `headers` maps columns to the headers that hold
    them. `others` keeps the remaining columns too. `sheet` undoes what `write_sheet` did to the cells.
    """
    origin = origin_of(source, name.strip("_"))
    wanted = [header_for(role, headers or {}) for role in [*columns, *optional]]

    def load(scan: Scan) -> Loaded:
        positions = match_columns(scan.header, columns, optional, headers, origin)
        roles = [*columns, *optional]
        if others:
            extra = other_columns(scan.header, positions, roles)
            positions, roles = positions | extra, [*roles, *extra]
        table = quote_name(name)
        db.execute(f"CREATE OR REPLACE TABLE {table} AS {_query(scan, roles, positions, sheet)}")
        if repeats := _repeated_headers(db, table, scan, positions):
            db.execute(
                f"CREATE OR REPLACE TABLE {table} AS FROM {table} WHERE NOT list_contains(?, _row)", [repeats]
            )
            log.warning(
                f"{origin}: rows that repeat the header are left out: {len(repeats):,}. "
                "If one is a record, rename a column."
            )
        return Loaded(origin, tuple(positions))

    def id_fault() -> str | None:
        return _id_fault(db, name, unique, origin) if unique else None

    path = path_of(source)
    if path and _format(path) == "text" and path.stat().st_size >= LARGE_FILE:
        top = text_sheet(path, wanted)
        if top.header_row == 1 and not top.padded:
            # The row-by-row reader mends an irregular file, or says exactly where it is wrong.
            with suppress(duckdb.InvalidInputException, duckdb.IOException):
                loaded = load(scans.direct_scan(path, top))
                if not (fault := id_fault()):
                    return loaded
                if all(line.strip("\r\n") for line in text_lines(path)):  # DuckDB counts no empty lines.
                    raise InputError(fault)
    with _readable(origin), _scan(db, source, wanted, others) as scan:
        loaded = load(scan)
    if fault := id_fault():
        raise InputError(fault)
    return loaded


def read_table(source: Source, columns: Sequence[str], optional: Sequence[str] = (), **options: Any) -> Any:
    """What `load_table` makes, as an Arrow table."""
    with connect() as db:
        load_table(db, "_", source, columns, optional, **options)
        return db.table("_").to_arrow_table()


def header_of(source: Source) -> list[str]:
    """The names of the source's columns."""
    path = path_of(source)
    if path and _format(path) in ("text", "workbook"):
        header = _sheet(path, ()).header
    elif path is None:
        header = scans.arrow_table(source, ()).column_names
    else:
        with connect() as db, _readable(origin_of(source)), _scan(db, source, (), others=False) as scan:
            header = scan.header
    return [cell.strip() for cell in header if cell.strip()]


def _format(path: Path) -> str:
    if not path.exists():
        raise InputError(f"{path}: there is no such file.")
    kind = FORMATS.get(split_name(path)[1], "text")
    if not path.is_file() and kind != "parquet":
        raise InputError(f"{path} is {'a folder' if path.is_dir() else 'a stream'}, but a file is needed.")
    return kind


def _sheet(path: Path, wanted: Collection[str]) -> Sheet:
    return (workbook_sheet if _format(path) == "workbook" else text_sheet)(path, wanted)


def _scan(
    db: Connection, source: Source, wanted: Collection[str], others: bool
) -> AbstractContextManager[Scan]:
    path = path_of(source)
    if path is None:
        return scans.frame_scan(db, source, None if others else wanted)
    if _format(path) == "parquet":
        return nullcontext(scans.parquet_scan(db, path))
    if _format(path) == "json":
        return nullcontext(scans.json_scan(db, path))
    return scans.tidied_scan(_sheet(path, wanted), str(path))


@contextmanager
def _readable(origin: str) -> Iterator[None]:
    try:
        yield
    except (duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException) as error:
        cause = str(error).splitlines()[0].partition("Error: ")[2]
        raise InputError(f"{origin} cannot be read: {cause}") from None


def _query(scan: Scan, roles: Sequence[str], positions: Mapping[str, int], sheet: bool) -> str:
    """Rows that are empty are left out."""
    used = sorted(set(positions.values()))
    texts = [f"{unguarded(scan.cells[i]) if sheet else scan.cells[i]} AS t{i}" for i in used]
    inner = f"SELECT {', '.join([*texts, f'{scan.row} AS _row'])} FROM {scan.source}"
    values = {role: _unless_blank(f"t{position}") for role, position in positions.items()}
    cells = [f"{values.get(role, 'NULL::VARCHAR')} AS {quote_name(role)}" for role in roles]
    empty = " AND ".join(f"{_unless_blank(f't{i}')} IS NULL" for i in used) or "false"
    return f"SELECT {', '.join([*cells, '_row'])} FROM ({inner}) WHERE NOT ({empty})"


def _repeated_headers(db: Connection, table: str, scan: Scan, positions: Mapping[str, int]) -> list[int]:
    """The rows that are the header again, as in joined files.

    One cell could equal its header by chance, so where only one column is in use the others must agree too.
    """
    header = [quote_text(cell.strip()) for cell in scan.header]
    suspect = " OR ".join(f"{quote_name(role)} = {header[i]}" for role, i in positions.items()) or "false"
    if not db.execute(f"SELECT 1 FROM {table} WHERE {suspect} LIMIT 1").fetchall():
        return []
    # A later file's byte-order mark stays in its first cell, and keeps the quotes there too.
    cells = [f"trim({cell}, ' \"\ufeff')" for cell in scan.cells]
    alike = ", ".join(
        f"{cell} IS NOT DISTINCT FROM {name}"
        if i in positions.values()
        else f"lower(nullif({cell}, '')) = lower({name})"
        for i, (cell, name) in enumerate(zip(cells, header, strict=True))
        if i in positions.values() or len(set(positions.values())) < 2
    )
    rows = f"SELECT {scan.row} AS _row, [{alike}] AS alike FROM {scan.source}"
    found = f"SELECT _row FROM ({rows}) WHERE list_bool_and(alike) AND list_count(alike) > 1"
    return [row for (row,) in db.execute(found).fetchall()]


def _unless_blank(text: str) -> str:
    # The comparisons settle nearly every cell without a regular expression.
    ordinary = f"{text} >= '!' AND {text} < '~'"
    return f"CASE WHEN {ordinary} THEN {text} WHEN regexp_matches({text}, '[^\\s\\pZ]') THEN {text} END"


def _id_fault(db: Connection, name: str, column: str, origin: str) -> str | None:
    table, key = quote_name(name), quote_name(column)
    [(blank,)] = db.execute(f"SELECT min(_row) FROM {table} WHERE {key} IS NULL").fetchall()
    if blank is not None:
        return f"{origin}, row {blank}: {column} is blank. Every row needs one."
    # The first tests settle nearly every id without a regular expression.
    totals = f"{key} >= 'G' AND ({key} LIKE '%otal%' OR {key} LIKE '%OTAL%') AND {key} SIMILAR TO '{TOTAL}'"
    for row, value in db.execute(
        f"SELECT _row, {key} FROM {table} WHERE {totals} ORDER BY 1 LIMIT 1"
    ).fetchall():
        # Among ids that are names, Total is one more name.
        coded = f"SELECT bool_and(regexp_matches({key}, '[0-9]')) FROM {table} WHERE NOT ({totals})"
        if db.execute(coded).fetchall() == [(True,)]:
            return (
                f"{origin}, row {row}: the {column} {value!r} looks like a total, not a record. "
                f"Delete the row, or give it another {column}."
            )
    if not scans.may_repeat(db, table, key):
        return None
    repeats = f"SELECT {key}, min(_row, 2) AS rows FROM {table} GROUP BY 1 HAVING count(*) > 1"
    for value, (first, second) in db.execute(f"{repeats} ORDER BY rows[2] LIMIT 1").fetchall():
        return f"{origin}: rows {first} and {second} both have the {column} {value!r}. Each needs its own."
    return None
