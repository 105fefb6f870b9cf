"""Compiled loops, and the threads that run them."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar, cast

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Compile with Numba, cached on disk and free of the interpreter lock."""
    import numba

    return cast(Callable[P, R], numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def thread_count() -> int:
    """SAMEWISE_THREADS, or else every core. No result depends on it."""
    return max(1, int(os.environ.get("SAMEWISE_THREADS") or os.cpu_count() or 1))


def in_threads(function: Callable[[T], R], parts: Iterable[T]) -> list[R]:
    """The function's result for each part, in the parts' order."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, parts))
