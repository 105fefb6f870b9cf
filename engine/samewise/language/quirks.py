"""Notes on rules that PSL would read as something other than what they say."""

from collections.abc import Hashable, Iterator, Sequence

from samewise.language.numbers import constant_value, signed_terms
from samewise.language.rules import formula_of, is_divided
from samewise.language.source import Node
from samewise.language.syntax import ArithmeticRule, Atom, Constant, LogicalRule, Summed
from samewise.language.vocabulary import Vocabulary
from samewise.progress import log

_MAX_COMPARED = 20


def note_quirks(
    statements: Sequence[Node], rules: Sequence[LogicalRule | ArithmeticRule], vocabulary: Vocabulary
) -> None:
    first: dict[Hashable, LogicalRule | ArithmeticRule] = {}
    for statement, rule in zip(statements, rules, strict=True):
        earlier = first.setdefault(_identity(rule), rule)
        if earlier is not rule:
            if rule.weight:
                log.warning(
                    "%s: This repeats the rule at %s. Both count here; PSL would skip this one.",
                    rule.place,
                    earlier.place,
                )
        elif isinstance(rule, ArithmeticRule):
            for note in _arithmetic_notes(statement, rule, vocabulary):
                log.warning("%s: %s", rule.place, note)


def _identity(rule: LogicalRule | ArithmeticRule) -> Hashable:
    form = (rule.weight is None, rule.squared)
    if isinstance(rule, LogicalRule):
        return form, frozenset(rule.violation)
    return form, rule.addends, rule.constant, rule.equality, rule.comparisons, frozenset(rule.filters.items())


def _arithmetic_notes(statement: Node, rule: ArithmeticRule, vocabulary: Vocabulary) -> Iterator[str]:
    left, _, right = formula_of(statement).children
    if _is_greedy(left) or _is_greedy(right):
        yield (
            "This is read as in ordinary algebra. PSL would run neighbouring numbers into one coefficient, "
            "as in 1 - 0.4 * P(X) = 0.6 * P(X). Brackets make both agree."
        )
    if any(len(alternatives) > 1 for alternatives in rule.filters.values()):
        yield 'A filter\'s "or" makes one sum here. PSL would make a separate rule for each alternative.'
    if _vanishes(rule):
        yield "This inequality is kept here. PSL would drop it, as if its one coefficient were 1 or -1."
    if rule.weight and _has_opposite_signs(rule, vocabulary):
        yield (
            "Where one atom fills two places with opposite signs, its coefficients are added here. "
            "PSL would drop the whole term."
        )


def _is_constant(node: Node) -> bool:
    return not any(part.kind in ("NAME", "STRING") for part in node.walk())


def _divides_atom(node: Node) -> bool:
    """Whether an item ends in its divisor."""
    return node.kind == "product" and not _is_constant(node.children[0])


def _is_greedy(side: Node) -> bool:
    """Whether PSL's longest coefficient would take in a sign or operator that is not its own."""
    if _is_constant(side):
        return False
    run = ""
    """The sign before the current run of constants, or / after a divisor."""
    for sign, item in signed_terms(side):
        if _is_constant(item):
            if run in ("-", "/"):
                return True
            run = run or sign
            continue
        if item.kind == "group" and _is_greedy(item.children[0]):
            return True
        atom = item.children[0] if _divides_atom(item) else item
        if (run in ("+", "-") and atom.kind == "product") or (_divides_atom(atom) and is_divided(atom)):
            return True
        run = "/" if _divides_atom(item) else ""
    return False


def _vanishes(rule: ArithmeticRule) -> bool:
    """Whether PSL takes `c * x <= k` to be always true when it is not."""
    if rule.equality or rule.comparisons or len(rule.addends) != 1:
        return False
    coefficient, constant = constant_value(rule.addends[0].coefficient), constant_value(rule.constant)
    return coefficient is not None and constant is not None and 1 <= -constant < coefficient


def _has_opposite_signs(rule: ArithmeticRule, vocabulary: Vocabulary) -> bool:
    """Whether two atoms of opposite signs can be one target, as far as the text shows."""
    by_sign: dict[tuple[str, bool], list[Atom]] = {}
    for addend in rule.addends:
        value = constant_value(addend.coefficient)
        if value and vocabulary.is_inferred(addend.atom.predicate):
            opposite = by_sign.get((addend.atom.predicate, value < 0), [])
            if (
                any(_coincide(addend.atom, other) for other in opposite[:_MAX_COMPARED])
                and not rule.comparisons
            ):
                return True
            by_sign.setdefault((addend.atom.predicate, value > 0), []).append(addend.atom)
    return False


def _coincide(first: Atom, second: Atom) -> bool:
    """The same atom, or one inside a sum, or the same variables in another order."""
    pairs = list(zip(first.arguments, second.arguments, strict=True))
    if all(a == b or isinstance(a, Summed) or isinstance(b, Summed) for a, b in pairs):
        return True
    return set(first.arguments) == set(second.arguments) and not any(
        isinstance(a, Constant) for a, _ in pairs
    )
