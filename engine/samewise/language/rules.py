"""Weighted and hard rules, logical and arithmetic."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from samewise.language import conditions, numbers
from samewise.language.conditions import Signed
from samewise.language.scope import Scope
from samewise.language.source import Node
from samewise.language.syntax import (
    Addend,
    ArithmeticRule,
    Atom,
    Comparison,
    Expression,
    Literal,
    LogicalRule,
    Type,
    Weight,
)
from samewise.language.vocabulary import Vocabulary
from samewise.progress import log


def check_rule(statement: Node, name: str, vocabulary: Vocabulary) -> LogicalRule | ArithmeticRule:
    scope, formula = Scope(vocabulary), formula_of(statement)
    unsigned = conditions.signed(formula).node if formula.kind == "negation" else formula
    is_relation = unsigned.kind == "comparison" and _holds_atom(unsigned, vocabulary)
    if is_relation and unsigned is not formula:
        raise formula.error("! has no place in an arithmetic rule. Write 1 - P(X) for !P(X).")
    rule = (_arithmetic if is_relation else _logical)(statement, name, scope)
    inferred = {atom for atom in atoms_of(rule) if vocabulary.is_inferred(atom.predicate)}
    if not inferred and not statement.source.plain:
        log.warning("%s: This rule has no effect, as none of its predicates is inferred.", rule.place)
    if rule.weight and (rule.squared or len(inferred) > 1):
        factor = numbers.constant_value(rule.weight.factor or numbers.ONE)
        if factor and rule.weight.scale * factor < 0:
            kind = "a squared rule" if rule.squared else "a rule with several inferred atoms"
            raise statement.parts("weight")[0].error(
                f"A negative weight on {kind} leaves no best answer that can be found. "
                "Use a positive weight and conclude the opposite."
            )
    return rule


def formula_of(statement: Node) -> Node:
    return next(part for part in statement.children if part.kind not in ("label", "weight"))


def atoms_of(rule: LogicalRule | ArithmeticRule) -> list[Atom]:
    if isinstance(rule, ArithmeticRule):
        return [addend.atom for addend in rule.addends]
    return [condition.atom for condition in rule.violation if isinstance(condition, Literal)]


def body_and_head(implication: Node) -> tuple[Node, Node]:
    left, arrow, right = implication.children
    return (left, right) if arrow.text in ("->", ">>") else (right, left)


def _squared(statement: Node) -> bool:
    powers = statement.parts("POWER")
    if powers and powers[0].text not in ("^1", "^2"):
        raise powers[0].error("The power is ^1 or ^2, with no space inside.")
    return any(power.text == "^2" for power in powers)


def _weight(statement: Node, scope: Scope) -> Weight | None:
    if statement.kind == "hard":
        return None
    whole = leading = statement.parts("weight")[0].children[0]
    products = []
    while leading.kind == "product":
        products.append(leading)
        leading = leading.children[0]
    digits = leading.children[1] if leading.kind == "minus" else leading
    if products or digits.kind != "NUMBER":
        whole.refuse_in_psl("In PSL a weight is one number. Computed weights need a .rules model.")
    if digits.kind != "NUMBER":
        return Weight(1.0, scope.amount(whole), (whole.start, whole.start))
    factor: Expression = numbers.ONE
    for product in reversed(products):
        _, operator, right = product.children
        factor = numbers.combine(operator.text, factor, scope.amount(right), operator)
    scale = float(numbers.number(digits)) * (1 if digits is leading else -1)
    span = (leading.start, digits.start + len(digits.text))
    return Weight(scale, None if factor == numbers.ONE else factor, span)


def _logical(statement: Node, name: str, scope: Scope) -> LogicalRule:
    formula = formula_of(statement)
    if filters := statement.parts("filter"):
        raise filters[0].error(
            "Only a sum in an arithmetic rule has a filter. Put the condition in the body."
        )
    body, head = body_and_head(formula) if formula.kind == "implication" else (None, formula)
    parts = [conditions.signed(node) for node in conditions.members(body, "conjunction")] if body else []
    parts += [conditions.signed(node, negated=True) for node in conditions.members(head, "disjunction")]
    for part in parts:
        if part.node.kind == "disjunction":
            raise part.node.error(
                "A rule's body joins its conditions with & only. Write one rule for each |."
            )
        if part.node.kind == "conjunction" and body:
            raise part.node.error("A rule's head joins its literals with | only. Write one rule for each &.")
        if part.node.kind == "conjunction":
            raise part.node.error("These conditions lead to nothing. Add -> and a head.")
    if formula.bare.kind == "call" and formula.source.plain:
        scope.vocabulary.predicate(formula.bare.children[0])
        raise formula.error("PSL binds no variable of a lone atom. To favour it, add = 1 after it.")
    violation = conditions.conjunction(scope, parts)
    weight = _weight(statement, scope)
    if not scope.bound:
        formula.refuse_in_psl("In PSL a logical rule needs a variable. Write an arithmetic rule, with <=.")
    if not any(isinstance(condition, Literal) for condition in violation):
        raise formula.error("A rule needs an atom. Add one of a predicate that is inferred.")
    unique = tuple(dict.fromkeys([*violation, *scope.implied]))
    return LogicalRule(name, statement.text, statement.place, weight, _squared(statement), unique)


@dataclass(frozen=True)
class _Item:
    """An atom, comparison or constant of a linear side, with the (operator, operand) pairs that scale it."""

    node: Node
    negative: bool
    factors: tuple[tuple[Node, Node], ...] = ()


def _arithmetic(statement: Node, name: str, scope: Scope) -> ArithmeticRule:
    left, relation, right = formula_of(statement).children
    if relation.text not in ("=", "<=", ">="):
        raise relation.error(f"An arithmetic rule relates its sides with =, <= or >=, not {relation.text}.")
    at_least = relation.text == ">="
    items = [*_items(_Item(left, at_least), scope), *_items(_Item(right, not at_least), scope)]
    for item in items:
        if scope.vocabulary.is_atom(item.node):
            scope.bind_arguments(item.node, sums=True)
    for summed in (node.children[1] for node in statement.walk() if node.kind == "summed"):
        if summed.text in scope.bound:
            raise summed.error(f"{summed.text} is both summed and an ordinary variable. Rename one of them.")
    addends, constants, comparisons = [], [], []
    for item in items:
        if scope.vocabulary.is_atom(item.node):
            addends.append(Addend(_scaled(item, numbers.ONE, scope), scope.atom(item.node, binds=True)))
        elif _selects(item.node, scope):
            _scaled(item, numbers.ONE, scope)
            comparisons.append(conditions.comparison(scope, Signed(item.node, False)))
        else:
            constants.append(("+", _scaled(item, scope.amount(item.node), scope)))
    if not addends:
        raise relation.error("An arithmetic rule needs an atom as an item of one side.")
    weight = _weight(statement, scope)
    filters = {node.children[0].text: _filter(node, scope) for node in statement.parts("filter")}
    for implied in scope.implied:
        if not isinstance(implied, Comparison):
            raise statement.error(
                "An arithmetic rule cannot look up a calculated value. Put that in a define."
            )
        comparisons.append(implied)
    return ArithmeticRule(
        name=name,
        text=statement.text,
        place=statement.place,
        weight=weight,
        squared=_squared(statement),
        addends=tuple(addends),
        constant=numbers.total(constants, relation),
        equality=relation.text == "=",
        comparisons=tuple(comparisons),
        filters=filters,
    )


def _items(item: _Item, scope: Scope) -> Iterator[_Item]:
    """Multiply out the brackets."""
    node, vocabulary = item.node.bare, scope.vocabulary
    if node.kind not in ("sum", "minus", "product") or not _holds_item(node, scope):
        yield replace(item, node=node)
    elif node.kind != "product":
        if node.kind == "minus":
            node.refuse_in_psl("PSL has no minus sign before an atom. Write -1 * P(X).")
        if item.factors:
            node.refuse_in_psl("PSL cannot scale a bracket. Give each atom its own coefficient.")
        for sign, term in numbers.signed_terms(node):
            yield from _items(_Item(term, item.negative != (sign == "-"), item.factors), scope)
    else:
        left, operator, right = node.children
        inferred = [_holds_atom(side, vocabulary, inferred=True) for side in (left, right)]
        scaled, factor = left, right
        if operator.text == "*" and not inferred[0] and _holds_item(right, scope):
            scaled, factor = right, left
        if _holds_atom(factor, vocabulary, inferred=not node.source.plain):
            raise operator.error("A rule must be linear, so it cannot multiply atoms or divide by one.")
        if operator.text == "*" and scaled is left and not is_divided(left):
            operator.refuse_in_psl("In PSL a coefficient goes before its atom. Write 2 * P(X).")
        yield from _items(_Item(scaled, item.negative, ((operator, factor), *item.factors)), scope)


def is_divided(node: Node) -> bool:
    """Whether a product has a division after its first operand."""
    return node.kind == "product" and (node.children[1].text == "/" or is_divided(node.children[0]))


def _holds_atom(node: Node, vocabulary: Vocabulary, *, inferred: bool = False) -> bool:
    calls = (part.children[0] for part in node.walk() if vocabulary.is_atom(part))
    return any(not inferred or vocabulary.is_inferred(vocabulary.predicate(name).name) for name in calls)


def _holds_item(node: Node, scope: Scope) -> bool:
    """Whether arithmetic leads down to an atom, or to a comparison in brackets."""
    if node.kind == "group" and node.source.plain and conditions.is_comparison(node.bare):
        return True
    if node.kind in ("sum", "minus", "product", "group"):
        return any(_holds_item(child, scope) for child in node.children)
    return node.kind == "comparison" or scope.vocabulary.is_atom(node)


def _selects(node: Node, scope: Scope) -> bool:
    """Whether an item is a comparison. In a .rules file, the difference of two numbers is not."""
    if not conditions.is_comparison(node):
        return False
    variable = scope.bound.get(node.children[0].text)
    return node.kind == "comparison" or node.source.plain or not variable or variable.type is Type.TEXT


def _scaled(item: _Item, value: Expression, scope: Scope) -> Expression:
    for operator, factor in item.factors:
        value = numbers.combine(operator.text, value, scope.amount(factor), operator)
    return numbers.total([("-" if item.negative else "+", value)], item.node)


def _filter(node: Node, outer: Scope) -> tuple[tuple[Literal | Comparison, ...], ...]:
    name, formula = node.children
    if name.text not in outer.summed:
        raise name.error(f"A filter needs a summed variable. Write +{name.text} in an atom.")
    scope = Scope(outer.vocabulary)
    scope.bound, scope.summed = {**outer.bound, name.text: outer.summed[name.text]}, outer.summed

    def test(part: Signed) -> Literal | Comparison:
        if scope.vocabulary.is_atom(part.node):
            scope.observed(part.node, "in a filter")
        result = conditions.condition(scope, part, binds=False)
        if scope.implied or not isinstance(result, Literal | Comparison):
            raise part.node.error("A filter holds only plain atoms and comparisons. Put this in a define.")
        return result

    return tuple(tuple(dict.fromkeys(map(test, parts))) for parts in conditions.alternatives(formula))
