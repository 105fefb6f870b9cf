"""The company that two people keep. No spelling matters to it, so these relations work on codes."""

from collections.abc import Callable

import numpy as np

from samewise.arrays import Ints, distinct_numbers
from samewise.errors import LimitError
from samewise.evidence import company_kernels as kernels
from samewise.evidence.columns import offsets_of, pair_numbers, slices_of
from samewise.evidence.company_kernels import Links, Network, Reached
from samewise.evidence.shares import WHOLE, Share
from samewise.jit import in_threads

Codes = tuple[Ints, ...]
"""The columns of a predicate."""

MOST_STEPS = 20_000_000_000
STEPS_AT_ONCE = 1_000_000


def company_size(attends: Codes, *, share: Share = WHOLE) -> Codes:
    people = _People(attends)
    chosen = np.flatnonzero(people.steps).astype(np.uint32)[share.index :: share.count]
    counts = np.empty(len(chosen), np.int64)

    def count(part: slice) -> None:
        kernels.count_companions(people.network, chosen[part], people.nobody(), counts[part])

    in_threads(count, _parts(people.steps[chosen]))
    return people.codes[chosen[counts > 0]], counts[counts > 0]


def shared_company(attends: Codes, pairs: Codes, *, share: Share = WHOLE) -> Codes:
    people = _People(attends, pairs)
    return _meetings(people.leading(people.codes, people.codes), pairs, share)[:3]


def matching_company(attends: Codes, pairs: Codes, *, share: Share = WHOLE) -> Codes:
    a, b = pairs
    return _meetings(_People(attends, pairs).leading(np.append(a, b), np.append(b, a)), pairs, share)


def circle_overlap(attends: Codes, knows: Codes, pairs: Codes, *, share: Share = WHOLE) -> Codes:
    people = _People(attends, knows, pairs).leading(*knows)

    def compare(hubs: Ints, others: Ints) -> Ints:
        found = np.empty((len(hubs), 4), np.uint32)
        kernels.compare_circles(
            people.network, hubs, others, people.nobody(), people.nobody(), people.nobody(), found
        )
        return found

    a, b, size_a, size_b, common = _for_pairs(people, pairs, share, compare)
    return a, b, common, size_a, size_b


def _meetings(people: _People, pairs: Codes, share: Share) -> Codes:
    total = 0

    def meet(hubs: Ints, others: Ints) -> Ints:
        nonlocal total
        found = np.empty((STEPS_AT_ONCE, 3), np.uint32)
        count = kernels.meet(people.network, hubs, others, people.nobody(), people.nobody(), found)
        total += count * share.count
        if total > share.most_rows:
            raise LimitError(
                f"The pairs have more than {share.most_rows:,} companions in common, which is the limit. "
                "Compare fewer pairs, or leave out the largest events."
            )
        if count > len(found):
            found = np.empty((count, 3), np.uint32)
            kernels.meet(people.network, hubs, others, people.nobody(), people.nobody(), found)
        return found[:count].copy()

    a, b, of_a, of_b = _for_pairs(people, pairs, share, meet)
    return a, b, people.codes[of_a], people.codes[of_b]


def _for_pairs(people: _People, pairs: Codes, share: Share, compare: Callable[[Ints, Ints], Ints]) -> Codes:
    """The pairs that `compare` gives rows for, and then its columns, with the first two in each pair's order.

    Its rows hold a pair's index, something of the hub, something of the other, and any more. The hub is the
    busier of the two, whose companions are then listed once for all its pairs.
    """
    a, b = map(people.numbers, pairs)
    turned = people.steps[a] < people.steps[b]
    hubs, others = np.where(turned, b, a), np.where(turned, a, b)
    order = np.flatnonzero(share.owns(hubs))
    order = order[np.sort(pair_numbers(hubs[order], np.arange(len(order)))).astype(np.uint32)]
    hubs, others = hubs[order], others[order]
    steps = people.steps[others] + people.steps[hubs] * (np.diff(hubs, prepend=-1) != 0)

    def rows_of(part: slice) -> Ints:
        rows = compare(hubs[part], others[part])
        rows[:, 0] = order[part][rows[:, 0]]
        return rows

    index, first, second, *more = np.concatenate(in_threads(rows_of, _parts(steps))).T
    first, second = np.where(turned[index], [second, first], [first, second])
    return pairs[0][index], pairs[1][index], first, second, *more


def _parts(steps: Ints) -> list[slice]:
    totals = offsets_of(steps)
    if totals[-1] > MOST_STEPS:
        raise LimitError(
            f"Listing these companions takes {totals[-1]:,} steps, and the limit is {MOST_STEPS:,}. "
            "Leave out the largest events, or compare fewer pairs."
        )
    return slices_of(totals, STEPS_AT_ONCE)


class _People:
    """All who attend something or are in the other predicates, numbered from 0."""

    def __init__(self, attends: Codes, *others: Codes) -> None:
        self.codes, self.numbers = _numbering(attends[0], *(column for other in others for column in other))
        event_codes, event_numbers = _numbering(attends[1])
        people, events = self.numbers(attends[0]), event_numbers(attends[1])
        members = _links(events, people, len(event_codes))
        self.network = Network(_links(people, events, len(self.codes)), members, members)
        self.steps: Ints = np.bincount(people, np.diff(members.starts)[events], len(self.codes)).astype(
            np.int64
        )
        """What it takes to list each one's companions."""

    def leading(self, sources: Ints, ends: Ints) -> _People:
        onward = _links(self.numbers(sources), self.numbers(ends), len(self.codes))
        self.network = self.network._replace(onward=onward)
        return self

    def nobody(self) -> Reached:
        return Reached.among(len(self.codes))


def _numbering(*columns: Ints) -> tuple[Ints, Callable[[Ints], Ints]]:
    """The codes in use, and a function from those to their places among them."""
    used = np.zeros(max(column.max(initial=0) for column in columns) + 1, np.bool_)
    for column in columns:
        used[column] = True
    return np.flatnonzero(used).astype(np.int32), (np.cumsum(used, dtype=np.uint32) - np.uint32(1)).take


def _links(sources: Ints, ends: Ints, count: int) -> Links:
    links = distinct_numbers(pair_numbers(sources, ends))
    return Links(
        offsets_of(np.bincount(links >> 32, minlength=count)).astype(np.uint32), links.astype(np.uint32)
    )
