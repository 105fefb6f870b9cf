"""The data that a benchmark is about: a name for each record, and the event in which it occurs."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa

from samewise.arrays import Ints
from samewise.database import Connection
from samewise.errors import InputError
from samewise.scoring.listings import Listing, header_among
from samewise.tables import Data, Source, find_tables, header_of, load_table

ROLES = ("ref_id", "record_id", "name", "event_id")


@dataclass(frozen=True)
class References:
    """Each record's name and event, numbered in sorted order; -1 if blank."""

    name: Ints
    event: Ints
    names: pa.Array


def main_table(data: Data) -> Source:
    """The table `references`, or else `records`, whatever other tables the data holds for a model."""
    words = data if isinstance(data, list | tuple) else []
    named = (
        list(data)
        if isinstance(data, Mapping)
        else [w.partition("=")[0] for w in map(str, words) if "=" in w]
    )
    with suppress(InputError):
        return find_tables(data, ["references"], [name for name in named if name != "references"])[
            "references"
        ]
    with suppress(InputError):
        return find_tables(data, ["records"], [name for name in named if name != "records"])["records"]
    return find_tables(data, ["references"])["references"]


def checked_roles(columns: Mapping[str, str] | None) -> Mapping[str, str]:
    """The `--column` choices of a command that runs no model, so that no other role can be meant."""
    for role in columns or {}:
        if role not in ROLES:
            raise InputError(f"--column has no role {role}. The roles are: {', '.join(ROLES)}.")
    return columns or {}


def load_references(db: Connection, source: Source, columns: Mapping[str, str]) -> tuple[Listing, References]:
    """Read the names and events. The id is `ref_id`, `record_id`, `id` or else the first column."""
    header = header_of(source)
    named = (
        columns.get("ref_id") or columns.get("record_id") or header_among(header, ["refid", "recordid", "id"])
    )
    headers = {role: columns[role] for role in ("name", "event_id") if role in columns} | {
        "id": named or header[0]
    }
    loaded = load_table(db, "records", source, ["id", "name"], ["event_id"], unique="id", headers=headers)
    records = Listing(db, "records", loaded.origin)
    db.execute(
        r"""UPDATE records SET name = nfc_normalize(trim(regexp_replace(name, '[\s\pZ]+', ' ', 'g')))
        WHERE NOT regexp_full_match(name, '[!-~]+( [!-~]+)*')"""
    )
    name, event = records.numbered("name"), records.numbered("event_id")
    names = records.values("name")
    for column in ("name", "event_id"):
        db.execute(f"DROP TABLE records_{column}; ALTER TABLE records DROP {column}")
    return records, References(name, event, names)
