"""A rule without sums, read as a linear form over its atoms' values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from samewise.grounding.facts import Facts
from samewise.grounding.queries import Query, separable, unequal_variables, variables_of
from samewise.language.syntax import (
    ArithmeticRule,
    Atom,
    Binding,
    BuiltIn,
    Condition,
    Constant,
    Expression,
    Listed,
    Literal,
    LogicalRule,
    Rule,
    Summed,
    Unknown,
)

AnyRule = LogicalRule | ArithmeticRule


@dataclass
class Form:
    """A rule's distance from satisfaction is `constant` plus each part's coefficient times its value.

    The query holds the observed conditions, but for `unequal`, and none of the unknown atoms.
    """

    query: Query
    constant: float
    observed: list[tuple[str, float]] = field(default_factory=list)
    """The variables that hold soft observed values."""
    unknown: list[tuple[Atom, float]] = field(default_factory=list)
    unequal: list[frozenset[str]] = field(default_factory=list)
    """Pairs of record variables that must differ."""

    @property
    def coefficients(self) -> list[float]:
        """Each part's: the unknown atoms', then the observed values'."""
        return [coefficient for _, coefficient in [*self.unknown, *self.observed]]


def form_of(facts: Facts, rule: AnyRule, separate: bool) -> Form:
    """`separate` asks for the tests `R1 != R2` to be left out of the query."""
    form = Form(Query(facts, purpose(rule), rule.violation if isinstance(rule, LogicalRule) else ()), 1.0)
    conditions: list[Condition] = []
    if isinstance(rule, LogicalRule):
        for condition in rule.violation:
            if isinstance(condition, Literal) and is_unknown(facts, condition.atom):
                form.unknown.append((condition.atom, -1.0 if condition.negated else 1.0))
                form.constant -= not condition.negated
            else:
                conditions.append(condition)
    else:
        form.constant = number(rule.constant)
        conditions += rule.comparisons
        for addend in rule.addends:
            if is_unknown(facts, addend.atom):
                form.unknown.append((addend.atom, number(addend.coefficient)))
            else:
                facts.is_soft(addend.atom.predicate, purpose(rule))
                form.observed.append((form.query.variable(addend.atom), number(addend.coefficient)))
    if separate:
        records = frozenset(
            name
            for atom, _ in form.unknown
            for name in variables_of(atom.arguments)
            if atom.predicate in facts.groups and atom.predicate not in form.query.origins[name]
        )
        form.unequal = separable(conditions, records)
    for condition in conditions:
        if unequal_variables(condition) not in form.unequal and (value := form.query.require(condition)):
            negated = isinstance(condition, Literal) and condition.negated
            form.observed.append((value, -1.0 if negated else 1.0))
            form.constant -= not negated
    return form


def purpose(rule: Rule) -> str:
    return f"{rule.place}: the rule [{rule.name}]" if is_named(rule) else f"{rule.place}: the rule"


def is_named(rule: Rule) -> bool:
    """Whether the rule has a `[name]`, and is not just called by its file and line."""
    return f":{rule.place.line}" not in rule.name


def number(expression: Expression) -> float:
    assert isinstance(expression, Constant), "a coefficient varies only with a sum"
    return float(expression.value)


def is_unknown(facts: Facts, atom: Atom) -> bool:
    predicate = facts.program.predicates[atom.predicate]
    return isinstance(predicate, Unknown) or (isinstance(predicate, Listed) and predicate.open)


def has_sums(rule: AnyRule) -> bool:
    return isinstance(rule, ArithmeticRule) and any(summed(addend.atom) for addend in rule.addends)


def summed(atom: Atom) -> list[str]:
    return [argument.variable.name for argument in atom.arguments if isinstance(argument, Summed)]


def is_equality(rule: Rule) -> bool:
    return isinstance(rule, ArithmeticRule) and rule.equality


def verdicts(facts: Facts, together: bool) -> list[tuple[LogicalRule, list[Condition], Atom]]:
    """The hard rules that put two records together, or apart, on observed conditions alone."""
    found = []
    for rule in facts.program.rules:
        if isinstance(rule, LogicalRule) and rule.weight is None:
            unknown = [c for c in rule.violation if isinstance(c, Literal) and is_unknown(facts, c.atom)]
            body = [condition for condition in rule.violation if condition not in unknown]
            match unknown:
                case [Literal(atom, negated)] if negated == together and atom.predicate in facts.groups:
                    if _binds(body, variables_of(atom.arguments)):
                        found.append((rule, body, atom))
    return found


def _binds(body: Sequence[Condition], names: frozenset[str]) -> bool:
    bound: set[str] = set()
    for condition in body:
        match condition:
            case Literal(Atom(_, arguments), False) | BuiltIn(_, arguments):
                bound |= variables_of(arguments)
            case Binding(variable):
                bound.add(variable.name)
    return names <= bound
