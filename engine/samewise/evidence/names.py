"""People's names, taken apart."""

import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Bools, Ints
from samewise.evidence.columns import (
    Strings,
    Text,
    codes,
    distinct,
    in_order,
    in_slices,
    joined,
    lists_of,
    literal,
    matching,
    offsets_of,
    pair_numbers,
    strings_of,
    to_arrow,
    to_numpy,
    unpacked,
)
from samewise.evidence.text import LETTER, first_match, folded, plain

_MEN = "mr|sir|lord|herr|shri"
_WOMEN = "mrs|ms|miss|dame|lady|frau|mme|mlle|smt|sra"
_TITLES = (
    f"{_MEN}|{_WOMEN}|mx|dr|dra|doctor|prof|professor|professeur|rev|revd|reverend|father|pastor|rabbi|imam|"
    "bishop|hon|judge|senator|rep|gov|governor|president|mayor|capt|captain|col|colonel|cpl|lt|lieutenant|"
    "sgt|sergeant|cmdr|adm|general|det|officer|master|late"
)
_HONOURS = r"ph\.? ?d|m\.d|esq|obe|mbe|cbe|kbe|dds|\d+(?:st|nd|rd|th) (?:baronet|bt|bart)|baronet"
_GENERATIONS = {"jr": "jr", "jnr": "jr", "junior": "jr", "sr": "sr", "snr": "sr", "2nd": "ii", "3rd": "iii"}
_GENERATIONS |= {numeral: numeral for numeral in ("ii", "iii", "iv")}
_PARTICLES = (
    "abu|af|al|bin|binti|da|das|de|del|della|den|der|des|di|dos|du|el|ibn|la|las|le|los|mac|mc|st|ten|ter|"
    "van|von|zu"
)
_ASIDE = r"""\s+(?:\([^()]*\)|\[[^\[\]]*\]|["“][^"”]+["”]|['‘]\S[^,]*?['’])(\s|,|$)"""
_SUFFIX = rf"(?:^|[\s,])({'|'.join(_GENERATIONS)})\.?\s*(,|$)"
# Two capitals are initials, as in "Smith JA", unless they spell a name or a word of one.
_CAPITALS = re.compile(
    r"\b(?!(?:A[HILN]|B[AIO]|D[AEIOUR]|E[DL]|[FGHLMQSWXY]U|[GHKLY]E|[HJKN]O|I[IV]|[JLNQXY]I|[JMS]R|[HLM]A|NG|OH)\b)"
    r"([A-Z])([A-Z])\b"
)
_DECORATED = rf"(?i)\b(?:{_TITLES}|{_HONOURS}|{'|'.join(_GENERATIONS)})\b"
_ORDINARY = r"^(?:[A-Z]?[a-z]+ |[A-Z]\.? )*[A-Z]?[a-z]{2,}$"
_BOUNDARY = "|"
_MIDDLES = 3
_BASE = 0x5851F42D4C957F2D


@dataclass(frozen=True)
class Names:
    """Names as runs of words in natural order. A word is an index into `vocabulary`, where 0 is no word."""

    vocabulary: Strings
    words: Ints
    rows: Ints
    """The name that each word belongs to."""
    in_given: Bools
    in_surname: Bools
    given: Ints
    """The first word. A name of one word has only a surname."""
    middles: Ints
    """One row for each of the first few words between the first and last, particles aside."""
    last: Ints
    generation: Ints
    aside: Ints
    """The first word in quotes or brackets, which is usually a nickname."""
    titled: Bools
    sex: Ints
    """1 after a man's title, -1 after a woman's, or else 0."""
    double: Bools
    """Whether the given name is hyphenated. Its second half is then the first of the `middles`."""

    def text(self, kept: Bools | slice = slice(None), separator: str = " ") -> Strings:
        """Each name, with only the words that are kept."""
        words = self.vocabulary.take(to_arrow(self.words[kept]))
        return joined(lists_of(self.rows[kept], words, len(self.last)), separator)

    def sorted_text(self) -> Strings:
        return replace(self, words=np.sort(pair_numbers(self.rows, self.words)).astype(np.int32)).text()

    def letters(self, kept: Bools | slice = slice(None)) -> Ints:
        """A 64-bit hash of each name's kept words, run together."""
        words = self.words[kept]
        hashes, widths = self._word_hashes
        return _hashes(hashes[words], widths[words], np.bincount(self.rows[kept], minlength=len(self.last)))

    def bags(self) -> Ints:
        """A 64-bit hash of each name's words, whatever their order."""
        marks = np.random.default_rng(0).integers(1 << 63, size=len(self.vocabulary))
        return _sums(marks[self.words], np.bincount(self.rows, minlength=len(self.last)))

    @cached_property
    def _word_hashes(self) -> tuple[Ints, Ints]:
        widths = to_numpy(pc.binary_length(self.vocabulary))
        data = np.frombuffer("".join(self.vocabulary.to_pylist()).encode(), np.uint8)
        return _hashes(data, np.ones_like(data), widths), widths


