"""Numbers as written, and arithmetic that is worked out at once where it is constant."""

import math
import operator
import re
from collections.abc import Callable, Sequence

from samewise.language.source import Node
from samewise.language.syntax import Call, Constant, Expression, Type

ZERO, ONE = Constant(0.0), Constant(1.0)
OPERATIONS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": min,
    "max": max,
}


def number(node: Node) -> int | float:
    """The value of a NUMBER, or of a STRING that stands in a column of numbers."""
    text = node.unquoted
    if node.kind == "NUMBER" and (text.startswith(".") or "+" in text):
        spelling = re.sub(r"^\.", "0.", text).replace("+", "")
        node.refuse_in_psl(f"PSL does not read this number. Write {spelling}.")
    try:
        value = int(text) if re.fullmatch(r"[-+]?[0-9]{1,19}", text) else float(text)
    except ValueError:
        raise node.error(f"A number is needed here, and {node.text} is not one.") from None
    return _finite(value, node)


def constant_value(expression: Expression | None) -> float | None:
    if isinstance(expression, Constant) and not isinstance(expression.value, str):
        return float(expression.value)
    return None


def combine(function: str, left: Expression, right: Expression, node: Node) -> Expression:
    first, second = constant_value(left), constant_value(right)
    if function == "/" and second == 0:
        raise node.error("This divides by zero.")
    if first is not None and second is not None:
        return Constant(_finite(OPERATIONS[function](first, second), node))
    if (function, second) in (("+", 0), ("-", 0), ("*", 1), ("/", 1)):
        return left
    if (function, first) in (("+", 0), ("*", 1)):
        return right
    return Call(function, (left, right), Type.NUMBER)


def total(terms: Sequence[tuple[str, Expression]], node: Node) -> Expression:
    """The sum of signed terms."""
    added, subtracted = ([term for sign, term in terms if sign == wanted] for wanted in "+-")
    return combine("-", _sum(added, node), _sum(subtracted, node), node)


def _sum(terms: Sequence[Expression], node: Node) -> Expression:
    """Adding by halves keeps a long sum shallow."""
    if len(terms) < 2:
        return terms[0] if terms else ZERO
    half = (len(terms) + 1) // 2
    return combine("+", _sum(terms[:half], node), _sum(terms[half:], node), node)


def signed_terms(node: Node) -> list[tuple[str, Node]]:
    """The terms of a `sum` or a `minus`; any other node is one term."""
    if node.kind == "minus":
        return [("-", node.children[1])]
    parts = node.children if node.kind == "sum" else (node,)
    return list(zip(["+", *(sign.text for sign in parts[1::2])], parts[::2], strict=True))


def _finite(value: float, node: Node) -> float:
    if not math.isfinite(value):
        raise node.error("This number is too large. The limit is about 1e308.")
    return value
