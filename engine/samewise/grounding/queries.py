"""Conditions and expressions, turned into the factors and steps of a join."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import count
from typing import TYPE_CHECKING

from samewise.grounding import builtins
from samewise.grounding.joins import Apply, Compute, Factor, Join, Lookup, Step, Test, gives, renamed
from samewise.grounding.origins import GIVEN
from samewise.grounding.store import Rows, columns, select_list
from samewise.language.syntax import (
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
    PredicateName,
    Summed,
    Type,
    Variable,
    Wildcard,
)

if TYPE_CHECKING:
    from samewise.grounding.facts import Facts

Argument = Variable | Constant | Wildcard | Summed

TOTAL = {
    "+": "({0} + {1})",
    "-": "({0} - {1})",
    "*": "({0} * {1})",
    "abs": "abs({0})",
    "floor": "floor({0})",
    "max": "greatest({0}, {1})",
    "min": "least({0}, {1})",
}
PARTIAL = {
    "/": "({0} / {1})",
    "exp": "exp({0})",
    "log": "CASE WHEN {0} > 0 THEN ln({0}) END",
    "power": "try(pow({0}, {1}))",
    "sqrt": "CASE WHEN {0} >= 0 THEN sqrt({0}) END",
}
"""Where one of these has no finite result, the substitution is dropped."""
MOST_SEPARATED = 4


class Query:
    """A conjunction under construction. Pieces of SQL name its variables in braces."""

    def __init__(self, facts: Facts, purpose: str, conditions: Iterable[Condition] = ()) -> None:
        """`conditions` are those that it will come to hold."""
        self.origins = facts.origins.of(conditions)
        self.facts = facts
        self.purpose = purpose
        self.factors: list[Factor] = []
        self.steps: list[Step] = []
        self._aliases: dict[str, str] = {}
        self._numbers = count()

    def branch(self) -> Query:
        other = copy(self)
        other.factors, other.steps, other._aliases = [*self.factors], [*self.steps], {**self._aliases}
        return other

    def join(self, outputs: Iterable[str], counted: bool = False) -> Join:
        factors = [Factor(factor.rows, tuple(map(self.name, factor.variables))) for factor in self.factors]
        steps = [renamed(step, self.name) for step in self.steps]
        return Join(self.facts.store, factors, steps, tuple(map(self.name, outputs)), counted, self.purpose)

    def binds(self, variable: str) -> bool:
        parts: list[Factor | Step] = [*self.factors, *self.steps]
        return any(self.name(given) == self.name(variable) for part in parts for given in gives(part))

    def fresh(self) -> str:
        return f"~{next(self._numbers)}"

    def name(self, variable: str) -> str:
        while variable in self._aliases:
            variable = self._aliases[variable]
        return variable

    def unify(self, a: str, b: str) -> None:
        if self.name(a) != self.name(b):
            self._aliases[self.name(b)] = self.name(a)

    def include(self, rows: Rows, *variables: str) -> None:
        if Factor(rows, variables) not in self.factors:
            self.factors.append(Factor(rows, variables))

    def test(self, sql: str) -> None:
        self.steps.append(Test(sql))

    def compute(self, sql: str) -> str:
        self.steps.append(Compute(variable := self.fresh(), sql))
        return variable

    def require(self, condition: Condition) -> str | None:
        """Keep the substitutions for which an observed condition is not false.

        Returns the variable that holds its atom's value, unless the condition is crisp.
        """
        match condition:
            case Literal(atom, negated):
                return self._literal(atom, negated)
            case Comparison("=", Variable() | Call() as left, Variable() | Call() as right):
                self.unify(self.variable(left), self.variable(right))
            case Comparison(operator, left, right):
                ordering_text = operator not in ("=", "!=") and type_of(left) is Type.TEXT
                given = all(isinstance(v, Variable) and GIVEN in self.origins[v.name] for v in (left, right))
                value = self._text if ordering_text and not given else self.sql
                self.test(f"{value(left)} {operator} {value(right)}")
            case Binding(variable, expression):
                self.unify(variable.name, self.variable(expression))
            case BuiltIn(_, arguments):
                rows = builtins.relation(self.facts, condition)
                self.factors.append(self.factor(rows, builtins.own_arguments(condition.relation, arguments)))
        return None

    def truths(self, conditions: Iterable[Condition]) -> list[str]:
        """Require observed conditions, and return SQL for the truth of each soft one."""
        truths = []
        for condition in conditions:
            if value := self.require(condition):
                negated = isinstance(condition, Literal) and condition.negated
                truths.append(f"(1 - {{{value}}})" if negated else f"{{{value}}}")
        return truths

    def factor(self, rows: Rows, arguments: Sequence[Argument], value: str | None = None) -> Factor:
        """The rows that match an atom's arguments. `value` names the column after them, if there is one."""
        kept = [i for i, argument in enumerate(arguments) if isinstance(argument, Variable | Summed)]
        names = [self.variable(arguments[i]) for i in kept]
        tests = [f"c{i} = {self.sql(a)}" for i, a in enumerate(arguments) if isinstance(a, Constant)]
        tests += [f"c{i} IS NOT NULL" for i in kept if rows in self.facts.with_blanks]
        values = [f"c{len(arguments)}"] if value else []
        width = len(kept) + len(values)
        if tests or width < rows.width:
            source = f"FROM {rows} WHERE {' AND '.join(tests) or 'true'}"
            key: Iterable[int] = range(len(kept))
            if rows.key <= set(kept):
                sql = f"SELECT {select_list(columns(kept) + values)} {source}"
                key = map(kept.index, rows.key)
            else:
                chosen = select_list(columns(kept) + [f"max({column})" for column in values])
                sql = f"SELECT {chosen} {source} GROUP BY ALL HAVING count(*) > 0"
            rows = rows.store.create(sql, width, key=key)
        return Factor(rows, (*names, value) if value else tuple(names))

    def variable(self, expression: Expression | Argument) -> str:
        """A variable that holds the expression's value."""
        match expression:
            case Variable(name) | Summed(Variable(name)):
                return name
            case Cardinality(name):
                return f"|{name}|"
            case Wildcard():
                return self.fresh()
            case Atom(predicate, arguments):
                atoms = self.facts.atoms(predicate)
                value = self.fresh() if atoms.width > len(arguments) else None
                self.factors.append(self.factor(atoms, arguments, value))
                return value or self.compute("1::DOUBLE")
            case Call(function) if function not in TOTAL and function not in PARTIAL:
                return self._call(expression)
        return self.compute(self.sql(expression))

    def sql(self, expression: Expression) -> str:
        match expression:
            case Constant(str(text)):
                return f"{self.facts.symbols.code(text)}::INTEGER"
            case Constant(number):
                return f"'{number!r}'::{'BIGINT' if isinstance(number, int) else 'DOUBLE'}"
            case Call(function, arguments) if function in TOTAL or function in PARTIAL:
                operands = [f"{self.sql(a)}::DOUBLE" for a in arguments if not isinstance(a, PredicateName)]
                if function in TOTAL:
                    return TOTAL[function].format(*operands)
                result = self.compute(PARTIAL[function].format(*(f"{{{self.compute(o)}}}" for o in operands)))
                self.test(f"isfinite({{{result}}})")
                return f"{{{result}}}"
        return f"{{{self.variable(expression)}}}"

    def groups_of(self, atom: Atom) -> list[str]:
        """The variables for the groups of an entity atom's two records."""
        records, groups = [self.variable(a) for a in atom.arguments], self.facts.groups[atom.predicate]
        for i, record in enumerate(records):
            if groups.contracted and atom.predicate not in self.origins[record]:
                records[i] = f"{record}@{atom.predicate}"
                self.include(groups.members, record, records[i])
        return records

    def _literal(self, atom: Atom, negated: bool) -> str | None:
        atoms = self.facts.atoms(atom.predicate)
        value = self.fresh() if self.facts.is_soft(atom.predicate, self.purpose) else None
        factor = self.factor(atoms, atom.arguments, value)
        if not negated:
            self.factors.append(factor)
            if value:
                self.test(f"{{{value}}} > 0")
            return value
        found = value or self.fresh()
        if not value:
            width = factor.rows.width
            listed = f"SELECT {select_list([*columns(range(width)), '1'])} FROM {factor.rows}"
            factor = Factor(
                atoms.store.create(listed, width + 1, key=range(width)), (*factor.variables, found)
            )
        self.steps.append(Lookup(factor, "0"))
        self.test(f"{{{found}}} < 1")
        return value

    def _text(self, expression: Expression) -> str:
        text = self.fresh()
        self.steps.append(Lookup(Factor(self.facts.symbols.rows, (self.variable(expression), text)), "''"))
        return f"{{{text}}}"

    def _call(self, call: Call) -> str:
        varying = tuple(
            self.variable(a) for a in call.arguments if not isinstance(a, Constant | PredicateName)
        )
        self.steps.append(Apply(varying, (result := self.fresh(),), builtins.function(self.facts, call)))
        return result


