"""Files that list records, loaded into DuckDB and lined up with each other by id."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from samewise.arrays import Ints
from samewise.database import Connection
from samewise.errors import InputError
from samewise.progress import log
from samewise.tables import Source, header_of, load_table, origin_of

LABEL_HEADERS = (
    "entityid",
    "clusterid",
    "cluster",
    "entity",
    "personid",
    "person",
    "groupid",
    "group",
    "label",
)


@dataclass(frozen=True)
class Listing:
    """A DuckDB table with `id`, `table` and `_row`. A record's position is its `rowid`."""

    db: Connection
    name: str
    origin: str
    linked: bool = False
    """Whether the file says which table each record is from."""

    def __len__(self) -> int:
        return int(self.db.execute(f"SELECT count(*) FROM {self.name}").fetchall()[0][0])

    def numbered(self, column: str) -> Ints:
        """Each row's value, as its rank among the distinct values; -1 if blank.

        The values go to the table `NAME_COLUMN(number, value)`.
        """
        values = f"{self.name}_{column}"
        self.db.execute(
            f"""CREATE OR REPLACE TABLE {values} AS
            SELECT (row_number() OVER (ORDER BY value) - 1)::INTEGER AS number, value
            FROM (SELECT DISTINCT {column} AS value FROM {self.name} WHERE {column} IS NOT NULL)
            ORDER BY number"""
        )
        return self._per_row(f"SELECT a.rowid, number FROM {self.name} a JOIN {values} ON a.{column} = value")

    def values(self, column: str) -> pa.Array:
        """The distinct values, in the order in which they were `numbered`."""
        return (
            self.db.sql(f"SELECT value FROM {self.name}_{column}").to_arrow_table()["value"].combine_chunks()
        )

    def positions_in(self, records: Listing) -> Ints:
        """Where each row's record is in `records`; -1 if it is not there."""
        if self.linked != records.linked:
            linked, plain = (self, records) if self.linked else (records, self)
            if repeat := linked.repeat("id"):
                raise InputError(
                    f"{plain.origin} does not say which table each record is from, and in {linked.origin} "
                    f"the id {repeat[0]!r} is in several tables. Add a table column."
                )
        beside = f"{self.name} a POSITIONAL JOIN {records.name} b"
        if not self.db.execute(
            f"FROM {beside} WHERE ({self.matches(records)}) IS NOT TRUE LIMIT 1"
        ).fetchall():
            return np.arange(len(self), dtype=np.int32)  # Files often list the records in one order.
        return self._per_row(
            f"SELECT a.rowid, b.rowid FROM {self.name} a JOIN {records.name} b ON {self.matches(records)}"
        )

    def matches(self, other: Listing) -> str:
        """The SQL test that rows `a` and `b` are one record."""
        return "a.id = b.id" + (' AND a."table" = b."table"' if self.linked and other.linked else "")

    def repeat(self, key: str) -> tuple[str, int, int] | None:
        """An id whose `key` is on two rows, and those rows."""
        return self.db.execute(
            f"""SELECT min(id), min(_row), max(_row) FROM {self.name}
            GROUP BY {key} HAVING count(*) > 1 ORDER BY 2 LIMIT 1"""
        ).fetchone()

    def _per_row(self, query: str) -> Ints:
        rows, values = self.db.sql(query).fetchnumpy().values()
        result = np.full(len(self), -1, np.int32)
        result[rows] = values
        return result


def plain(header: str) -> str:
    """A header without its letter case, spaces and punctuation."""
    return re.sub(r"[\W_]", "", header.casefold())


def header_among(header: Sequence[str], wanted: Sequence[str]) -> str | None:
    return next((column for name in wanted for column in header if plain(column) == name), None)


def load_labels(
    db: Connection, name: str, source: Source, ids_like: Sequence[str] = (), alternative: str = ""
) -> Listing:
    """Load a file that gives records a `label`: clusters, or the truth.

    The id is the first column. If the label comes before it, as some tools write it, then a column that is
    also in `ids_like` is preferred. `alternative` goes into the message for a file of another shape.
    """
    header = header_of(source)
    side = header_among(header, ["table"])
    rest = [column for column in header if column != side]
    label = header_among(rest, LABEL_HEADERS)
    if label is None or len(rest) < 2:
        origin = origin_of(source, name)
        raise InputError(
            f"{origin} needs a record id column and entity_id{alternative}, but has {', '.join(header)}."
        )
    others = sorted((c for c in rest if c != label), key=lambda c: plain(c) in ("path", "placed"))
    shared = header_among(others, [plain(column) for column in ids_like]) if rest[0] == label else None
    headers = {"id": shared or others[0], "label": label} | ({"table": side} if side else {})
    loaded = load_table(db, name, source, list(headers), unique=None if side else "id", headers=headers)
    listing = Listing(db, name, loaded.origin, linked=side is not None)
    if side and (repeat := listing.repeat('"table", id')):
        record, first, last = repeat
        raise InputError(f"{listing.origin} lists the record {record!r} twice, in rows {first} and {last}.")
    return listing


def cluster_of_each(records: Listing, clusters: Listing, count: int) -> Ints:
    """The cluster of each of `count` records, the first of which are `records`; -1 if it has none."""
    numbers = clusters.numbered("label")
    positions = np.arange(len(numbers)) if clusters is records else positions_shared(clusters, records)
    result = np.full(count, -1, np.int32)
    result[positions[positions >= 0]] = numbers[positions >= 0]
    return result


def positions_shared(listing: Listing, records: Listing) -> Ints:
    """Like `positions_in`, but two files with no record in common are a mistake."""
    positions = listing.positions_in(records)
    if not (positions >= 0).any():
        raise InputError(
            f"{listing.origin} and {records.origin} have no record in common: "
            f"the first has {_some_ids(listing)}, and the second has {_some_ids(records)}."
        )
    return positions


def count_missing(clusters: Ints, truth: Ints, origin: str) -> int:
    """How many labelled records have no cluster, with a note if any."""
    missing = int(np.sum((clusters < 0) & (truth >= 0)))
    if missing:
        log.warning(
            f"{origin} has no cluster for {missing:,} of the {np.sum(truth >= 0):,} labelled records. "
            "Each is scored as a cluster of its own."
        )
    return missing


def _some_ids(listing: Listing) -> str:
    rows = listing.db.execute(f"SELECT id FROM {listing.name} ORDER BY _row LIMIT 3").fetchall()
    return "ids such as " + ", ".join(repr(row[0]) for row in rows) if rows else "no rows"
