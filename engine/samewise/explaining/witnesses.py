"""Rules with the user's own values in place of their variables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from samewise.arrays import Ints
from samewise.explaining.forces import Pull
from samewise.grounding import Facts
from samewise.grounding.facts import TABLE_MARK
from samewise.grounding.forms import form_of, has_sums, is_unknown
from samewise.grounding.queries import PARTIAL, TOTAL, Query
from samewise.grounding.unknowns import ONE, Unknowns
from samewise.grounding.usage import walk
from samewise.language.signatures import STATE
from samewise.language.syntax import (
    Aggregate,
    ArithmeticRule,
    Atom,
    Binding,
    BuiltIn,
    Call,
    Comparison,
    Condition,
    Constant,
    Derived,
    Entity,
    Literal,
    Place,
    PredicateName,
    Table,
    Type,
    Variable,
)
from samewise.results import label_of

MOST_SHOWN = 2
MOST_SUMMED = 5
MOST_RECORDS = 8
"""How many records of a large group are tried in a rule."""
CAPPED = "That holds, but the block was larger than block_limit, so only neighbours in it were paired."

Values = Mapping[object, Any]
"""The values of variables, and of atoms and calls that have them. Texts are codes."""


class Witnesses:
    """On the facts' current groups."""

    def __init__(self, facts: Facts, entity: Entity) -> None:
        self.facts, self.entity = facts, entity

    def of_pull(self, unknowns: Unknowns, pull: Pull, variable: int, sides: Sequence[Ints]) -> list[str]:
        """Its strongest ground rules. `sides` holds the nodes of the variable's two groups."""
        rule = pull.rule
        if has_sums(rule):
            return []
        conditions: Sequence[Condition] = (
            [Literal(addend.atom) for addend in rule.addends]
            if isinstance(rule, ArithmeticRule)
            else rule.violation
        )
        observed = [c for c in conditions if not (isinstance(c, Literal) and is_unknown(self.facts, c.atom))]
        factor = [rule.weight.factor] if rule.weight and rule.weight.factor else []
        if not any(self._parts([*observed, *factor])):
            return []
        form = form_of(self.facts, rule, separate=False)
        fixed = [ONE] * (len(form.unknown) > 1 + len(pull.beside))
        for own, _ in form.unknown:
            if own.predicate == self.entity.name:
                query = form.query.branch()
                for atom, _ in form.unknown:
                    numbers = [variable] if atom is own else [*pull.beside, *fixed] or [variable]
                    self._restrict(query, unknowns.add(query, atom), numbers)
                ends = [query.variable(argument) for argument in own.arguments]
                self._narrow(query, ends, sides)
                if found := self._substitutions(query, [*observed, *factor], factor):
                    return self._lines(found, [*observed, *factor], factor)
        return []

    def of_link(self, body: Sequence[Condition], head: Atom, a: int, b: int) -> list[str] | None:
        """How a merge or hard rule holds of two nodes, or None if it does not."""
        for nodes in permutations([a, b]):
            query = self._about(head.arguments, body, nodes)
            if truths := query.truths(body):
                query.test(f"least({', '.join(truths)}) = 1")
            if found := self._substitutions(query, body):
                return self._lines(found[:1], body, [])
        return None

    def of_blocking(self, a: int, b: int) -> Iterator[str]:
        """For each clause of the candidates' definition, how far two nodes get in it."""
        over = self.facts.program.predicates[self.entity.over]
        if not isinstance(over, Derived):
            yield f"The table {over.name} does not list them."
            return
        for clause in over.clauses:
            yield f"{place_of(clause.place)}: {clause.place.source_line.strip()}"
            attempts = (self._furthest(clause.head, clause.body, nodes) for nodes in permutations([a, b]))
            yield from (f"  {line}" for line in max(attempts, key=lambda attempt: attempt[0])[1])

    def _furthest(
        self, head: Sequence[Any], body: Sequence[Condition], nodes: Sequence[int]
    ) -> tuple[int, list[str]]:
        query, met, waiting = self._about(head, body, nodes), list[Condition](), list(body)
        found, bound = self._substitutions(query, head), _variables(tuple(head))
        while waiting:
            waiting.remove(condition := min(waiting, key=lambda c: _unreadiness(c, bound)))
            query.require(condition)
            further = self._substitutions(query, [*head, *met, condition])
            if not further:
                lines = (
                    ", but ".join(
                        filter(None, [" & ".join(self._facts(v, met)), f"not {self._text(condition, v)}"])
                    )
                    for v in found
                )
                return len(met), list(dict.fromkeys(lines))[:MOST_SHOWN]
            found, bound = further, bound + _variables(condition)
            met.append(condition)
        return len(met), [" & ".join(self._facts(found[0], met)), CAPPED]

    def _about(self, head: Sequence[Any], body: Sequence[Condition], nodes: Sequence[int]) -> Query:
        """A query in which the head names the nodes, or their groups if the body is about groups."""
        query = Query(self.facts, "the explanation", body)
        for variable, node in zip(map(query.variable, head), nodes, strict=True):
            named = self.facts.labels()[node] if self.entity.name in query.origins[variable] else node
            self._restrict(query, variable, self._codes(np.array([named])))
        return query

    def _codes(self, nodes: Ints) -> Ints:
        groups = self.facts.groups[self.entity.name]
        return groups.records[nodes - groups.offset]

    def _restrict(self, query: Query, variable: str, codes: Sequence[int] | Ints) -> None:
        query.include(self.facts.store.load([np.unique(np.array(codes, np.int32))]), variable)

    def _narrow(self, query: Query, ends: Sequence[str], sides: Sequence[Ints]) -> None:
        """Keep a few of the records that take part, since all pairs of two large groups are too many."""
        if len(sides[0]) * len(sides[1]) > 1:
            for end in ends:
                taking_part = query.join([end]).run().arrays()[0]
                codes = [own[np.isin(own, taking_part)][:MOST_RECORDS] for own in map(self._codes, sides)]
                self._restrict(query, end, np.concatenate(codes))

    def _parts(self, syntax: Sequence[object]) -> Iterator[Any]:
        """What is worth showing: the listed atoms, and the atoms and calls in expressions."""
        for part in walk(tuple(syntax)):
            match part:
                case Literal() | Binding():
                    yield part
                case BuiltIn(relation) if relation not in STATE:
                    yield part
                case Atom():
                    yield part
                case Call(function, type=Type.NUMBER) if function not in TOTAL and function not in PARTIAL:
                    yield part

    def _substitutions(
        self, query: Query, syntax: Sequence[Any], weights: Sequence[Any] = ()
    ) -> list[Values]:
        """The first few, by falling weight."""
        query, parts = query.branch(), list(self._parts(syntax))
        negated = [part.atom for part in parts if isinstance(part, Literal) and part.negated]
        valued = [part for part in parts if isinstance(part, Atom | Call) and part not in negated]
        wanted = list(dict.fromkeys([*weights, *_variables(tuple(syntax)), *valued]))
        rows = query.join([query.variable(part) for part in wanted]).run()
        order = "abs(c0) DESC, " * len(weights) + "COLUMNS(*)"
        found = self.facts.store.db.execute(f"FROM {rows} ORDER BY {order} LIMIT 50").fetchall()
        return [dict(zip(wanted, row, strict=False)) for row in found]

    def _lines(self, found: Sequence[Values], syntax: Sequence[Any], weights: Sequence[Any]) -> list[str]:
        """A ground rule and its mirror image count as one."""
        distinct = {frozenset(values.values()): values for values in reversed(found)}
        shown = [values for values in found if distinct[frozenset(values.values())] is values][:MOST_SHOWN]
        lines = [" & ".join(self._facts(values, syntax)) for values in shown]
        atoms = dict.fromkeys(part for part in walk(tuple(weights)) if isinstance(part, Atom))
        return [*dict.fromkeys(lines), *(line for atom in atoms for line in self._summed(atom, shown[0]))]

    def _summed(self, atom: Atom, values: Values) -> Iterator[str]:
        """What a pair's atom counts or adds up, such as the co-authors that two groups share."""
        predicate = self.facts.program.predicates[atom.predicate]
        if (
            not isinstance(predicate, Derived)
            or len(_variables(atom)) != len(atom.arguments)
            or len(atom.arguments) < 2
        ):
            return
        for clause in predicate.clauses:
            if isinstance(clause.value, Aggregate) and len(_variables(clause.head)) == len(clause.head):
                query = Query(self.facts, "the explanation", clause.body)
                query.truths(clause.body)
                for own, given in zip(clause.head, atom.arguments, strict=True):
                    if isinstance(own, Variable) and own.type is Type.TEXT:
                        self._restrict(query, own.name, [values[given]])
                for variable in _variables(clause.body):
                    if variable.type is Type.TEXT and variable not in clause.head:
                        codes = query.join([variable.name]).run().arrays()[0]
                        is_record = self.entity.name in query.origins[variable.name]
                        names = [self._value(variable, code, is_record) for code in codes[:MOST_SUMMED]]
                        more = f" and {len(codes) - MOST_SUMMED:,} more" * (len(codes) > MOST_SUMMED)
                        if names:
                            yield f"in {atom.predicate}, {variable.name} is {', '.join(names)}{more}"

    def _facts(self, values: Values, syntax: Sequence[Any]) -> list[str]:
        parts = list(self._parts(syntax))
        listed = [part.atom for part in parts if isinstance(part, Literal)]
        texts = []
        for part in parts:
            if isinstance(part, Atom | Call):
                if part in values and (part not in listed or values[part] != 1):
                    texts.append(f"{self._text(part, values)} = {values[part]:.3g}")
            elif not isinstance(part, Literal) or values.get(part.atom, 1) == 1:
                texts.append(self._text(part, values))
        return list(dict.fromkeys(texts))

    def _text(self, part: object, values: Values) -> str:
        def listed(arguments: Sequence[object]) -> str:
            return ", ".join(self._text(argument, values) for argument in arguments)

        match part:
            case Variable(name):
                return self._value(part, values[part]) if part in values else name
            case Constant(value):
                return repr(value)
            case PredicateName(name):
                return name
            case Literal(atom, negated):
                return "!" * negated + self._text(atom, values)
            case Atom(name, arguments) if isinstance(table := self.facts.program.predicates[name], Table):
                cells = zip(table.columns, (self._text(a, values) for a in arguments), strict=True)
                return f"{name}({', '.join(f'{column}: {cell}' for column, cell in cells if cell != '_')})"
            case Call("+" | "-" | "*" | "/" as operator, (left, right)) | Comparison(operator, left, right):
                return f"({self._text(left, values)} {operator} {self._text(right, values)})"
            case Atom(name, arguments) | BuiltIn(name, arguments) | Call(name, arguments):
                return f"{name}({listed(arguments)})"
            case Binding(variable, expression, several):
                return (" in " if several else " = ").join(
                    self._text(p, values) for p in (variable, expression)
                )
        return "_"

    def _value(self, variable: Variable, value: Any, is_record: bool = False) -> str:
        if variable.type is Type.NUMBER:
            return f"{value:.4g}"
        if is_record:
            return label_of(self.facts, int(self.facts.groups[self.entity.name].nodes(value)))
        return repr(self.facts.symbols.text(value).replace(TABLE_MARK, ":")[:80])


def place_of(place: Place) -> str:
    return f"{Path(place.file).name}:{place.line}"


def _variables(syntax: object) -> list[Variable]:
    return list(dict.fromkeys(part for part in walk(syntax) if isinstance(part, Variable)))


def _unreadiness(condition: Condition, bound: Sequence[Variable]) -> int:
    """Tests come as soon as they can, and then the atoms that are linked to what is bound."""
    own = set(_variables(condition))
    if isinstance(condition, BuiltIn) or (isinstance(condition, Literal) and not condition.negated):
        return 0 if own <= set(bound) else 1 if own & set(bound) else 2
    own -= {condition.variable} if isinstance(condition, Binding) else set()
    return 0 if own <= set(bound) else 3
