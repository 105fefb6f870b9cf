"""A dump as a stream of blocks of numbered lines, and the record of those that cannot be read."""

import io
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Bools
from samewise.database import Connection, quote_text
from samewise.errors import InputError, LimitError
from samewise.evidence.columns import strings_of, to_arrow, to_numpy
from samewise.progress import log

BLOCK = 4_000_000
"""The characters read at a time."""
LONGEST_LINE = 1_000_000

Batches = Generator[pa.RecordBatch]


def blocks(path: Path, encoding: str) -> Batches:
    """Batches of `line` (its number) and `text`."""
    return _ahead(_read(path, encoding))


def pour(
    db: Connection, query: str, name: str, schema: pa.Schema, parse: Callable[[Connection], Batches]
) -> None:
    """Run a query on the stream `name`, so that reading, parsing and the query go on at once.

    `parse` makes the stream, and is given a connection of its own to `skip` lines with.
    """
    failures: list[BaseException] = []

    def batches() -> Batches:
        try:
            yield from _ahead(parse(side))
        except BaseException as failure:  # DuckDB would keep only its text.
            failures.append(failure)
            raise

    side = db.cursor()
    db.register(name, pa.RecordBatchReader.from_batches(schema, batches()))
    try:
        db.execute(query)
    except duckdb.Error as error:
        raise [*failures, error][0] from None


def skip(db: Connection, path: Path, cause: str, block: pa.RecordBatch, chosen: Bools) -> None:
    """Record the chosen lines of a block as unreadable."""
    if chosen.any():
        db.register("block", pa.Table.from_batches([block.filter(to_arrow(chosen))]))
        db.execute(
            f"INSERT INTO unread SELECT {quote_text(path.name)}, line, {quote_text(cause)}, text FROM block"
        )


def _ahead(stream: Batches) -> Batches:
    """The next batch is made while the caller works on one."""
    with closing(stream), ThreadPoolExecutor(1) as maker:
        coming = maker.submit(next, stream, None)
        while (item := coming.result()) is not None:
            coming = maker.submit(next, stream, None)
            yield item


def _read(path: Path, encoding: str) -> Batches:
    packing, done = "gzip" if path.suffix.lower() == ".gz" else None, 0
    with path.open("rb") as raw, io.TextIOWrapper(pa.input_stream(raw, packing), encoding, "replace") as file:
        try:
            while text := file.read(BLOCK):
                text = (text + file.readline(LONGEST_LINE + 1)).removesuffix("\n")
                lines = pc.split_pattern(strings_of([text]), "\n").flatten()
                for overlong in np.flatnonzero(to_numpy(pc.binary_length(lines)) > LONGEST_LINE):
                    place = f"{path}, line {done + overlong + 1}"
                    raise LimitError(
                        f"{place} is longer than {LONGEST_LINE:,} bytes, so this is no IMDb dump."
                    )
                numbers = to_arrow(np.arange(done + 1, done + len(lines) + 1))
                yield pa.RecordBatch.from_arrays([numbers, lines], ["line", "text"])
                done += len(lines)
                log.info(f"read {done:,} lines of {path.name}")
        except OSError as error:
            if not packing:
                raise
            raise InputError(
                f"{path} cannot be unpacked past line {done:,}: {error}. Download it again."
            ) from None
