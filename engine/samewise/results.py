"""A run's records, clusters and solved values, as tables in the user's own ids."""

import numpy as np
import pyarrow as pa

from samewise.arrays import Floats, Ints
from samewise.database import quote_name, quote_text
from samewise.evidence.columns import to_arrow, to_numpy
from samewise.grounding import Grounding
from samewise.grounding.facts import TABLE_MARK, Facts, is_linked
from samewise.inputs import loaded_name
from samewise.language.syntax import Entity, Unknown


def record_ids(facts: Facts, entity: Entity) -> list[pa.Array]:
    """The ids of an entity's records in the order of their nodes, and with linked tables their tables."""
    records = facts.symbols.decoding(str(facts.groups[entity.name].members), ["t.c0", "t.c0"], [True, False])
    chosen = ", ".join(_id_and_table("c0")) if is_linked(entity) else "c0"
    found = facts.store.db.sql(f"SELECT {chosen} FROM ({records}) ORDER BY c1").to_arrow_table()
    return [column.combine_chunks() for column in found.columns]


def record_names(facts: Facts, entity: Entity) -> list[str]:
    """What users call an entity's records, in the order of their nodes: the id, or if linked `table:id`."""
    ids, *tables = (column.to_pylist() for column in record_ids(facts, entity))
    return list(map("{}:{}".format, *tables, ids, strict=True) if tables else ids)


def described(facts: Facts, node: int) -> str:
    """A record's id and values, on one line."""
    record, cells = cells_of(facts, node)
    return " ".join(f"{record}: {', '.join(cells.values())}".split())[:100]


def label_of(facts: Facts, node: int) -> str:
    """A record's id and first value."""
    record, cells = cells_of(facts, node)
    return f"{record} ({next(iter(cells.values()))[:40]})" if cells else record


def cells_of(facts: Facts, node: int) -> tuple[str, dict[str, str]]:
    """A record's id, and its other filled cells by column."""
    entity = next(entity for entity in facts.entities if node < facts.groups[entity.name].span.stop)
    record = facts.record_id(node)
    table, _, key = record.partition(":") if is_linked(entity) else (entity.records[0][0], "", record)
    column = quote_name(dict(entity.records)[table])
    rows = (
        facts.store.db.sql(
            f"SELECT * EXCLUDE ({column}) FROM {quote_name(loaded_name(table))} "
            f"WHERE {column} = {quote_text(key)} ORDER BY ALL LIMIT 1"
        )
        .to_arrow_table()
        .to_pylist()
    )
    return record, {name: cell for row in rows for name, cell in row.items() if cell and name != "_row"}


def cluster_table(facts: Facts, entity: Entity, labels: Ints) -> tuple[pa.Table, Ints]:
    """Each record's id and entity, and each row's node. Entities are numbered in the order of their rows."""
    groups = facts.groups[entity.name]
    records = facts.symbols.decoding(str(groups.members), ["t.c0", "t.c0"], [True, False])
    key, *table = _id_and_table("c0") if is_linked(entity) else ["c0"]
    order = ", ".join([*table, f"try_cast({key} AS DOUBLE)", key])
    found = facts.store.db.sql(f"SELECT {', '.join([key, 'c1', *table])} FROM ({records}) ORDER BY {order}")
    ids, codes, *tables = found.to_arrow_table().columns
    nodes = groups.nodes(to_numpy(codes.combine_chunks()))
    numbers = to_numpy(to_arrow(labels[nodes]).dictionary_encode().indices).astype(np.int64) + 1
    names = {column for _, column in entity.records} - {"entity_id", "table"}
    header = [names.pop() if len(names) == 1 else "record_id", "entity_id", *["table"] * len(tables)]
    return pa.Table.from_arrays([ids, to_arrow(numbers), *tables], header), nodes


def value_table(grounding: Grounding, solved: Floats, predicate: Unknown) -> pa.Table:
    """The solved values. For an entity they are between groups, each named by its first record."""
    facts, arity = grounding.facts, len(predicate.types)
    own = [f"c{i}" for i in range(arity)]
    chosen = [f"{column} AS {quote_name(chr(ord('a') + i))}" for i, column in enumerate(own)]
    chosen += [f"round(c{arity}, 4) AS value", f"{facts.pass_number} AS pass"]
    if isinstance(predicate, Entity) and is_linked(predicate):
        (a, a_table), (b, b_table) = map(_id_and_table, own)
        chosen = [f"{a} AS a", f"{b} AS b", *chosen[2:], f"{a_table} AS a_table", f"{b_table} AS b_table"]
    values = grounding.results(predicate.name, solved)
    sql = f"SELECT {', '.join(chosen)} FROM ({values}) ORDER BY {', '.join(own)}"
    return facts.store.db.sql(sql).to_arrow_table()


def _id_and_table(column: str) -> tuple[str, str]:
    mark = f"strpos({column}, {quote_text(TABLE_MARK)})"
    return f"substr({column}, {mark} + 1)", f"left({column}, {mark} - 1)"
