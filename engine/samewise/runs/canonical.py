"""entities.csv: one record to stand for each entity."""

import numpy as np
import pyarrow as pa

from samewise.arrays import Floats
from samewise.database import JOINS_AT_ONCE, quote_name, quote_text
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
    members = members.append_column("confidence", to_arrow(confidences.round(3)))
    # A record's rank starts as its row, and each vote for its values moves it ahead of all rows.
    db.register("members", members.append_column("rank", to_arrow(np.arange(len(members)))))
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
    for first in range(0, len(values), JOINS_AT_ONCE):
        some = values[first : first + JOINS_AT_ONCE]
        tallies = "".join(
            f" LEFT JOIN (SELECT entity_id, {v}, count(*) AS n{v} FROM described GROUP BY ALL "
            f"HAVING count(*) > 1) USING (entity_id, {v})"
            for v in some
        )
        votes = " + ".join(f"coalesce(n{v}, ({v} IS NOT NULL)::BIGINT)" for v in some)
        db.execute(
            "CREATE OR REPLACE TABLE described AS "
            f"SELECT described.* REPLACE (rank - ({votes}) * {len(members)} AS rank) FROM described{tallies}"
        )
    names = [clusters.column_names[0], *headers]
    shown = [
        f"{column} AS {quote_name(f'record_{name}' if name.lower() in OWN_COLUMNS else name)}"
        for column, name in zip(["id", *values], names, strict=True)
    ]
    entities = db.sql(
        f"""SELECT entity_id, size, confidence, {", ".join(['t AS "table"'] * linked + shown)}
        FROM described
        JOIN (SELECT entity_id, min(rank) AS rank FROM described GROUP BY ALL) USING (entity_id, rank)
        JOIN (SELECT entity_id, count(*) AS size FROM members GROUP BY ALL) USING (entity_id)
        QUALIFY row_number() OVER (PARTITION BY entity_id ORDER BY {", ".join(["id", *values])}) = 1
        ORDER BY 3, 1"""
    ).to_arrow_table()
    db.execute("DROP TABLE described")
    db.unregister("members")
    return entities
