"""The readers of the dumps that keep credits, people and titles in separate files.

Every record is one line. Lines are checked before they are parsed, so a stray quote costs only its own line.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from samewise.database import Connection, quote_text
from samewise.errors import InputError
from samewise.evidence.columns import lists_of, literal, to_arrow
from samewise.imdb.fields import alias_in, holds, matches, natural_order
from samewise.imdb.lines import Batches, blocks, pour, skip


@dataclass(frozen=True)
class Layout:
    """One file of a dump."""

    table: str
    header: str
    """The file's columns. The first is an id."""
    kept: Mapping[str, str]
    """The columns to keep, and their names in `table`."""
    required: bool = True

    @property
    def schema(self) -> pa.Schema:
        return pa.schema(dict.fromkeys(self.kept.values(), pa.string()) | {"line": pa.int64()})


@dataclass(frozen=True)
class Format:
    layouts: dict[str, Layout]
    """By file name. The file of credits comes first."""
    separator: str
    id: str
    field: str
    """Patterns for a line's first field and for each of the others."""
    credits: str
    """The query that gives `credits` from `cast_lines` and `people`."""
    conversions: Mapping[str, Callable[[pa.Array], pa.Array]]
    """What makes a kept column, by its new name, from the file's text."""


SEPARATORS = {",": "comma", "\t": "tab"}
JOB_ROLES = """['actor', 'actress', 'producer', 'writer', 'cinematographer', 'composer', 'costume designer',
    'director', 'editor', 'miscellaneous crew', 'production designer', 'guest']"""

JOB = Format(
    {
        "cast_info.csv": Layout(
            "cast_lines",
            "id person_id movie_id person_role_id note nr_order role_id",
            {
                "person_id": "entity_id",
                "movie_id": "event_id",
                "person_role_id": "character_id",
                "note": "alias",
                "nr_order": "billing",
                "role_id": "role_id",
            },
        ),
        "name.csv": Layout(
            "people",
            "id name imdb_index imdb_id gender name_pcode_cf name_pcode_nf surname_pcode md5sum",
            {"id": "entity_id", "name": "own_name"},
        ),
        "title.csv": Layout(
            "titles",
            "id title imdb_index kind_id production_year imdb_id phonetic_code episode_of_id season_nr "
            "episode_nr series_years md5sum",
            {"id": "event_id", "title": "title", "production_year": "year"},
            required=False,
        ),
        "char_name.csv": Layout(
            "characters",
            "id name imdb_index imdb_id name_pcode_nf surname_pcode md5sum",
            {"id": "character_id", "name": "character"},
            required=False,
        ),
    },
    separator=",",
    id=r'\d+|"\d+"',
    field=r'[^",]*|"(?:[^"]|"")*"',
    credits=f"""
        SELECT coalesce(alias, own_name) AS name, event_id, character, billing, entity_id,
            {JOB_ROLES}[try_cast(role_id AS UTINYINT)] AS category
        FROM cast_lines JOIN people USING (entity_id) LEFT JOIN characters USING (character_id)
    """,
    conversions={"alias": alias_in, "own_name": natural_order},
)

TSV = Format(
    {
        "title.principals.tsv": Layout(
            "cast_lines",
            "tconst ordering nconst category job characters",
            {
                "tconst": "event_id",
                "ordering": "billing",
                "nconst": "entity_id",
                "category": "category",
                "characters": "characters",
            },
        ),
        "name.basics.tsv": Layout(
            "people",
            "nconst primaryName birthYear deathYear primaryProfession knownForTitles",
            {"nconst": "entity_id", "primaryName": "own_name"},
        ),
        "title.basics.tsv": Layout(
            "titles",
            "tconst titleType primaryTitle originalTitle isAdult startYear endYear runtimeMinutes genres",
            {"tconst": "event_id", "primaryTitle": "title", "startYear": "year"},
            required=False,
        ),
    },
    separator="\t",
    id=r"(?:tt|nm)\d+",
    field=r"[^\t]*",
    credits=r"""
        SELECT own_name AS name, event_id, category, billing, entity_id,
            replace(replace(json[3:-3], '","', '/'), '\"', '"') AS character
        FROM (
            -- A spreadsheet saves the list of characters inside quotes of its own.
            SELECT *, if(prefix(characters, '"'), replace(characters[2:-2], '""', '"'), characters) AS json
            FROM cast_lines
        ) JOIN people USING (entity_id)
    """,
    conversions={},
)

