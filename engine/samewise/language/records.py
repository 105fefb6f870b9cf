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
        arguments = self._columns[candidates]
        columns_reached = Counter(table for table, _ in Origin().union(*arguments))
        records: set[tuple[str, str]] = set()
        for origin in arguments:
            # A table with several columns here lists pairs of records, which another table may hold.
            own = {column for column in origin if columns_reached[column[0]] == 1}
            records |= set(filter(self._is_first, own)) or own or origin
        return Origin(records)

    def _is_first(self, column: tuple[str, str]) -> bool:
        return column[1] == self._tables[column[0]].columns[0]

    def _rank(self, column: tuple[str, str]) -> tuple[bool, bool]:
        return not self._is_first(column), self._tables[column[0]].optional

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
                    for paired in [a for a in arguments if not isinstance(a, PredicateName)][:2]:
                        found.setdefault(paired, []).append(origin)
        for heir, donor in [*alike, *reversed(alike)]:
            if not any(found.get(heir, [])):
                found[heir] = found.get(donor, [])
        outputs = (out.expression if isinstance(out, Aggregate) else out for out in clause.head)
        return [self._best(found.get(out, []) if isinstance(out, Variable) else []) for out in outputs]

    def _best(self, origins: list[Origin]) -> Origin:
        """A variable takes only values that all its atoms have, so any one of them accounts for it."""
        return min(filter(None, origins), key=lambda origin: max(map(self._rank, origin)), default=Origin())
