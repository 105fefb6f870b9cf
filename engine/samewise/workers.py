"""Who does the parts of a job, and where their results are kept meanwhile.

A stage splits its work into parts and maps a function over them. That is all it knows of whether they run
here, one after the other, or on a cluster.
"""

import pickle
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from samewise.memory import Memory


@dataclass(frozen=True)
class Kept[Kind]:
    """A value, or the file that holds it."""

    value: Kind | None = None
    path: Path | None = None

    def load(self) -> Kind:
        if self.path is None:
            return cast(Kind, self.value)
        with self.path.open("rb") as file:
            return cast(Kind, pickle.load(file))

    def drop(self) -> None:
        if self.path:
            self.path.unlink()


@dataclass(frozen=True)
class Scratch:
    """A private folder that every worker can reach. With none, values stay in memory.

    No file is ever changed, and no name is used twice. So a part that is run again, because its worker died,
    can do no harm.
    """

    folder: Path | None = None

    def new_file(self) -> Path:
        assert self.folder
        return self.folder / uuid.uuid4().hex

    def keep[T](self, value: T, dump: Callable[..., Any] = pickle.dump) -> Kept[T]:
        if self.folder is None:
            return Kept(value)
        path = self.new_file()
        with path.open("wb") as file:
            dump(value, file, protocol=5)
        return Kept(path=path)


class Workers:
    """This process alone."""

    remote = False

    def __init__(self, scratch: Scratch | None = None, memory: Memory | None = None) -> None:
        self.scratch = scratch or Scratch()
        self.memory = memory or Memory()
        """This process's."""
        self.each = self.memory
        """A worker's."""
        self.count = 1
        self.exchanged = 0
        """The bytes of the parts sent to workers and of their results."""

    @property
    def in_parts(self) -> bool:
        """Whether the ground program is kept in files, and never held whole."""
        return self.scratch.folder is not None

    def parts(self, size: float) -> int:
        """How many parts to make of work that takes this many bytes."""
        return max(self.count, self.each.parts(size))

    def dealt[T](self, things: Sequence[T]) -> list[Sequence[T]]:
        """A hand for each worker."""
        return [things[first :: self.count] for first in range(min(self.count, len(things)))]

    def map[T, R](self, function: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
        """The result for each part, in order. The function must not rely on changing what it is given."""
        return map(function, parts)


@contextmanager
def private_folder(within: Path | None = None) -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="samewise-", dir=within, ignore_cleanup_errors=True) as folder:
        yield Scratch(Path(folder).resolve())


@contextmanager
def alone(memory: Memory) -> Iterator[Workers]:
    if memory.limit is None:
        yield Workers()
    else:
        with private_folder() as scratch:
            yield Workers(scratch, memory)
