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
from samewise.imdb.fields import alias_in, matches, natural_order, partition
from samewise.imdb.lines import LONGEST_LINE, blocks, insert, skip

YEAR = r" \((\d{4}|\?{4})(?:/[IVXLC]+)?\)"
TITLE = rf"[^\t]+{YEAR}(?: \((?:TV|V|VG|mini)\))*(?: \{{[^\t]*\}})?"
NUMERAL = r" \([IVXLCDM]+\)$"
"""What tells namesakes apart in a list. Credits do not show it."""
HEADING = r"THE [A-Z -]+ LIST"
PROSE = r".{0,3}CRC: 0x.*|-{20,}"
"""What starts the text before a list, and the text after it."""
LAYOUT = r"|=+|Name\s+Titles|-+\s+-+"
CATEGORIES = {"THE ACTORS LIST": "actor", "THE ACTRESSES LIST": "actress"}

CREDITS = """CREATE TABLE credits (
    name VARCHAR, event_id VARCHAR, category VARCHAR, character VARCHAR, billing VARCHAR, entity_id VARCHAR
)"""
EVENTS = f"""
    SELECT event_id, event_id AS title, nullif(regexp_extract(event_id, '{YEAR}', 1), '????') AS year
    FROM event_ids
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
    """Make `credits`. A file may be whole, a slice with no header, or several joined."""
    db.execute(CREDITS)
    for path in files:
        section_of = Latest("THE ACTRESSES LIST" if "actress" in path.name.lower() else "THE ACTORS LIST")
        person_of = Latest("")
        for block in blocks(path, "iso-8859-1"):
            _read_block(db, path, block, section_of, person_of)


def _read_block(
    db: Connection, path: Path, block: pa.RecordBatch, section_of: Latest, person_of: Latest
) -> None:
    text = pc.ascii_rtrim_whitespace(block["text"])
    marks = matches(text, f"{HEADING}|{PROSE}")
    for line in np.flatnonzero(marks)[matches(text.filter(marks), HEADING)]:
        if (heading := text[line].as_py()) not in CATEGORIES:
            place = f"{path}, line {block['line'][line]}"
            raise InputError(f"{place}: this is {heading}, but only actors and actresses are imported.")
    section = section_of(text, marks)
    category = pa.array([CATEGORIES.get(mark) for mark in section.dictionary.to_pylist()], pa.string())
    category = category.take(section.indices)

    head, credit = partition(text, "\t")
    indented = np.asarray(pc.starts_with(text, "\t"))
    person = person_of(pc.if_else(credit.is_valid(), pc.ascii_trim_whitespace(head), ""), ~indented)
    rest, billing = partition(pc.ascii_ltrim_whitespace(credit.fill_null("")), "  <")
    rest, character = partition(rest, "  [")
    title, notes = partition(rest, "  (")

    readable = matches(title, TITLE)
    for field, pattern in [(notes, r".*\)"), (character, r".*\]"), (billing, r"\d+>")]:
        readable &= matches(field, pattern) | np.asarray(field.is_null())
    listed = np.asarray(category.is_valid())
    owned = matches(person.dictionary, ".+")[person.indices]
    layout = marks | matches(text, LAYOUT)
    skip(db, path, "not a credit", block.filter(listed & ~readable & ~layout))
    skip(db, path, "a credit under no name", block.filter(listed & readable & ~owned))
    skip(db, path, "a credit outside the list", block.filter(~listed & readable))

    own_names = natural_order(pc.replace_substring_regex(person.dictionary, NUMERAL, ""))
    columns = {
        "name": pc.coalesce(
            alias_in(pc.binary_replace_slice(notes, 0, 0, "(")), own_names.take(person.indices)
        ),
        "event_id": title,
        "category": category,
        "character": pc.binary_replace_slice(character, -1, LONGEST_LINE, ""),
        "billing": pc.ascii_rtrim(billing, ">"),
        "entity_id": pc.binary_join_element_wise(category, person.dictionary_decode(), ":"),
    }
    insert(db, "credits", "FROM block", pa.record_batch(columns).filter(listed & readable & owned))
