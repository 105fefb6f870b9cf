"""A limit on a process's memory, and how a job divides it.

What has to be held for each record or unknown is reserved first. Half of the rest goes to tables, which spill
to disk past that, and half to the part of the work in hand.
"""

import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import duckdb

from samewise.errors import InputError, LimitError

MIB, GIB = 2**20, 2**30
LIBRARIES = 300 * MIB
"""Python with the libraries and kernels loaded."""
LEAST = 10**9
TABLES_OVERHEAD = 1.3
"""DuckDB keeps only its buffers within its limit."""
LEAST_FREE = 0.3
"""Of what is reserved. With less, a job would be refused at some later step, or crawl."""

_UNITS = {"m": 10**6, "g": 10**9, "t": 10**12, "mi": MIB, "gi": GIB, "ti": 2**40}


def size_of(text: str | int) -> int:
    """The bytes in a size such as 8GB or 1.5 GiB."""
    match = re.fullmatch(r"\s*(\d{1,12}(?:\.\d+)?)\s*([mgt]i?)b?\s*", str(text).lower())
    if match:
        return int(float(match[1]) * _UNITS[match[2]])
    if isinstance(text, int):
        return text
    raise InputError(
        f"{text!r} is not an amount of memory. Write a number and a unit, such as 8GB or 1.5GiB."
    )


def shown(size: float) -> str:
    return f"{size / GIB:,.1f} GiB" if size >= GIB else f"{size / MIB:,.0f} MiB"


@dataclass
class Memory:
    limit: int | None = None
    _reserved: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.limit is not None and self.limit < LEAST:
            raise LimitError(f"No job fits in {shown(self.limit)} of memory. The least is {shown(LEAST)}.")

    @property
    def free(self) -> float:
        """For one part of the work."""
        return math.inf if self.limit is None else (self.limit - LIBRARIES - sum(self._reserved.values())) / 2

    @property
    def tables(self) -> int | None:
        """DuckDB's own limit."""
        return None if self.limit is None else int(self.free / TABLES_OVERHEAD)

    def parts(self, size: float) -> int:
        """How many parts work of this size must be done in."""
        return max(1, math.ceil(size / self.free))

    def require(self, size: float, what: str, advice: str = "") -> None:
        """Refuse work that has to be done at once, and cannot be."""
        if self.limit is not None and size > self.free:
            enough = 1.05 * (self.limit + 2 * (size - self.free))
            raise LimitError(
                f"{what} would not fit in the memory limit of {shown(self.limit)}: "
                f"up to there, the job needs {shown(enough)}. {advice}".strip()
            )

    def reserve(self, key: str, size: float, what: str, advice: str = "") -> None:
        """Set memory aside for the rest of the job, in place of any earlier amount under this key."""
        self._reserved[key] = size
        self.require(max((LEAST - LIBRARIES) * 0.4, LEAST_FREE * sum(self._reserved.values())), what, advice)

    @contextmanager
    def blaming(self, what: str) -> Iterator[None]:
        """Name what was being done, should a query not manage within the limit."""
        try:
            yield
        except duckdb.OutOfMemoryException, MemoryError:
            if self.limit is None:
                raise
            raise LimitError(
                f"{what} does not fit in the memory limit of {shown(self.limit)}. Raise it."
            ) from None