def _sums(values: Ints, counts: Ints) -> Ints:
    """The total of each run of `counts` values."""
    return np.diff(offsets_of(values)[offsets_of(counts)])


def _hashes(pieces: Ints, widths: Ints, counts: Ints) -> Ints:
    """The polynomial hash of each run of `counts` pieces of text, from the pieces' hashes and widths."""
    starts = offsets_of(widths)
    places = starts[:-1] - np.repeat(starts[offsets_of(counts)[:-1]], counts)
    powers = _BASE ** np.arange(places.max(initial=0) + 1)
    return _sums(pieces * powers[places], counts)


def _without(strings: Strings, pattern: str, replacement: str = " ") -> Strings:
    return pc.replace_substring_regex(strings, pattern, replacement)


def _spaced_initials(strings: Strings) -> Strings:
    mixed = to_arrow(matching(strings, r"\b[A-Z]{2}\b") & matching(strings, "[a-z]"))
    spaced = (_CAPITALS.sub(r"\1 \2", name) for name in strings.filter(mixed).to_pylist())
    return pc.replace_with_mask(strings, mixed, strings_of(spaced))


def _untangled(strings: Strings) -> list[pa.Array]:
    """Each name's words in natural order, with _BOUNDARY before a surname that was written first.

    Then its `generation`, `aside`, `titled` and `sex`, as in Names.
    """
    aside = folded(first_match(strings, f"({_ASIDE})"))
    names = plain(_spaced_initials(_without(strings, _ASIDE, r"\1")))
    bare = _without(names, rf"[\s,]+(?:(?:{_HONOURS})\b[\s.,]*)+$|,\s*md[\s.]*$")
    bare = _without(bare, rf"(^|,)\s*(?:(?:{_TITLES})[\s.]+)+([^,]*[{LETTER}]{{2}})", r"\1\2")
    titled = pc.not_equal(names, bare)
    male, female = (matching(names, rf"(^|,)\s*({titles})[\s.]") for titles in (_MEN, _WOMEN))
    sex = to_arrow((male.astype(np.int8) - female) * to_numpy(titled))
    suffix = pc.index_in(first_match(bare, r"\S" + _SUFFIX), value_set=strings_of(["", *_GENERATIONS]))
    generation = strings_of(["", *_GENERATIONS.values()]).take(suffix)
    generation = pc.if_else(pc.match_substring_regex(aside, "^[ivx]+$"), aside, generation)
    names = _without(bare, r"(\S)" + _SUFFIX, r"\1\3")

    # Keep single spaces, commas and hyphens.
    gap = f"[^{LETTER},-]"
    names = pc.ascii_trim(_without(_without(names, f"{gap}*-[^{LETTER},]*", "-"), f"{gap}+"), " ,-")
    names = _without(names, "^([^,]+),(.+)$", rf"\2 {_BOUNDARY} \1")
    names = _without(names, r"^((?:[^ |]{2,} )+)([a-z](?:[ -][a-z])*)$", rf"\2 {_BOUNDARY} \1")
    names = _without(names, rf"(\S)((?: (?:{_PARTICLES}))+) \{_BOUNDARY}", rf"\1 {_BOUNDARY}\2")
    names = pc.replace_substring(pc.replace_substring(names, ",", " "), "-", " - ")
    return [names, generation, _without(aside, " .*", ""), titled, sex]


