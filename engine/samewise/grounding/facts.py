"""The observed atoms of a program: those that are given, and those that follow from them."""

from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from samewise.arrays import Ints, distinct_numbers
from samewise.database import Connection, quote_name, quote_text
from samewise.errors import InputError
from samewise.grounding.definitions import derive
from samewise.grounding.origins import Origins
from samewise.grounding.pairing import Candidates, candidates
from samewise.grounding.shared import SharedStore
from samewise.grounding.store import Rows, Store, columns, select_list
from samewise.grounding.symbols import Symbols
from samewise.grounding.usage import stateful_predicates
from samewise.language.syntax import (
    ArithmeticRule,
    Derived,
    Entity,
    Listed,
    LogicalRule,
    Program,
    Table,
    Type,
)
from samewise.workers import Workers

TABLE_MARK = "\x1f"
"""Between a table's name and an id, where linked tables' ids could overlap."""


@dataclass(frozen=True)
class Groups:
    """An entity's records in sorted order, and for each the first record of its group. Both are codes.

    Clustering knows the records of all entities as nodes, numbered on from each entity's `offset`.
    """

    store: Store
    offset: int
    records: Ints
    firsts: Ints

    @property
    def span(self) -> slice:
        return slice(self.offset, self.offset + len(self.records))

    def nodes(self, codes: Ints) -> Ints:
        return self._node_of_code[codes]

    @cached_property
    def _node_of_code(self) -> Ints:
        nodes = np.zeros(self.records.max(initial=0) + 1, np.int32)
        nodes[self.records] = np.arange(self.span.start, self.span.stop)
        return nodes

    @cached_property
    def members(self) -> Rows:
        return self.store.load([self.records, self.firsts], key=[0])

    @cached_property
    def contracted(self) -> bool:
        return not np.array_equal(self.records, self.firsts)


