"""Many short lists of numbers in two arrays, the form in which the compiled loops read a graph."""

from typing import NamedTuple

import numpy as np

from samewise.arrays import Ints
from samewise.jit import kernel


class Lists(NamedTuple):
    """List `i` is `items[starts[i] : starts[i + 1]]`, ascending. `counts` says how often each was given."""

    starts: Ints
    items: Ints
    counts: Ints

    def of(self, owner: int) -> Ints:
        return self.items[self.starts[owner] : self.starts[owner + 1]]

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    @property
    def owners(self) -> Ints:
        """The list that each item is in."""
        return np.repeat(np.arange(len(self.starts) - 1, dtype=np.int32), self.lengths)


def group(owners: Ints, items: Ints, count: int) -> Lists:
    """The distinct items of each of `count` owners. A pair with a negative side is left out."""
    pairs = owners.astype(np.int64)
    pairs <<= 32
    pairs |= items  # Either side's sign becomes the pair's.
    pairs.sort()
    return Lists(*_unpack(pairs[np.searchsorted(pairs, 0) :], count))


@kernel
def _unpack(pairs: Ints, count: int) -> tuple[Ints, Ints, Ints]:
    starts = np.zeros(count + 1, np.int64)
    items, counts = np.empty(len(pairs), np.int32), np.zeros(len(pairs), np.int32)
    size = 0
    for k, pair in enumerate(pairs):
        if k == 0 or pair != pairs[k - 1]:
            items[size] = pair & 0xFFFFFFFF
            starts[(pair >> 32) + 1] += 1
            size += 1
        counts[size - 1] += 1
    for owner in range(count):
        starts[owner + 1] += starts[owner]
    return starts, items[:size], counts[:size]
