"""The compiled loops: building a tree from triplets and fans, and spreading out from the placed records."""

import heapq

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.jit import kernel

ODD, FAN, JOINED, PARTED = range(4)
"""A row (kind, a, b, c) says that c is the odd one, that none is, or that a and b are one entity or two.
In the last two, c repeats b."""


@kernel
def _find(leaders: Ints, record: int) -> int:
    while leaders[record] != record:
        leaders[record] = leaders[leaders[record]]
        record = leaders[record]
    return record


@kernel
def tie(rows: Ints, leaders: Ints) -> None:
    """Join the records that must share a child of a node that holds all of `rows`, in a union-find forest.

    An odd one ties the other two, and a fan that has two records in one child has the third there too.
    """
    for row in range(len(rows)):
        if rows[row, 0] == ODD or rows[row, 0] == JOINED:
            leaders[_find(leaders, rows[row, 1])] = _find(leaders, rows[row, 2])
    changed = True
    while changed:
        changed = False
        for row in range(len(rows)):
            if rows[row, 0] == FAN:
                a, b = _find(leaders, rows[row, 1]), _find(leaders, rows[row, 2])
                c = _find(leaders, rows[row, 3])
                if (a == b) + (a == c) + (b == c) == 1:
                    leaders[a] = leaders[b] = c
                    changed = True


@kernel
def fits(rows: Ints, leaders: Ints, last_only: bool) -> bool:
    """Whether some tree obeys all rows (Aho et al.; Ng and Wormald). It overwrites both arrays.

    Each round splits every node as finely as its rows allow, and drops the rows that this satisfies. Those
    that can never be dropped lie within entities. With `last_only`, all rows but the last are known to fit.
    """
    while len(rows):
        for row in range(len(rows)):
            for column in range(1, 4):
                leaders[rows[row, column]] = rows[row, column]
        tie(rows, leaders)
        watched = _find(leaders, rows[-1, 1])
        if last_only and (watched != _find(leaders, rows[-1, 2]) or watched != _find(leaders, rows[-1, 3])):
            return True
        kept, strict = 0, False
        for row in range(len(rows)):
            part = _find(leaders, rows[row, 1])
            whole = part == _find(leaders, rows[row, 2]) and part == _find(leaders, rows[row, 3])
            if whole and (part == watched or not last_only):
                strict = strict or rows[row, 0] == ODD or rows[row, 0] == PARTED
                for column in range(4):
                    rows[kept, column] = rows[row, column]
                kept += 1
        if kept == len(rows):
            return not strict
        rows = rows[:kept]
    return True


@kernel
def spread(starts: Ints, others: Ints, weights: Floats, news: Ints, reach: Floats, source: Ints) -> None:
    """Update each record's nearest placed record, by the largest product of similarities along a path."""
    heap = [(-1.0, np.int64(record)) for record in news]
    for record in news:
        reach[record], source[record] = 1.0, record
    while heap:
        negative, record = heapq.heappop(heap)
        if -negative == reach[record]:
            for edge in range(starts[record], starts[record + 1]):
                other, onward = others[edge], -negative * min(weights[edge], 0.99)
                if onward > reach[other]:
                    reach[other], source[other] = onward, source[record]
                    heapq.heappush(heap, (-onward, np.int64(other)))
