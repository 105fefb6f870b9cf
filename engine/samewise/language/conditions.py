"""Formulas to conjunctions of conditions."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal as OneOf

from samewise.language.numbers import signed_terms
from samewise.language.scope import Scope, is_variable, type_of
from samewise.language.source import Node
from samewise.language.syntax import Binding, Comparison, Condition, Expression, Literal, Unknown

MAX_ALTERNATIVES = 64

Operator = OneOf["=", "!=", "<", "<=", ">", ">="]
OPPOSITES: dict[Operator, Operator] = {"=": "!=", "!=": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_PSL_OPERATORS: dict[str, Operator] = {"==": "=", "!=": "!=", "~=": "!=", "-": "!=", "%": "<", "^": "<"}
_OPERATORS: dict[str, Operator] = {**{operator: operator for operator in OPPOSITES}, **_PSL_OPERATORS}
_CONNECTIVES = ("conjunction", "disjunction", "implication")


@dataclass(frozen=True)
class Signed:
    """One condition as it is written, without its brackets and negations."""

    node: Node
    negated: bool


def signed(node: Node, negated: bool = False) -> Signed:
    node = node.bare
    if node.kind == "negation":
        if node.children[1].bare.kind in _CONNECTIVES:
            raise node.error("! applies to one literal, never to a group. Negate each, and swap & with |.")
        return signed(node.children[1], not negated)
    if node.kind == "implication":
        raise node.children[1].error("An arrow cannot stand here. A rule has one, outside all brackets.")
    return Signed(node, negated)


def members(node: Node, connective: str) -> list[Node]:
    node = node.bare
    if node.kind != connective:
        return [node]
    return [member for child in node.children for member in members(child, connective)]


def alternatives(node: Node) -> list[list[Signed]]:
    """The disjunctive normal form."""
    node = node.bare
    if node.kind not in ("conjunction", "disjunction"):
        return [[signed(node)]]
    parts = [alternatives(child) for child in node.children]
    choices = itertools.product(*parts) if node.kind == "conjunction" else zip(itertools.chain(*parts))
    result = [list(itertools.chain(*choice)) for choice in itertools.islice(choices, MAX_ALTERNATIVES + 1)]
    if len(result) > MAX_ALTERNATIVES:
        raise node.error(f"This has more than {MAX_ALTERNATIVES} alternatives. List them in a predicate.")
    return result


def is_comparison(node: Node) -> bool:
    """Also true of `A - B`, one of PSL's ways to say that two terms differ."""
    terms = [(sign, term.kind in ("NAME", "STRING")) for sign, term in signed_terms(node)]
    return node.kind == "comparison" or terms == [("+", True), ("-", True)]


def conjunction(scope: Scope, parts: Sequence[Signed]) -> list[Condition]:
    """Bind the variables of some conditions, and translate them. `scope.implied` completes the result."""
    binding = [part for part in parts if _binds(scope, part)]
    for part in binding:
        scope.bind_arguments(part.node)
    bindings = _bindings(scope, parts)
    binds = set(binding)
    return [bindings.get(part) or condition(scope, part, binds=part in binds) for part in parts]


def condition(scope: Scope, part: Signed, *, binds: bool) -> Condition:
    node = part.node
    if scope.vocabulary.is_atom(node):
        return Literal(scope.atom(node, binds=binds), part.negated)
    if node.kind == "call":
        relation = scope.relation(node)
        if not binds:
            raise node.error(
                f"{relation.relation} can only be a plain condition of a body. Put it in a define."
            )
        return relation
    if is_comparison(node):
        return comparison(scope, part)
    raise node.error("A condition is needed here: an atom such as Name(R, N), or a comparison.")


def comparison(scope: Scope, part: Signed) -> Comparison:
    left, sign, right = part.node.children
    if sign.kind == "IN":
        if part.negated:
            raise sign.error("in cannot be negated or concluded. Put it in a define, and negate that.")
        element = scope.element_of(_elements(scope, right))
        return Comparison("=", scope.typed(left, element.type), element)
    spelling = "".join(sign.text.split())
    if spelling not in _PSL_OPERATORS:
        sign.refuse_in_psl(f"PSL does not compare terms with {spelling}. Use ==, != or % (sorts before).")
    for side in (left, right):
        if side.kind not in ("NAME", "STRING"):
            side.refuse_in_psl("PSL compares only variables and quoted constants, such as '1'.")
    # A quoted constant takes the type of the other side; a number decides the type of both.
    deciding = right if left.kind == "STRING" or right.kind in ("NUMBER", "minus") else left
    type = type_of(scope.expression(deciding))
    operator = OPPOSITES[_OPERATORS[spelling]] if part.negated else _OPERATORS[spelling]
    return Comparison(operator, scope.typed(left, type), scope.typed(right, type))


def _binds(scope: Scope, part: Signed) -> bool:
    if part.node.kind != "call":
        return False
    if not part.negated or not scope.vocabulary.is_atom(part.node):
        return not part.negated
    return isinstance(scope.vocabulary.predicate(part.node.children[0]), Unknown)


def _bindings(scope: Scope, parts: Sequence[Signed]) -> dict[Signed, Binding]:
    """The equations that give an unbound variable its value, found as their inputs become bound."""
    ready: list[tuple[Signed, Node, Node]] = []
    for part in parts:
        if part.node.kind == "comparison" and not part.negated and not part.node.source.plain:
            left, sign, right = part.node.children
            if sign.text in ("=", "==", "in"):
                ready.append((part, left, right))
            if sign.text in ("=", "=="):
                ready.append((part, right, left))
    waiting: dict[str, list[tuple[Signed, Node, Node]]] = {}
    bindings = {}
    for part, name, value in ready:
        if not is_variable(name) or name.text in scope.bound:
            continue
        if missing := scope.inputs(value) - scope.bound.keys():
            waiting.setdefault(min(missing), []).append((part, name, value))
            continue
        several = part.node.children[1].kind == "IN"
        expression = _elements(scope, value) if several else scope.expression(value)
        bindings[part] = Binding(scope.bind(name, type_of(expression)), expression, several)
        ready += waiting.pop(name.text, [])
    for _, name, value in itertools.chain(*waiting.values()):
        if name.text not in scope.bound and value.kind != "NAME":
            # Blame the input that is missing, rather than the variable that it would have bound.
            unbound = scope.inputs(value) - scope.bound.keys()
            scope.expression(
                next(node for node in value.walk() if is_variable(node) and node.text in unbound)
            )
    return bindings


def _elements(scope: Scope, node: Node) -> Expression:
    if node.kind != "call" or scope.vocabulary.is_atom(node):
        raise node.error("in needs a function that gives several texts, as in T in tokens(X).")
    return scope.call(node, several=True)
