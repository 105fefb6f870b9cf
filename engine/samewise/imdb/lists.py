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
from samewise.evidence.columns import literal, strings_of, text_of, to_arrow, to_numpy
from samewise.imdb.fields import alias_in, holds, matches, natural_order, partition
from samewise.imdb.lines import LONGEST_LINE, Batches, blocks, skip

YEAR = r" \((\d{4}|\?{4})(?:/[IVXLC]+)?\)"
TITLE = rf"[^\t]+{YEAR}(?: \((?:TV|V|VG|mini)\))*(?: \{{[^\t]*\}})?"
NUMERAL = r" \([IVXLCDM]+\)$"
"""What tells namesakes apart in a list. Credits do not show it."""
HEADING = r"THE [A-Z -]+ LIST"
PROSE = r".{0,3}CRC: 0x.*|-{20,}"
"""What starts the text before a list, and the text after it."""
LAYOUT = r"|=+|Name\s+Titles|-+\s+-+"
CATEGORIES = {"THE ACTORS LIST": "actor", "THE ACTRESSES LIST": "actress"}

CREDITS = pa.schema(
    dict.fromkeys(["name", "event_id", "category", "character", "billing", "entity_id"], pa.string())
)
EVENTS = f"""
    SELECT event_id, event_id AS title, nullif(regexp_extract(event_id, '{YEAR}', 1), '????') AS year
    FROM event_ids
"""


class Latest:
    """For each line of a stream of blocks, the value on the last line that set one."""

    def __init__(self, first: str) -> None:
        self.last = strings_of([first])

    def __call__(self, values: pa.Array, sets: Bools) -> pa.DictionaryArray:
        known = pa.concat_arrays([self.last, values.filter(to_arrow(sets))])
        self.last = known[-1:]
        return text_of(known, np.cumsum(sets, dtype=np.int32))


def credits_in(files: Sequence[Path], db: Connection) -> Batches:
    """A file may be whole, a slice with no header, or several joined."""
    for path in files:
        section_of = Latest("THE ACTRESSES LIST" if "actress" in path.name.lower() else "THE ACTORS LIST")
        person_of = Latest("")
        for block in blocks(path, "iso-8859-1"):
            yield _parsed(db, path, block, section_of, person_of)


def _parsed(
    db: Connection, path: Path, block: pa.RecordBatch, section_of: Latest, person_of: Latest
) -> pa.RecordBatch:
    text = pc.ascii_rtrim_whitespace(block["text"])
    marks = matches(text, f"{HEADING}|{PROSE}")
    for line in np.flatnonzero(marks)[matches(text.filter(to_arrow(marks)), HEADING)]:
        if (heading := text[line].as_py()) not in CATEGORIES:
            place = f"{path}, line {block['line'][line]}"
            raise InputError(f"{place}: this is {heading}, but only actors and actresses are imported.")
    section = section_of(text, marks)
    categories = strings_of(CATEGORIES.get(mark, "") for mark in section.dictionary.to_pylist())
    listed = matches(categories, ".+")[to_numpy(section.indices)]

    head, credit = partition(text, "\t")
    indented = to_numpy(pc.starts_with(text, "\t"))
    person = person_of(pc.if_else(credit.is_valid(), pc.ascii_trim_whitespace(head), literal("")), ~indented)
    owned = matches(person.dictionary, ".+")[to_numpy(person.indices)]
    rest, billing = partition(pc.ascii_ltrim_whitespace(credit), "  <")
    rest, character = partition(rest, "  [")
    title, notes = partition(rest, "  (")

    readable = matches(title, TITLE) & (matches(billing, r"\d+>") | to_numpy(billing.is_null()))
    for field, closer in (notes, ")"), (character, "]"):
        readable &= holds(pc.ends_with(field, closer)) | to_numpy(field.is_null())
    stray = listed & ~readable & ~marks
    stray[stray] = ~matches(text.filter(to_arrow(stray)), LAYOUT)
    skip(db, path, "not a credit", block, stray)
    skip(db, path, "a credit under no name", block, listed & readable & ~owned)
    skip(db, path, "a credit outside the list", block, ~listed & readable)

    category = categories.take(section.indices)
    own_names = natural_order(pc.replace_substring_regex(person.dictionary, NUMERAL, ""))
    columns = {
        "name": pc.coalesce(
            alias_in(pc.binary_replace_slice(notes, 0, 0, "(")), own_names.take(person.indices)
        ),
        "event_id": title,
        "category": category,
        "character": pc.binary_replace_slice(character, -1, LONGEST_LINE, ""),
        "billing": pc.ascii_rtrim(billing, ">"),
        "entity_id": pc.binary_join_element_wise(category, person.dictionary_decode(), literal(":")),
    }
    credits = pa.RecordBatch.from_arrays([columns[name] for name in CREDITS.names], schema=CREDITS)
    return credits.filter(to_arrow(listed & readable & owned))
