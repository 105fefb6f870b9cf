"""Joining a conjunction without listing its substitutions.

Factors are joined two at a time, the smallest result first. A variable that nothing else needs is summed out
at once, so a rule over two groups of a thousand records costs two thousand rows and not a million.
"""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

from samewise.errors import LimitError
from samewise.grounding.store import Rows, Store, columns, select_list

MOST_JOINED = 3_000_000_000
"""The most rows that one join may pass through."""
MOST_STORED = 200_000_000
"""The most rows that one join may keep."""

_VARIABLE = re.compile(r"\{([^}]+)\}")


def fill(sql: str, value: Callable[[str], str]) -> str:
    """Replace each `{variable}` in a piece of SQL."""
    return _VARIABLE.sub(lambda match: value(match[1]), sql)


@dataclass(frozen=True)
class Factor:
    """A table whose columns are named by variables."""

    rows: Rows
    variables: tuple[str, ...]

    def positions(self, variables: set[str]) -> tuple[int, ...]:
        return tuple(i for i, variable in enumerate(self.variables) if variable in variables)

    def degrees(self, variables: set[str]) -> tuple[float, float]:
        return self.rows.degrees(self.positions(variables))


@dataclass(frozen=True)
class Test:
    sql: str


@dataclass(frozen=True)
class Compute:
    variable: str
    sql: str


@dataclass(frozen=True)
class Lookup:
    """An outer join on all the factor's variables but the last, which is `default` if no row matches."""

    factor: Factor
    default: str


@dataclass(frozen=True)
class Apply:
    """Work outside SQL. It is given the distinct `arguments`, and returns those it accepts with `results`."""

    arguments: tuple[str, ...]
    results: tuple[str, ...]
    function: Callable[[Rows], Rows]


Step = Test | Compute | Lookup | Apply


def needs(step: Step) -> set[str]:
    match step:
        case Lookup(factor):
            return set(factor.variables[:-1])
        case Apply(arguments):
            return set(arguments)
    return set(_VARIABLE.findall(step.sql))


def gives(part: Factor | Step) -> tuple[str, ...]:
    match part:
        case Factor(variables=variables) | Apply(results=variables):
            return variables
        case Compute(variable):
            return (variable,)
        case Lookup(factor):
            return factor.variables[-1:]
    return ()


def renamed(step: Step, name: Callable[[str], str]) -> Step:
    match step:
        case Lookup(factor, default):
            return Lookup(Factor(factor.rows, tuple(map(name, factor.variables))), default)
        case Apply(arguments, results, function):
            return Apply(tuple(map(name, arguments)), tuple(map(name, results)), function)
    sql = fill(step.sql, lambda variable: f"{{{name(variable)}}}")
    return Compute(name(step.variable), sql) if isinstance(step, Compute) else Test(sql)