def _tidied(strings: Strings) -> pa.StructArray:
    """What `_untangled` gives, without its many passes over the names that need none of them."""
    tangled = to_arrow(~matching(strings, _ORDINARY) | matching(strings, _DECORATED))
    nothing, zeros = pa.repeat(literal(""), len(strings)), to_arrow(np.zeros(len(strings), np.int8))
    parts = [
        pc.replace_substring(pc.ascii_lower(strings), ".", ""),
        nothing,
        nothing,
        zeros.cast(pa.bool_()),
        zeros,
    ]
    if tangled.true_count:
        untangled = _untangled(strings.filter(tangled))
        parts = [pc.replace_with_mask(part, tangled, new) for part, new in zip(parts, untangled, strict=True)]
    return pa.StructArray.from_arrays(parts, ["words", "generation", "aside", "titled", "sex"])


def _runs(rows: Ints, continues: Bools) -> Ints:
    """A number for each word, the same as the word before's if it continues that word within one name."""
    return np.cumsum(~continues | (np.diff(rows, prepend=-1) != 0))


def parse(strings: Strings) -> Names:
    tidied, generation, aside, titled, sex = in_slices(_tidied, strings).flatten()
    count = len(strings)
    rows, found = unpacked(pc.split_pattern(tidied, " "))
    marks = strings_of(["", "-", _BOUNDARY])
    vocabulary, indexes = in_order(pa.concat_arrays([marks, generation, aside, found]))
    (_, hyphen, boundary), generations, asides, words = np.split(indexes, [3, 3 + count, 3 + 2 * count])

    is_word = (words != hyphen) & (words != boundary)
    tied, stated = (np.append(False, words == mark)[:-1][is_word] for mark in (hyphen, boundary))
    rows, words = rows[is_word], words[is_word]
    offsets = offsets_of(np.bincount(rows, minlength=count))
    here, starts, ends = np.arange(len(words)), offsets[:-1][rows], offsets[1:][rows] - 1

    # A surname starts where a comma said, or else takes in the particles and hyphens before the last word.
    particle = matching(vocabulary, f"^({_PARTICLES})$")[words] & (here != starts) & (here != ends)
    compounds = _runs(rows, tied)
    surnames = _runs(rows, tied | np.append(False, particle & ~tied)[:-1])
    boundaries = _runs(rows, ~stated)
    in_surname = np.where(
        boundaries[starts] != boundaries[ends], boundaries == boundaries[ends], surnames == surnames[ends]
    )
    in_given = (compounds == compounds[starts]) & ~in_surname

    between = (here != starts) & (here != ends) & ~(particle & ~in_given)
    places = np.cumsum(between) - np.cumsum(between)[starts] - 1
    between &= places < _MIDDLES
    middles = np.zeros((_MIDDLES, count), np.int32)
    middles[places[between], rows[between]] = words[between]
    given, last = np.zeros((2, count), np.int32)
    first = (here == starts) & (here != ends)
    given[rows[first]], last[rows[here == ends]] = words[first], words[here == ends]
    return Names(
        vocabulary,
        words,
        rows,
        in_given,
        in_surname,
        given,
        middles,
        last,
        generations,
        asides,
        to_numpy(titled),
        to_numpy(sex),
        np.bincount(rows[in_given], minlength=count) > 1,
    )


def natural_name(text: Text) -> Strings:
    return parse(distinct(text)).text().take(text.indices)


def given(text: Text) -> Strings:
    names = parse(distinct(text))
    return names.text(names.in_given).take(text.indices)


def middle(text: Text) -> Strings:
    names = parse(distinct(text))
    return names.text(~names.in_given & ~names.in_surname).take(text.indices)


def surname(text: Text) -> Strings:
    names = parse(distinct(text))
    return names.text(names.in_surname).take(text.indices)


def initials(text: Text) -> Strings:
    names = parse(distinct(text))
    return _without(names.text(~names.in_surname), "([^ ])[^ ]* ?", r"\1").take(text.indices)


def generation(text: Text) -> Strings:
    names = parse(distinct(text))
    return names.vocabulary.take(to_arrow(names.generation[codes(text)]))
