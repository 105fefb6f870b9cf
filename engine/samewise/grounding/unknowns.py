"""The atoms to infer, numbered as the solver's variables."""

from collections.abc import Mapping

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.grounding.facts import Facts
from samewise.grounding.queries import Query
from samewise.grounding.store import Rows, columns, select_list
from samewise.language.syntax import Atom, Entity, Listed, Unknown

MISSING, ZERO, ONE = -1, -2, -3
"""The numbers of atoms that are fixed. Observed atoms with other values are numbered on downwards."""


class Unknowns:
    """Each table holds a predicate's arguments, for an entity two groups, and then the atom's number."""

    def __init__(self, facts: Facts, pairs: Mapping[str, Rows] | None = None) -> None:
        """`pairs` may stand in for the entities' candidates."""
        self.facts = facts
        self.variables: dict[str, Rows] = {}
        self.spans: dict[str, slice] = {}
        self.count = 0
        self._atoms: dict[str, Rows] = {}
        self._fixed = [np.array([0.0, 0.0, 1.0])]
        starts = []
        for predicate in facts.program.predicates.values():
            name, arity = predicate.name, len(predicate.types)
            if isinstance(predicate, Entity):
                rows = pairs[name] if pairs else facts.candidates(name).pairs
                self._number(name, str(rows), arity)
            elif isinstance(predicate, Unknown):
                rows = facts.atoms(predicate.over)
                what = f"{predicate.place}: the {rows.size:,} unknowns of {name}"
                facts.store.reserve_unknowns(name, rows.size, what)
                self._atoms[name] = self._number(name, str(rows), arity)
            elif isinstance(predicate, Listed) and predicate.open:
                starts.append(self._number_listed(name, facts.listings[name], arity))
        self.start: Floats = np.concatenate(starts) if starts else np.zeros(self.count)

    def __contains__(self, predicate: str) -> bool:
        return predicate in self.variables

    def with_fixed(self, values: Floats) -> Floats:
        """The values, such that any atom's number is its index."""
        return np.concatenate([values, np.concatenate(self._fixed)[::-1]])

    def atoms(self, name: str, reflexive: bool = True) -> Rows:
        if name in self._atoms:
            return self._atoms[name]
        pairs, members = self.variables[name], self.facts.groups[name].members
        sql = f"FROM {pairs} UNION ALL SELECT c1, c0, c2 FROM {pairs}"
        if reflexive:
            sql += f" UNION ALL SELECT c0, c0, {ONE} FROM {members} WHERE c0 = c1"
        return self.facts.store.create(sql, 3, key=[0, 1])

    def add(self, query: Query, atom: Atom, reflexive: bool = True) -> str:
        """Join a query with the listed atoms, and return the variable for their numbers."""
        rows, number = self.atoms(atom.predicate, reflexive), query.fresh()
        if atom.predicate in self.facts.groups:
            query.include(rows, *query.groups_of(atom), number)
        else:
            query.factors.append(query.factor(rows, atom.arguments, number))
        return number

    def node_pairs(self) -> Ints:
        """Two rows with each variable's nodes, or -1 if it is not an entity's."""
        pairs = np.full((2, self.count), -1)
        for name, groups in self.facts.groups.items():
            left, right, numbers = self.variables[name].arrays(ordered=False)
            pairs[:, numbers] = groups.nodes(left), groups.nodes(right)
        return pairs

    def has_fixed(self, name: str) -> bool:
        return name in self._atoms and self._atoms[name] is not self.variables[name]

    def _number(self, name: str, source: str, arity: int) -> Rows:
        arguments = columns(range(arity))
        number = f"({self.count - 1} + row_number() OVER (ORDER BY {', '.join(arguments)}))::INTEGER"
        sql = f"SELECT {select_list([*arguments, number])} FROM {source}"
        rows = self.variables[name] = self.facts.store.create(sql, arity + 1, key=range(arity))
        self.spans[name] = slice(self.count, self.count + rows.size)
        self.count += rows.size
        return rows

    def _number_listed(self, name: str, listing: Rows, arity: int) -> Floats:
        """Number a PSL predicate's targets and observations, and return the targets' first values."""
        store, arguments, value = self.facts.store, columns(range(arity)), f"c{arity}"
        targets, observed = f"{listing} WHERE c{arity + 1}", f"{listing} WHERE NOT c{arity + 1}"
        self._atoms[name] = variables = self._number(name, targets, arity)
        if variables.size < listing.size:
            soft = f"SELECT DISTINCT {value} FROM {observed} ORDER BY {value}"
            rank = f"-{sum(map(len, self._fixed))} - dense_rank() OVER (ORDER BY {value})"
            number = f"(CASE {value} WHEN 0 THEN {ZERO} WHEN 1 THEN {ONE} ELSE {rank} END)::INTEGER"
            sql = f"FROM {variables} UNION ALL SELECT {select_list([*arguments, number])} FROM {observed}"
            self._atoms[name] = store.create(sql, arity + 1, key=range(arity))
            self._fixed += store.arrays(soft)
        if not store.row(f"SELECT max({value}) FROM {targets}")[0]:
            return np.zeros(variables.size)
        return store.arrays(f"SELECT {value} FROM {targets} ORDER BY {', '.join(arguments)}")[0]
