"""Normalising and cutting text."""

import functools
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Floats, Ints
from samewise.errors import InputError, LimitError
from samewise.evidence.columns import (
    Lists,
    Strings,
    Text,
    codes,
    distinct,
    each_row,
    joined,
    lists_of,
    literal,
    offsets_of,
    per_string,
    sets_of,
    spans,
    strings_of,
    to_arrow,
    to_numpy,
    unpacked,
)
from samewise.evidence.settings import LONGEST_QGRAM, whole

# Letters that Unicode does not decompose into a plain letter and an accent.
_LETTERS = {
    "æ": "ae",
    "œ": "oe",
    "þ": "th",
    "ø": "o",
    "ł": "l",
    "đ": "d",
    "ð": "d",
    "ħ": "h",
    "ı": "i",
    "ŧ": "t",
}
# Accents, apostrophes and invisible characters. Other scripts' marks spell vowels, so they stay.
_SILENT = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff’‘ʼʻ]")
LETTER = r"a-z0-9\x{80}-\x{10FFFF}"
"""What words are made of, once `plain`. Unicode's own classes take long to compile."""


@functools.cache
def _plain_character(character: str) -> str:
    category = unicodedata.category(character)
    if character.isascii() or category[0] in "LMN":
        return _LETTERS.get(character, character)
    return "-" if category == "Pd" else " "


def _unaccented(string: str) -> str:
    decomposed = unicodedata.normalize("NFKD", string.replace("´", "")).casefold()
    spoken = _SILENT.sub("", decomposed)
    return (
        spoken if spoken.isascii() else unicodedata.normalize("NFC", "".join(map(_plain_character, spoken)))
    )


def plain(strings: Strings) -> Strings:
    """Lower case, with no accents or apostrophes, and only ASCII punctuation."""
    wide = pc.invert(pc.string_is_ascii(strings))
    narrowed = strings_of(map(_unaccented, strings.filter(wide).to_pylist()))
    lowered = pc.replace_with_mask(pc.ascii_lower(strings), wide, narrowed)
    return pc.replace_substring(pc.replace_substring(lowered, "'", ""), "`", "")


def folded(strings: Strings) -> Strings:
    # The pattern passes over single spaces, so that most strings have no match to pay for.
    spaced = pc.replace_substring_regex(plain(strings), f"[^{LETTER}]{{2,}}|[^{LETTER} ]", " ")
    return pc.ascii_trim_whitespace(spaced)


def fold(text: Text) -> Strings:
    return per_string(text, folded)


def words(strings: Strings) -> tuple[Ints, Strings]:
    """Every word of the folded strings, with the index of its string."""
    return unpacked(pc.split_pattern(folded(strings), " "))


def tokens(text: Text) -> Lists:
    return per_string(text, lambda strings: sets_of(*words(strings), len(strings)))


def sorted_tokens(text: Text) -> Strings:
    return joined(tokens(text))


def _qgrams(strings: Strings, size: int) -> Lists:
    lengths = to_numpy(pc.utf8_length(strings)).astype(np.int64)
    data = np.frombuffer("".join(strings.to_pylist()).encode(), np.uint8)
    # Where each character starts: UTF-8's later bytes begin with the bits 10.
    characters = np.append(np.flatnonzero(data & 0xC0 != 0x80), len(data))
    widths = np.minimum(lengths, size)
    counts = np.where(lengths > 0, lengths - widths + 1, 0)
    rows = np.repeat(np.arange(len(strings)), counts)
    firsts = spans(offsets_of(lengths)[:-1], counts)
    starts = characters[firsts]
    sizes = characters[firsts + widths[rows]] - starts
    buffers = [None, pa.py_buffer(offsets_of(sizes)), pa.py_buffer(data[spans(starts, sizes)])]
    grams = pa.Array.from_buffers(pa.large_string(), len(rows), buffers)
    return sets_of(rows, grams.cast(pa.string()), len(strings))


def qgrams(text: Text, size: float) -> Lists:
    width = whole(size, "The size of qgrams")
    if width > LONGEST_QGRAM:
        raise LimitError(f"The size of qgrams is {width:,}, and the limit is {LONGEST_QGRAM}.")
    return per_string(text, lambda strings: _qgrams(folded(strings), width))


def split(text: Text, separator: Text) -> Lists:
    pieces = [
        string.split(mark or None) for string, mark in zip(each_row(text), each_row(separator), strict=True)
    ]
    rows = np.repeat(np.arange(len(pieces)), np.fromiter(map(len, pieces), np.int64))
    stripped = strings_of(piece.strip() for row in pieces for piece in row)
    return sets_of(*unpacked(lists_of(rows, stripped, len(text))), len(text))


def lower(text: Text) -> Strings:
    return per_string(text, pc.utf8_lower)


def digits(text: Text) -> Strings:
    return per_string(text, lambda strings: pc.replace_substring_regex(plain(strings), r"\P{Nd}+", ""))


def length(text: Text) -> Floats:
    return to_numpy(per_string(text, pc.utf8_length)).astype(np.float64)


def prefix(text: Text, size: float) -> Strings:
    stop = whole(size, "The length of a prefix")
    return per_string(text, lambda strings: pc.utf8_slice_codeunits(strings, 0, stop))


def suffix(text: Text, size: float) -> Strings:
    start = -whole(size, "The length of a suffix")
    return per_string(text, lambda strings: pc.utf8_slice_codeunits(strings, start))


def concat(*texts: Text) -> Strings:
    return pc.binary_join_element_wise(*(distinct(text).take(text.indices) for text in texts), literal(""))


def replace(text: Text, old: Text, new: Text) -> Strings:
    return strings_of(map(str.replace, each_row(text), each_row(old), each_row(new), strict=True))


def first_match(strings: Strings, pattern: str) -> Strings:
    """The pattern's first group, or with no group the whole match; empty where nothing matches."""
    found = pc.match_substring_regex(strings, pattern)
    hits, whole_string = strings.filter(found), f"^(?s:.*?)({pattern})(?s:.*)"
    try:
        parts = pc.replace_substring_regex(hits, whole_string, r"\2")
    except pa.ArrowInvalid:  # The pattern has no group of its own.
        parts = pc.replace_substring_regex(hits, whole_string, r"\1")
    return pc.replace_with_mask(pa.repeat(literal(""), len(strings)), found, parts)


def extract(text: Text, pattern: Text) -> Strings:
    order = np.argsort(codes(pattern), kind="stable")
    ends = offsets_of(np.bincount(codes(pattern)))
    strings = distinct(text).take(to_arrow(codes(text)[order]))
    parts = [strings[:0]]
    for source, start, stop in zip(pattern.dictionary.to_pylist(), ends, ends[1:], strict=False):
        try:
            parts.append(first_match(strings[start:stop], source))
        except pa.ArrowInvalid as error:
            raise InputError(f'extract cannot use the pattern "{source}". {error}') from error
    return pa.concat_arrays(parts).take(to_arrow(np.argsort(order)))