def type_of(expression: Expression) -> Type:
    match expression:
        case Variable(type=known) | Call(type=known):
            return known
        case Constant(str()):
            return Type.TEXT
    return Type.NUMBER


def unequal_variables(condition: Condition) -> frozenset[str]:
    """The two variables of `A != B`, or none for any other condition."""
    match condition:
        case Comparison("!=", Variable(a), Variable(b)) if a != b:
            return frozenset((a, b))
    return frozenset()


def variables_of(arguments: Iterable[object]) -> frozenset[str]:
    return frozenset(argument.name for argument in arguments if isinstance(argument, Variable))


def separable(conditions: Sequence[Condition], records: frozenset[str]) -> list[frozenset[str]]:
    """The tests `R1 != R2` on records that no one atom lists together."""
    listed = [variables_of(c.atom.arguments) for c in conditions if isinstance(c, Literal) and not c.negated]
    tests = dict.fromkeys(pair for c in conditions if (pair := unequal_variables(c)) and pair <= records)
    return [pair for pair in tests if not any(pair <= atom for atom in listed)][:MOST_SEPARATED]


def without_unequal(query: Query, pairs: Sequence[frozenset[str]]) -> list[tuple[int, Query]]:
    """Signed queries whose counts add up to the query's count where each pair's variables differ.

    Testing `R1 != R2` takes every pair of records. All substitutions less those with R1 = R2 is as many,
    and both can be counted group by group.
    """
    variants = [(1, query)]
    for pair in pairs:
        for sign, variant in list(variants):
            equal = variant.branch()
            equal.unify(*sorted(pair))
            variants.append((-sign, equal))
    return variants


def net(parts: Sequence[tuple[int, Rows]]) -> Rows:
    """The rows whose signed counts add up to more than nothing."""
    (_, first), *others = parts
    if not any(rows.size for _, rows in others):
        return first
    own = columns(range(first.width))
    signed = " UNION ALL ".join(
        f"SELECT {select_list(own, f'{sign} * n')} FROM {rows}" for sign, rows in parts
    )
    sql = f"SELECT {select_list(own, 'sum(n)')} FROM ({signed}) GROUP BY ALL HAVING sum(n) > 0"
    return first.store.create(sql, first.width, counted=True)