class Facts:
    """Derived predicates are worked out when first asked for, and again once the groups they read change."""

    def __init__(self, db: Connection, program: Program, workers: Workers | None = None) -> None:
        self.program = program
        self.workers = workers = workers or Workers()
        self.store = (SharedStore if workers.remote else Store)(db, workers)
        self.symbols = Symbols(self.store)
        self.origins = Origins(program)
        self.stateful = stateful_predicates(program)
        self.entities = [p for p in program.predicates.values() if isinstance(p, Entity)]
        self.groups: dict[str, Groups] = {}
        self.pass_number = 1
        self.with_blanks: set[Rows] = set()
        self.listings: dict[str, Rows] = {}
        """For each open PSL predicate: its arguments, value, and whether the atom is a target."""
        self._atoms: dict[str, Rows] = {}
        self._soft: dict[Rows, bool] = {}
        self._candidates: dict[str, Candidates] = {}

    def add_tables(self, sources: Mapping[str, str]) -> None:
        """Take each declared table from the DuckDB table of text that `sources` names. The rest are empty."""
        tables = [p for p in self.program.predicates.values() if isinstance(p, Table)]
        linked = {record for entity in self.entities if is_linked(entity) for record in entity.records}

        def text_of(table: str, column: str) -> str:
            cell = f"t.{quote_name(column)}"
            return f"{quote_text(table + TABLE_MARK)} || {cell}" if (table, column) in linked else cell

        given = {
            table.name: [text_of(table.name, column) for column in table.columns]
            for table in tables
            if table.name in sources
        }
        self.symbols.add(
            [f"SELECT {c} FROM {quote_name(sources[name])} t" for name in given for c in given[name]]
        )
        for table in tables:
            width = len(table.columns)
            rows = self.store.empty(width)
            if table.name in given:
                rows = self.symbols.encoded(quote_name(sources[table.name]), given[table.name])
                (ids,) = self.store.arrays(f"SELECT c0 FROM {rows} WHERE c0 IS NOT NULL")
                if len(distinct_numbers(ids)) == rows.size:
                    rows.key = frozenset([0])
                else:
                    rows = self.store.create(f"SELECT DISTINCT * FROM {rows}", width)
                self.with_blanks.add(rows)
            self._atoms[table.name] = rows
        for entity in self.entities:
            records = self._records(entity)
            self.groups[entity.name] = Groups(self.store, self.node_count, records, records)

    def add_listed(self, sources: Mapping[str, str]) -> None:
        """Take PSL predicates from DuckDB tables with the columns c0, c1, ..., value and target."""
        predicates = [p for p in self.program.predicates.values() if isinstance(p, Listed)]
        texts = {p.name: [kind is Type.TEXT for kind in p.types] for p in predicates if p.name in sources}
        self.symbols.add(
            [
                f"SELECT c{i} FROM {quote_name(sources[p])}"
                for p in texts
                for i, text in enumerate(texts[p])
                if text
            ]
        )
        for predicate in predicates:
            name, arity = predicate.name, len(predicate.types)
            extra = ["value", "target"] if predicate.open else ["value"]
            if name not in sources:
                rows = self.store.empty(arity + len(extra))
            else:
                table = quote_name(sources[name])
                if not predicate.open and self.store.row(f"SELECT min(value) = 1 FROM {table}")[0]:
                    extra = []
                chosen = [*columns(range(arity), "t."), *extra]
                sql = self.symbols.encoding(table, chosen, texts[name] + [False] * len(extra))
                rows = self.store.create(sql, len(chosen), key=range(arity))
            (self.listings if predicate.open else self._atoms)[name] = rows

    @property
    def node_count(self) -> int:
        return sum(len(groups.records) for groups in self.groups.values())

    def labels(self) -> Ints:
        """For each node, the first node of its group."""
        return np.concatenate([np.empty(0, np.int32), *(g.nodes(g.firsts) for g in self.groups.values())])

    def record_id(self, node: int) -> str:
        groups = next(groups for groups in self.groups.values() if node < groups.span.stop)
        return self.symbols.text(groups.records[node - groups.offset]).replace(TABLE_MARK, ":")

    def regroup(self, labels: Ints, pass_number: int) -> None:
        self.pass_number = pass_number
        for name, groups in self.groups.items():
            self.groups[name] = replace(groups, firsts=groups.records[labels[groups.span] - groups.offset])
        self._candidates.clear()
        for name in self.stateful:
            self._atoms.pop(name, None)
        self._soft.clear()

    def forget(self) -> None:
        """Free all that can be worked out again."""
        for predicate in self.program.predicates.values():
            if isinstance(predicate, Derived):
                self._atoms.pop(predicate.name, None)
        self._candidates.clear()
        self._soft.clear()
        self.symbols.forget()
        self.store.drop_unused()

    def with_pairs(self, entity: str, pairs: Ints, rules: Sequence[LogicalRule | ArithmeticRule]) -> Facts:
        """The same facts with other rules, and with two rows of groups as an entity's candidates."""
        other, stale = copy(self), stateful_predicates(self.program, ["paired"])
        other.program = replace(self.program, rules=tuple(rules))
        other._candidates = {**self._candidates, entity: Candidates(self.store.load(list(pairs)), [], 0)}
        other._atoms = {name: rows for name, rows in self._atoms.items() if name not in stale}
        other._soft = {}
        return other

    def atoms(self, name: str) -> Rows:
        """An observed predicate's arguments, followed by a column of values unless all are 1."""
        if name not in self._atoms:
            predicate = self.program.predicates[name]
            assert isinstance(predicate, Derived)
            self._atoms[name] = derive(self, predicate)
        return self._atoms[name]

    def is_soft(self, name: str, user: str) -> bool:
        """Whether a predicate that `user` takes as true or false has values other than 1."""
        rows, arity = self.atoms(name), len(self.program.predicates[name].types)
        if rows.width > arity and rows.size and rows not in self._soft:
            low, high = self.store.row(f"SELECT min(c{arity}), max(c{arity}) FROM {rows}")
            if low < 0 or high > 1:
                raise InputError(
                    f"{user} takes {name} as a truth value, but its values run from {low:g} to {high:g}. "
                    f"Keep them between 0 and 1, or use {name} in a weight or a comparison."
                )
            self._soft[rows] = low < 1
        return self._soft.get(rows, False)

    def candidates(self, entity: str) -> Candidates:
        if entity not in self._candidates:
            self._candidates[entity] = candidates(self, entity)
        return self._candidates[entity]

    def paired(self, entity: str) -> Rows:
        return self.candidates(entity).both_ways

    def readable(self, name: str, rows: Rows | None = None) -> str:
        """A query for a predicate's atoms with their texts: c0, c1, ... and then the value."""
        rows = rows or self.atoms(name)
        texts = [kind is Type.TEXT for kind in self.program.predicates[name].types]
        value = f"t.c{len(texts)}" if rows.width > len(texts) else "1::DOUBLE"
        return self.symbols.decoding(str(rows), [*columns(range(len(texts)), "t."), value], [*texts, False])

    def _records(self, entity: Entity) -> Ints:
        parts = []
        for name, column in entity.records:
            table = self.program.predicates[name]
            assert isinstance(table, Table)
            parts.append(
                f"SELECT {select_list([f'c{table.columns.index(column)}'])} FROM {self._atoms[name]}"
            )
        every = " UNION ALL ".join(parts)
        return distinct_numbers(self.store.arrays(f"FROM ({every}) WHERE c0 IS NOT NULL")[0])


def is_linked(entity: Entity) -> bool:
    """Whether the entity's records come from several tables."""
    return len({table for table, _ in entity.records}) > 1
