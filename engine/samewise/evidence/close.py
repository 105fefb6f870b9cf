"""Every pair of strings within an edit distance, exactly."""

from numbers import Integral

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Bools, Ints
from samewise.errors import InputError, LimitError
from samewise.evidence.close_search import search
from samewise.evidence.close_strings import Shelves, Strings, as_arrow, present, shelve, subset
from samewise.evidence.columns import in_order, pair_numbers, to_arrow
from samewise.evidence.shares import MOST_PAIRS

Pairs = tuple[Ints, Ints, Ints]

MOST_EDITS = 1_000_000
MOST_RANKED = 2000
"""Past this many partners a string, sorting them afterwards beats ranking them as they are found."""


def close_pairs(
    strings: Strings,
    distance: int,
    others: Strings | None = None,
    *,
    nearest: int | None = None,
    limit: int = MOST_PAIRS,
) -> Pairs:
    """The left indexes, right indexes and Levenshtein distances of all pairs at most `distance` apart.

    Pairs are sorted by left index, then right. Within one list, each comes once, with left < right;
    with `others`, the right index is into that. Repeated strings pair at distance 0, and missing values
    with nothing. Strings are compared code point by code point.

    With `nearest`, each of `strings` chooses that many of the closest distinct strings, ties going to the
    first in code point order, and a pair is kept if it was chosen (within one list, by either side).
    Equal strings always pair, and do not count.

    More than `limit` pairs raise a LimitError, with an estimate of their number.

    >>> [array.tolist() for array in close_pairs(["Anna", "Bob", "Anne"], 1)]
    [[0], [2], [1]]
    """
    distance, limit = _whole(distance, "distance", 0), _whole(limit, "limit", 0)
    lists = [as_arrow(strings, "strings"), *([] if others is None else [as_arrow(others, "others")])]
    return pairs_found_by(np.ones(len(lists[0]), np.bool_), lists, distance, nearest, limit)


def pairs_found_by(
    seekers: Bools, lists: list[pa.Array], distance: int, nearest: int | None, limit: int = MOST_PAIRS
) -> Pairs:
    """The part of `close_pairs` that falls to some of the first list's strings.

    A pair falls to one of its two strings, or with `nearest`, to each that chooses it.
    """
    lists = [array.cast(pa.large_string()) for array in lists]
    distance = min(distance, max(pc.max(pc.utf8_length(array)).as_py() or 0 for array in lists))
    pairs = _Collector(len(lists[0]), len(lists[-1]), distance, limit, within=len(lists) == 1)
    if nearest is None:
        left, *right = shelve(*lists)
        _refuse_early(left, right[0] if right else None, pairs)
        search(left, right[0] if right else None, distance, pairs.add, seekers=seekers)
    else:
        _add_nearest(seekers, lists, _whole(nearest, "nearest", 1), pairs)
    return pairs.sorted()


def pairs_around(wanted: Bools, strings: pa.Array, distance: int, nearest: int) -> tuple[Ints, Ints]:
    """Some of the `close_pairs` of distinct strings, including all that hold a wanted one."""
    left, right, _ = pairs_found_by(wanted, [strings], distance, nearest)
    if wanted.all():
        return left, right
    # Only a string with its fill of partners can be chosen by one that it did not choose.
    full = wanted & (np.bincount(np.concatenate([left, right]), minlength=len(wanted)) >= nearest)
    suitors = np.zeros_like(wanted)
    suitors[pairs_found_by(~wanted, [strings, strings.filter(to_arrow(full))], distance, 1)[0]] = True
    more_left, more_right, _ = pairs_found_by(suitors, [strings], distance, nearest)
    return np.concatenate([left, more_left]), np.concatenate([right, more_right])


def _whole(value: int, name: str, least: int) -> int:
    if not isinstance(value, Integral) or value < least:
        raise InputError(f"`{name}` must be a whole number, {least} or more, but is {value!r}.")
    return int(value)


class _Collector:
    """The pairs found so far, each packed into one integer that sorts by left index, then right."""

    def __init__(self, lefts: int, rights: int, distance: int, limit: int, *, within: bool) -> None:
        self.lefts, self.rights, self.within = lefts, rights, within
        self.distance, self.limit = distance, limit
        self.distance_bits, self.right_bits = distance.bit_length(), rights.bit_length()
        if distance > MOST_EDITS or lefts.bit_length() + self.right_bits + self.distance_bits > 63:
            raise LimitError(f"A distance of {distance:,} is too great for {max(lefts, rights):,} strings.")
        self.batches: list[Ints] = []
        self.count = 0

    def add(self, left: Ints, right: Ints, distances: Ints) -> None:
        self.count += len(left)  # A count lost between threads is made good in `sorted`.
        self.check(self.count, "at least")
        if self.within:
            left, right = np.minimum(left, right), np.maximum(left, right)
        self.batches.append(
            (left.astype(np.int64) << self.right_bits | right) << self.distance_bits | distances
        )

    def check(self, count: float, how: str) -> None:
        if count > self.limit:
            raise LimitError(
                f"There are {how} {count:,.0f} pairs within distance {self.distance}, and the limit is "
                f"{self.limit:,}. Lower the distance, keep only each string's nearest, or raise the limit."
            )

    def sorted(self) -> Pairs:
        self.check(sum(map(len, self.batches)), "at least")
        packed = np.concatenate([np.empty(0, np.int64), *self.batches])
        self.batches.clear()
        packed.sort()
        left, right, distances = (np.empty(len(packed), np.int32) for _ in range(3))
        for column, bits in (distances, self.distance_bits), (right, self.right_bits), (left, 31):
            np.bitwise_and(packed, (1 << bits) - 1, out=column, casting="unsafe")
            packed >>= bits
        return left, right, distances