EVENTS = "SELECT event_id, title, year FROM event_ids LEFT JOIN titles USING (event_id)"


def read_relational(db: Connection, dump: Format, files: Mapping[str, Path]) -> None:
    """Make `credits` and `titles`. `files` has the paths of the format's file names."""
    for name, layout in dump.layouts.items():
        db.from_arrow(pa.Table.from_batches([], layout.schema)).create(layout.table)
        if name in files:
            pour(
                db,
                f"INSERT INTO {layout.table} FROM parsed",
                "parsed",
                layout.schema,
                partial(_rows, files[name], dump, layout),
            )
            if layout.table != "cast_lines":
                _check_ids(db, files[name], layout)
    cast, people, *_ = (files.get(name, Path(name)).name for name in dump.layouts)
    db.execute("DELETE FROM people WHERE coalesce(trim(own_name), '') = ''")
    db.execute(f"""
        INSERT INTO unread
        SELECT {quote_text(cast)}, line, {quote_text(f"the person has no name in {people}")}, entity_id
        FROM cast_lines ANTI JOIN people USING (entity_id)
    """)
    db.execute(f"CREATE VIEW credits AS {dump.credits}")


def _rows(path: Path, dump: Format, layout: Layout, db: Connection) -> Batches:
    header = layout.header.split()
    record = f"(?:{dump.id})(?:{dump.separator}(?:{dump.field})){{{len(header) - 1}}}"
    for block in blocks(path, "utf-8-sig"):
        text = block["text"]
        if dump is JOB:  # From backslash escapes to ordinary CSV.
            text = pc.replace_substring_regex(text, r'\\(?:(\\)|("))', r"\1\2\2")
        garbled = holds(pc.match_substring(text, "\ufffd"))
        readable = matches(text, record) & ~garbled
        skip(db, path, "not UTF-8", block, garbled)
        _skip_others(db, path, dump.separator, header, block.filter(to_arrow(~readable & ~garbled)))
        if readable.any():
            fields = _parse(text.filter(to_arrow(readable)), dump, header, list(layout.kept))
            columns = {new: fields[old].combine_chunks() for old, new in layout.kept.items()}
            for column in columns.keys() & dump.conversions:
                columns[column] = dump.conversions[column](columns[column])
            columns["line"] = block["line"].filter(to_arrow(readable))
            yield pa.RecordBatch.from_arrays(list(columns.values()), schema=layout.schema)


def _skip_others(
    db: Connection, path: Path, separator: str, header: Sequence[str], block: pa.RecordBatch
) -> None:
    """Record the lines that are no record, unless they are empty or the header."""
    names = [f' *"?(?i:{name})"? *' for name in header]
    stray = ~matches(block["text"], rf"[\s{separator}]*|{separator.join(names)}")
    any_name = f"(?:{'|'.join(names)})"
    misordered = stray & matches(block["text"], f"{any_name}(?:{separator}{any_name})+")
    for line in block["line"].filter(to_arrow(misordered)):
        raise InputError(f"{path}, line {line}: the columns must be {', '.join(header)}, in that order.")
    skip(db, path, f"not the {SEPARATORS[separator]}-separated fields {', '.join(header)}", block, stray)


def _parse(lines: pa.Array, dump: Format, header: Sequence[str], kept: Sequence[str]) -> pa.Table:
    joined = pc.binary_join(lists_of(np.zeros(len(lines), np.intp), lines, 1), literal("\n"))[0].as_buffer()
    return csv.read_csv(
        joined,
        csv.ReadOptions(column_names=header, block_size=4 << 20),
        csv.ParseOptions(delimiter=dump.separator, quote_char='"' if dump is JOB else False),
        csv.ConvertOptions(
            column_types=dict.fromkeys(kept, pa.string()),
            include_columns=kept,
            null_values=["", r"\N"],
            strings_can_be_null=True,
        ),
    )


def _check_ids(db: Connection, path: Path, layout: Layout) -> None:
    key = next(iter(layout.kept.values()))
    repeats = f"SELECT {key}, min(line), max(line) FROM {layout.table} GROUP BY 1 HAVING count(*) > 1"
    for value, first, last in db.execute(f"{repeats} ORDER BY 3 LIMIT 1").fetchall():
        raise InputError(f"{path}: lines {first} and {last} both have the id {value}. Each needs its own.")
