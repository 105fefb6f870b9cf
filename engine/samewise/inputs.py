"""Finding and loading the tables that a model declares."""

from collections.abc import Mapping
from fnmatch import fnmatchcase

from samewise.database import Connection, limit_tables, quote_name
from samewise.errors import InputError, did_you_mean
from samewise.language.syntax import Entity, Program, Table
from samewise.memory import Memory
from samewise.progress import log
from samewise.tables import Data, Source, find_tables, header_of, load_table, origin_of

ROW_BYTES, TEXT_BYTES = 60, 1.5
"""What is held for each row of the input, and for each byte of its text, at the worst moment of a run."""


def declared_tables(program: Program) -> list[Table]:
    return [predicate for predicate in program.predicates.values() if isinstance(predicate, Table)]


def sources_of(program: Program, data: Data) -> dict[str, Source]:
    tables = declared_tables(program)
    if not tables:
        raise InputError("The model declares no table. Run a plain PSL program with samewise infer.")
    return find_tables(
        data, [t.name for t in tables if not t.optional], [t.name for t in tables if t.optional]
    )


def loaded_name(table: str) -> str:
    """The DuckDB table that holds a declared table as text."""
    return f"input_{table}"


def load_tables(
    db: Connection, program: Program, sources: Mapping[str, Source], columns: Mapping[str, str]
) -> dict[str, str]:
    """`columns` maps a role, or `table.role`, to the header that holds it."""
    tables = [table for table in declared_tables(program) if table.name in sources]
    roles = [f"{prefix}{column}" for t in tables for column in t.columns for prefix in ("", f"{t.name}.")]
    given = {role.casefold(): header for role, header in columns.items()}
    if unknown := given.keys() - {role.casefold() for role in roles}:
        role = min(unknown)
        known = ", ".join(dict.fromkeys(column for table in tables for column in table.columns))
        raise InputError(f"--column {role}: the model reads only {known}.{did_you_mean(role, roles)}")
    ids = {record for p in program.predicates.values() if isinstance(p, Entity) for record in p.records}
    for table in tables:
        headers = {
            column: given[role.casefold()]
            for column in table.columns
            for role in (column, f"{table.name}.{column}")
            if role.casefold() in given
        }
        if table.aliases:
            headers = _by_alias(table, sources[table.name], headers)
        load_table(
            db,
            loaded_name(table.name),
            sources[table.name],
            [column for column in table.columns if column not in table.optional_columns],
            [column for column in table.columns if column in table.optional_columns],
            unique=table.columns[0] if (table.name, table.columns[0]) in ids else None,
            headers=headers,
        )
    return {table.name: loaded_name(table.name) for table in tables}


def reserve_for(db: Connection, tables: Mapping[str, str], memory: Memory) -> None:
    if memory.limit is not None:
        for name, loaded in tables.items():
            sizes = f"SELECT count(*), sum(strlen(COLUMNS(* EXCLUDE (_row)))) FROM {quote_name(loaded)}"
            ((rows, *texts),) = db.execute(sizes).fetchall()
            size = ROW_BYTES * rows + TEXT_BYTES * sum(filter(None, texts))
            memory.reserve(loaded, size, f"The {rows:,} rows of the table {name}")
        limit_tables(db, memory.tables)


def _by_alias(table: Table, source: Source, given: Mapping[str, str]) -> dict[str, str]:
    """Each column's header. A header serves one column: given names go first, and patterns last."""
    header, origin = header_of(source), origin_of(source, table.name)
    free, found = [h for h in header if _letters(h) not in map(_letters, given.values())], dict(given)
    wishes = [(column, column) for column in table.columns]
    wishes += [(column, alias) for column, aliases in table.aliases.items() for alias in aliases]
    notes = []
    for column, alias in sorted(wishes, key=lambda wish: "*" in wish[1]):
        pattern = "*".join(map(_letters, alias.split("*")))
        if column not in found and (fits := [h for h in free if fnmatchcase(_letters(h), pattern)]):
            found[column] = fits[0]
            free.remove(fits[0])
            if "*" in alias:
                notes.append(f"{fits[0]} is read as {column}")
    required = set(table.columns) - table.optional_columns
    if len(table.columns) > 1 and found.keys() == required == {table.columns[0]}:
        raise InputError(
            f"{origin} has none of the columns {', '.join(table.columns[1:])}. Its columns are: "
            f"{', '.join(header[:60])}. Name those to use with --column ROLE=HEADER."
        )
    if free:
        notes.append(f"{', '.join(free[:20])} {'are' if len(free) > 1 else 'is'} not read")
    if notes and found.keys() >= required:
        log.warning(f"In {origin}, {'; '.join(notes)}. --column ROLE=HEADER changes that.")
    return found


def _letters(header: str) -> str:
    return "".join(filter(str.isalnum, header.casefold()))
