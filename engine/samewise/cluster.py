"""The workers of a Dask cluster. Parts and results travel as files, whose names are all that Dask sees."""

import logging
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from logging.handlers import BufferingHandler
from pathlib import Path
from threading import get_ident
from typing import Any

from samewise.errors import InputError, LimitError, SamewiseError
from samewise.memory import LEAST, LIBRARIES, Memory, shown
from samewise.progress import log
from samewise.workers import Kept, Scratch, Workers, private_folder

PATIENCE = 15
"""Seconds to wait for the scheduler, and then for its first worker."""
DASK_SHARE = 0.75
"""Dask pauses a worker at 80% of its memory limit."""


class Cluster(Workers):
    remote = True

    def __init__(self, client: Any, scratch: Scratch, memory: Memory) -> None:
        super().__init__(scratch, memory)
        self.client = client
        workers = client.scheduler_info(n_workers=-1)["workers"]
        self.count = sum(worker["nthreads"] for worker in workers.values())
        limits = (_thread_memory(address, worker, memory) for address, worker in workers.items())
        self.each = Memory(min(filter(None, limits), default=None))
        self._noted: set[str] = set()

    def map[T, R](self, function: Callable[[T], R], parts: Iterable[T]) -> Iterator[R]:
        from cloudpickle import dump

        job, given = self.scratch.keep(function, dump), [self.scratch.keep(part) for part in parts]
        paths = [str(part.path) for part in given]
        futures = self.client.map(_do, paths, job=str(job.path), pure=False)
        for part, future in zip(given, futures, strict=True):
            done = Kept[tuple[R, list[str]]](path=Path(future.result()))
            result, notes = done.load()
            for note in notes:
                if note not in self._noted:
                    self._noted.add(note)
                    log.warning(note)
            self.exchanged += sum(kept.path.stat().st_size for kept in (job, part, done) if kept.path)
            # Without its future, the part is not run again should its worker die later.
            future.release()
            part.drop()
            done.drop()
            yield result
        job.drop()


def _thread_memory(address: str, worker: dict[str, Any], memory: Memory) -> int | None:
    """The limit for one part on a worker, whose threads have only the libraries in common."""
    whole = min(filter(None, [memory.limit, DASK_SHARE * worker["memory_limit"]]), default=None)
    if whole is None:
        return None
    threads = worker["nthreads"]
    if whole < (least := LIBRARIES + threads * (LEAST - LIBRARIES)):
        raise LimitError(
            f"The worker at {address} may use {shown(whole)}, and with --nthreads {threads} it needs "
            f"{shown(least)}. Start it with fewer threads, or a --memory-limit of "
            f"{shown(1.05 * least / DASK_SHARE)}."
        )
    return int(LIBRARIES + (whole - LIBRARIES) / threads)


def _do(part: str, job: str) -> str:
    """On a worker: run one part, and keep its result along with its notes for the user."""
    notes, thread = BufferingHandler(capacity=1_000_000), get_ident()
    notes.addFilter(lambda record: record.levelno >= logging.WARNING and record.thread == thread)
    log.addHandler(notes)
    try:
        result = Kept[Any](path=Path(job)).load()(Kept[Any](path=Path(part)).load())
    finally:
        log.removeHandler(notes)
    return str(Scratch(Path(job).parent).keep((result, [note.getMessage() for note in notes.buffer])).path)


@contextmanager
def connected(address: str, shared: Path, memory: Memory) -> Iterator[Cluster]:
    """`shared` is a folder that has the same path on every worker."""
    try:
        from distributed import Client, KilledWorker
        from distributed.client import FutureCancelledError
        from distributed.comm import CommClosedError
        from distributed.utils import silence_logging_cmgr
    except ImportError:
        raise InputError(
            '--scheduler needs Dask. Install Samewise with its extra: pip install ".[cluster]"'
        ) from None
    if not shared.is_dir():
        raise InputError(f"The shared folder {shared} does not exist.")
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}: {error}") from None
    with silence_logging_cmgr(logging.CRITICAL), client, private_folder(shared) as scratch:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise InputError(f"The scheduler at {address} has no workers.") from None
        _check_workers(client, scratch)
        try:
            yield Cluster(client, scratch, memory)
        except KilledWorker as error:
            raise SamewiseError(
                f"One part of the job killed each worker that tried it, such as {error.last_worker.address}. "
                "They may have run out of memory: start them with --memory-limit, or lower --memory."
            ) from None
        except FutureCancelledError, CommClosedError:
            raise SamewiseError(f"The scheduler at {address} went away during the run.") from None


def _checksum() -> int:
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return zlib.crc32(b"".join(path.read_bytes() for path in sources))


def _check_workers(client: Any, scratch: Scratch) -> None:
    """The first function sent is the standard library's, so that it runs where Samewise is missing."""
    for worker, found in client.run(version, "samewise", on_error="return").items():
        if found != version("samewise"):
            has = f"Samewise {found}" if isinstance(found, str) else "no Samewise"
            raise InputError(f"The worker at {worker} has {has}. Install {version('samewise')} there.")
    for worker, found in client.run(_checksum, on_error="return").items():
        if found != _checksum():
            raise InputError(f"The worker at {worker} has another build of Samewise. Install this one there.")
    for worker, seen in client.run(Path.exists, scratch.keep(None).path, on_error="return").items():
        if seen is not True:
            raise InputError(
                f"The worker at {worker} cannot read {scratch.folder}. Give --shared a folder that every "
                "machine has at the same path, and run the workers as the same user."
            )
