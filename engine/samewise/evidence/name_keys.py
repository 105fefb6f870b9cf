"""Blocking keys for people's names, as text that rules can join on."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Ints
from samewise.evidence.columns import (
    Lists,
    Strings,
    Text,
    distinct,
    literal,
    sets_of,
    to_arrow,
)
from samewise.evidence.name_words import Words, sounds
from samewise.evidence.names import parse


def name_keys(text: Text) -> Lists:
    names = parse(distinct(text))
    words, vocabulary = Words(names.vocabulary), names.vocabulary
    initials, sounded = pc.utf8_slice_codeunits(vocabulary, 0, 1), sounds(vocabulary)
    given, last = names.given, names.last
    everyone = np.arange(len(last))
    keys: list[tuple[Ints, Strings]] = [(everyone, names.text(separator="")), (everyone, names.sorted_text())]

    def add(rows: Ints, first: Strings, separator: str, second: Strings) -> None:
        keys.append((rows, pc.binary_join_element_wise(first, second, literal(separator))))

    def of(strings: Strings, indexes: Ints) -> Strings:
        return strings.take(to_arrow(indexes))

    rows: Ints = np.flatnonzero(given > 0)
    add(rows, of(initials, given[rows]), ". ", of(vocabulary, last[rows]))
    add(rows, of(vocabulary, given[rows]), " ~", of(sounded, last[rows]))
    add(rows, of(initials, given[rows]), ". ", of(names.text(names.in_surname, ""), rows))
    for other in (*names.middles, names.aside):
        rows = np.flatnonzero(words.lengths[other] > 1)
        add(rows, of(initials, other[rows]), ". ", of(vocabulary, last[rows]))
        add(rows, of(vocabulary, given[rows]), " ~", of(sounded, other[rows]))
    rows, families = words.families(given)
    add(rows, of(words.listed.strings, families), " ", of(vocabulary, last[rows]))

    owners, found = np.concatenate([rows for rows, _ in keys]), pa.concat_arrays([found for _, found in keys])
    filled = last[owners] > 0
    return sets_of(owners[filled], found.filter(to_arrow(filled)), len(last)).take(text.indices)
