"""Finding the names that could be one person's."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from samewise.arrays import Bools, Floats, Ints, distinct_numbers
from samewise.evidence.columns import (
    Predicate,
    Text,
    both_orders,
    distinct,
    in_order,
    literal,
    offsets_of,
    pair_numbers,
    pairs_of,
    slices_of,
    spans,
    to_arrow,
    to_numpy,
)
from samewise.evidence.name_levels import Comparer, Level, levels_of, scores_of
from samewise.evidence.notes import note_blocks
from samewise.evidence.settings import partners
from samewise.evidence.shares import WHOLE, Share

_PARTNERS = 10
_LARGEST_BLOCK = 200
_LARGEST_LOOSE_BLOCK = 10
_FEW_NAMES = 200_000
"""Among more names than this, two unexplained edits nearly always mean another person."""
_PAIRS_AT_ONCE = 1 << 21
_MOST_WAITING = 1 << 25

Keys = tuple[Ints, Ints]
"""Names, and a key for each."""


@dataclass(frozen=True)
class _Blocking:
    """Names that seek a key meet those that offer it. With no `offered`, the seekers meet each other.

    So "J. Smith" meets "John Smith" and "Jane Smith", who need not meet.
    """

    sought: Keys
    offered: list[Keys] | None = None
    loose: bool = False
    """The key is weak evidence, worth following only where it is rare."""


def _key(*columns: Ints) -> Ints:
    """A hash of each row. A collision costs only a needless comparison."""
    key = np.zeros(len(columns[0]), np.int64)
    for column in columns:
        key = key * 0x2545F4914F6CDD1D + column
    return key


def _keys(where: Bools, *columns: Ints) -> Keys:
    return np.flatnonzero(where), _key(*(column[where] for column in columns))


def _rearrangements(comparer: Comparer) -> Iterator[_Blocking]:
    """Names that have the same words, or some of them, in the same or other places."""
    names, words = comparer.names, comparer.words
    given, last = names.given, names.last
    for whole in (comparer.spellings, comparer.letters, comparer.bags):
        yield _Blocking(_keys(last > 0, whole))
    parts = comparer.given_letters, comparer.surname_letters
    yield _Blocking(_keys(given > 0, *parts), [_keys(given > 0, *reversed(parts))])
    moved = [_keys(words.lengths[word] > 1, word, last) for word in (*names.middles, names.aside)]
    added = [_keys(words.lengths[word] > 1, given, word) for word in names.middles]
    yield _Blocking(_keys(given > 0, given, last), [*moved, *added])
    either = [_keys(given > 0, last), _keys(words.lengths[given] > 1, given)]
    yield _Blocking(_keys((given == 0) & (last > 0), last), either, loose=True)


def _variants(comparer: Comparer) -> Iterator[_Blocking]:
    """Names whose first and last words are forms of each other."""
    names, words = comparer.names, comparer.words
    given, last, middle = names.given, names.last, names.middles[0]
    initialled, initial = words.is_initial[given], words.initials[given]
    full = (given > 0) & ~initialled
    rows, families = words.families(given)
    # Surnames that somebody writes as several words, so that DeLuca meets de Luca.
    several = np.bincount(names.rows[names.in_surname], minlength=len(last)) > 1
    letters = comparer.surname_letters
    spaced = _among(letters, letters[several]) & (given > 0)
    for surname, among, loose in (
        (last, given > 0, False),
        (letters, spaced, False),
        (words.sounds[last], given > 0, True),
    ):
        yield _Blocking(_keys(among & initialled, initial, surname), [_keys(among, initial, surname)], loose)
        yield _Blocking(_keys(among & full, words.stems[given], surname), loose=loose)
        yield _Blocking(_keys(among & full, words.sounds[given], surname), loose=loose)
        related = rows[among[rows]]
        yield _Blocking((related, _key(families[among[rows]], surname[related])), loose=loose)
    yield _Blocking(_keys(full, given, words.sounds[last]))
    # Finer keys, which still work where a common name's block is too large.
    rest = words.initials[middle], last
    yield _Blocking(_keys(full & (middle > 0), given, *rest))
    yield _Blocking(_keys(initialled & (middle > 0), initial, *rest), [_keys(middle > 0, initial, *rest)])


def _sorted(keys: Keys, others: Keys | None = None) -> Keys:
    """Keys that none of the `others` has are left out first, if those are few."""
    rows, numbers = keys
    if others and 4 * len(others[1]) < len(numbers):
        shared = _among(numbers, others[1])
        rows, numbers = rows[shared], numbers[shared]
    order = np.argsort(numbers)
    return rows[order], numbers[order]


def _among(numbers: Ints, others: Ints) -> Bools:
    return to_numpy(pc.is_in(to_arrow(numbers), to_arrow(others)))


def _blocks(blocking: _Blocking) -> tuple[Ints, Ints, Ints, Ints]:
    """The seekers, the offerers, and where each seeker's block starts and stops among the offerers."""
    if blocking.offered:
        rows, numbers = map(np.concatenate, zip(*blocking.offered, strict=True))
        seekers, sought = _sorted(blocking.sought, (rows, numbers))
        offerers, offered = _sorted((rows, numbers), blocking.sought)
        return seekers, offerers, np.searchsorted(offered, sought), np.searchsorted(offered, sought, "right")
    seekers, sought = _sorted(blocking.sought)
    bounds = np.concatenate([[0], np.flatnonzero(np.diff(sought)) + 1, [len(sought)]])
    return seekers, seekers, np.repeat(bounds[:-1], np.diff(bounds)), np.repeat(bounds[1:], np.diff(bounds))


