"""Results by entity, kept as arrays until someone asks for a file or a data frame."""

from typing import Any

import pyarrow as pa

Columns = dict[str, Any]
"""NumPy or Arrow arrays of one length, by header."""


def as_table(columns: Columns) -> pa.Table:
    """The columns as a table, in which NaN is a blank."""
    return pa.table({header: pa.array(values, from_pandas=True) for header, values in columns.items()})
