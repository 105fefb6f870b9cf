"""Tables, definitions, unknowns, merges and settings."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, cast

from samewise.errors import did_you_mean
from samewise.language import conditions, numbers
from samewise.language.conditions import Signed
from samewise.language.rules import body_and_head
from samewise.language.scope import Scope, column_types, is_variable, type_of
from samewise.language.source import Node
from samewise.language.syntax import (
    Aggregate,
    Clause,
    Condition,
    Derived,
    Entity,
    Expression,
    Merge,
    Settings,
    Table,
    Type,
    Unknown,
)
from samewise.language.vocabulary import AGGREGATES, Vocabulary

_LARGEST_SETTING = 10**9


def declared_name(statement: Node) -> Node:
    return (statement.children[0] if statement.kind == "define" else statement).parts("NAME")[0]


def check_table(statement: Node, name: str) -> Table:
    headers: dict[str, str] = {}
    optional, aliases = set(), {}
    for column in statement.parts("column"):
        header = column.children[0].unquoted
        if not header.strip():
            raise column.error("A column needs a name. Give its header.")
        if header.casefold() in headers:
            raise column.error(f"The column {header} is listed twice. Remove one.")
        headers[header.casefold()] = header
        if column.parts("MAYBE"):
            optional.add(header)
        if others := column.parts("NAME", "STRING")[1:]:
            aliases[header] = tuple(other.unquoted for other in others)
    types = (Type.TEXT,) * len(headers)
    may_be_absent = bool(statement.parts("OPTIONAL"))
    return Table(name, types, tuple(headers.values()), frozenset(optional), may_be_absent, aliases)


def check_definition(statement: Node, name: str, earlier: Derived | None, vocabulary: Vocabulary) -> Derived:
    """The predicate with this statement's clauses added to the `earlier` ones."""
    head, body, *values = statement.children
    if len(head.children) == 1:
        raise head.error("A predicate needs at least one argument.")
    alternatives = conditions.alternatives(body)
    for parts in alternatives:
        scope = Scope(vocabulary)
        checked = _observed_body(scope, parts, "in a definition")
        columns = tuple(_output(node, scope) for node in head.children[1:])
        value = _output(values[0], scope) if values else None
        if value and _output_type(value) is Type.TEXT:
            raise values[0].error("A value is a number, and this is text. Read it with number(...).")
        if len(alternatives) > 1 and any(isinstance(output, Aggregate) for output in (*columns, value)):
            raise body.error("Each alternative would be summed up by itself. Define their union first.")
        types = tuple(map(_output_type, columns))
        if earlier and earlier.types != types:
            raise head.error(
                f"{name} has the columns ({column_types(types)}) here, but ({column_types(earlier.types)}) "
                f"at {earlier.clauses[0].place}. Make them agree, or use another name."
            )
        clause = Clause(columns, tuple(dict.fromkeys([*checked, *scope.implied])), value, statement.place)
        earlier = Derived(name, types, (*earlier.clauses, clause) if earlier else (clause,))
    assert earlier is not None
    return earlier


def _observed_body(scope: Scope, parts: Sequence[Signed], where: str) -> list[Condition]:
    for part in parts:
        if scope.vocabulary.is_atom(part.node):
            scope.observed(part.node, where)
    return conditions.conjunction(scope, parts)


def _output(node: Node, scope: Scope) -> Expression | Aggregate:
    node = node.bare
    if node.kind != "call" or len(node.children) != 2 or scope.vocabulary.is_atom(node):
        return scope.expression(node)
    name, argument = node.children
    if name.text not in AGGREGATES:
        return scope.expression(node)
    summand = scope.amount(argument) if name.text in ("sum", "mean") else scope.expression(argument)
    return Aggregate(cast(Any, name.text), summand)


def _output_type(output: Expression | Aggregate) -> Type:
    if isinstance(output, Aggregate):
        return Type.NUMBER if output.function == "count" else type_of(output.expression)
    return type_of(output)


def check_unknown(statement: Node, name: str, vocabulary: Vocabulary) -> Unknown:
    """An entity's `records` are those that `on` states, and so may still be empty."""
    keyword, _, *tables, domain = statement.children
    over = vocabulary.predicate(domain)
    if isinstance(over, Unknown):
        raise domain.error(f"{over.name} is inferred, so it cannot list the candidates. Name a definition.")
    if keyword.kind == "UNKNOWN":
        if tables:
            raise tables[0].error("Only an entity is on tables. Remove this, and the word on.")
        return Unknown(name, over.types, over.name, statement.place)
    if over.types != (Type.TEXT, Type.TEXT):
        raise domain.error(
            f"{over.name} has the columns ({column_types(over.types)}), but an entity is over pairs of "
            "record ids. Give it two text columns."
        )
    records = []
    for node in tables:
        table = vocabulary.predicate(node)
        if not isinstance(table, Table):
            raise node.error(f"{table.name} is not a table. Name the tables that hold the records.")
        records.append((table.name, table.columns[0]))
    return Entity(name, over.types, over.name, statement.place, tuple(dict.fromkeys(records)))


def check_merge(statement: Node, vocabulary: Vocabulary) -> list[Merge]:
    formula = statement.children[0]
    body, head = body_and_head(formula) if formula.kind == "implication" else (None, formula)
    if body is None or not vocabulary.is_atom(head := head.bare):
        raise head.error("A merge concludes one entity atom. End it as in -> Same(R1, R2).")
    vocabulary.entity(head.children[0])
    for argument in head.children[1:]:
        if not is_variable(argument):
            raise argument.error("A merge joins two variables of its body. Bind one to this, with =.")
    merges = []
    for parts in conditions.alternatives(body):
        scope = Scope(vocabulary)
        checked = _observed_body(scope, parts, "a condition of a merge")
        atom = scope.atom(head, binds=False)
        merges.append(Merge(tuple(dict.fromkeys([*checked, *scope.implied])), atom, statement.place))
    return merges


def check_setting(statement: Node, settings: Settings) -> Settings:
    """Whole-number settings are at least 1 and others lie in [0, 1], unless their field has a `range`."""
    name, digits = statement.children[0], statement.children[-1]
    known = {field.name: field for field in fields(Settings)}
    if name.text not in known:
        advice = did_you_mean(name.text, known) or f" The settings are {', '.join(known)}."
        raise name.error(f"There is no setting {name.text}.{advice}")
    whole = isinstance(known[name.text].default, int)
    least, most = known[name.text].metadata.get("range", (1, _LARGEST_SETTING) if whole else (0, 1))
    value = numbers.number(digits) * (-1 if statement.parts("MINUS") else 1)
    if not least <= value <= most or (whole and value != int(value)):
        raise digits.error(f"{name.text} must be a {'whole ' * whole}number from {least:,} to {most:,}.")
    changes: dict[str, Any] = {name.text: int(value) if whole else float(value)}
    return replace(settings, **changes)