@dataclass
class Join:
    """A conjunction on its way to one table of `outputs`, and if `counted` their substitutions."""

    store: Store
    factors: list[Factor]
    steps: list[Step]
    outputs: tuple[str, ...]
    counted: bool
    purpose: str
    """What an error should call it."""
    on_pairing: Callable[[Join, Factor, Factor], tuple[Factor, Factor]] | None = None
    """May replace the two factors whose join first brings the first two outputs together."""
    told_by: Sequence[tuple[str, str]] = ()
    """Variables, each with another that tells its value and so can take its place in a key."""
    _sizes: dict[tuple[Factor, Factor], float] = field(default_factory=dict)

    def plus(self, *steps: Step) -> Join:
        return replace(self, factors=list(self.factors), steps=[*self.steps, *steps])

    def run(self) -> Rows:
        self.advance()
        if any(factor.rows.size == 0 for factor in self.factors):
            return self.store.empty(len(self.outputs), self.counted)
        (last,) = self.factors
        repeats = len(set(last.variables)) < len(last.variables)
        if repeats or last.variables != self.outputs or last.rows.counted != self.counted:
            self._merge([last], self.outputs)
        return self.factors[0].rows

    def advance(self, budget: float = math.inf) -> float:
        """Make the joins of at most `budget` rows. Returns the size of the next one, or 0 if none is left."""
        with self.store.workers.each.blaming(self.purpose):
            return self._advance(budget)

    def _advance(self, budget: float) -> float:
        self.factors = self.factors or [Factor(self.store.create("SELECT true", 0), ())]
        while all(factor.rows.size for factor in self.factors):
            if self._simplify() or self._apply():
                continue
            if len(self.factors) == 1:
                assert not self.steps, "the checker lets no unbound variable through"
                break
            pair = self._cheapest_pair()
            if self._bound(*pair) > budget and (size := self._size(*pair)) > budget:
                return size
            self._merge(self._paired(*pair))
        return 0

    def needed(self, without: Sequence[Factor | Step]) -> set[str]:
        """The variables that the other parts use."""
        parts: list[Factor | Step] = [*self.factors, *self.steps]
        for part in without:
            parts.remove(part)
        return set().union(*map(gives, parts), *(needs(p) for p in parts if not isinstance(p, Factor)))

    def _reach(self, heads: Sequence[Factor]) -> list[Factor | Step]:
        """What can be done along with a join of `heads` without adding rows, in a workable order."""
        bound = {variable for head in heads for variable in head.variables}
        steps = [step for step in self.steps if not isinstance(step, Apply)]
        factors = sorted(self.factors, key=lambda factor: factor.rows.size)
        for head in heads:
            factors.remove(head)
        reached: list[Factor | Step] = []
        while True:
            part: Factor | Step
            if step := next((step for step in steps if needs(step) <= bound), None):
                steps.remove(part := step)
            elif factor := next((factor for factor in factors if factor.degrees(bound)[0] <= 1), None):
                factors.remove(part := factor)
            else:
                return reached
            reached.append(part)
            bound.update(gives(part))

    def _simplify(self) -> bool:
        """Shrink one factor, or have it take in all that it can."""
        best, most = None, (0, False)
        for factor in sorted(self.factors, key=lambda factor: factor.rows.size):
            wanted = (self.needed([factor]) | set(self.outputs)) & set(factor.variables)
            shrinks = len(wanted) < len(factor.variables) and factor.variables != self.outputs
            gain = len(self._reach([factor])), shrinks
            if gain > most:
                best, most = factor, gain
            if most[0] == len(self.factors) + len(self.steps) - 1:
                break
        if best:
            self._merge([best])
        return best is not None

    def _apply(self) -> bool:
        for step in self.steps:
            if isinstance(step, Apply) and (
                holders := [factor for factor in self.factors if needs(step) <= set(factor.variables)]
            ):
                holder = min(holders, key=lambda factor: factor.rows.size)
                arguments = holder.rows.project([holder.variables.index(name) for name in step.arguments])
                self.steps.remove(step)
                self.factors.append(Factor(step.function(arguments), step.arguments + step.results))
                return True
        return False

    def _cheapest_pair(self) -> tuple[Factor, Factor]:
        pairs = list(combinations(self.factors, 2))
        linked = [pair for pair in pairs if shared(*pair)]
        return min(linked or pairs, key=lambda pair: self._bound(*pair))

    def _bound(self, a: Factor, b: Factor) -> float:
        """An upper bound on a join's size, from each side's degrees."""
        (most_a, norm_a), (most_b, norm_b) = a.degrees(shared(a, b)), b.degrees(shared(a, b))
        return min(a.rows.size * most_b, b.rows.size * most_a, norm_a * norm_b)

    def _size(self, a: Factor, b: Factor) -> float:
        if (a, b) not in self._sizes:
            self._sizes[a, b] = self.store.row(f"SELECT sum(a * b) FROM ({blocks(a, b)})")[0] or 0
        return self._sizes[a, b]

    def _paired(self, a: Factor, b: Factor) -> list[Factor]:
        if self.on_pairing:
            for left, right in (a, b), (b, a):
                first, second = self.outputs[:2]
                if first in set(left.variables) - set(right.variables) and second in right.variables:
                    a, b = self.on_pairing(self, left, right)
                    self.factors.remove(left)
                    self.factors.remove(right)
                    self.factors += [a, b]
                    self.on_pairing = None
                    break
        return [a, b]

    def _merge(self, heads: Sequence[Factor], outputs: tuple[str, ...] | None = None) -> None:
        """Replace `heads`, and all within their reach, by one factor."""
        parts = [*heads, *self._reach(heads)]
        query = _Select()
        for part in parts:
            query.add(part)
        if outputs is None:
            wanted = self.needed(parts) | set(self.outputs)
            done = len(parts) == len(self.factors) + len(self.steps)
            outputs = self.outputs if done else tuple(name for name in query.bound if name in wanted)
        proxies = {told: teller for told, teller in self.told_by if teller in outputs and told not in outputs}
        key = {
            proxies.get(name, name)
            for head in heads
            for name in map(head.variables.__getitem__, head.rows.key)
        }
        grouped = not key <= set(outputs)
        counted = self.counted and (grouped or bool(query.counts) or outputs == self.outputs)
        sql = query.sql(outputs, grouped, counted)
        joined = self._bound(*heads) if len(heads) == 2 else heads[0].rows.size
        if len(heads) == 2 and joined > MOST_STORED:
            self._refuse(self._size(*heads), MOST_JOINED if grouped or len(parts) > 2 else MOST_STORED)
            sql += f" LIMIT {MOST_STORED + 1}"
        rows = self.store.create(
            sql, len(outputs), counted, None if grouped else map(outputs.index, key), joined
        )
        self._refuse(rows.size, max(MOST_STORED, *(head.rows.size for head in heads)))
        for part in parts:
            if isinstance(part, Factor):
                self.factors.remove(part)
            else:
                self.steps.remove(part)
        self.factors.append(Factor(rows, outputs))

    def _refuse(self, size: float, limit: int) -> None:
        if size > limit:
            raise LimitError(
                f"{self.purpose} needs a join of at least {size:,.0f} rows, and the limit is {limit:,}. "
                "Join on a more selective key, or leave out the commonest values with a count."
            )


