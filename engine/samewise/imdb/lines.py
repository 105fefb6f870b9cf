"""A dump as a stream of blocks of numbered lines, and the record of those that cannot be read."""

import gzip
import zlib
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.database import Connection, quote_text
from samewise.errors import InputError, LimitError
from samewise.progress import log

BLOCK = 8_000_000
"""The characters read at a time."""
LONGEST_LINE = 1_000_000
BATCH = 16_384
"""The rows that one of DuckDB's threads takes at a time."""


def blocks(path: Path, encoding: str) -> Iterator[pa.RecordBatch]:
    """Batches of `line` (its number) and `text`. The next is read while the caller works on one."""
    with closing(_read(path, encoding)) as stream, ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, stream, None)
        while (block := coming.result()) is not None:
            coming = reader.submit(next, stream, None)
            yield block


def _read(path: Path, encoding: str) -> Generator[pa.RecordBatch]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    done = 0
    try:
        with opener(path, "rt", encoding=encoding, errors="replace") as file:
            while text := file.read(BLOCK):
                text = (text + file.readline(LONGEST_LINE + 1)).removesuffix("\n")
                lines = pc.split_pattern(pa.array([text]), "\n").flatten()
                overlong = pc.index(pc.greater(pc.binary_length(lines), LONGEST_LINE), True).as_py()
                if overlong >= 0:
                    place = f"{path}, line {done + overlong + 1}"
                    raise LimitError(
                        f"{place} is longer than {LONGEST_LINE:,} bytes, so this is no IMDb dump."
                    )
                numbers = np.arange(done + 1, done + len(lines) + 1)
                yield pa.record_batch({"line": numbers, "text": lines})
                done += len(lines)
                log.info(f"read {done:,} lines of {path.name}")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise InputError(
            f"{path} cannot be unpacked past line {done:,}: {error}. Download it again."
        ) from None


def insert(db: Connection, table: str, query: str, block: pa.RecordBatch) -> None:
    """Add the rows of `query`, which reads `block`, to the table."""
    if len(block):
        db.register("block", pa.Table.from_batches(pa.table(block).to_batches(BATCH)))
        db.execute(f"INSERT INTO {table} BY NAME {query}")


def skip(db: Connection, path: Path, cause: str, block: pa.RecordBatch) -> None:
    """Record the block's lines as unreadable."""
    query = f"SELECT {quote_text(path.name)} AS file, line, {quote_text(cause)} AS cause, text FROM block"
    insert(db, "unread", query, block)
