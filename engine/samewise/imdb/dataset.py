"""The tables that every IMDb command gives, in memory or in a folder."""

from __future__ import annotations  # Or `inspect.signature` would look for Arrow.

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from samewise.database import Connection, connect
from samewise.progress import log
from samewise.tables import output_folder, write_csv
from samewise.tables.sources import expanded

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

Folder = str | PathLike[str]


@dataclass(frozen=True, repr=False)
class Dataset:
    """References, their events and the truth, as data frames of text that are made on first use."""

    tables: dict[str, Path | pa.Table]
    """Each table's file, or its content if nothing was written. It can be passed as `data` to any job."""
    rows: dict[str, int]

    @cached_property
    def references(self) -> pd.DataFrame:
        return self._frame("references")

    @cached_property
    def events(self) -> pd.DataFrame | None:
        return self._frame("events")

    @cached_property
    def truth(self) -> pd.DataFrame | None:
        return self._frame("truth")

    @cached_property
    def skipped(self) -> pd.DataFrame | None:
        """The lines of a dump that could not be read, if there were any."""
        return self._frame("skipped")

    def _frame(self, name: str) -> pd.DataFrame | None:
        import pandas as pd

        table = self.tables.get(name)
        if isinstance(table, Path):
            return pd.read_csv(table, dtype=str, keep_default_na=False, na_values=[""])
        return None if table is None else table.to_pandas()

    def __repr__(self) -> str:
        return f"Dataset({', '.join(f'{name}: {count:,} rows' for name, count in self.rows.items())})"


def make_dataset(
    fill: Callable[[Connection], Sequence[str]], out: Folder | None, inputs: Iterable[object] = ()
) -> Dataset:
    """The tables that `fill` makes in a database and names: as CSV files in `out`, or else in memory."""
    if out is None:
        with connect() as db:
            tables = {
                name: db.table(name).project("COLUMNS(*)::VARCHAR").to_arrow_table() for name in fill(db)
            }
        return Dataset(tables, {name: len(table) for name, table in tables.items()})

    with output_folder(out, inputs) as folder, connect() as db:
        rows = {name: len(db.table(name)) for name in fill(db)}
        for name in rows:
            log.info(f"writing {name}")
            write_csv(db.table(name), folder / f"{name}.csv")
    return Dataset({name: expanded(out).absolute() / f"{name}.csv" for name in rows}, rows)
