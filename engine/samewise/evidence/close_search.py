"""The search for close pairs: index the strings of one length at a time, and look the others up in it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from samewise.arrays import Bools, Ints
from samewise.evidence.close_kernels import Words, file, probe, sign
from samewise.evidence.close_signatures import Plan, choose_plan
from samewise.evidence.close_strings import Shelf, Shelves, subset
from samewise.jit import in_threads

Sink = Callable[[Ints, Ints, Ints], None]
"""Takes a batch of pairs as left indexes, right indexes and distances. Called from any thread."""
Spread = Callable[[Callable[[Any], None], Iterable[Any]], object]

BATCH = 4096
"""Strings looked up by one task; `probe` has 12 bits to number them."""
PAIRS_AT_ONCE = 1 << 18


def search(
    left: Shelves,
    right: Shelves | None,
    distance: int,
    sink: Sink,
    keep: int = 0,
    seekers: Bools | None = None,
) -> None:
    """Hand every close pair to the sink once. Without `right`, the pairs within `left`, either way round.

    With `keep`, a left string reports only that many of its closest partners of each length. With `seekers`,
    only those left strings are looked up.
    """
    asking = left if seekers is None or seekers.all() else subset(left, seekers)
    indexed = left if right is None else right

    def search_length(length: int, spread: Spread = _in_turn) -> None:
        shelf = indexed[length]
        longest = length if right is None else length + distance
        askers = [asking[other] for other in range(length - distance, longest + 1) if other in asking]
        if askers:
            plan = choose_plan(shelf.letters, distance, sum(map(len, askers)))
            _Index(shelf, plan, spread).answer(askers, right is None, keep, sink)

    # Threads share the work of a large shelf, so only one large index exists at a time.
    sizes = {length: max(len(shelf), len(asking.get(length, ()))) for length, shelf in indexed.items()}
    small = [length for length in indexed if sizes[length] < 4 * BATCH]
    (in_threads if sum(sizes.values()) > BATCH else _in_turn)(search_length, small)
    for length in indexed.keys() - small:
        search_length(length, in_threads)


def _in_turn(function: Callable[[Any], None], parts: Iterable[Any]) -> None:
    for part in parts:
        function(part)


class _Index:
    """A shelf's strings, sorted into buckets once for each of the plan's tables."""

    def __init__(self, shelf: Shelf, plan: Plan, spread: Spread) -> None:
        self.shelf, self.plan, self.spread = shelf, plan, spread
        tables, size = len(plan.table_spans), len(shelf)
        bits = size.bit_length() if plan.kept else 0
        bounds = np.zeros((tables, (1 << bits) + 1), np.uint32)
        filed, masks = np.empty((tables, size), np.uint32), np.empty((tables, size), np.uint64)

        def fill(group: slice) -> None:
            slots = np.empty_like(filed[group])
            sign(shelf.letters, plan.table_spans[group], bits, slots)
            for table, table_slots in enumerate(slots, group.start):
                file(table_slots, shelf.masks, bounds[table], filed[table], masks[table])

        spread(fill, [slice(first, first + 3) for first in range(0, tables, 3)])
        self.arrays = (shelf.letters, bits, bounds, filed.ravel(), masks.ravel())

    def answer(self, askers: list[Shelf], within: bool, keep: int, sink: Sink) -> None:
        size = len(self.shelf)

        def look_up(task: tuple[Shelf, Ints, tuple[Ints, Words]]) -> None:
            batch, limits, signatures = task
            found = np.empty(min(len(batch) * size, PAIRS_AT_ONCE + size), np.int64)
            while len(batch):
                asking = (batch.letters, batch.masks, limits)
                done, count = probe(
                    asking, self.arrays, signatures, batch.alphabet_size, self.plan.distance, keep, found
                )
                if count:
                    pairs = found[:count]
                    sink(batch.rows[pairs >> 51], self.shelf.rows[pairs & 0x7FFFFFFF], pairs >> 31 & 0xFFFFF)
                batch, limits = batch[done:], limits[done:]

        tasks = []
        for asker in askers:
            length = asker.letters.shape[1]
            signatures = self.plan.signatures(length)
            same_shelf = within and length == self.shelf.letters.shape[1]
            limits = np.searchsorted(self.shelf.rows, asker.rows) if same_shelf else np.full(len(asker), size)
            for first in range(0, len(asker), BATCH):
                tasks.append((asker[first : first + BATCH], limits[first : first + BATCH], signatures))
        self.spread(look_up, tasks)
