"""Each kind of source as a header and a query for its cells as text."""

import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from samewise.database import Connection, file_literal, quote_name, quote_text
from samewise.errors import InputError
from samewise.tables.headers import Row, plain
from samewise.tables.sheets import Sheet, cell_text, copy_tidily


@dataclass(frozen=True)
class Scan:
    header: Row
    cells: Sequence[str]
    """For each column, SQL for its text."""
    source: str
    """SQL for the FROM clause."""
    row: str
    """SQL for the row's number."""


def csv_call(path: Path, columns: dict[str, str], separator: str, options: str) -> str:
    """A call of DuckDB's CSV reader that leaves it nothing to guess."""
    types = ", ".join(f"{name}: '{kind}'" for name, kind in columns.items())
    compression = "gzip" if path.suffix.lower() == ".gz" else "none"
    return (
        f"read_csv({file_literal(path)}, auto_detect = false, hive_partitioning = false, "
        f"compression = '{compression}', columns = {{{types}}}, delim = {quote_text(separator)}, {options})"
    )


_QUOTES = "quote = '\"', escape = '\"'"


def direct_scan(path: Path, sheet: Sheet) -> Scan:
    """DuckDB's own reading of a file with its header on top. It fails on any irregular row."""
    names = [f"c{i}" for i in range(len(sheet.header))]
    call = csv_call(path, dict.fromkeys(names, "VARCHAR"), sheet.separator, f"header = true, {_QUOTES}")
    return Scan(sheet.header, names, call, "row_number() OVER () + 1")


@contextmanager
def tidied_scan(sheet: Sheet, origin: str) -> Iterator[Scan]:
    names = [f"c{i}" for i in range(len(sheet.header))]
    with tempfile.TemporaryDirectory(prefix="samewise-") as folder:
        copy = Path(folder, "tidy.csv")
        with copy.open("w", encoding="utf-8", newline="") as file:
            copy_tidily(sheet, origin, file)
        columns = dict.fromkeys(names, "VARCHAR") | {"number": "BIGINT"}
        options = f"header = false, new_line = '\\r\\n', {_QUOTES}"
        cells = [f"trim({name})" for name in names] if sheet.padded else names
        yield Scan(sheet.header, cells, csv_call(copy, columns, ",", options), "number")


def parquet_scan(db: Connection, path: Path) -> Scan:
    return _typed_scan(db, f"read_parquet({file_literal(path)}, hive_partitioning = false)")


def json_scan(db: Connection, path: Path) -> Scan:
    """One object per line, or one array of objects."""
    objects = f"read_json_objects({file_literal(path)}, format = 'auto', hive_partitioning = false)"
    shapes = db.execute(f"SELECT DISTINCT json_keys(json) FROM {objects}").fetchall()
    ordered = sorted((keys or [] for (keys,) in shapes), key=lambda keys: (-len(keys), keys))
    header = list(dict.fromkeys(key for keys in ordered for key in keys))
    pointers = ", ".join(quote_text("/" + key.replace("~", "~0").replace("/", "~1")) for key in header)
    cells = [_json_text(f"cells[{i}]") for i in range(1, len(header) + 1)]
    source = f"(SELECT json_extract(json, [{pointers}]) AS cells FROM {objects})"
    return Scan(header, cells, source, "row_number() OVER ()")


def _json_text(cell: str) -> str:
    """DuckDB takes a whole number of over 64 bits for a DOUBLE. It may be an id, so it keeps its digits."""
    fraction = as_text(f"{cell}::DOUBLE", "DOUBLE")
    number = f"CASE WHEN regexp_full_match({cell}, '-?[0-9]+') THEN {cell}::VARCHAR ELSE {fraction} END"
    return f"CASE json_type({cell}) WHEN 'DOUBLE' THEN {number} ELSE {cell} ->> '$' END"


@contextmanager
def frame_scan(db: Connection, frame: Any, wanted: Collection[str] | None) -> Iterator[Scan]:
    table = arrow_table(frame, wanted)
    db.register("_frame", table.rename_columns([f"c{i}" for i in range(table.num_columns)]))
    try:
        scan = _typed_scan(db, "_frame")
        yield Scan(table.column_names, scan.cells, scan.source, scan.row)
    finally:
        db.unregister("_frame")


def arrow_table(frame: Any, wanted: Collection[str] | None = None) -> Any:
    """The frame in Arrow. Of a pandas frame, columns that are not wanted are left empty."""
    import pyarrow as pa

    is_column = hasattr(type(frame), "dtype") or isinstance(frame, pa.ChunkedArray)
    if is_column or not hasattr(frame, "__arrow_c_stream__"):
        raise InputError(
            f"Expected a path or a pandas, Polars or Arrow table, but got {type(frame).__name__}."
        )
    if not hasattr(frame, "iloc"):
        return pa.RecordBatchReader.from_stream(frame).read_all()  # `pa.table` would import pandas.
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    names = None if wanted is None else set(map(plain, wanted))
    arrays = [
        _arrow_column(column) if names is None or plain(str(name)) in names else pa.nulls(len(frame))
        for name, column in frame.items()
    ]
    return pa.Table.from_arrays(arrays, names=[str(name) for name in frame.columns])


def _arrow_column(column: Any) -> Any:
    import pyarrow as pa

    try:
        return pa.array(column, from_pandas=True)
    except pa.ArrowException, OverflowError:  # Its cells are of several types.
        return pa.array(
            column.astype(object).map(cell_text, na_action="ignore"), pa.string(), from_pandas=True
        )


def _typed_scan(db: Connection, source: str) -> Scan:
    relation = db.sql(f"FROM {source}")
    kinds = zip(relation.columns, relation.types, strict=True)
    cells = [as_text(quote_name(name), str(kind)) for name, kind in kinds]
    return Scan(relation.columns, cells, source, "row_number() OVER ()")


def as_text(cell: str, kind: str) -> str:
    """A column of whole numbers turns to floats once it has a gap, so 7.0 is read as 7."""
    if kind in ("DOUBLE", "FLOAT"):
        return (
            f"CASE WHEN isnan({cell}) THEN NULL WHEN {cell} = trunc({cell}) AND abs({cell}) < 1e18 "
            f"THEN {cell}::BIGINT::VARCHAR ELSE {cell}::VARCHAR END"
        )
    if kind.startswith("TIMESTAMP"):
        return f"regexp_replace({cell}::VARCHAR, ' 00:00:00$', '')"
    return f"{cell}::VARCHAR"


def may_repeat(db: Connection, table: str, key: str) -> bool:
    """False if the rows' keys all differ. Sorting hashes is quicker and leaner than grouping the keys."""
    hashes = db.sql(f"SELECT hash({key}) AS hash FROM {table}").fetchnumpy()["hash"]
    hashes.sort()
    return bool((hashes[1:] == hashes[:-1]).any())
