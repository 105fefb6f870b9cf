"""The tables that every IMDb command gives, in memory or in a folder."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from samewise.database import Connection, quote_name, quote_text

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


def deliver(db: Connection, names: Sequence[str], out: Folder | None) -> Dataset:
    """Take the named tables out of the database: to CSV files in `out`, or else to memory."""
    if out is None:
        tables = {
            name: db.sql(f"SELECT COLUMNS(*)::VARCHAR FROM {quote_name(name)}").to_arrow_table()
            for name in names
        }
        return Dataset(tables, {name: len(table) for name, table in tables.items()})

    from samewise.tables import output_folder

    rows = {}
    with output_folder(Path(out)) as folder:
        for name in names:
            copy = f"COPY (FROM {quote_name(name)}) TO {quote_text(str(folder / f'{name}.csv'))} (FORMAT csv)"
            [(rows[name],)] = db.execute(copy).fetchall()
    return Dataset({name: Path(out).absolute() / f"{name}.csv" for name in names}, rows)
