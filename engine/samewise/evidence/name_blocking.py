"""Finding the names that could be one person's."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow.compute as pc

from samewise.arrays import Bools, Floats, Ints
from samewise.evidence.columns import (
    Predicate,
    Text,
    both_orders,
    distinct,
    in_order,
    literal,
    offsets_of,
    pair_numbers,
    spans,
    to_arrow,
)
from samewise.evidence.name_levels import Comparer, Level, levels_of, scores_of
from samewise.evidence.notes import note_blocks
from samewise.evidence.settings import partners

_PARTNERS = 10
_LARGEST_BLOCK = 200
_LARGEST_LOOSE_BLOCK = 10
_PAIRS_AT_ONCE = 1 << 21

Keys = tuple[Ints, Ints]
"""Names, and a key for each."""


@dataclass(frozen=True)
class _Blocking:
    """Names that seek a key meet those that offer it. With no `offered`, the seekers meet each other.

    So "J. Smith" meets "John Smith" and "Jane Smith", who need not meet.
    """

    sought: Keys
    offered: list[Keys] | None = None
    largest: int = _LARGEST_BLOCK


def _keys(first: Ints, second: Ints, where: Bools) -> Keys:
    return np.flatnonzero(where), pair_numbers(first[where], second[where])


def _blockings(comparer: Comparer) -> Iterator[_Blocking]:
    names, words = comparer.names, comparer.words
    given, last, middle = names.given, names.last, names.middles[0]
    named, full, initialled = last > 0, (given > 0) & ~words.is_initial[given], words.is_initial[given]
    nothing = np.zeros_like(given)
    for whole in (comparer.spellings, comparer.letters, comparer.bags):
        yield _Blocking(_keys(whole, nothing, named))

    others = [(word, words.lengths[word] > 1) for word in names.middles]
    yield _Blocking(
        _keys(given, last, named),
        [
            *(_keys(given, word, where) for word, where in others),
            *(_keys(word, last, where) for word, where in others),
            _keys(names.aside, last, names.aside > 0),
            _keys(last, given, full),
        ],
    )
    yield _Blocking(
        _keys(comparer.given_letters, comparer.surname_letters, full),
        [_keys(comparer.surname_letters, comparer.given_letters, full)],
    )
    yield _Blocking(
        _keys(last, nothing, named & (given == 0)),
        [_keys(last, nothing, given > 0), _keys(given, nothing, full)],
        _LARGEST_LOOSE_BLOCK,
    )
    # Finer keys, which still work where a common name's block is too large.
    two_initials = words.initials[given] << 16 ^ words.initials[middle]
    yield _Blocking(
        _keys(two_initials, last, initialled & (middle > 0)), [_keys(two_initials, last, middle > 0)]
    )
    yield _Blocking(
        (
            np.flatnonzero(middle > 0),
            _keys(given, last, middle > 0)[1] ^ words.initials[middle[middle > 0]].astype(np.int64) << 56,
        )
    )
    yield _Blocking(_keys(given, words.sounds[last], full))

    rows, families = words.families(given)
    for surname, largest in ((last, _LARGEST_BLOCK), (words.sounds[last], _LARGEST_LOOSE_BLOCK)):
        initial = words.initials[given]
        yield _Blocking(_keys(initial, surname, initialled), [_keys(initial, surname, given > 0)], largest)
        yield _Blocking(_keys(words.stems[given], surname, full), None, largest)
        yield _Blocking(_keys(words.sounds[given], surname, full), None, largest)
        yield _Blocking((rows, pair_numbers(families, surname[rows])), None, largest)


def _sorted(keys: list[Keys]) -> Keys:
    rows, numbers = map(np.concatenate, zip(*keys, strict=True))
    order = np.argsort(numbers)
    return rows[order], numbers[order]


def _meetings(blocking: _Blocking, skipped: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Batches of pairs. Each name's largest block that was too large to pair is recorded in `skipped`."""
    seekers, sought = _sorted([blocking.sought])
    offerers, offered = _sorted(blocking.offered) if blocking.offered else (seekers, sought)
    starts, stops = np.searchsorted(offered, sought), np.searchsorted(offered, sought, side="right")
    large = stops - starts > blocking.largest
    if blocking.largest == _LARGEST_BLOCK:
        np.maximum.at(skipped, seekers[large], (stops - starts)[large])
    if not blocking.offered:
        starts = np.arange(1, len(seekers) + 1)
    sizes = np.where(large, 0, stops - starts)
    offsets = offsets_of(sizes)
    cuts = np.searchsorted(offsets, np.arange(_PAIRS_AT_ONCE, offsets[-1], _PAIRS_AT_ONCE))
    for rows in map(slice, [0, *cuts], [*cuts, None]):
        yield np.repeat(seekers[rows], sizes[rows]), offerers[spans(starts[rows], sizes[rows])]


def _misspellings(comparer: Comparer, nearest: int) -> _Blocking:
    """Names whose first and last words are one edit apart, whatever stands between."""
    from samewise.evidence.close import close_pairs

    names = comparer.names
    first, last = (names.vocabulary.take(to_arrow(words)) for words in (names.given, names.last))
    short_names, places = in_order(pc.binary_join_element_wise(first, last, literal(" ")))
    a, b, _ = close_pairs(short_names, 1, nearest=nearest)
    order = np.argsort(places)
    sizes = np.bincount(places)
    seekers = order[spans(offsets_of(sizes)[a], sizes[a])]
    return _Blocking((seekers, np.repeat(b, sizes[a])), [(np.arange(len(places)), places)])


def _best(a: Ints, b: Ints, scores: Floats, most: int) -> Bools:
    """Whether each pair is among the `most` best of either of its names."""
    choosers = np.concatenate([b, a])
    crowded = np.flatnonzero(np.bincount(choosers)[choosers] > most)
    order = crowded[np.lexsort((-np.tile(scores, 2)[crowded], choosers[crowded]))]
    chosen = np.ones(len(choosers), bool)
    chosen[order] = np.arange(len(order)) - np.searchsorted(choosers[order], choosers[order]) < most
    either: Bools = chosen.reshape(2, -1).any(axis=0)
    return either


def similar_names(predicate: Predicate, nearest: float = _PARTNERS) -> tuple[Text, Text]:
    strings, _ = in_order(distinct(predicate[-1]))
    most = partners(nearest, "similar_names", len(strings))
    comparer = Comparer(strings)
    skipped = np.zeros(len(strings), np.int64)
    found = []
    for blocking in chain(_blockings(comparer), [_misspellings(comparer, most)]):
        for a, b in _meetings(blocking, skipped):
            differences = comparer.differences(a, b)
            levels = levels_of(differences)
            kept = (levels > Level.SAME) & (levels < Level.SURNAME_CHANGED)
            found.append((np.minimum(a, b)[kept], np.maximum(a, b)[kept], scores_of(differences[kept])))
    note_blocks(
        "similar_names did not try every form of {}, as too many names share their keys.",
        dict(
            zip(strings.filter(to_arrow(skipped > 0)).to_pylist(), skipped[skipped > 0].tolist(), strict=True)
        ),
    )
    a, b, scores = map(np.concatenate, zip(*found, strict=True))
    once = np.unique(pair_numbers(a, b), return_index=True)[1]
    kept = once[_best(a[once], b[once], scores[once], most)]
    return both_orders(strings, a[kept], b[kept], identical=True)
