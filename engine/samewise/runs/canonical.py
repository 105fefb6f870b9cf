"""entities.csv: one record to stand for each entity."""

import pyarrow as pa

from samewise.arrays import Floats
from samewise.database import quote_name, quote_text
from samewise.evidence.columns import to_arrow
from samewise.grounding import Facts
from samewise.inputs import loaded_name
from samewise.language.syntax import Entity, Table

OWN_COLUMNS = ("entity_id", "size", "confidence", "table")


def entity_table(facts: Facts, entity: Entity, clusters: pa.Table, confidences: Floats) -> pa.Table:
    """The most doubtful entities come first. `confidences` has a number for each row of `clusters`.

    An entity's canonical record is the one whose values are commonest in it, and of several the first.
    """
    db, linked = facts.store.db, "table" in clusters.column_names
    members = clusters.rename_columns(["id", "entity_id", *["t"] * linked])
    db.register("members", members.append_column("confidence", to_arrow(confidences.round(3))))
    headers: dict[str, str] = {}
    parts = []
    for name, key in entity.records:
        table = facts.program.predicates[name]
        assert isinstance(table, Table)
        if facts.atoms(name).size:
            filled = facts.store.row(f"SELECT count(COLUMNS(*)) FROM {facts.atoms(name)}")
            cells = [
                f"r.{quote_name(c)} AS {headers.setdefault(c, f'v{len(headers)}')}"
                for c, count in zip(table.columns, filled, strict=True)
                if count and c != key
            ]
            parts.append(
                f"SELECT {', '.join(['m.*', *cells])} FROM {quote_name(loaded_name(name))} r "
                f"JOIN members m ON m.id = r.{quote_name(key)}" + f" AND m.t = {quote_text(name)}" * linked
            )
    values = list(headers.values())
    db.execute(f"CREATE OR REPLACE TABLE described AS {' UNION ALL BY NAME '.join(parts) or 'FROM members'}")
    tallies = "".join(
        f" LEFT JOIN (SELECT entity_id, {v}, count(*) AS n{v} FROM described GROUP BY ALL) "
        f"USING (entity_id, {v})"
        for v in values
    )
    votes = " + ".join(["0", *(f"coalesce(n{v}, 0)" for v in values)])
    order = ", ".join([f"-({votes})", *["t"] * linked, "try_cast(id AS DOUBLE)", "id", *values])
    names = [clusters.column_names[0], *headers]
    shown = [
        f"{column} AS {quote_name(f'record_{name}' if name.lower() in OWN_COLUMNS else name)}"
        for column, name in zip(["id", *values], names, strict=True)
    ]
    return db.sql(
        f"""SELECT entity_id, size, confidence, {", ".join(['t AS "table"'] * linked + shown)}
        FROM (
            SELECT unnest(arg_min(struct_pack(*COLUMNS('^[^n]')), row({order})))
            FROM described{tallies} GROUP BY described.entity_id
        ) JOIN (SELECT entity_id, count(*) AS size FROM members GROUP BY ALL) USING (entity_id)
        ORDER BY 3, 1"""
    ).to_arrow_table()
