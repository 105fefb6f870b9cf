"""The NumPy arrays that the stages hand each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

u64 = np.uint64  # Numba checks a signed index for wrap-around, so the hot loops index with unsigned ones.


def distinct_numbers(numbers: Ints) -> Ints:
    """What `np.unique` gives. That hashes before it sorts, which takes many times as long."""
    numbers = np.sort(numbers)
    fresh = np.ones(len(numbers), np.bool_)
    fresh[1:] = numbers[1:] != numbers[:-1]
    return numbers[fresh]
