"""How two people's names differ."""

from enum import IntEnum, auto

import numpy as np
import pyarrow.compute as pc

from samewise.arrays import Bools, Floats, Ints
from samewise.evidence.columns import (
    Strings,
    Text,
    codes,
    in_batches,
    in_slices,
    in_use,
    pair_numbers,
    pairs_of,
    strings_of,
    text_of,
    together,
)
from samewise.evidence.name_words import Likeness, Words
from samewise.evidence.names import parse
from samewise.evidence.text import folded


class Level(IntEnum):
    """From the closest to the farthest. Names that differ in several ways take the farthest."""

    SAME = 0
    FORMAT = auto()
    TITLE = auto()
    MIDDLE_INITIAL = auto()
    MIDDLE_DROPPED = auto()
    GENERATION_DROPPED = auto()
    NICKNAME = auto()
    SHORT_FORM = auto()
    SPELLING = auto()
    SURNAME_ADDED = auto()
    SWAPPED = auto()
    TYPO = auto()
    MIDDLE_AS_GIVEN = auto()
    INITIAL = auto()
    LOOSE = auto()
    SURNAME_ONLY = auto()
    GIVEN_ONLY = auto()
    MIDDLE_CONFLICT = auto()
    GENERATION_CONFLICT = auto()
    SURNAME_CHANGED = auto()
    DIFFERENT = auto()


_SCORES = np.array([100, 98, 95, 95, 90, 85, 85, 80, 80, 75, 75, 70, 65, 60, 50, 35, 30, 20, 15, 10, 0]) / 100


def _by_likeness(other: Level, **levels: Level) -> Ints:
    """The level for each Likeness."""
    levels |= {"equal": Level.SAME, "spelling": Level.SPELLING, "typo": Level.TYPO}
    return np.array([levels.get(likeness.name.lower(), other) for likeness in Likeness], np.int8)


_GIVEN = _by_likeness(Level.DIFFERENT, initial=Level.INITIAL, nickname=Level.NICKNAME, short=Level.SHORT_FORM)
_MIDDLE = _by_likeness(
    Level.MIDDLE_CONFLICT, initial=Level.MIDDLE_INITIAL, nickname=Level.NICKNAME, short=Level.SHORT_FORM
)
_SURNAME = _by_likeness(Level.SURNAME_CHANGED)