def _refuse_early(left: Shelves, right: Shelves | None, pairs: _Collector) -> None:
    """Count the pairs in a small sample, then in a larger one, and refuse if there are clearly too many."""
    if pairs.lefts * pairs.rights <= pairs.limit:
        return
    random = np.random.default_rng(0)
    for size, margin in (1000, 4.0), (max(3000, pairs.lefts // 30, pairs.rights // 30), 1.3):
        shares = [min(1.0, size / count) for count in (pairs.lefts, pairs.rights)]
        counts: list[int] = []
        search(
            subset(left, random.random(pairs.lefts) < shares[0]),
            None if right is None else subset(right, random.random(pairs.rights) < shares[1]),
            pairs.distance,
            lambda found, _right, _distances: counts.append(len(found)),  # noqa: B023
        )
        _refuse_estimate(sum(counts), 1 / (shares[0] * shares[1]), margin, pairs)


def _refuse_estimate(sampled: int, scale: float, margin: float, pairs: _Collector) -> None:
    if sampled > 1000 and sampled * scale > margin * pairs.limit:
        pairs.check(float(f"{sampled * scale:.2g}"), "about")


def _add_nearest(seekers: Bools, lists: list[pa.Array], nearest: int, pairs: _Collector) -> None:
    """Choose among the distinct strings, in code point order, then pair every copy of those chosen."""
    copies = [_Copies(array) for array in lists]
    shelves = shelve(*(each.distinct for each in copies))
    choosers = seekers[copies[0].rows[copies[0].starts]]
    nearest = min(nearest, pairs.rights)
    if len(choosers) * nearest > 2 * pairs.limit:
        step = 1 + len(choosers) // 100
        sample = _choose(shelves, np.arange(len(choosers)) % step == 0, nearest, pairs)
        _refuse_estimate(len(sample[0]), step / (1 + pairs.within), 2.0, pairs)
    left, right, distances = _choose(shelves, choosers, nearest, pairs)
    if pairs.within:
        left, right = np.minimum(left, right), np.maximum(left, right)
        _, once = np.unique(pair_numbers(left, right), return_index=True)
        left, right, distances = left[once], right[once], distances[once]

    lefts, rights = copies[0], copies[-1]
    counts = lefts.counts[left] * rights.counts[right]
    twice = (counts + lefts.counts[left])[left == right].sum() // 2 if pairs.within else 0
    pairs.check(counts.sum() - twice, "exactly")
    pair = np.repeat(np.arange(len(counts)), counts)
    left, right = left[pair], right[pair]
    i, j = np.divmod(_places(counts), rights.counts[right])
    wanted = (left != right) | (i < j) | (not pairs.within)
    pairs.add(lefts.row(left, i)[wanted], rights.row(right, j)[wanted], distances[pair][wanted])


def _choose(shelves: list[Shelves], waiting: Bools, nearest: int, pairs: _Collector) -> Pairs:
    """Each waiting string's equal and nearest. The search widens only for those still short of partners."""
    lefts, chosen, reach = len(waiting), [], 0
    keep = nearest + 1 if nearest <= MOST_RANKED else 0
    while True:
        reach = min(reach + 1 + reach // 4, pairs.distance)
        found = _Collector(lefts, pairs.rights, reach, 2 * max(pairs.limit, MOST_PAIRS), within=False)
        search(subset(shelves[0], waiting), shelves[-1], reach, found.add, keep)
        left, right, distances = found.sorted()
        order = np.argsort(pair_numbers(left, distances), kind="stable")
        left, right, distances = left[order], right[order], distances[order]
        counts = np.bincount(left, minlength=lefts)
        equals = np.bincount(left[distances == 0], minlength=lefts)
        waiting = waiting & (counts - equals < nearest) & (reach < pairs.distance)
        wanted = ~waiting[left] & (_places(counts) - equals[left] < nearest)
        chosen.append(np.stack([left[wanted], right[wanted], distances[wanted]]))
        if not waiting.any():
            left, right, distances = np.concatenate(chosen, axis=1)
            return left, right, distances


class _Copies:
    """A list's distinct strings, sorted, and the rows that hold each."""

    def __init__(self, array: pa.Array) -> None:
        rows, array = present(array)
        self.distinct, codes = in_order(array)
        self.rows = rows[np.argsort(codes, kind="stable")]
        self.counts = np.bincount(codes)
        self.starts = np.cumsum(self.counts) - self.counts

    def row(self, strings: Ints, copies: Ints) -> Ints:
        return self.rows[self.starts[strings] + copies]


def _places(counts: Ints) -> Ints:
    """0, 1, ... up to each count in turn."""
    return np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
