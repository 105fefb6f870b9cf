"""A sample around one actor that keeps whole casts, so that the relations between references survive."""

from collections.abc import Mapping

from samewise.database import Connection
from samewise.errors import InputError
from samewise.progress import log
from samewise.tables import Source, load_table

SUGGESTIONS = 5
KEYS = {"references": "ref_id", "events": "event_id", "truth": "ref_id"}

# Where the truth is silent a name stands for a person, and a reference with no event is a cast of one.
CREDITS = r"""
    CREATE MACRO folded(name) AS trim(regexp_replace(lower(strip_accents(name)), '[\s.]+', ' ', 'g'));
    CREATE TABLE credits AS
    SELECT ref_id, name, event_id, entity_id,
        coalesce('e' || entity_id, 'n' || name) AS person, coalesce('e' || event_id, 'r' || ref_id) AS event
    FROM (SELECT ref_id, name, event_id FROM all_references)
    LEFT JOIN (SELECT ref_id, entity_id FROM all_truth) USING (ref_id);
    CREATE TABLE reached (person VARCHAR);
    CREATE TABLE taken (event VARCHAR);
    CREATE VIEW sampled AS FROM credits SEMI JOIN taken USING (event);
"""
NEXT_CASTS = """
    SELECT event, count(*) AS size, count(DISTINCT person) FILTER (person IN (FROM reached)) AS familiar
    FROM credits
    WHERE event IN (SELECT event FROM credits SEMI JOIN reached USING (person) EXCEPT FROM taken)
    GROUP BY event ORDER BY familiar DESC, size, event
"""


def sample_tables(
    db: Connection,
    sources: Mapping[str, Source],
    headers: Mapping[str, str],
    actor: str,
    hops: int,
    limit: int | None,
) -> list[str]:
    """Make the sample's tables in the database, and name them."""
    origin = _load(db, sources, headers)
    db.execute("INSERT INTO reached SELECT unnest(?)", [_people_called(db, actor, origin)])
    _take_casts(db, actor, hops, limit)
    for table in sources:
        key = KEYS[table]
        db.execute(f"""
            CREATE TABLE "{table}" AS SELECT * EXCLUDE (_row) FROM all_{table} SEMI JOIN sampled USING ({key})
            ORDER BY length({key}), {key}
        """)
    return list(sources)


def _load(db: Connection, sources: Mapping[str, Source], headers: Mapping[str, str]) -> str:
    """Make `credits` and a table `all_NAME` for each source. Returns what messages call the references."""
    log.info("reading the tables")
    columns = {
        "references": ["ref_id", "name", "event_id"],
        "events": ["event_id"],
        "truth": ["ref_id", "entity_id"],
    }
    db.execute("CREATE TABLE all_truth (ref_id VARCHAR, entity_id VARCHAR)")
    loaded = [
        load_table(
            db, f"all_{table}", source, columns[table], unique=KEYS[table], headers=headers, others=True
        )
        for table, source in sources.items()
    ]
    db.execute(CREDITS)
    return loaded[0].origin


def _people_called(db: Connection, actor: str, origin: str) -> list[str]:
    """The person meant: by entity id, by name, or by name without regard to case, accents and full stops."""
    surname, comma, given = actor.partition(",")
    natural = f"{given} {surname}" if comma else actor
    alike = "name IN (SELECT name FROM (SELECT DISTINCT name FROM credits) WHERE folded(name) = folded(?))"
    for test, word in [("name = ?", actor), ("entity_id = ?", actor), (alike, actor), (alike, natural)]:
        bearers = f"SELECT person, any_value(entity_id), count(*) FROM credits WHERE {test} GROUP BY 1"
        if people := db.execute(f"{bearers} ORDER BY 3 DESC, 1", [word]).fetchall():
            break
    else:
        raise InputError(f"{origin} has nobody called {actor!r}.{_suggestions(db, natural)}")
    entities = [(person, entity, count) for person, entity, count in people if entity is not None]
    if len(entities) > 1:
        listing = ", ".join(f"{entity!r} ({count:,})" for _, entity, count in entities[:SUGGESTIONS])
        log.warning(
            f"{len(entities):,} people are credited as {actor}; the sample is around the first of {listing}. "
            "Give an entity id in place of the name to choose another."
        )
    return [person for person, _, _ in entities[:1]] + [
        person for person, entity, _ in people if entity is None
    ]


def _suggestions(db: Connection, actor: str) -> str:
    query = f"""
        SELECT name, jaro_winkler_similarity(folded(name), folded(?)) AS likeness
        FROM (SELECT DISTINCT name FROM credits) WHERE likeness > 0.8
        ORDER BY likeness DESC, name LIMIT {SUGGESTIONS}
    """
    names = [repr(name) for name, _ in db.execute(query, [actor]).fetchall()]
    return f" Did you mean {' or '.join(names)}?" if names else ""


def _take_casts(db: Connection, actor: str, hops: int, limit: int | None) -> None:
    """Fill `taken` hop by hop. Under a limit, the casts with most people already in the sample go first."""
    room = limit or len(db.table("credits"))
    for hop in range(1, hops + 1):
        casts = db.execute(NEXT_CASTS).fetchall()
        events = []
        for event, size, _ in casts:
            if size <= room:
                events.append(event)
                room -= size
        if hop == 1 and not events:
            smallest = min(size for _, size, _ in casts)
            raise InputError(
                f"The smallest cast with {actor} has {smallest:,} references, but the limit is {limit:,}."
            )
        db.execute("INSERT INTO taken SELECT unnest(?::VARCHAR[])", [events])
        db.execute("CREATE OR REPLACE TABLE reached AS SELECT DISTINCT person FROM sampled")
        if len(events) < len(casts):
            log.warning(
                f"The limit left out {len(casts) - len(events):,} of the {len(casts):,} casts at hop {hop}."
            )
        if not events or len(events) < len(casts):
            return
