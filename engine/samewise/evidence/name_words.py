"""How two words of people's names are related."""

import functools
import re
from collections.abc import Callable
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from nicknames import NickNamer
from rapidfuzz.distance import OSA, Prefix

from samewise.arrays import Bools, Floats, Ints
from samewise.evidence.columns import (
    Lists,
    Strings,
    Text,
    codes,
    distinct_pairs,
    in_order,
    matching,
    objects,
    offsets_of,
    pair_numbers,
    pairs_of,
    per_string,
    sets_of,
    spans,
    strings_of,
    to_numpy,
)
from samewise.evidence.settings import require_short
from samewise.evidence.similarity import pairwise

_SYLLABLE = (
    "(?:(?:[zcs]h|[bpmfdtnlgkhrzcsw])(?:[ae]ng|ong|[ae]n|ai|ao|ei|ou|[aeiou])|"
    "(?:[zcs]h|[dtlgkhrzcs])u(?:ang|an|ai|[aoin])|[bpmdtnljqxy]i(?:ang|ong|ng|an|ao|[aeun])?|"
    "[jqxy]u(?:an|[en])?|y(?:[ao]ng|an|ao|ou|[ae]))"
)
"""Mandarin in pinyin, where one changed letter or one more syllable makes another name."""
_SOUNDS = str.maketrans("cqzvw", "kksff")
_SHORTEST = 3


class Likeness(IntEnum):
    """From the closest to the farthest."""

    EQUAL = 0
    INITIAL = 1
    NICKNAME = 2
    SHORT = 3
    SPELLING = 4
    TYPO = 5
    OTHER = 6


@functools.cache
def _nicknames() -> tuple[Strings, Strings]:
    """Formal names, and beside each one of its nicknames."""
    pairs = [(name, nick) for name, nicks in NickNamer().nickname_lookup.items() for nick in sorted(nicks)]
    return strings_of(name for name, _ in pairs), strings_of(nick for _, nick in pairs)


def formal_names(text: Text) -> Lists:
    """The given names that a nickname may stand for."""
    formal, nicks = _nicknames()

    def of(strings: Strings) -> Lists:
        listed = pc.is_in(nicks, value_set=strings)
        rows = to_numpy(pc.index_in(nicks.filter(listed), value_set=strings))
        return sets_of(rows, formal.filter(listed), len(strings))

    return per_string(text, of)


def sounds(words: Strings) -> Strings:
    """Consonants only, with those that transliterations swap made one, and none doubled."""
    text = " ".join(["", *words.to_pylist()]).replace("ph", "f").translate(_SOUNDS)
    text = re.sub(" [eiouy]", " a", re.sub(r"(?a)\B[aeiouyh]+", "", text))
    for letter in "bdfgklmnprst":
        text = text.replace(letter * 2, letter)
    return pc.split_pattern(strings_of([text]), " ").flatten()[1:]


def _stems(words: Strings, length: int = _SHORTEST) -> Ints:
    """A number that words share if they start alike."""
    return codes(pc.dictionary_encode(pc.utf8_slice_codeunits(words, 0, length)))


class _Forenames:
    """The formal names and nicknames that are listed, numbered from 1."""

    def __init__(self) -> None:
        self.strings, numbers = in_order(pa.concat_arrays([strings_of([""]), *_nicknames()]))
        formal, nicks = np.split(numbers[1:], 2)
        members, self.families = distinct_pairs(np.concatenate([formal, nicks]), np.tile(formal, 2))
        self.family_counts = np.bincount(members)
        self.related = np.zeros((len(self.strings),) * 2, bool)
        self.related[formal, nicks] = self.related[nicks, formal] = True
        # Two nicknames of one name count only if they start alike: Bob and Bobby, but not Bob and Bert.
        kinds = pair_numbers(self.families, _stems(self.strings)[members])
        order = np.argsort(kinds)
        for alike in np.split(members[order], np.flatnonzero(np.diff(kinds[order])) + 1):
            self.related[alike[:, None], alike] = True


_forenames = functools.cache(_Forenames)


