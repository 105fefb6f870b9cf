"""Truth files: a label for all or some of the records, a list of matches, or pairs that were judged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from samewise.arrays import Bools, Ints
from samewise.database import Connection, connect
from samewise.errors import InputError
from samewise.progress import log
from samewise.scoring.listings import Listing, header_among, load_labels, positions_shared
from samewise.scoring.quality import ratio, renumbered, with_f1
from samewise.tables import Source, header_of, load_table, origin_of

SIDES = (("a", "b"), ("1", "2"), ("l", "r"), ("left", "right"), ("ltable", "rtable"), ("x", "y"))
VERDICT_HEADERS = ("answer", "label", "match", "ismatch", "same", "gold", "clericalmatchscore")
VERDICTS = {
    **dict.fromkeys(["same", "match", "yes", "true", "1", "1.0"], 1),
    **dict.fromkeys(["different", "distinct", "no", "false", "0", "0.0"], 0),
    "unsure": -1,
}


@dataclass(frozen=True)
class Entities:
    """The true entity of each record, numbered from 0 with no gaps; -1 if it is unlabelled."""

    of_record: Ints
    ids: pa.Array
    """Each entity's label in the truth file."""


@dataclass(frozen=True)
class JudgedPairs:
    """Verdicts on some pairs, which leave all others unknown. A position is -1 if the record is absent."""

    first: Ints
    second: Ints
    same: Bools
    origin: str

    def score(self, clusters: Ints, origin: str) -> dict[str, float]:
        """The pairwise scores over these pairs alone. A record with no cluster is alone."""
        ends = np.append(clusters, -1)[np.stack([self.first, self.second])]
        if missing := int(np.sum((ends < 0).any(axis=0))):
            log.warning(f"{origin} lacks a record of {missing:,} judged pairs. Those count as not matched.")
        together = (ends[0] == ends[1]) & (ends[0] >= 0)
        found = np.sum(together & self.same)
        scores = with_f1("pairwise", ratio(found, together.sum()), ratio(found, self.same.sum()))
        return {"judged_pairs": len(together), "missing": missing} | {k: float(v) for k, v in scores.items()}


def read_truth(
    source: Source, ids: pa.Array | Sequence[str], tables: pa.Array | Sequence[str] | None = None
) -> Ints:
    """The true entity of each id, numbered from 0; -1 if it is unlabelled. Linked ids need their `tables`."""
    columns = {"id": ids} | ({} if tables is None else {"table": tables})
    with connect() as db:
        load_table(db, "records", pa.table(columns), list(columns))
        return as_entities(
            load_truth(source, Listing(db, "records", "the data", tables is not None))
        ).of_record


def load_truth(source: Source, records: Listing, *, keep_absent: bool = False) -> Entities | JudgedPairs:
    """Line the truth up with `records`. Labelled records that those lack are appended, or else left out."""
    pair = _pair_headers(source)
    if pair is None:
        labels = load_labels(records.db, "truth", source, alternative=" (or, for pairs, a and b)")
    else:
        labels, verdicts = _load_pairs(records.db, source, pair)
        if "answer" in pair:
            if (verdicts < 0).all():
                raise InputError(f"{labels.origin} has no verdict of same or different.")
            first, second = positions_shared(labels, records).reshape(2, -1)[:, verdicts >= 0]
            return JudgedPairs(first, second, verdicts[verdicts >= 0] == 1, labels.origin)
        labels = _close_matches(labels, records)
    numbers, positions = labels.numbered("label"), positions_shared(labels, records)
    of_record = np.full(len(records), -1, np.int32)
    of_record[positions[positions >= 0]] = numbers[positions >= 0]
    absent = numbers[(positions < 0) & (numbers >= 0)]
    ids = labels.values("label")
    records.db.execute("DROP TABLE truth; DROP TABLE truth_label")
    if not (of_record >= 0).any():
        raise InputError(f"{labels.origin} labels no record of {records.origin}.")
    if keep_absent or not len(absent):
        return Entities(np.append(of_record, absent), ids)
    log.warning(
        f"{labels.origin} labels {len(absent):,} records that are not in {records.origin}. They are left out."
    )
    return Entities(renumbered(of_record), ids.take(np.unique(of_record[of_record >= 0])))


def as_entities(truth: Entities | JudgedPairs) -> Entities:
    if isinstance(truth, JudgedPairs):
        raise InputError(
            f"{truth.origin} judges only some pairs, so it does not say what the entities are. "
            "Give an entity_id for each labelled record, or a list of all the matches."
        )
    return truth