def shared(a: Factor, b: Factor) -> set[str]:
    return set(a.variables) & set(b.variables)


def blocks(a: Factor, b: Factor) -> str:
    """A query for each value of the shared variables, in sorted order, and the rows a and b that have it."""
    names = sorted(shared(a, b))

    def side(factor: Factor, alias: str) -> str:
        key = select_list(columns(map(factor.variables.index, names)))
        return f"(SELECT {key}, count(*)::DOUBLE AS {alias} FROM {factor.rows} GROUP BY ALL)"

    return f"SELECT * FROM {side(a, 'a')} NATURAL JOIN {side(b, 'b')}"


@dataclass
class _Select:
    """One SELECT, built part by part."""

    bound: dict[str, str] = field(default_factory=dict)
    sources: list[str] = field(default_factory=list)
    tests: list[str] = field(default_factory=list)
    counts: list[str] = field(default_factory=list)

    def add(self, part: Factor | Step) -> None:
        alias = f"t{len(self.sources)}"
        match part:
            case Factor(rows, variables):
                equal = self._bind(dict(zip(columns(range(rows.width), f"{alias}."), variables, strict=True)))
                if self.sources:
                    self.sources.append(f"JOIN {rows} {alias} ON {' AND '.join(equal) or 'true'}")
                else:
                    self.sources.append(f"{rows} {alias}")
                    self.tests += equal
                if rows.counted:
                    self.counts.append(f"{alias}.n")
            case Lookup(Factor(rows, variables), default):
                *keys, value = columns(range(rows.width), f"{alias}.")
                equal = self._bind(dict(zip(keys, variables, strict=False)))
                self.sources.append(f"LEFT JOIN {rows} {alias} ON {' AND '.join(equal) or 'true'}")
                self.tests += self._bind({f"coalesce({value}, {default})": variables[-1]})
            case Compute(variable, sql):
                self.tests += self._bind({f"({fill(sql, self.bound.__getitem__)})": variable})
            case Test(sql):
                self.tests.append(f"({fill(sql, self.bound.__getitem__)})")

    def _bind(self, values: Mapping[str, str]) -> list[str]:
        """Bind each new variable to its SQL, and return an equation for each that has a value already."""
        known = ((sql, self.bound.setdefault(variable, sql)) for sql, variable in values.items())
        return [f"{sql} = {earlier}" for sql, earlier in known if sql != earlier]

    def sql(self, outputs: Sequence[str], grouped: bool, counted: bool) -> str:
        count = " * ".join(self.counts) or "1::DOUBLE"
        rest = f"FROM {' '.join(self.sources)} WHERE {' AND '.join(self.tests) or 'true'}"
        plain = f"{select_list([self.bound[name] for name in outputs], count if counted else None)} {rest}"
        if grouped and counted:
            totals = select_list(columns(range(len(outputs))), "sum(n)")
            return f"SELECT {totals} FROM (SELECT {plain}) GROUP BY ALL HAVING count(*) > 0"
        return f"SELECT DISTINCT {plain}" if grouped else f"SELECT {plain}"
