"""Checked rules back to text. A rule that uses only PSL comes out in a form that PSL reads as meant."""

from samewise.language.numbers import ZERO, constant_value
from samewise.language.syntax import (
    ArithmeticRule,
    Atom,
    Binding,
    BuiltIn,
    Call,
    Cardinality,
    Comparison,
    Condition,
    Constant,
    Expression,
    Literal,
    LogicalRule,
    PredicateName,
    Summed,
    Type,
    Variable,
    Wildcard,
)

_ESCAPES = str.maketrans({"\\": r"\\", "'": r"\'", "\t": r"\t", "\n": r"\n", "\r": r"\r"})
_PSL_COMPARISONS = {
    "=": "({0} == {1})",
    "!=": "({0} != {1})",
    "<": "({0} % {1})",
    ">": "({1} % {0})",
    "<=": "!({1} % {0})",
    ">=": "!({0} % {1})",
}


def rule_text(rule: LogicalRule | ArithmeticRule) -> str:
    formula = _clause(rule) if isinstance(rule, LogicalRule) else _relation(rule)
    if rule.weight is None:
        text = f"{formula} ."
    else:
        factor = f" * {expression_text(rule.weight.factor)}" if rule.weight.factor else ""
        text = f"{_number(rule.weight.scale)}{factor}: {formula}{' ^2' * rule.squared}"
    if isinstance(rule, ArithmeticRule):
        for variable, alternatives in rule.filters.items():
            conjunctions = (" & ".join(map(condition_text, parts)) for parts in alternatives)
            text += f" {{{variable}: {' | '.join(conjunctions)}}}"
    return text


def condition_text(condition: Condition) -> str:
    match condition:
        case Literal(atom, negated):
            return "!" * negated + expression_text(atom)
        case Comparison(operator, Variable() | Constant() as left, Variable() | Constant() as right):
            return _PSL_COMPARISONS[operator].format(_term(left), _term(right))
        case Comparison(operator, left, right):
            return f"({expression_text(left)} {operator} {expression_text(right)})"
        case Binding(variable, expression, several):
            return f"{variable.name} {'in' if several else '='} {expression_text(expression)}"
        case BuiltIn(relation, arguments):
            return f"{relation}({', '.join(map(expression_text, arguments))})"


def expression_text(expression: Expression | PredicateName | Summed | Wildcard) -> str:
    match expression:
        case Variable(name) | PredicateName(name):
            return name
        case Constant(value):
            return _term(expression) if isinstance(value, str) else _number(value)
        case Wildcard():
            return "_"
        case Summed(variable):
            return f"+{variable.name}"
        case Cardinality(summed):
            return f"|{summed}|"
        case Atom(predicate, terms):
            return f"{predicate}({', '.join(map(_term, terms))})"
        case Call("+" | "-" | "*" | "/" as operator, (left, right)):
            return f"({expression_text(left)} {operator} {expression_text(right)})"
        case Call(function, arguments):
            listed = ", ".join(map(expression_text, arguments))
            return f"@{function.title()}[{listed}]" if function in ("min", "max") else f"{function}({listed})"


def _number(value: float) -> str:
    return repr(value or 0).replace("e+", "e").removesuffix(".0")


def _term(term: Variable | Constant | Summed | Wildcard) -> str:
    if not isinstance(term, Constant):
        return expression_text(term)
    return quoted(term.value if isinstance(term.value, str) else _number(term.value))


def quoted(text: str) -> str:
    return f"'{text.translate(_ESCAPES)}'"


def _clause(rule: LogicalRule) -> str:
    """The negated atoms make the head; failing those, the last atom does."""
    literals = [condition for condition in rule.violation if isinstance(condition, Literal)]
    concluded = [literal for literal in literals if literal.negated] or literals[-1:]
    head = " | ".join(condition_text(Literal(literal.atom, not literal.negated)) for literal in concluded)
    body = [condition for condition in rule.violation if condition not in concluded]
    return f"{' & '.join(map(condition_text, body))} -> {head}" if body else head


def _relation(rule: ArithmeticRule) -> str:
    """The constant has the right side to itself, where it cannot run into a coefficient."""
    side = ""
    for addend in rule.addends:
        coefficient, sign = addend.coefficient, " + " if side else ""
        if side and (value := constant_value(coefficient) or 0) < 0:
            coefficient, sign = Constant(-value), " - "
        factor = "" if constant_value(coefficient) == 1 else f"{expression_text(coefficient)} * "
        side += sign + factor + expression_text(addend.atom)
    side += "".join(f" + {condition_text(comparison)}" for comparison in rule.comparisons)
    return f"{side} {'=' if rule.equality else '<='} {expression_text(_opposite(rule.constant))}"


def _opposite(expression: Expression) -> Expression:
    match expression:
        case Constant(int(value) | float(value)):
            return Constant(-value)
        case Call("-", (Constant(0), subtracted)) if not isinstance(subtracted, PredicateName):
            return subtracted
    return Call("-", (ZERO, expression), Type.NUMBER)
