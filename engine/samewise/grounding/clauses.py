"""Grounding a rule without sums: outright if that is cheap, and otherwise as values come to violate it."""

import math
from dataclasses import replace
from functools import cached_property, partial
from itertools import combinations

import numpy as np

from samewise.arrays import Floats
from samewise.errors import InputError
from samewise.grounding.assembly import CELL_BYTES, Assembler, Batch, not_convex
from samewise.grounding.forbidden import closes_chain, require_forbidden
from samewise.grounding.forms import AnyRule, Form, form_of, is_equality, purpose
from samewise.grounding.joins import Join, Lookup, Test
from samewise.grounding.queries import Query, variables_of, without_unequal
from samewise.grounding.search import Search
from samewise.grounding.store import Columns
from samewise.grounding.unknowns import MISSING, ONE, ZERO, Unknowns
from samewise.language.syntax import Atom, Constant, LogicalRule, Type, Variable

CHEAP_ROWS = 200_000
CHEAP_GROWTH = 2
"""A join is made outright if it is within CHEAP_ROWS, or this many times the largest table then left."""
SAMPLE_ROWS = 2_000_000


def _advance_cheaply(join: Join) -> float:
    join.advance(CHEAP_ROWS)
    return join.advance(max(CHEAP_ROWS, CHEAP_GROWTH * max(factor.rows.size for factor in join.factors)))


