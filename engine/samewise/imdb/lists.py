"""The reader of `actors.list` and `actresses.list`.

A person's block starts with their name, tabs and a credit. Further credits start with a tab, and an empty
line ends the block. A credit is a title, then `  (notes)`, `  [character]` and `  <billing>` if it has them.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Bools
from samewise.database import Connection
from samewise.errors import InputError
from samewise.imdb.lines import blocks, insert, matches, skip

YEAR = r" \((\d{4}|\?{4})(?:/[IVXLC]+)?\)"
TITLE = rf"[^\t]+{YEAR}(?: \((?:TV|V|VG|mini)\))*(?: \{{[^\t]*\}})?"
HEADING = r"THE [A-Z -]+ LIST"
PROSE = r".{0,3}CRC: 0x.*|-{20,}"
"""What starts the text before a list, and the text after it."""
LAYOUT = r"|=+|Name\s+Titles|-+\s+-+"
CATEGORIES = {"THE ACTORS LIST": "actor", "THE ACTRESSES LIST": "actress"}

CREDITS = """
    SELECT credited_name(notes, own_name) AS name, event_id, category, character, billing,
        category || ':' || person AS entity_id
    FROM (SELECT *, natural_order(without_numeral(person)) AS own_name FROM block)
"""
EVENTS = f"""
    SELECT event_id, event_id AS title, nullif(regexp_extract(event_id, '{YEAR}', 1), '????') AS year
    FROM (SELECT DISTINCT event_id FROM credits)
"""


class Latest:
    """For each line of a stream of blocks, the value on the last line that set one."""

    def __init__(self, first: str) -> None:
        self.last = pa.array([first])

    def __call__(self, values: pa.Array, sets: Bools) -> pa.DictionaryArray:
        known = pa.concat_arrays([self.last, values.filter(sets)])
        self.last = known[-1:]
        return pa.DictionaryArray.from_arrays(np.cumsum(sets, dtype=np.int32), known)


def read_lists(db: Connection, files: Sequence[Path]) -> None:
    """Fill `credits` and make `titles`. A file may be whole, a slice with no header, or several joined."""
    for path in files:
        section_of = Latest("THE ACTRESSES LIST" if "actress" in path.name.lower() else "THE ACTORS LIST")
        person_of = Latest("")
        for block in blocks(path, "iso-8859-1"):
            _read_block(db, path, block, section_of, person_of)
    db.execute(f"CREATE VIEW titles AS {EVENTS}")


def _read_block(
    db: Connection, path: Path, block: pa.RecordBatch, section_of: Latest, person_of: Latest
) -> None:
    text = pc.ascii_rtrim_whitespace(block["text"])
    marks = matches(text, f"{HEADING}|{PROSE}")
    for line in np.flatnonzero(marks & matches(text, HEADING)):
        if (heading := text[line].as_py()) not in CATEGORIES:
            place = f"{path}, line {block['line'][line]}"
            raise InputError(f"{place}: this is {heading}, but only actors and actresses are imported.")
    section = section_of(text, marks)
    category = pa.array([CATEGORIES.get(mark) for mark in section.dictionary.to_pylist()], pa.string())
    category = category.take(section.indices)

    head, credit = _partition(text, "\t")
    indented = np.asarray(pc.starts_with(text, "\t"))
    person = person_of(pc.if_else(credit.is_valid(), pc.ascii_trim_whitespace(head), ""), ~indented)
    rest, billing = _partition(pc.ascii_ltrim_whitespace(credit.fill_null("")), "  <")
    rest, character = _partition(rest, "  [")
    title, notes = _partition(rest, "  (")

    readable = matches(title, TITLE)
    for field, pattern in [(notes, r".*\)"), (character, r".*\]"), (billing, r"\d+>")]:
        readable &= matches(field, pattern) | np.asarray(field.is_null())
    listed = np.asarray(category.is_valid())
    owned = matches(person.dictionary, ".+")[person.indices]
    layout = marks | matches(text, LAYOUT)
    skip(db, path, "not a credit", block.filter(listed & ~readable & ~layout))
    skip(db, path, "a credit under no name", block.filter(listed & readable & ~owned))
    skip(db, path, "a credit outside the list", block.filter(~listed & readable))

    columns = {
        "person": person,
        "event_id": title,
        "category": category,
        "notes": pc.binary_join_element_wise("(", notes, ""),
        "character": pc.binary_replace_slice(character, -1, 2**30, ""),
        "billing": pc.ascii_rtrim(billing, ">"),
    }
    insert(db, "credits", CREDITS, pa.record_batch(columns).filter(listed & readable & owned))


def _partition(texts: pa.Array, separator: str) -> tuple[pa.Array, pa.Array]:
    """What comes before the first separator, and what comes after it or else null."""
    parts = pc.split_pattern(texts, separator, max_splits=1)
    ends = parts.offsets.to_numpy()
    return parts.values.take(ends[:-1]), parts.values.take(pa.array(ends[1:] - 1, mask=np.diff(ends) == 1))
