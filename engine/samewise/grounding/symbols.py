"""Text as integers. Joins are quicker on them, and no user's text needs to appear in a query."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from samewise.arrays import Ints
from samewise.database import JOINS_AT_ONCE, quote_text
from samewise.grounding.store import Rows, Store, columns, select_list

if TYPE_CHECKING:
    import pyarrow as pa


class Symbols:
    """Each batch of new texts is numbered in sorted order, so no code depends on the order of any rows."""

    def __init__(self, store: Store) -> None:
        self.store = store
        store.db.execute("CREATE TABLE symbols (c0 INTEGER, c1 VARCHAR)")
        self.rows = Rows(store, "symbols", size=0, width=2, counted=False, key=frozenset([0]))
        self._constants: dict[str, int] = {}
        self._texts: pa.Array | None = None

    def add(self, queries: Sequence[str]) -> None:
        """Give a code to each text in these one-column queries."""
        every = " UNION ALL ".join(["SELECT NULL::VARCHAR", *queries])
        texts = f"SELECT DISTINCT * FROM ({every}) AS texts(c1) WHERE c1 IS NOT NULL"
        (added,) = self.store.row(
            f"INSERT INTO symbols SELECT {self.rows.size - 1} + row_number() OVER (ORDER BY c1), c1 "
            f"FROM ({texts}) ANTI JOIN symbols USING (c1)"
        )
        self.rows.size += added

    def add_arrays(self, arrays: Iterable[pa.Array]) -> None:
        """Give a code to each of these texts, holding one array at a time."""
        import pyarrow as pa

        db = self.store.db
        db.execute("CREATE OR REPLACE TABLE waiting (text VARCHAR)")
        for texts in arrays:
            db.register("fresh", pa.Table.from_arrays([texts.unique().cast(pa.large_string())], ["text"]))
            db.execute("INSERT INTO waiting FROM fresh WHERE text != ''")
            db.unregister("fresh")
        self.add(["FROM waiting"])
        db.execute("DROP TABLE waiting")

    def code(self, text: str) -> int:
        if text not in self._constants:
            self.add([f"SELECT {quote_text(text)}"])
            (self._constants[text],) = self.store.row(f"SELECT c0 FROM symbols WHERE c1 = {quote_text(text)}")
        return self._constants[text]

    def text(self, code: int) -> str:
        return str(self.store.row(f"SELECT c1 FROM symbols WHERE c0 = {code}")[0])

    def encoded(self, table: str, cells: Sequence[str]) -> Rows:
        """The codes of these texts in each row of `table`, known as t."""
        db, width = self.store.db, len(cells)
        *earlier, last = (
            [i // JOINS_AT_ONCE == k for i in range(width)] for k in range(-(-width // JOINS_AT_ONCE))
        )
        for texts in earlier:
            db.execute(f"CREATE OR REPLACE TABLE half_encoded AS {self.encoding(table, cells, texts)}")
            table, cells = "half_encoded", columns(range(width), "t.")
        rows = self.store.run(self.encoding(table, cells, last), width)
        db.execute("DROP TABLE IF EXISTS half_encoded")
        return rows

    def encoding(self, table: str, columns: Sequence[str], texts: Sequence[bool]) -> str:
        """A query for these expressions over `table`, known as t, with codes in place of the texts."""
        return self._translation(table, columns, texts, "c1", "c0")

    def decoding(self, table: str, columns: Sequence[str], texts: Sequence[bool]) -> str:
        return self._translation(table, columns, texts, "c0", "c1")

    def _translation(
        self, table: str, columns: Sequence[str], texts: Sequence[bool], old: str, new: str
    ) -> str:
        chosen = [f"s{i}.{new}" if texts[i] else column for i, column in enumerate(columns)]
        joins = (f"LEFT JOIN symbols s{i} ON s{i}.{old} = {c}" for i, c in enumerate(columns) if texts[i])
        return f"SELECT {select_list(chosen)} FROM {table} t {' '.join(joins)}"

    def texts(self) -> pa.Array:
        """Every text, in the order of the codes."""
        import pyarrow as pa

        if self._texts is None or len(self._texts) < self.rows.size:
            known = [] if self._texts is None else [self._texts]
            query = f"SELECT c1 FROM symbols WHERE c0 >= {sum(map(len, known))} ORDER BY c0"
            fresh = self.store.db.sql(query).to_arrow_table().column(0).cast(pa.large_string())
            self._texts = pa.chunked_array(known + fresh.chunks, pa.large_string()).combine_chunks()
        return self._texts

    def forget(self) -> None:
        self._texts = None

    def length(self, codes: Ints) -> int:
        """The bytes in these texts, counting each time that one occurs."""
        offsets = np.frombuffer(self.texts().buffers()[1], np.int64)
        return int(offsets[codes + 1].sum() - offsets[codes].sum())

    def decode(self, codes: Ints) -> pa.DictionaryArray:
        """The texts, with a dictionary of only those in use."""
        import pyarrow as pa

        from samewise.evidence.columns import to_arrow

        used = np.zeros(self.rows.size, np.bool_)
        used[codes] = True
        positions = np.cumsum(used, dtype=np.int32) - 1
        dictionary = self.texts().take(to_arrow(np.flatnonzero(used))).cast(pa.string())
        return pa.DictionaryArray.from_arrays(to_arrow(positions[codes]), dictionary)

    def encode(self, texts: pa.Array) -> Ints:
        """The texts' codes, with -1 for a missing or empty one."""
        import pyarrow as pa

        from samewise.evidence.columns import to_arrow, to_numpy

        texts = (texts.combine_chunks() if isinstance(texts, pa.ChunkedArray) else texts).dictionary_encode()
        numbered = [to_arrow(np.arange(len(texts.dictionary))), texts.dictionary.cast(pa.large_string())]
        self.store.db.register("fresh", pa.Table.from_arrays(numbered, names=["position", "text"]))
        lookup = "SELECT position, c0 FROM symbols JOIN fresh ON c1 = text WHERE text != ''"
        positions, found = self.store.arrays(lookup)
        if len(found) < len(texts.dictionary):
            known = self.rows.size
            self.add(["SELECT nullif(text, '') FROM fresh"])
            more = self.store.arrays(f"{lookup} AND c0 >= {known}")
            positions, found = np.append(positions, more[0]), np.append(found, more[1])
        self.store.db.unregister("fresh")
        codes: Ints = np.full(len(texts.dictionary) + 1, -1, np.int32)
        codes[positions] = found
        entries: Ints = to_numpy(texts.indices.fill_null(to_arrow(np.array([-1], np.int32))[0]))
        return codes[entries]
