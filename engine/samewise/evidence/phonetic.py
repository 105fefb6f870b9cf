"""Keys that words share when they sound alike in English."""

from collections.abc import Callable

import jellyfish
import pyarrow.compute as pc

from samewise.evidence.columns import (
    Strings,
    Text,
    distinct,
    joined,
    lists_of,
    matching,
    strings_of,
    to_arrow,
)
from samewise.evidence.text import words


def _keys(code: Callable[[str], str], text: Text) -> Strings:
    """The code of each word. A word with digits or another alphabet stands for itself."""
    rows, found = words(distinct(text))
    vocabulary = pc.dictionary_encode(found)
    english = to_arrow(matching(vocabulary.dictionary, "^[a-z]+$"))
    coded = strings_of(code(word) or word for word in vocabulary.dictionary.filter(english).to_pylist())
    keys = pc.replace_with_mask(vocabulary.dictionary, english, coded).take(vocabulary.indices)
    return joined(lists_of(rows, keys, len(text.dictionary))).take(text.indices)


def soundex(text: Text) -> Strings:
    return _keys(jellyfish.soundex, text)


def metaphone(text: Text) -> Strings:
    return _keys(jellyfish.metaphone, text)


def nysiis(text: Text) -> Strings:
    return _keys(jellyfish.nysiis, text)
