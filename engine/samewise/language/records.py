"""Which table columns hold an entity's records, found by following its candidates' arguments back."""

from collections import Counter
from collections.abc import Iterable, Mapping

from samewise.language.signatures import STATE, Signature
from samewise.language.syntax import (
    Aggregate,
    Binding,
    BuiltIn,
    Clause,
    Derived,
    Literal,
    Predicate,
    PredicateName,
    Table,
    Variable,
)

Origin = frozenset[tuple[str, str]]
"""The (table, column) pairs from which an argument's values come."""


class Origins:
    """`predicates` come in an order in which each follows those that it reads."""

    def __init__(self, predicates: Iterable[Predicate], signatures: Mapping[str, Signature]) -> None:
        self._signatures = signatures
        self._tables: dict[str, Table] = {}
        self._columns: dict[str, list[Origin]] = {}
        for predicate in predicates:
            if isinstance(predicate, Table):
                self._tables[predicate.name] = predicate
                self._columns[predicate.name] = [Origin({(predicate.name, c)}) for c in predicate.columns]
            elif isinstance(predicate, Derived):
                by_column = zip(*map(self._head, predicate.clauses), strict=True)
                self._columns[predicate.name] = [Origin().union(*column) for column in by_column]

    def records(self, candidates: str) -> Origin:
        reached = Origin().union(*self._columns[candidates])
        best = min(map(self._rank, reached), default=None)
        reached_columns = Counter(table for table, _ in reached)
        records = Origin(column for column in reached if self._rank(column) == best)
        # A table that gives both arguments lists pairs of records, which another table holds.
        own = Origin(column for column in records if reached_columns[column[0]] == 1)
        if own or len(reached_columns) > 1:
            return own or records
        return reached

    def _rank(self, column: tuple[str, str]) -> tuple[bool, bool]:
        table = self._tables[column[0]]
        return column[1] != table.columns[0], table.optional

    def _head(self, clause: Clause) -> list[Origin]:
        found: dict[object, list[Origin]] = {}
        alike: list[tuple[object, object]] = []
        for condition in clause.body:
            match condition:
                case Literal(atom, negated=False):
                    for argument, origin in zip(atom.arguments, self._columns[atom.predicate], strict=True):
                        found.setdefault(argument, []).append(origin)
                case Binding(variable, Variable() as other):
                    alike.append((variable, other))
                case BuiltIn(relation, (_, Variable() as first, Variable() as second)) if relation in STATE:
                    alike += [(first, second), (second, first)]
                case BuiltIn(relation, (PredicateName(name), *arguments)) if relation not in STATE:
                    # A relation pairs the ids in its predicate's first column, or the texts in the last.
                    origin = self._columns[name][0 if self._signatures[relation].reads else -1]
                    for argument in arguments[:2]:
                        found.setdefault(argument, []).append(origin)
        for variable_, other_ in [*alike, *reversed(alike)]:
            if not any(found.get(variable_, [])):
                found[variable_] = found.get(other_, [])
        outputs = (out.expression if isinstance(out, Aggregate) else out for out in clause.head)
        return [self._best(found.get(out, []) if isinstance(out, Variable) else []) for out in outputs]

    def _best(self, origins: list[Origin]) -> Origin:
        """A variable takes only values that all its atoms have, so any one of them accounts for it."""
        return min(filter(None, origins), key=lambda origin: max(map(self._rank, origin)), default=Origin())
