"""Many short lists of numbers in two arrays, the form in which the compiled loops read a graph."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from samewise.arrays import Ints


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
    known = (owners >= 0) & (items >= 0)
    if not known.all():
        owners, items = owners[known], items[known]
    shape = count, int(items.max(initial=0)) + 1
    matrix = coo_array((np.ones(len(items), np.int32), (owners, items)), shape).tocsr()
    return Lists(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False), matrix.data)