class Comparer:
    """Compares any two of a list of distinct names, by their indexes."""

    def __init__(self, strings: Strings) -> None:
        self.names = names = parse(strings)
        self.words = Words(names.vocabulary)
        self.middle_counts = np.count_nonzero(names.middles, axis=0).astype(np.int8)
        # Numbers that names share if they fold alike, have the same letters, or the same words in any order.
        self.spellings = codes(pc.dictionary_encode(in_slices(folded, strings)))
        self.letters, self.bags = names.letters(), names.bags()
        self.given_letters, self.surname_letters = map(names.letters, (names.in_given, names.in_surname))

    def _holds(self, holders: Ints, words: Ints) -> Bools:
        """Whether each word, if more than an initial, is a middle word of the name beside it."""
        found: Bools = self.middle_counts[holders] > 0
        holders, words = holders[found], words[found]
        held = (self.names.middles.take(holders, axis=1) == words).any(axis=0)
        found[found] = held & (self.words.lengths[words] > 1)
        return found

    def _given(self, a: Ints, b: Ints, chinese: Bools) -> Ints:
        given, aside, double = self.names.given, self.names.aside, self.names.double
        level = _GIVEN[self.words.likeness(given[a], given[b], chinese, forenames=True)]
        unlike = level > Level.NICKNAME
        level[unlike & (level < Level.INITIAL) & (double[a] != double[b])] = Level.LOOSE
        for x, y in ((a, b), (b, a)):
            longer = self.middle_counts[x] > self.middle_counts[y]
            level[unlike & longer & self._holds(x, given[y])] = Level.MIDDLE_AS_GIVEN
            # Jean is short for Jean-Pierre, but Wei is no way to write Wei-Nan.
            halved = (level == Level.SAME) & longer & double[x] & ~self.words.is_initial[given[x]]
            level[halved & (self.middle_counts[y] == 0)] = Level.SHORT_FORM
            level[halved & (self.middle_counts[y] == 0) & chinese] = Level.LOOSE
        nicknamed = (given[a] == aside[b]) | (given[b] == aside[a])
        level[unlike & nicknamed & (given[a] > 0) & (given[b] > 0)] = Level.NICKNAME
        return level

    def _surname(self, a: Ints, b: Ints, chinese: Bools) -> Ints:
        last, double = self.names.last, self.names.double
        level = _SURNAME[self.words.likeness(last[a], last[b], chinese, forenames=False)]
        for x, y in ((a, b), (b, a)):
            in_given = double[x] & (self.names.middles[0, x] == last[y])
            level[(level > Level.SAME) & self._holds(x, last[y]) & ~in_given] = Level.SURNAME_ADDED
        level[self.surname_letters[a] == self.surname_letters[b]] = Level.SAME
        return level

    def _middle(self, a: Ints, b: Ints, chinese: Bools, matched: Ints) -> Ints:
        """Each middle word of the name with fewer must be like one of the other's, unless `matched`."""
        left, right = (
            np.where((middles == matched[:, None]).any(axis=0), 0, middles)
            for middles in (self.names.middles.take(a, axis=1), self.names.middles.take(b, axis=1))
        )
        surplus = np.count_nonzero(left, axis=0) - np.count_nonzero(right, axis=0)
        level = np.where(surplus == 0, Level.SAME, Level.MIDDLE_DROPPED).astype(np.int8)
        rows = np.flatnonzero(left.any(axis=0) & right.any(axis=0))
        left, right, surplus = left[:, rows], right[:, rows], surplus[rows]
        alike = np.array(
            [[self.words.likeness(x, y, chinese[rows], forenames=True) for y in right] for x in left]
        )
        worst_left = np.where(left > 0, alike.min(axis=1), 0).max(axis=0)
        worst_right = np.where(right > 0, alike.min(axis=0), 0).max(axis=0)
        worst = np.maximum(np.where(surplus <= 0, worst_left, 0), np.where(surplus >= 0, worst_right, 0))
        level[rows] = np.maximum(level[rows], _MIDDLE[worst])
        return level

    def _extras(self, a: Ints, b: Ints) -> Ints:
        names = self.names
        first, second = names.generation[a], names.generation[b]
        tests = {
            Level.DIFFERENT: names.sex[a] * names.sex[b] < 0,
            Level.GENERATION_CONFLICT: (first != second) & (first > 0) & (second > 0),
            Level.GENERATION_DROPPED: first != second,
            Level.TITLE: (names.titled[a] != names.titled[b]) | (names.aside[a] != names.aside[b]),
        }
        return np.select(list(tests.values()), list(tests), Level.SAME).astype(np.int8)

    def _differences(self, a: Ints, b: Ints) -> Ints:
        """Each pair's levels: for the given name, the middle names, the surname, and titles and suffixes."""
        given, last, sounds = self.names.given, self.names.last, self.words.sounds
        given_a, given_b, last_a, last_b = given[a], given[b], last[a], last[b]
        chinese = self.words.is_syllable[last_a] & self.words.is_syllable[last_b]
        forename, surname = self._given(a, b, chinese), self._surname(a, b, chinese)
        moved, added = forename == Level.MIDDLE_AS_GIVEN, surname == Level.SURNAME_ADDED
        matched = np.stack([given_a * moved, given_b * moved, last_a * added, last_b * added])
        levels = np.stack([forename, self._middle(a, b, chinese, matched), surname, self._extras(a, b)])

        twice = (forename > Level.SAME) & (surname > Level.SAME)
        levels[1, twice] = np.maximum(levels[1, twice], Level.LOOSE)
        one_word = (given_a == 0) != (given_b == 0)
        crossed_a, crossed_b = given_a == last_b, given_b == last_a
        swapped = (self.bags[a] == self.bags[b]) | (
            (self.given_letters[a] == self.surname_letters[b])
            & (self.given_letters[b] == self.surname_letters[a])
        )
        sounds_swapped = (crossed_a & (sounds[given_b] == sounds[last_a])) | (
            crossed_b & (sounds[given_a] == sounds[last_b])
        )
        # Verdicts on the words as a whole. A later one overrules an earlier.
        for rows, level in (
            ((twice | (given_a == 0)) & (surname == Level.SURNAME_CHANGED), Level.DIFFERENT),
            (sounds_swapped & (levels[:3].max(axis=0) > Level.LOOSE), Level.LOOSE),
            (one_word & (crossed_a | crossed_b), Level.GIVEN_ONLY),
            (one_word & (surname == Level.SAME), Level.SURNAME_ONLY),
            (swapped & (levels[:3].max(axis=0) > Level.SWAPPED), Level.SWAPPED),
            ((self.letters[a] == self.letters[b]) | (self.spellings[a] == self.spellings[b]), Level.SAME),
            ((last_a == 0) | (last_b == 0), Level.DIFFERENT),
        ):
            levels[:3, rows] = [[level], [Level.SAME], [Level.SAME]]
        levels[0, ~levels.any(axis=0)] = Level.FORMAT
        return levels

    def differences(self, a: Ints, b: Ints) -> Ints:
        """A row of four levels for each pair of different names."""
        return in_batches(lambda rows: self._differences(a[rows], b[rows]).T, len(a))


def scores_of(differences: Ints) -> Floats:
    scores = np.ones(len(differences))
    for levels in differences.T:
        scores *= _SCORES[levels]
    return scores


def levels_of(differences: Ints) -> Ints:
    farthest: Ints = np.asfortranarray(differences).max(axis=1)
    return farthest


def _compared(first: Text, second: Text) -> Ints:
    """Each row's differences. Two names are compared once, whichever comes first."""
    strings, a, b = together(first, second)
    differ = a != b
    pairs, places = np.unique(pair_numbers(np.minimum(a, b), np.maximum(a, b))[differ], return_inverse=True)
    strings, a, b = in_use(strings, *pairs_of(pairs))
    differences = np.full((len(differ), 4), Level.SAME, np.int8)
    differences[differ] = Comparer(strings).differences(a, b)[places]
    return differences


def name_level(first: Text, second: Text) -> Text:
    return text_of(strings_of(level.name.lower() for level in Level), levels_of(_compared(first, second)))


def name_similarity(first: Text, second: Text) -> Floats:
    return scores_of(_compared(first, second))
