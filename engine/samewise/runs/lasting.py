"""Entity ids that carry over from an earlier run."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pyarrow as pa

from samewise.arrays import Ints
from samewise.database import Connection, connect
from samewise.errors import InputError
from samewise.evidence.columns import to_arrow, to_numpy
from samewise.progress import log
from samewise.runs.folder import read_run, suffix
from samewise.tables import header_of, load_table
from samewise.tables.sources import expanded

NOBODY = 0
"""No entity has this id."""


@dataclass(frozen=True)
class Earlier:
    """One entity predicate's clusters in an earlier run."""

    origin: Path
    clusters: pa.Table
    """The columns id, table and entity_id."""
    next_id: int
    """No run of the chain has used this id or a larger one."""


def read_earlier(folder: str | PathLike[str], entities: list[str]) -> dict[str, Earlier]:
    """The first entity follows the earlier first one whatever their names; the others go by name."""
    counts = read_run(folder)["entities"]
    first, found = next(iter(counts)), {}
    for entity in entities:
        name = first if entity == entities[0] and entity not in counts else entity
        if name in counts:
            path = expanded(folder) / f"clusters{suffix(name, first)}.csv"
            clusters = _read_clusters(path)
            largest = _column(clusters, "entity_id").max(initial=0)
            found[entity] = Earlier(path, clusters, max(counts[name]["next_id"], int(largest) + 1))
    return found


def _read_clusters(path: Path) -> pa.Table:
    with connect() as db:
        key = next((name for name in header_of(path) if name.lower() not in ("entity_id", "table")), "id")
        load_table(db, "earlier", path, ["id", "entity_id"], ["table"], headers={"id": key})
        faults = {
            "a row needs an id and an entity_id, which is a whole number from 1": (
                "id IS NULL OR NOT regexp_full_match(coalesce(entity_id, ''), '[1-9][0-9]{0,14}')"
            ),
            "the record is listed twice": (
                'true QUALIFY row_number() OVER (PARTITION BY id, "table" ORDER BY _row) > 1'
            ),
        }
        for cause, test in faults.items():
            for (row,) in db.execute(f"SELECT _row FROM earlier WHERE {test} ORDER BY 1 LIMIT 1").fetchall():
                raise InputError(f"{path}, row {row}: {cause}.")
        return db.sql('SELECT id, "table", entity_id::BIGINT AS entity_id FROM earlier').to_arrow_table()


def carried_over(db: Connection, clusters: pa.Table, earlier: Earlier) -> tuple[pa.Table, pa.Table, int]:
    """The clusters with lasting ids, the changes since the earlier run, and the next unused id.

    An earlier id is offered to the entity that has most of its records, and each entity takes the offer
    that covers most of its own. Ties go to the lower number. Any id that is not taken is retired.
    """
    numbers = _column(clusters, "entity_id")
    old, new, shared = _overlaps(db, clusters, earlier)
    best_first = np.lexsort([new, old, -shared])
    offers = best_first[np.sort(np.unique(old[best_first], return_index=True)[1])]
    taken = offers[np.unique(new[offers], return_index=True)[1]]
    ids = np.full(numbers.max(initial=0) + 1, NOBODY)
    ids[new[taken]] = old[taken]
    fresh = np.flatnonzero(ids == NOBODY)[1:]
    ids[fresh] = earlier.next_id + np.arange(len(fresh))
    changes = _changes(db, old, ids[new], shared, _column(earlier.clusters, "entity_id"), ids[numbers])
    return clusters.set_column(1, "entity_id", to_arrow(ids[numbers])), changes, earlier.next_id + len(fresh)


def _overlaps(db: Connection, clusters: pa.Table, earlier: Earlier) -> list[Ints]:
    """Each earlier id and new number that share records, and how many."""
    linked = "table" in clusters.column_names
    if len(earlier.clusters) and linked == bool(earlier.clusters["table"].null_count):
        raise InputError(f"{earlier.origin} cannot be carried over: only one of the two runs links tables.")
    db.register("old", earlier.clusters)
    db.register("new", clusters.rename_columns(["id", "entity_id", *["table"] * linked]))
    keys = 'id, "table"' if linked else "id"
    found = db.execute(
        f"SELECT old.entity_id AS a, new.entity_id AS b, count(*) "
        f"FROM old JOIN new USING ({keys}) GROUP BY ALL"
    ).fetchnumpy()
    overlaps: list[Ints] = [np.asarray(column, np.int64) for column in found.values()]
    if not len(overlaps[0]):
        log.warning(f"{earlier.origin} shares no record with this run, so every entity has a new id.")
    return overlaps


def _changes(db: Connection, old: Ints, new: Ints, shared: Ints, before: Ints, after: Ints) -> pa.Table:
    db.register("overlap", {"previous_id": old, "entity_id": new, "records": shared})
    db.register("before", {"previous_id": before})
    db.register("after", {"entity_id": after})
    return (
        db.sql(
            """SELECT 'merge' AS change, * FROM overlap QUALIFY count(*) OVER (PARTITION BY entity_id) > 1
        UNION ALL SELECT 'split', * FROM overlap QUALIFY count(*) OVER (PARTITION BY previous_id) > 1
        UNION ALL SELECT 'new', NULL, entity_id, count(*)
            FROM after ANTI JOIN overlap USING (entity_id) GROUP BY entity_id
        UNION ALL SELECT 'gone', previous_id, NULL, count(*)
            FROM before ANTI JOIN overlap USING (previous_id) GROUP BY previous_id"""
        )
        .order("change, CASE change WHEN 'merge' THEN entity_id END, previous_id, entity_id")
        .to_arrow_table()
    )


def count_changes(changes: pa.Table) -> dict[str, int]:
    """How many entities are the result of a merge, were split, are new, or are gone."""
    kinds, old, new, _ = (column.to_pylist() for column in changes.columns)
    subjects = {"merge": new, "split": old, "new": new, "gone": old}
    return {
        name: len({entity for kind, entity in zip(kinds, entities, strict=True) if kind == name})
        for name, entities in subjects.items()
    }


def _column(table: pa.Table, name: str) -> Ints:
    return to_numpy(table[name].combine_chunks())
