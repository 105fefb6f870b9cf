"""Which file or data frame holds each of a model's tables."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from samewise.errors import InputError, did_you_mean


class Frame(Protocol):
    """A pandas, Polars or Arrow table."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


Source = str | os.PathLike[str] | Frame
Data = Source | Sequence[str | os.PathLike[str]] | Mapping[str, Source]

FORMATS = {
    ".csv": "text",
    ".tsv": "text",
    ".tab": "text",
    ".txt": "text",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".jsonl": "json",
    ".ndjson": "json",
    ".json": "json",
    ".xlsx": "workbook",
    ".xlsm": "workbook",
    ".xls": "workbook",
    ".ods": "workbook",
}


def expanded(path: str | os.PathLike[str]) -> Path:
    """The path with `~` as the home folder. `Path.expanduser` would fail on a name such as `~draft`."""
    return Path(os.path.expanduser(path))


def path_of(source: object) -> Path | None:
    return expanded(source) if isinstance(source, str | os.PathLike) else None


def origin_of(source: Source, name: str = "") -> str:
    """What a message calls the source."""
    return str(path_of(source) or f"the {name} data frame".replace("  ", " "))


def split_name(path: Path) -> tuple[str, str]:
    """The file's stem and suffix in lower case, past any `.gz`."""
    return os.path.splitext(path.name.lower().removesuffix(".gz"))


def words_of(data: Source | Sequence[str | os.PathLike[str]]) -> Sequence[Source]:
    return data if isinstance(data, Sequence) and not isinstance(data, str) else [data]


def table_and_file(word: Source) -> tuple[str, str] | None:
    """The two parts of `table=path`, unless a file has just that name."""
    if not isinstance(word, str) or "=" not in word or os.path.exists(word):
        return None
    table, _, file = word.partition("=")
    return table, file


def find_tables(data: Data, required: Sequence[str], optional: Sequence[str] = ()) -> dict[str, Source]:
    """The source of each table that the data holds. `required[0]` is the main table."""
    names = [*required, *optional]
    given: list[tuple[str, Source]] = []
    folders: list[Path] = []
    if isinstance(data, Mapping):
        given = list(data.items())
    else:
        for word in words_of(data):
            path = path_of(word)
            if path and path.is_dir():
                folders.append(path)
            elif named := table_and_file(word):
                given.append(named)
            elif path and not path.exists():
                raise InputError(f"{path}: there is no such file or folder.")
            else:
                given.append(("", word))
    found = _assign(given, names)
    for name in names:
        if name not in found and (file_in_folder := _file_named(name, folders)):
            found[name] = file_in_folder
    for name in required:
        if name not in found:
            looked = "".join(f" {folder} holds {listing(table_files(folder))}." for folder in folders)
            raise InputError(
                f"The table {name} is missing.{looked} Give a folder with {name}.csv in it, or {name}=PATH."
            )
    return {name: found[name] for name in names if name in found}


def _assign(given: list[tuple[str, Source]], names: list[str]) -> dict[str, Source]:
    """A source without a name is the main table, unless it is one of several and named after a table."""
    spellings = {name.casefold(): name for name in names}
    found: dict[str, Source] = {}
    for table, source in given:
        if not table:
            path = path_of(source)
            stem = split_name(path)[0] if path and len(given) > 1 else ""
            table = stem if stem in spellings else next(iter(names), origin_of(source))
        name = spellings.get(table.casefold())
        if name is None:
            known = ", ".join(names) or "none"
            raise InputError(
                f"There is no table {table}. The tables are: {known}.{did_you_mean(table, names)}"
            )
        if name in found:
            raise InputError(
                f"Both {origin_of(found[name])} and {origin_of(source)} were given for the table {name}. "
                f"Say which is which with TABLE=PATH; the tables are: {', '.join(names)}."
            )
        found[name] = path_of(source) or source
    return found


def _file_named(name: str, folders: list[Path]) -> Path | None:
    files = [
        file for folder in folders for file in table_files(folder) if split_name(file)[0] == name.lower()
    ]
    if len(files) > 1:
        raise InputError(
            f"Both {files[0]} and {files[1]} could be the table {name}. Choose with {name}=PATH."
        )
    return files[0] if files else None


def table_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.iterdir() if split_name(file)[1] in FORMATS)


def listing(files: Sequence[Path]) -> str:
    return ", ".join(file.name for file in files[:20]) or "no table files"
