"""From a dump's files to references, events and truth, through tables that spill to disk."""

from collections.abc import Sequence
from functools import partial
from os import PathLike
from pathlib import Path

from samewise.database import Connection
from samewise.errors import InputError
from samewise.imdb import lists, relational
from samewise.imdb.lines import pour
from samewise.imdb.relational import JOB, TSV
from samewise.jit import thread_count
from samewise.progress import log
from samewise.tables.sources import expanded

MEMORY = "1GiB"
THREADS = 4
"""DuckDB needs some memory for each thread, and the readers could not keep more of them busy."""
SHOWN = 5
"""How many unread lines the note quotes."""
FORMATS = (
    "actors.list or actresses.list; cast_info.csv and name.csv; or title.principals.tsv and name.basics.tsv"
)

SETUP = "CREATE TABLE unread (file VARCHAR, line BIGINT, cause VARCHAR, text VARCHAR)"

# A dump lists each person's credits together. Sorting by event keeps the truth out of the ids and row order.
# Hashes sort in half the time of long titles.
SORT = """
    CREATE TABLE sorted AS FROM credits
        ORDER BY hash(event_id), hash(name, event_id, category, billing, character, entity_id)
"""
RESULTS = """
    CREATE VIEW "references" AS
        SELECT rowid AS ref_id, name, event_id, category, character, billing FROM sorted;
    CREATE VIEW truth AS SELECT rowid AS ref_id, entity_id FROM sorted;
    CREATE VIEW event_ids AS SELECT DISTINCT event_id FROM sorted WHERE event_id IS NOT NULL;
    CREATE VIEW skipped AS FROM unread ORDER BY ALL;
"""


def find_dump(paths: Sequence[str | PathLike[str]]) -> list[Path]:
    """The files that the paths name or hold. Of a file and its gzipped copy, only the first is taken."""
    files: dict[Path, Path] = {}
    for path in map(expanded, paths):
        if not path.exists():
            raise InputError(f"{path}: there is no such file or folder.")
        found = [file for file in sorted(path.iterdir()) if _is_wanted(file)] if path.is_dir() else [path]
        if not found or not (_is_list(found[0]) or _is_wanted(found[0])):
            raise InputError(f"{path} is not an IMDb dump. Its files are known by name: {FORMATS}.")
        for file in found:
            files.setdefault(file.parent.resolve() / _plain_name(file), file)
    if not files:
        raise InputError(f"Give a dump's folder or files: {FORMATS}.")
    return list(files.values())


def import_tables(db: Connection, files: Sequence[Path]) -> list[str]:
    """Make the tables in the database, and name them."""
    db.execute(f"SET memory_limit = '{MEMORY}'; SET threads = {min(THREADS, thread_count())}; {SETUP}")
    events = _read(db, files)
    db.execute(f"{RESULTS} CREATE TABLE events AS {events} ORDER BY event_id")
    unread = len(db.table("unread"))
    first = db.execute(f"FROM skipped LIMIT {SHOWN}").fetchall()
    quoted = "".join(
        f"\n  {file}, line {line}: {cause}: {(text or '')[:80]!r}" for file, line, cause, text in first
    )
    if not len(db.table("sorted")):
        raise InputError(f"No credit could be read from {', '.join(map(str, files))}.{quoted}")
    if unread:
        log.warning(f"Lines left out: {unread:,}. The table skipped lists them all.{quoted}")
    return ["references", "events", "truth", *(["skipped"] if unread else [])]


def _read(db: Connection, files: Sequence[Path]) -> str:
    """Make `sorted`, and return the query that describes each of the `event_ids`."""
    if all(map(_is_list, files)):
        pour(db, SORT, "credits", lists.CREDITS, partial(lists.credits_in, files))
        return lists.EVENTS
    named = {_plain_name(file): file for file in files}
    dump = next((dump for dump in (JOB, TSV) if named.keys() <= dump.layouts.keys()), None)
    if dump is None or len(named) < len(files):
        raise InputError(f"These files are not one dump: {', '.join(map(str, files))}. Give {FORMATS}.")
    for name, layout in dump.layouts.items():
        if layout.required and name not in named:
            raise InputError(f"{files[0]} needs {name} too. Give both files, or a folder that holds them.")
    relational.read_relational(db, dump, named)
    log.info("sorting the credits")
    db.execute(SORT)
    if dump is TSV:
        log.warning("The TSV dumps hold no aliases: every credit of a person has the same name.")
    return relational.EVENTS


def _plain_name(file: Path) -> str:
    return file.name.lower().removesuffix(".gz")


def _is_list(file: Path) -> bool:
    return _plain_name(file).endswith(".list")


def _is_wanted(file: Path) -> bool:
    """Whether to take the file from a folder, which may hold the rest of IMDb too."""
    name = _plain_name(file)
    return name in JOB.layouts | TSV.layouts or (name.startswith(("actor", "actress")) and _is_list(file))
