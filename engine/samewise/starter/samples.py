"""Which tables to look at, their id columns, and a sample of their rows."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from samewise.database import Connection, connect, quote_name
from samewise.errors import InputError
from samewise.tables import Data, Source, find_tables, header_of, load_table, origin_of
from samewise.tables.headers import plain
from samewise.tables.sources import listing, path_of, split_name, table_and_file, table_files, words_of

SAMPLE_ROWS = 5_000
SAMPLE_LENGTH = 2_000
MAIN_TABLES = ("records", "references")
_ID = re.compile(r"(^| )(id|uid|uuid|guid|key|pk|index|idx|row|ref|reference|no|nr|num|number|code)$|^id ")
_NO_ID = re.compile(r"phone|mobile|fax|zip|post|house|street")


@dataclass(frozen=True)
class Sample:
    origin: str
    id: str
    """The header of the id column."""
    rows: int
    """In the whole table."""
    cells: dict[str, Sequence[str | None]]
    """The sampled cells under each other header."""


def header_words(header: str) -> str:
    """`customerID` and `Customer-Id` are both `customer id`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold()))


def named_sources(data: Data) -> dict[str, Source]:
    """The tables that `data` names, under the names that it suggests for them."""
    if isinstance(data, Mapping):
        return find_tables(data, list(data))
    found: dict[str, Source] = {}
    for word in words_of(data):
        path = path_of(word)
        if path and path.is_dir():
            word = path = _main_file(path)
        name = split_name(path)[0] if path else MAIN_TABLES[0]
        if named := table_and_file(word):
            name = named[0]
        while name in found:
            name += "2"
        found |= find_tables(word, [name])
    return found


def _main_file(folder: Path) -> Path:
    files = [file for file in table_files(folder) if not re.search("truth|answers|votes", file.name.lower())]
    files = [file for file in files if split_name(file)[0] in MAIN_TABLES] or files
    if len(files) != 1:
        raise InputError(f"{folder} holds {listing(files)}. Name the file to resolve, or the files to link.")
    return files[0]


def sample_of(source: Source, id_column: str | None) -> Sample:
    """The same rows in any row order."""
    origin, header = origin_of(source), _nameable(header_of(source))
    roles = {f"c{number}": name for number, name in enumerate(header)}
    if not roles:
        raise InputError(f"{origin} has no header. Its first row must name the columns.")
    with connect() as db:
        load_table(db, "given", source, list(roles), headers=roles)
        [(rows,)] = db.execute("SELECT count(*) FROM given").fetchall()
        if rows < 2:
            raise InputError(f"{origin} has fewer than two rows, so there is nothing to match.")
        key = _chosen(roles, id_column, origin) if id_column else _found(db, roles, origin)
        if not _is_unique(db, key):  # Loading says which rows are at fault.
            load_table(db, "given", source, [roles[key]], unique=roles[key], others=True)
        others = [role for role in roles if role != key]
        if not others:
            raise InputError(f"{origin} has no column but {roles[key]}, so there is nothing to compare.")
        cut = ", ".join(f"left(trim({role}), {SAMPLE_LENGTH})" for role in others)
        sampled = db.execute(f"SELECT {cut} FROM given ORDER BY md5({key}) LIMIT {SAMPLE_ROWS}").fetchall()
    columns = zip(*sampled, strict=True)
    return Sample(origin, roles[key], rows, dict(zip(map(roles.__getitem__, others), columns, strict=True)))


def _nameable(header: Sequence[str]) -> list[str]:
    """No rule can name a header that is there twice, nor two that differ only in letter case."""
    copies = Counter(header)
    spellings: dict[str, str] = {}
    for name in header:
        if copies[name] == 1 and "\0" not in name:
            spellings.setdefault(name.casefold(), name)
    return list(spellings.values())


def _is_unique(db: Connection, role: str, test: str = "true") -> bool:
    column = quote_name(role)
    query = f"SELECT count(DISTINCT {column}) = count(*) AND bool_and({test}) FROM given"
    return bool(db.execute(query).fetchall()[0][0])


def _chosen(roles: Mapping[str, str], id_column: str, origin: str) -> str:
    for role, name in roles.items():
        if plain(name) == plain(id_column):
            return role
    raise InputError(f"{origin} has no column {id_column}. Its columns are: {', '.join(roles.values())}.")


def _found(db: Connection, roles: Mapping[str, str], origin: str) -> str:
    """A column that is called an id and is one, or else a first column of distinct codes."""
    words = {role: header_words(name) for role, name in roles.items()}
    fit = [role for role in roles if not _NO_ID.search(words[role])]
    called = [role for role in fit if _ID.search(words[role])]
    for role in called:
        if _is_unique(db, role):
            return role
    if "c0" in fit and _is_unique(db, "c0", r"regexp_full_match(trim(c0), '[\w:#-]*\d[\w:#-]*')"):
        return "c0"
    for role in called:
        if words[role] in ("id", "record id", "ref id", "row id", "unique id"):
            return role
    raise InputError(
        f"{origin} has no id column: one with a header, and a value of its own in every row. "
        "Name one with --id HEADER, or add a column called id that numbers the rows; "
        'in pandas, frame.rename_axis("id") does that.'
    )