class Clause:
    """Its tables hold each unknown atom's number, each soft observed value, any weight, and a count."""

    def __init__(self, unknowns: Unknowns, rule: AnyRule, drop_unlisted: bool) -> None:
        self.unknowns, self.rule, self.facts = unknowns, rule, unknowns.facts
        contracted = any(groups.contracted for groups in self.facts.groups.values())
        self.form = form = form_of(self.facts, rule, separate=contracted)
        self.joins = self._joins(form)
        lazy = len(form.unknown) > 1 and not is_equality(rule)
        self.waiting = max(_advance_cheaply(join) if lazy else join.advance() for _, join in self.joins)
        """The size of the join that was put off, or 0."""
        for _, join in self.joins:
            self._check(join, drop_unlisted)

    @cached_property
    def search(self) -> Search:
        return Search(self.form, self.joins, self.waiting)

    def batches(self, values: Floats | None = None, margin: float = 0.0) -> list[Batch]:
        """The terms not given before that `values` violate, or with no values all of them."""
        rows, form = self.search.rest() if values is None else self.search.violated(values, margin), self.form
        assembler = Assembler.of(self.unknowns, self.rule)
        assembled = partial(_assembled, assembler, len(form.unknown), form.coefficients, form.constant)
        return list(rows.store.in_parts(assembled, [rows], CELL_BYTES))

    def estimate(self) -> float:
        """The number of substitutions, counted on a sample if it is large."""
        total = 0.0
        for sign, join in self.joins:
            join, stride = replace(join.plus(), outputs=()), math.ceil(self.waiting / SAMPLE_ROWS) or 1
            largest = max(join.factors, key=lambda factor: factor.rows.size)
            if stride > 1:
                variables = ", ".join(f"{{{variable}}}" for variable in largest.variables)
                join.steps.append(Test(f"hash({variables}) % {stride} = 0"))
            total += sign * stride * float(join.run().arrays()[-1].sum())
        return total

    def _joins(self, form: Form) -> list[tuple[int, Join]]:
        weight = self.rule.weight
        query, logical = form.query, isinstance(self.rule, LogicalRule)
        rest = [variable for variable, _ in form.observed]
        if weight and weight.factor:
            rest.append(query.variable(weight.factor))
        branches: list[tuple[Query, list[str]]] = [(query, [])]
        unequal = list(form.unequal)
        for atom, coefficient in form.unknown:
            is_head = logical and coefficient < 0
            reflexive = atom.predicate in self.facts.groups and self._needs_reflexive(atom, coefficient)
            if not reflexive and atom.predicate in self.facts.groups:
                unequal = [pair for pair in unequal if pair != variables_of(atom.arguments)]
            for branch, numbers in list(branches):
                if is_head and closes_chain(self.facts, atom, [a for a, c in form.unknown if c > 0]):
                    other = branch.branch()
                    branches.append((other, [*numbers, require_forbidden(self.unknowns, other, atom)]))
                if is_head and atom.predicate in self.facts.listings:
                    listed = branch.factor(
                        self.unknowns.atoms(atom.predicate), atom.arguments, branch.fresh()
                    )
                    branch.steps.append(Lookup(listed, str(MISSING)))
                    numbers.append(listed.variables[-1])
                else:
                    numbers.append(self.unknowns.add(branch, atom, reflexive))
                if logical and self.unknowns.has_fixed(atom.predicate):
                    branch.test(f"{{{numbers[-1]}}} != {ONE if is_head else ZERO}")
        return [
            (
                sign,
                replace(
                    variant.join([*numbers, *rest], counted=True), told_by=self._told_by(variant, numbers)
                ),
            )
            for branch, numbers in branches
            for sign, variant in without_unequal(branch, unequal)
        ]

    def _told_by(self, query: Query, numbers: list[str]) -> list[tuple[str, str]]:
        """The variables that an atom's number tells. A fixed atom's number is shared, and so is a pair's."""
        return [
            (query.name(variable), number)
            for (atom, _), number in zip(self.form.unknown, numbers, strict=True)
            if atom.predicate not in self.facts.groups and not self.unknowns.has_fixed(atom.predicate)
            for variable in variables_of(atom.arguments)
        ]

    def _needs_reflexive(self, atom: Atom, coefficient: float) -> bool:
        """Whether a term can matter in which this entity atom's two records are in one group."""
        if not isinstance(self.rule, LogicalRule):
            return len(self.form.unknown) > 1 or not self.rule.weight
        same = variables_of(atom.arguments)

        def pair(other: Atom) -> object:
            return other.predicate, frozenset(
                same if variables_of([a]) & same else a for a in other.arguments
            )

        body, head = ({pair(other) for other, c in self.form.unknown if c * sign > 0} for sign in (1, -1))
        return coefficient > 0 and len(self.form.unknown) > 1 and not body & head

    def _check(self, join: Join, drop_unlisted: bool) -> None:
        """Refuse what full grounding would, since lazy grounding might never meet it."""

        def occurs(test: str) -> bool:
            return replace(join.plus(Test(test)), outputs=(), counted=False).run().size > 0

        weight = self.rule.weight
        if (
            self.waiting
            and weight
            and weight.factor
            and occurs(f"{weight.scale!r} * {{{join.outputs[-1]}}} < 0")
        ):
            raise not_convex(self.rule)
        for (atom, coefficient), number in zip(self.form.unknown, join.outputs, strict=False):
            if (
                isinstance(self.rule, LogicalRule)
                and coefficient < 0
                and atom.predicate in self.facts.listings
            ):
                if drop_unlisted:
                    join.steps.append(Test(f"{{{number}}} != {MISSING}"))
                elif occurs(f"{{{number}}} = {MISSING}"):
                    raise InputError(
                        f"{purpose(self.rule)} needs {self._unlisted(atom, number)}, which is neither "
                        "observed nor a target. List it, guard the rule with a closed predicate, or set "
                        "pam.throw to false."
                    )
                for step in join.steps:
                    if isinstance(step, Lookup) and step.factor.variables[-1] == number:
                        join.steps.remove(step)
                        join.factors.append(step.factor)
                        break

    def _unlisted(self, atom: Atom, number: str) -> str:
        """The first unlisted atom that a grounding needs. The rule's join has summed its arguments out."""
        ((_, join),) = self._joins(form_of(self.facts, self.rule, separate=False))
        names = sorted(variables_of(atom.arguments))
        found = replace(join.plus(Test(f"{{{number}}} = {MISSING}")), outputs=tuple(names), told_by=()).run()
        first = dict(zip(names, found.store.row(f"FROM {found} ORDER BY ALL LIMIT 1"), strict=False))

        def shown(argument: object) -> str:
            if isinstance(argument, Variable):
                value = first[argument.name]
                return repr(self.facts.symbols.text(value) if argument.type is Type.TEXT else value)
            return repr(argument.value) if isinstance(argument, Constant) else "_"

        return f"{atom.predicate}({', '.join(map(shown, atom.arguments))})"


def _assembled(
    assembler: Assembler, width: int, parts: list[float], constant: float, arrays: Columns
) -> Batch:
    """`parts` are the form's coefficients, of which the first `width` are unknown atoms'."""
    size = len(arrays[-1])
    atoms = np.stack(arrays[:width], axis=1) if width else np.empty((size, 0), np.int32)
    coefficients = np.tile(np.array(parts[:width]), (size, 1))
    for i, j in combinations(range(width), 2):
        repeated = np.flatnonzero(arrays[i] == arrays[j])
        coefficients[repeated, i] += coefficients[repeated, j]
        coefficients[repeated, j] = 0
    offsets = np.full(size, constant)
    for coefficient, column in zip(parts[width:], arrays[width:], strict=False):
        offsets += coefficient * column
    weights = np.prod(arrays[len(parts) :], axis=0, dtype=np.float64)
    return assembler.batch(np.arange(size + 1) * width, atoms.ravel(), coefficients.ravel(), offsets, weights)
