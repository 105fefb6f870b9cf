"""Delimited text and workbooks, read row by row: the reader for whatever is small or untidy."""

import csv
import datetime
import gzip
import io
import re
import zlib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TextIO

from samewise.errors import InputError
from samewise.tables.headers import Row, filled, header_index, hits, usual_width
from samewise.tables.sources import split_name

SAMPLE_ROWS = 50
"""The header is among this many first rows."""
LONGEST_ROW = 2_000_000
"""In bytes. It is also DuckDB's limit."""
_UNDECODED = re.compile("[\udc80-\udcff]")


@dataclass(frozen=True)
class Sheet:
    header: Row
    header_row: int
    """Counted from 1, as a spreadsheet shows it."""
    rows: Iterable[Row]
    """Every row, from the top."""
    separator: str = ""
    padded: bool = False
    """Whether cells are set off with spaces, as in `id, name`."""


def text_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, which may be gzipped."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        try:
            for number, line in enumerate(file, 1):
                if "\0" in line or (not line.isascii() and _UNDECODED.search(line)):
                    cause = (
                        "is not UTF-8" if _UNDECODED.search(line) else "holds a NUL, so it may not be UTF-8"
                    )
                    raise InputError(
                        f"{path}, line {number}: the text {cause}. "
                        'Save the file as UTF-8 (in Excel, "CSV UTF-8").'
                    )
                yield line
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{path} is not a whole gzip file: {error}.") from None


def text_sheet(path: Path, wanted: Collection[str]) -> Sheet:
    """The file under the separator that reveals the most wanted names, or else the most columns."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
    sample = [line[: LONGEST_ROW // SAMPLE_ROWS] for line in islice(text_lines(path), SAMPLE_ROWS)]
    if not any(line.strip() for line in sample):
        raise InputError(f"{path} is empty. It needs a header row that names its columns.")

    def reading(separator: str) -> tuple[tuple[int, int], int, Row, str]:
        rows = list(csv.reader(sample, delimiter=separator, skipinitialspace=True))
        index = header_index(rows, wanted)
        rank = hits(rows[index], wanted), min(len(rows[index]), usual_width(rows))
        return rank, index, rows[index], separator

    separators = "\t,;|" if split_name(path)[1] in (".tsv", ".tab") else ",\t;|"
    _, index, header, separator = max(map(reading, separators), key=lambda found: found[0])
    as_typed = list(csv.reader(sample, delimiter=separator))[index:]
    padded = any(cell != cell.strip() for row in as_typed[:1] for cell in row)
    return Sheet(header, index + 1, _text_rows(path, separator, padded), separator, padded)


def _text_rows(path: Path, separator: str, padded: bool) -> Iterator[Row]:
    quote = '"' if separator != "\t" or _quotes_balance(path) else None
    lines = text_lines(path)
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=padded, strict=True)
    start = 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error as error:
        cause = (
            f"a cell is longer than {LONGEST_ROW:,} characters, or a quotation mark is never closed"
            if "limit" in str(error)
            else 'a quoted cell is not closed properly. Inside quotes, write a quotation mark as ""'
        )
        raise InputError(f"{path}, line {start}: {cause}.") from None


def _quotes_balance(path: Path) -> bool:
    """Tab-separated files come both with and without quoting; in the latter, a quotation mark is text."""
    try:
        for _ in csv.reader(text_lines(path), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True


def workbook_sheet(path: Path, wanted: Collection[str]) -> Sheet:
    """The one sheet that holds the most wanted names; two that hold equally many are an error."""
    from python_calamine import CalamineError, CalamineWorkbook

    sheets = {}
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(path.read_bytes())) as book:
            for name in book.sheet_names:
                cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
                rows = [[cell_text(cell) for cell in row] for row in cells]
                if any(map(filled, rows[:SAMPLE_ROWS])):
                    index = header_index(rows[:SAMPLE_ROWS], wanted)
                    sheets[name] = Sheet(rows[index], index + 1, rows)
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook: {error}.") from None
    if not sheets:
        raise InputError(f"{path} is empty. It needs a header row that names its columns.")
    most = max(hits(sheet.header, wanted) for sheet in sheets.values())
    best = [name for name, sheet in sheets.items() if hits(sheet.header, wanted) == most]
    if most and len(best) > 1:
        raise InputError(
            f"{path}: the sheets {best[0]} and {best[1]} both fit. Save the right one by itself."
        )
    return sheets[best[0]]


def cell_text(cell: object) -> str:
    """A typed cell as its owner would write it: 7 rather than 7.0, and a date without midnight."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return str(cell).lower() if isinstance(cell, bool) else str(cell)


def copy_tidily(sheet: Sheet, origin: str, file: TextIO) -> None:
    """Write the rows below the header as regular CSV, each followed by its number."""
    width = len(sheet.header)
    writer = csv.writer(file, quoting=csv.QUOTE_ALL)
    for number, row in enumerate(islice(sheet.rows, sheet.header_row, None), sheet.header_row + 1):
        if len(row) != width:
            if filled(row[width:]) or (len(row) == 1 and filled(row) and filled(sheet.header) > 1):
                hint = f" Put quotes around text that holds {sheet.separator!r}." if len(row) > width else ""
                raise InputError(
                    f"{origin}, row {number}: the header has {width} cells but this row has {len(row)}: "
                    f"{sheet.separator.join(row)[:80]!r}.{hint}"
                )
            row = [*row, *[""] * width][:width]
        writer.writerow([*row, number])