def _pair_headers(source: Source) -> dict[str, str] | None:
    """The columns of a file of pairs, whose ids are in headers such as `a,b`, `id1,id2` or `id_l,id_r`."""
    header = header_of(source)
    words = {
        column: re.findall(r"[a-z]+|\d+", re.sub("(?<=[a-z])(?=[A-Z])", " ", column).lower())
        for column in header
    }
    found: dict[str, str] = {}
    unpaired = set(header)
    for a in header:
        for left, right in SIDES:
            twin = [right if word == left else word for word in words[a]]
            if b := next((column for column in header if column != a and words[column] == twin), None):
                role = "table" if {"table", "dataset"} & set(twin) else "id"
                found = {f"{role}_a": a, f"{role}_b": b} | found
                unpaired -= {a, b}
    if "id_a" not in found or header_among(header, ["entityid", "clusterid"]):
        return None
    extras = {"answer": header_among(header, VERDICT_HEADERS), "c": header_among(header, ["c"])}
    if not extras["answer"] and (unknown := sorted(filter(None, unpaired))):
        raise InputError(
            f"{origin_of(source, 'truth')} has pairs and the column {unknown[0]}. "
            "If that holds verdicts, call it answer. If every pair is a match, remove it."
        )
    return found | {role: column for role, column in extras.items() if column}


def _load_pairs(db: Connection, source: Source, headers: dict[str, str]) -> tuple[Listing, Ints]:
    """All the first records and then all the second ones, and each distinct pair's value in `VERDICTS`."""
    origin = load_table(db, "pairs", source, list(headers), headers=headers).origin
    linked = "table_a" in headers
    table_a, table_b = ("table_a", "table_b") if linked else ("''", "''")
    a, b = f"{{'id': id_a, 'table': {table_a}}}", f"{{'id': id_b, 'table': {table_b}}}"
    answer = "coalesce(lower(trim(answer)), 'unsure')" if "answer" in headers else "'same'"
    db.execute(
        f"""CREATE TABLE judged AS
        SELECT least({a}, {b}) AS a, greatest({a}, {b}) AS b, {answer} AS answer, min(_row) AS _row
        FROM pairs WHERE {"c IS NULL" if "c" in headers else "true"} GROUP BY ALL ORDER BY a, b"""
    )
    for blank in db.execute("SELECT _row FROM judged WHERE b.id IS NULL OR a.id IS NULL LIMIT 1").fetchall():
        raise InputError(f"{origin}, row {blank[0]}: a pair needs two ids.")
    for word, row in db.execute("SELECT answer, min(_row) FROM judged GROUP BY 1 ORDER BY 2").fetchall():
        if word not in VERDICTS:
            raise InputError(f"{origin}, row {row}: {word!r} is no verdict. Write same, different or unsure.")
    verdict = (
        "CASE answer " + " ".join(f"WHEN '{word}' THEN {value}" for word, value in VERDICTS.items()) + " END"
    )
    db.execute(
        f"""CREATE OR REPLACE TABLE pairs AS
        SELECT a, b, max({verdict}) AS verdict, bool_or({verdict} = 0) AS denied,
            min(_row) AS _row, max(_row) AS last
        FROM judged WHERE a != b GROUP BY ALL ORDER BY a, b;
        CREATE TABLE ends AS
        SELECT a.id, a."table", _row FROM pairs UNION ALL SELECT b.id, b."table", _row FROM pairs"""
    )
    for first, last in db.execute(
        "SELECT _row, last FROM pairs WHERE denied AND verdict = 1 LIMIT 1"
    ).fetchall():
        raise InputError(f"{origin}: rows {first} and {last} give one pair opposite verdicts.")
    verdicts = db.execute("SELECT verdict FROM pairs").fetchnumpy()["verdict"]
    return Listing(db, "ends", origin, linked), np.asarray(verdicts)


def _close_matches(ends: Listing, records: Listing) -> Listing:
    """Label each record by the least id that a chain of matches leads to. A record in no match is alone."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    db, linked = ends.db, ends.linked and records.linked
    positions_shared(ends, records)
    key = """"table" || ':' || id""" if linked else "id"
    side = '"table"' if linked else "NULL"
    db.execute(f"ALTER TABLE ends ADD COLUMN key VARCHAR; UPDATE ends SET key = {key}")
    nodes = ends.numbered("key")
    count = int(nodes.max()) + 1
    edges = coo_array((np.ones(len(nodes) // 2), tuple(nodes.reshape(2, -1))), (count, count))
    db.register(
        "components", {"number": np.arange(count), "part": connected_components(edges, directed=False)[1]}
    )
    db.execute(
        f"""CREATE TABLE truth AS
        SELECT DISTINCT id, {side} AS "table", 0 AS _row, min(key) OVER (PARTITION BY part) AS label
        FROM ends JOIN ends_key ON key = value JOIN components USING (number)
        UNION ALL SELECT id, {side}, 0, {key}
        FROM {records.name} a ANTI JOIN ends b ON {ends.matches(records)}"""
    )
    return Listing(db, "truth", ends.origin, linked)
