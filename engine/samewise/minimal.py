"""Cutting a conflict down to what it needs."""

from collections.abc import Callable

import numpy as np

from samewise.arrays import Ints


def minimal_conflict(rows: Ints, holds: Callable[[Ints], bool]) -> Ints:
    """Of rows that cannot all hold, some that cannot, though any fewer can. Each is found by bisection."""
    needed, length = rows[:0], len(rows)
    while length and holds(needed):
        low, high = 0, length
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if holds(np.concatenate([needed, rows[:middle]])) else (low, middle)
        needed, length = np.concatenate([rows[low:high], needed]), low
    return needed
