"""Normalising and cutting text."""

import re
import unicodedata

import pyarrow.compute as pc

from samewise.evidence.columns import Strings, Text, per_string, strings_of

# Letters that Unicode does not decompose into a plain letter and an accent.
_PLAIN = str.maketrans(
    {"æ": "ae", "œ": "oe", "þ": "th", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "ŧ": "t"}
)
# Accents, apostrophes and invisible characters. Other scripts' marks spell vowels, so they stay.
_SILENT = re.compile("[\u0300-\u036f\u00ad\u200b-\u200f\u2060\ufeff’‘ʼʻ]")


def _unaccented(string: str) -> str:
    decomposed = unicodedata.normalize("NFKD", string.replace("´", "")).casefold()
    return unicodedata.normalize("NFC", _SILENT.sub("", decomposed).translate(_PLAIN))


def plain(strings: Strings) -> Strings:
    """Lower case, with no accents or apostrophes."""
    wide = pc.invert(pc.string_is_ascii(strings))
    narrowed = strings_of(map(_unaccented, strings.filter(wide).to_pylist()))
    lowered = pc.replace_with_mask(pc.ascii_lower(strings), wide, narrowed)
    return pc.replace_substring(pc.replace_substring(lowered, "'", ""), "`", "")


def folded(strings: Strings) -> Strings:
    # The pattern passes over single spaces, so that most strings have no match to pay for.
    spaced = pc.replace_substring_regex(plain(strings), r"[^\pL\pM\pN]{2,}|[^\pL\pM\pN ]", " ")
    return pc.ascii_trim_whitespace(spaced)


def fold(text: Text) -> Strings:
    return per_string(text, folded)