class Words:
    """What comparisons need to know of each word of a sorted vocabulary, in which word 0 is no word."""

    def __init__(self, vocabulary: Strings) -> None:
        require_short(vocabulary)
        self.strings = objects(vocabulary)
        self.lengths = to_numpy(pc.utf8_length(vocabulary))
        self.sounds = codes(pc.dictionary_encode(sounds(vocabulary)))
        self.initials, self.stems = _stems(vocabulary, 1), _stems(vocabulary)
        self.is_initial = matching(vocabulary, r"^[\p{Latin}\p{Greek}\p{Cyrillic}]$")
        self.is_pinyin = matching(vocabulary, f"^{_SYLLABLE}{{1,2}}$")
        self.is_syllable = matching(vocabulary, f"^{_SYLLABLE}$")
        self.ends_in_a = to_numpy(pc.ends_with(vocabulary, "a"))
        # Listed names are numbered apart from the vocabulary, since Bill and Billy meet without a William.
        self.listed = _forenames()
        places = pc.index_in(vocabulary, value_set=self.listed.strings)
        self.known = np.zeros(len(vocabulary), np.int32)
        self.known[to_numpy(places.is_valid())] = to_numpy(places.drop_null())

    def families(self, words: Ints) -> tuple[Ints, Ints]:
        """The formal names that words are or stand for, as indexes into `words` and into `listed.strings`."""
        known, counts = self.known[words], self.listed.family_counts
        places = spans(offsets_of(counts)[known], counts[known])
        return np.repeat(np.arange(len(words)), counts[known]), self.listed.families[places]

    def _measured(self, scorer: Callable[..., float], a: Ints, b: Ints) -> Floats:
        """The score of each pair of words, worked out once however many names have them."""
        pairs, places = np.unique(pair_numbers(a, b), return_inverse=True)
        return pairwise(scorer, *(self.strings[words] for words in pairs_of(pairs)))[places]

    def likeness(self, a: Ints, b: Ints, chinese: Bools, *, forenames: bool) -> Ints:
        """The Likeness of each pair of words. Only forenames have nicknames and short forms."""
        result = np.where(a == b, Likeness.EQUAL, Likeness.OTHER).astype(np.int8)
        rows = np.flatnonzero((a != b) & (a > 0) & (b > 0))
        a, b = a[rows], b[rows]
        shorter, longer = (
            np.minimum(self.lengths[a], self.lengths[b]),
            np.maximum(self.lengths[a], self.lengths[b]),
        )
        starts_alike = self.initials[a] == self.initials[b]
        alike = (
            (shorter >= _SHORTEST)
            & (longer > _SHORTEST)
            & ~(chinese[rows] & self.is_pinyin[a] & self.is_pinyin[b])
        )
        short = (self.stems[a] == self.stems[b]) & (longer - shorter > 1)
        short[short] = self._measured(Prefix.similarity, a[short], b[short]) == shorter[short]
        spelling_edits = np.where(self.sounds[a] == self.sounds[b], (longer + 1) // 3, 0)
        typo_edits = 1 + (longer >= 8)
        if forenames:
            # Maria is not a misspelled Mario, nor Joan a misspelled John.
            alike &= (self.ends_in_a[a] == self.ends_in_a[b]) | short
            typo_edits[(self.known[a] > 0) & (self.known[b] > 0)] = 0
        # Letters are compared only where the least possible distance is small enough to matter.
        edits = np.maximum(longer - shorter, 1)
        near = alike & (edits <= np.maximum(spelling_edits, typo_edits))
        edits[near] = self._measured(OSA.distance, a[near], b[near])
        tests: dict[Likeness, Bools] = {
            Likeness.INITIAL: starts_alike & (self.is_initial[a] | self.is_initial[b]),
            Likeness.NICKNAME: self.listed.related[self.known[a], self.known[b]] & forenames,
            Likeness.SHORT: alike & short & forenames,
            Likeness.SPELLING: alike & (edits <= spelling_edits),
            Likeness.TYPO: alike & (edits <= typo_edits),
        }
        result[rows] = np.select(list(tests.values()), list(tests), Likeness.OTHER)
        return result