def _meetings(blocking: _Blocking, skipped: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Batches of pairs. Each name's largest block that was too large to pair is recorded in `skipped`."""
    seekers, offerers, starts, stops = _blocks(blocking)
    large = stops - starts > (_LARGEST_LOOSE_BLOCK if blocking.loose else _LARGEST_BLOCK)
    if not blocking.loose:
        np.maximum.at(skipped, seekers[large], (stops - starts)[large])
    if not blocking.offered:
        starts = np.arange(1, len(seekers) + 1)
    sizes = np.where(large, 0, stops - starts)
    for rows in slices_of(offsets_of(sizes), _PAIRS_AT_ONCE):
        yield np.repeat(seekers[rows], sizes[rows]), offerers[spans(starts[rows], sizes[rows])]


def _misspellings(comparer: Comparer, nearest: int, owned: Bools) -> _Blocking:
    """Names whose first and last words are an edit or two apart, whatever stands between."""
    from samewise.evidence.close import pairs_around

    names = comparer.names
    ends, places, sizes = np.unique(
        pair_numbers(names.given, names.last), return_inverse=True, return_counts=True
    )
    first, last = (names.vocabulary.take(to_arrow(words)) for words in pairs_of(ends))
    short_names = pc.binary_join_element_wise(first, last, literal(" "))
    wanted = sizes > _LARGEST_BLOCK  # So that every share gives the same note.
    wanted[places[owned]] = True
    a, b = pairs_around(wanted, short_names, 2 if len(short_names) <= _FEW_NAMES else 1, nearest)
    seekers = np.argsort(places)[spans(offsets_of(sizes)[a], sizes[a])]
    return _Blocking((seekers, np.repeat(b, sizes[a])), [(np.arange(len(places)), places)])


def _candidates(blockings: Iterable[_Blocking], owned: Bools, skipped: Ints) -> Iterator[Ints]:
    """The numbers of the pairs that hold an owned name, in large batches, since blockings overlap."""
    waiting: list[Ints] = []
    for blocking in blockings:
        for a, b in _meetings(blocking, skipped):
            if sum(map(len, waiting)) > _MOST_WAITING:
                yield distinct_numbers(np.concatenate(waiting))
                waiting = []
            waiting.append(pair_numbers(np.minimum(a, b), np.maximum(a, b))[(owned[a] | owned[b]) & (a != b)])
    yield distinct_numbers(np.concatenate(waiting))


def _related(comparer: Comparer, pairs: Ints) -> tuple[Ints, Floats]:
    """The pairs whose names could be one person's, and their scores."""
    differences = comparer.differences(*pairs_of(pairs))
    kept = levels_of(differences) < Level.SURNAME_CHANGED
    return pairs[kept], scores_of(differences[kept])


def _best(a: Ints, b: Ints, scores: Floats, most: int, owned: Bools) -> Bools:
    """Whether each pair is among the `most` best of an owned name."""
    choosers = np.concatenate([b, a])
    chosen: Bools = owned[choosers]
    crowded = np.flatnonzero(chosen & (np.bincount(choosers) > most)[choosers])
    order = crowded[np.lexsort((-scores[crowded % len(a)], choosers[crowded]))]
    chosen[order] = np.arange(len(order)) - np.searchsorted(choosers[order], choosers[order]) < most
    return chosen[: len(a)] | chosen[len(a) :]


def similar_names(
    predicate: Predicate, nearest: float = _PARTNERS, *, share: Share = WHOLE
) -> tuple[Text, Text]:
    strings, _ = in_order(distinct(predicate[-1]))
    most = partners(nearest, "similar_names", len(strings))
    comparer = Comparer(strings)
    # Most pairs have surnames that sound alike, so that few are compared by two shares.
    owned = share.owns(comparer.words.sounds[comparer.names.last])
    blockings = chain([_misspellings(comparer, most, owned)], _rearrangements(comparer), _variants(comparer))
    skipped = np.zeros(len(strings), np.int64)
    found = [_related(comparer, pairs) for pairs in _candidates(blockings, owned, skipped)]
    note_blocks(
        "similar_names did not try every form of {}, as too many names share their keys.",
        dict(
            zip(strings.filter(to_arrow(skipped > 0)).to_pylist(), skipped[skipped > 0].tolist(), strict=True)
        ),
    )
    pairs, scores = map(np.concatenate, zip(*found, strict=True))
    pairs, once = np.unique(pairs, return_index=True)
    a, b = pairs_of(pairs)
    best = _best(a, b, scores[once], most, owned)
    return both_orders(strings, a[best], b[best], identical=owned)
