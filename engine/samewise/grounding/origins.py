"""What is known of a variable's values before any are read, and spares a join."""

from collections import defaultdict
from collections.abc import Iterable

from samewise.evidence.catalog import ON_CODES
from samewise.language.syntax import (
    Atom,
    BuiltIn,
    Condition,
    Derived,
    Entity,
    Literal,
    PredicateName,
    Program,
    Type,
    Unknown,
    Variable,
)

GIVEN = ""
"""The values come from the input, so their codes sort as they do. Any other origin names an entity, whose
groups the values are."""


class Origins:
    def __init__(self, program: Program) -> None:
        self.program = program
        self._columns: dict[str, list[set[str]]] = {}

    def of(self, conditions: Iterable[Condition]) -> defaultdict[str, set[str]]:
        found = defaultdict[str, set[str]](set)
        for condition in conditions:
            arguments: Iterable[object]
            match condition:
                case Literal(Atom(name, arguments), negated) if not negated or self._is_entity(name):
                    columns = self._of_columns(name)
                case BuiltIn("group" | "paired" as relation, (PredicateName(entity), *arguments)):
                    columns = [{GIVEN, entity} if relation == "paired" else {GIVEN}, {GIVEN, entity}]
                case BuiltIn(relation, arguments) if relation in ON_CODES:
                    read = [self._of_columns(a.name) for a in arguments if isinstance(a, PredicateName)]
                    people = set.intersection(read[0][0], *(read[-1] if len(read) > 1 else ()))
                    columns = [
                        people if isinstance(a, Variable) and a.type is Type.TEXT else set()
                        for a in arguments
                    ]
                case _:
                    continue
            for argument, origins in zip(arguments, columns, strict=True):
                if isinstance(argument, Variable):
                    found[argument.name] |= origins
        return found

    def _is_entity(self, name: str) -> bool:
        return isinstance(self.program.predicates[name], Entity)

    def _of_columns(self, name: str) -> list[set[str]]:
        predicate = self.program.predicates[name]
        if isinstance(predicate, Unknown) and not isinstance(predicate, Entity):
            return self._of_columns(predicate.over)
        if not isinstance(predicate, Derived):
            return [{GIVEN} for _ in predicate.types]
        if name not in self._columns:
            heads = []
            for clause in predicate.clauses:
                known = self.of(clause.body)
                heads.append([known[a.name] if isinstance(a, Variable) else set() for a in clause.head])
            self._columns[name] = [set.intersection(*column) for column in zip(*heads, strict=True)]
        return self._columns[name]
