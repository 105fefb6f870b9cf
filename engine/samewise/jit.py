"""Compiled loops, and the threads that run them."""

import os
import re
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property, update_wrapper
from typing import Any, cast

from samewise.errors import InputError
from samewise.progress import log

_LOADING = threading.Lock()
_KERNELS: list[_Kernel] = []


def kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """Compile with Numba on the first call, cached on disk and free of the interpreter lock.

    Kernels work on numbers and arrays of them, never on text. The cache watches the kernel's own file, so
    the kernels that it calls belong there too.
    """
    return cast(Callable[P, R], _Kernel(function, allocates=True))


def lean_kernel[**P, R](function: Callable[P, R]) -> Callable[P, R]:
    """A kernel that makes and returns no array. It need count no references, so calling it is nearly free."""
    return cast(Callable[P, R], _Kernel(function, allocates=False))


def warm_up() -> None:
    """Load Numba and the imported kernels on another core, from the cache only, while this one reads data."""
    if "numba" not in sys.modules and thread_count() > 1:
        threading.Thread(target=_load_all).start()


def _load_all() -> None:
    for each in _KERNELS:
        each.load()


class _Kernel:
    def __init__(self, function: Callable[..., Any], allocates: bool) -> None:
        self.function, self.allocates = function, allocates
        update_wrapper(self, function)
        _KERNELS.append(self)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.compiled(*arguments, **keywords)

    def load(self) -> None:
        disk = self.compiled._cache
        for signature, machine, _ in disk._cache_file._load_index() if disk.cache_path else ():
            if machine == self.compiled.targetctx.codegen().magic_tuple():
                self.compiled.compile(signature)

    @cached_property
    def compiled(self) -> Any:
        with _LOADING:
            compiled = self._dispatcher()
            with suppress(RuntimeError):  # Neither the package's folder nor the user's cache can be written.
                compiled._cache = _quick_cache()(self.function)
            return vars(self).setdefault("compiled", compiled)

    @cached_property
    def inner(self) -> Any:
        """For other kernels to call. It is cached as part of them, and needs no wrapper for Python."""
        return self._dispatcher(no_cpython_wrapper=True)

    @property
    def _numba_type_(self) -> Any:
        return self.inner._numba_type_

    def _dispatcher(self, **options: bool) -> Any:
        import numba

        options |= {"nogil": True, "no_cfunc_wrapper": True, "_nrt": self.allocates}
        return numba.njit(error_model="numpy", **options)(self.function)


@cache
def _quick_cache() -> Any:
    """Numba's disk cache, less its loading of the whole compiler, which takes longer than many a run."""
    from numba.core.caching import FunctionCache
    from numba.core.runtime import rtsys

    class QuickCache(FunctionCache):  # type: ignore[misc]
        def load_overload(self, signature: Any, context: Any) -> Any:
            rtsys.initialize(context)
            loaded = self._load_overload(signature, context)
            if loaded is None:
                _note_compiling()
            return loaded

    return QuickCache


@cache
def _note_compiling() -> None:
    log.warning("First run: compiling the inner loops. Later runs start at once.")


def thread_count() -> int:
    """SAMEWISE_THREADS, or else every core that this process may use. No result depends on it."""
    given = os.environ.get("SAMEWISE_THREADS", "").strip()
    if given and not re.fullmatch("[1-9][0-9]{0,2}", given):
        raise InputError(f"SAMEWISE_THREADS is {given!r}. Set it to a number from 1 to 999.")
    return int(given or os.process_cpu_count() or 1)


def in_threads[T, R](function: Callable[[T], R], parts: Iterable[T]) -> list[R]:
    """The function's result for each part, in the parts' order."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(function, parts))
