"""PSL's data files as DuckDB tables of atoms."""

import csv
import math
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import duckdb

from samewise.database import Connection, quote_name
from samewise.errors import InputError
from samewise.progress import log
from samewise.psl.config import Declaration, Entry, Phase
from samewise.tables.scans import csv_call, may_repeat
from samewise.tables.sheets import text_lines

Cell = str | int | float
_SPACE = "".join(map(chr, range(33)))
"""What Java trims from a line."""


def load_atoms(db: Connection, phase: Phase) -> dict[str, str]:
    """For each predicate, a table of its observations and targets: c0..cN, `value` and `target`."""
    return {p.name: _load(db, p, ("observations", "targets"), phase.origin) for p in phase.predicates}


def load_truth(db: Connection, predicate: Declaration, origin: str) -> str:
    """A table of the predicate's truth, with the same columns."""
    return _load(db, predicate, ("truth",), origin)


def table_name(predicate: Declaration, partition: str = "observations") -> str:
    return f"{partition}_{predicate.name}"


def argument_columns(arity: int) -> list[str]:
    return [f"c{i}" for i in range(arity)]


def _load(db: Connection, predicate: Declaration, partitions: Sequence[str], origin: str) -> str:
    """DuckDB reads regular files. Anything else is read line by line, which mends it or finds the fault."""
    name = table_name(predicate, partitions[0])
    table = quote_name(name)
    entries = [(entry, part == "targets") for part in partitions for entry in predicate.entries[part]]
    files = [(entry, target) for entry, target in entries if isinstance(entry, Path)]
    for file, _ in files:
        if not file.is_file():
            raise InputError(f"{origin}: the file {file}, listed for {predicate.name}, does not exist.")
    if files and len(files) == len(entries):
        with suppress(duckdb.InvalidInputException, duckdb.IOException, duckdb.ConversionException):
            scans = " UNION ALL ".join(_direct_scan(file, predicate, target) for file, target in files)
            db.execute(f"CREATE OR REPLACE TABLE {table} AS {scans}")
            if _is_sound(db, table, len(predicate.columns)):
                return name
    columns = dict(zip(argument_columns(len(predicate.columns)), predicate.columns, strict=True))
    columns |= {"value": "DOUBLE", "target": "BOOLEAN"}
    with tempfile.TemporaryDirectory(prefix="samewise-") as folder:
        copy = Path(folder, "atoms.csv")
        with copy.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream, quoting=csv.QUOTE_ALL).writerows(_checked_atoms(entries, predicate, origin))
        options = (
            "header = false, quote = '\"', escape = '\"', new_line = '\\r\\n', allow_quoted_nulls = false"
        )
        db.execute(f"CREATE OR REPLACE TABLE {table} AS FROM {csv_call(copy, columns, ',', options)}")
    return name


def _direct_scan(file: Path, predicate: Declaration, target: bool) -> str:
    names = argument_columns(len(predicate.columns))
    first = next(_lines(file), (0, []))[1]
    if len(first) == len(names) == 1 and re.search(r"[,;|]\s*[01]?\.\d+$", first[0]):
        log.warning(f"{file}: {first[0]!r} is read as one id, as in PSL. Only a tab sets off a value.")
    valued = len(first) > len(names)
    columns = dict.fromkeys(names, "VARCHAR") | ({"value": "DOUBLE"} if valued else {})
    cells = []
    for name, kind in zip(names, predicate.columns, strict=True):
        regular = ["true"]
        if kind == "BIGINT":
            regular = [f"{name}::BIGINT = {name}::DOUBLE"]
        elif kind == "DOUBLE":
            regular = [f"isfinite({name}::DOUBLE)"]
        elif name == names[0]:
            regular = [f"{name} >= '!'"]
        if name == names[-1] and not valued:
            regular.append(f"NOT suffix({name}, ' ')")
        cells.append(f"CASE WHEN {' AND '.join(regular)} THEN {name}::{kind} END AS {name}")
    value = "value" if valued else f"{_default_value(target)}::DOUBLE"
    call = csv_call(file, columns, "\t", "header = false, quote = '', escape = ''")
    return f"SELECT {', '.join(cells)}, {value} AS value, {target} AS target FROM {call}"


def _default_value(target: bool) -> float:
    """A target's value is only where it starts, and where it stays if no rule touches it."""
    return 0.0 if target else 1.0


def _is_sound(db: Connection, table: str, arity: int) -> bool:
    names = argument_columns(arity)
    regular = " AND ".join([*(f"{name} IS NOT NULL" for name in names), "value BETWEEN 0 AND 1"])
    [(irregular,)] = db.execute(f"SELECT count(*) FROM {table} WHERE ({regular}) IS NOT TRUE").fetchall()
    return not irregular and not may_repeat(db, table, ", ".join(names))


def _lines(file: Path) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(text_lines(file), 1):
        if trimmed := line.strip(_SPACE):
            yield number, trimmed.split("\t")


def _checked_atoms(
    entries: Sequence[tuple[Entry, bool]], predicate: Declaration, origin: str
) -> Iterator[tuple[Cell, ...]]:
    arity = len(predicate.columns)
    seen: dict[tuple[Cell, ...], tuple[str, bool]] = {}
    for entry, target in entries:
        for place, cells in _rows(entry, origin):
            if len(cells) not in (arity, arity + 1):
                raise InputError(
                    f"{place}: {predicate.name} takes {arity} tab-separated arguments and an optional value, "
                    f"but this row has {len(cells)} cells: {' | '.join(cells)[:80]!r}."
                )
            arguments = tuple(_argument(*pair, place) for pair in zip(cells, predicate.columns, strict=False))
            if arguments in seen:
                atom = f"{predicate.name}({', '.join(map(repr, arguments))})"
                first, was_target = seen[arguments]
                how = "twice" if was_target == target else "both as an observation and as a target"
                raise InputError(f"{place}: {atom} is listed {how}. The other row is {first}.")
            seen[arguments] = place, target
            value = _value(cells[arity], place) if len(cells) > arity else _default_value(target)
            yield *arguments, value, target


def _rows(entry: Entry, origin: str) -> Iterator[tuple[str, Sequence[str]]]:
    if not isinstance(entry, Path):
        yield f"{origin}, row [{', '.join(entry)}]", entry
        return
    width = 0
    for number, cells in _lines(entry):
        width = width or len(cells)
        if len(cells) != width:
            raise InputError(
                f"{entry}, line {number}: this line has {len(cells)} cells, but the first has {width}."
            )
        yield f"{entry}, line {number}", cells


def _argument(text: str, kind: str, place: str) -> Cell:
    if kind == "VARCHAR":
        return text
    if kind == "BIGINT" and re.fullmatch(r"\s*[+-]?\d{1,19}(\.0*)?\s*", text, re.ASCII):
        whole = int(text.partition(".")[0])
        if abs(whole) < 2**63:
            return whole
    if kind == "DOUBLE" and math.isfinite(_number(text)):
        return float(text)
    raise InputError(f"{place}: {text!r} is not {'an integer' if kind == 'BIGINT' else 'a number'}.")


def _value(text: str, place: str) -> float:
    if not 0 <= _number(text) <= 1:
        raise InputError(f"{place}: the truth value {text!r} is not a number from 0 to 1, such as 0.8.")
    return float(text)


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return math.nan
