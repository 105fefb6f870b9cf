"""replay.zip: the checked model, the columns that it read, the answers, and each pass's groups.

From these any pass can be grounded and solved again, wherever the input files have gone.
"""

import json
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import numpy as np
import pyarrow as pa

from samewise.arrays import Ints
from samewise.database import Connection, quote_name
from samewise.errors import InputError
from samewise.evidence.columns import to_arrow, to_numpy
from samewise.grounding import Facts
from samewise.inputs import declared_tables, loaded_name
from samewise.language import syntax
from samewise.oracles.binding import BoundAnswers

FILE = "replay.zip"
BATCH = 100_000


@dataclass(frozen=True)
class Replay:
    program: syntax.Program
    tables: Mapping[str, Any]
    """Arrow tables, or for writing also DuckDB relations."""
    answers: BoundAnswers | None
    levels: list[Ints]
    """Each node's group after the merges, and then its cluster after each pass."""
    entity_ids: Ints
    tolerance: float

    def write(self, folder: Path) -> None:
        levels = [to_arrow(self.entity_ids), *(to_arrow(labels.astype(np.int32)) for labels in self.levels)]
        tables = {f"tables/{name}": table for name, table in self.tables.items()}
        tables["levels"] = pa.Table.from_arrays(levels, list(map(str, range(len(levels)))))
        if self.answers:
            tables["answers"] = self.answers.rows
        index = {
            "program": _encoded(self.program),
            "tables": list(self.tables),
            "answers": self.answers and Path(self.answers.origin).name,
            "tolerance": self.tolerance,
        }
        with ZipFile(folder / FILE, "w") as archive:
            archive.writestr(ZipInfo("index.json"), json.dumps(index), compress_type=ZIP_DEFLATED)
            for name, table in tables.items():
                options = pa.ipc.IpcWriteOptions(compression="zstd")
                is_held = isinstance(table, pa.Table)
                batches = table.combine_chunks().to_reader(BATCH) if is_held else table.to_arrow_reader(BATCH)
                with (
                    archive.open(ZipInfo(f"{name}.arrows"), "w", force_zip64=True) as file,
                    pa.ipc.new_stream(file, batches.schema, options=options) as stream,
                ):
                    for batch in batches:
                        stream.write_batch(batch)

    @staticmethod
    def read(folder: Path) -> Replay:
        try:
            with ZipFile(folder / FILE) as archive:

                def table(name: str) -> pa.Table:
                    return pa.ipc.open_stream(archive.read(f"{name}.arrows")).read_all()

                index = json.loads(archive.read("index.json"))
                ids, *levels = (to_numpy(column.combine_chunks()) for column in table("levels").columns)
                return Replay(
                    _decoded(index["program"]),
                    {name: table(f"tables/{name}") for name in index["tables"]},
                    index["answers"] and BoundAnswers(index["answers"], table("answers")),
                    levels,
                    ids,
                    index["tolerance"],
                )
        except FileNotFoundError, BadZipFile, KeyError, TypeError, ValueError, zlib.error:
            raise InputError(f"{folder / FILE} is missing or damaged. Run samewise resolve again.") from None

    def facts(self, db: Connection) -> Facts:
        """With every record in a group of its own."""
        for name, table in self.tables.items():
            db.register("stored", table)
            db.execute(f"CREATE TABLE {quote_name(loaded_name(name))} AS SELECT *, 0 AS _row FROM stored")
        facts = Facts(db, self.program)
        facts.add_tables({name: loaded_name(name) for name in self.tables})
        return facts


def loaded_tables(facts: Facts) -> dict[str, Any]:
    """Sorted, so that the order of the input's rows leaves no trace."""
    query = "SELECT * EXCLUDE (_row) FROM {} ORDER BY ALL"
    return {
        table.name: facts.store.db.sql(query.format(quote_name(loaded_name(table.name))))
        for table in declared_tables(facts.program)
        if facts.atoms(table.name).size
    }


_NODES = {name: kind for name, kind in vars(syntax).items() if isinstance(kind, type) and is_dataclass(kind)}
_BUILDERS: dict[str, Callable[..., Any]] = {
    "tuple": lambda *parts: parts,
    "set": lambda *parts: frozenset(parts),
    "Type": syntax.Type,
    **_NODES,
}


def _encoded(node: Any) -> Any:
    """Syntax as JSON, where a list holds the name of a builder and then its arguments."""
    if is_dataclass(node):
        return [type(node).__name__, *(_encoded(getattr(node, field.name)) for field in fields(node))]
    match node:
        case syntax.Type():
            return ["Type", node.value]
        case tuple():
            return ["tuple", *map(_encoded, node)]
        case frozenset():
            return ["set", *sorted(node)]
        case Mapping():
            return {key: _encoded(value) for key, value in node.items()}
    return node


def _decoded(node: Any) -> Any:
    if isinstance(node, list):
        return _BUILDERS[node[0]](*map(_decoded, node[1:]))
    return {key: _decoded(value) for key, value in node.items()} if isinstance(node, dict) else node
