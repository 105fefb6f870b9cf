"""The first entity's records as an oracle sees them."""

from collections.abc import Mapping

from samewise.database import Connection, quote_name, quote_text
from samewise.grounding.facts import TABLE_MARK, is_linked
from samewise.inputs import declared_tables, loaded_name
from samewise.language.syntax import Entity, Program, Table
from samewise.oracles.questions import Records

MOST_SHOWN = 12


def records_of(db: Connection, program: Program, loaded: Mapping[str, str]) -> Records:
    """In the order of their nodes. `loaded` has the tables that `db` holds."""
    entity = next(p for p in program.predicates.values() if isinstance(p, Entity))
    tables = {table.name: table for table in declared_tables(program) if table.name in loaded}
    linked = is_linked(entity)
    listings = (
        f"SELECT * EXCLUDE (_row), {quote_text(f'{name}:' * linked)} || {quote_name(key)} AS _id, "
        f"{quote_text((name + TABLE_MARK) * linked)} || {quote_name(key)} AS _key, "
        f"{quote_text(name)} AS _table FROM {quote_name(loaded[name])} WHERE {quote_name(key)} IS NOT NULL"
        for name, key in entity.records
        if name in loaded
    )
    rows = db.sql(
        f"SELECT DISTINCT ON (_key) * FROM ({' UNION ALL BY NAME '.join(listings)}) ORDER BY _key, COLUMNS(*)"
    ).to_arrow_table()
    cells = rows.drop_columns(["_id", "_key", "_table"])

    def context(record: int) -> dict[str, str]:
        table = tables[rows["_table"][record].as_py()]
        strangers = [other for other in tables.values() if other.name not in dict(entity.records)]
        return _context(db, table, strangers, cells.slice(record, 1).to_pylist()[0])

    return Records(rows["_id"].to_pylist(), cells, context, linked)


def _context(db: Connection, table: Table, others: list[Table], cells: Mapping[str, str]) -> dict[str, str]:
    """The rows of other tables that name the record or that it names, and the records that name them too."""

    def listed(source: Table, shown: str, test: str) -> str:
        cell = quote_name(shown)
        found = f"SELECT DISTINCT {cell} FROM {quote_name(loaded_name(source.name))} WHERE {test}"
        texts = db.execute(f"{found} AND {cell} IS NOT NULL ORDER BY 1 LIMIT {MOST_SHOWN + 1}").fetchall()
        return "; ".join([text for (text,) in texts[:MOST_SHOWN]] + ["..."] * (len(texts) > MOST_SHOWN))

    key, lines = table.columns[0], {}
    references = [
        c for c in table.columns if c.lower().endswith("_id") or c in (o.columns[0] for o in others)
    ]
    label = next((column for column in table.columns[1:] if column not in references), key)
    for column in filter(cells.get, dict.fromkeys([key, *references])):
        test = f"{quote_name(column)} = {quote_text(cells[column])}"
        for other in others:
            for shown in other.columns if column in other.columns else ():
                if shown != column:
                    lines[f"{other.name}: {shown}"] = listed(other, shown, test)
        if column != key:
            lines[f"same {column}"] = listed(
                table, label, f"{test} AND {quote_name(key)} != {quote_text(cells[key])}"
            )
    return lines
