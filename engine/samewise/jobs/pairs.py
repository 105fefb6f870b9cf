"""The close pairs among the lines of a text file, or of two."""

import gzip
import os
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from samewise.errors import InputError
from samewise.evidence.close import close_pairs
from samewise.evidence.columns import literal, strings_of, to_arrow
from samewise.evidence.shares import MOST_PAIRS
from samewise.progress import log
from samewise.tables.outputs import output_file
from samewise.tables.sources import expanded

File = str | os.PathLike[str]

BYTES_AT_ONCE = 1 << 26


def pairs(
    file: File,
    other: File | None = None,
    *,
    distance: int,
    out: File,
    nearest: int | None = None,
    limit: int | None = None,
) -> int:
    """Write each pair of lines and their distance to `out`, in code point order, and return their number."""
    with output_file(out, [file, other]) as scratch:
        lefts = _distinct_lines(file)
        others = None if other is None else _distinct_lines(other)
        rights = lefts if others is None else others
        log.info(f"Searching {len(lefts):,} distinct strings")
        found = close_pairs(
            lefts, distance, others, nearest=nearest, limit=MOST_PAIRS if limit is None else limit
        )
        log.info(f"Writing {len(found[0]):,} pairs")
        endings = strings_of(f"{edits}\n" for edits in range(found[2].max(initial=0) + 1))
        step = 1 + BYTES_AT_ONCE // (2 * (pc.max(pc.binary_length(lefts)).as_py() or 0) + 4 * distance + 16)
        with scratch.open("wb") as raw, pa.output_stream(raw, "gzip" if _zipped(out) else None) as stream:
            for first in range(0, len(found[0]), step):
                rows = (to_arrow(column[first : first + step]) for column in found)
                lines = pc.binary_join_element_wise(
                    *map(pc.take, (lefts, rights, endings), rows, strict=True), literal("\t")
                )
                stream.write(lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()])
    return len(found[0])


def _distinct_lines(file: File) -> pa.Array:
    content = expanded(file).read_bytes()
    try:
        content = gzip.decompress(content) if _zipped(file) else content
        text = content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{file} is not a whole gzip file: {error}.") from None
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"{file}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    if "\t" in text:
        line = text.count("\n", 0, text.index("\t")) + 1
        raise InputError(
            f"{file}, line {line}: a tab would split the result. Give one string a line, not a table."
        )
    lines = pc.split_pattern(strings_of([text]), "\n").flatten()
    return pc.unique(lines if text.rpartition("\n")[2] else lines[:-1]).sort()


def _zipped(file: File) -> bool:
    return Path(file).suffix.lower() == ".gz"
