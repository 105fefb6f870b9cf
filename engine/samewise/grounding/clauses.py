"""Grounding a rule without sums: outright if that is cheap, and otherwise as values come to violate it."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

import numpy as np

from samewise.arrays import Floats
from samewise.errors import InputError
from samewise.grounding.assembly import ROUNDING, assemble, not_convex
from samewise.grounding.forms import AnyRule, form_of, is_equality, purpose, verdicts
from samewise.grounding.joins import Apply, Factor, Join, Lookup, Test
from samewise.grounding.pairing import pair_query
from samewise.grounding.queries import Query, net, variables_of, without_unequal
from samewise.grounding.store import Rows, columns
from samewise.grounding.unknowns import MISSING, ONE, ZERO, Unknowns
from samewise.language.syntax import Atom, LogicalRule
from samewise.solvers.terms import Terms

CHEAP_ROWS = 200_000
CHEAP_GROWTH = 4
"""A join is made outright if it is within CHEAP_ROWS, or this many times the rule's largest table."""
MOSTLY_VIOLATED = 0.25
"""Once this share of a rule's terms has been violated, the rest are grounded too."""
SAMPLE_ROWS = 2_000_000


class Clause:
    """Its tables hold each unknown atom's number, each soft observed value, any weight, and a count."""

    def __init__(self, unknowns: Unknowns, rule: AnyRule, drop_unlisted: bool) -> None:
        self.unknowns, self.rule, self.facts = unknowns, rule, unknowns.facts
        contracted = any(groups.contracted for groups in self.facts.groups.values())
        self.form = form = form_of(self.facts, rule, separate=contracted)
        self.coefficients = [coefficient for _, coefficient in [*form.unknown, *form.observed]]
        self.joins = self._joins()
        largest = max((factor.rows.size for _, join in self.joins for factor in join.factors), default=0)
        lazy = len(form.unknown) > 1 and not is_equality(rule)
        budget = max(CHEAP_ROWS, CHEAP_GROWTH * largest) if lazy else math.inf
        self.waiting = max(join.advance(budget) for _, join in self.joins)
        """The size of the join that was put off, or 0."""
        self.finished = False
        self._seen: Rows | None = None
        self._arrays: dict[Rows, list[np.ndarray]] = {}
        for _, join in self.joins:
            self._check(join, drop_unlisted)

    def terms(self, values: Floats | None = None, margin: float = 0.0) -> Terms:
        """Those not given before that `values` violate, or with no values all of them."""
        if self._seen and self._seen.size > MOSTLY_VIOLATED * self.waiting:
            values = None
        self.finished = values is None
        rows = net(
            [
                (s, (j.plus() if values is None else self._violated(j, values, margin)).run())
                for s, j in self.joins
            ]
        )
        if self._seen and rows.size:
            key = ", ".join(columns(range(rows.width)))
            rows = rows.store.create(f"FROM {rows} ANTI JOIN {self._seen} USING ({key})", rows.width, True)
        if rows.size and not self.finished:
            both = f"FROM {rows} UNION ALL FROM {self._seen}"
            self._seen = rows.store.create(both, rows.width, True) if self._seen else rows
        return self._assembled(rows.arrays())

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

    def _joins(self) -> list[tuple[int, Join]]:
        form, weight = self.form, self.rule.weight
        query, logical = form.query, isinstance(self.rule, LogicalRule)
        rest = [variable for variable, _ in form.observed]
        if weight and weight.factor:
            rest.append(query.variable(weight.factor))
        branches: list[tuple[Query, list[str]]] = [(query, [])]
        unequal = list(form.unequal)
        for atom, coefficient in form.unknown:
            is_head = logical and coefficient < 0
            reflexive = not is_head and (len(form.unknown) > 1 or not (logical or weight))
            if not reflexive and atom.predicate in self.facts.groups:
                unequal = [pair for pair in unequal if pair != variables_of(atom.arguments)]
            for branch, numbers in list(branches):
                if is_head and self._closes_chain(atom):
                    branches.append((other := branch.branch(), [*numbers, self._forbidden(other, atom)]))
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
            (sign, variant.join([*numbers, *rest], counted=True))
            for branch, numbers in branches
            for sign, variant in without_unequal(branch, unequal)
        ]

    def _closes_chain(self, head: Atom) -> bool:
        """Whether the body links the head's records by the same entity, and a hard rule might forbid them."""
        body = [atom for atom, c in self.form.unknown if c > 0 and atom.predicate == head.predicate]
        linked = variables_of(head.arguments) <= variables_of(a for atom in body for a in atom.arguments)
        return linked and any(atom.predicate == head.predicate for *_, atom in verdicts(self.facts, False))

    def _forbidden(self, query: Query, head: Atom) -> str:
        """Keep the substitutions whose head is no candidate but is fixed at 0 by a hard rule."""
        groups, number = tuple(query.groups_of(head)), query.fresh()
        query.steps.append(Lookup(Factor(self.unknowns.atoms(head.predicate), (*groups, number)), str(ZERO)))
        query.test(f"{{{number}}} = {ZERO}")
        query.steps.append(Apply(groups, (), self._forbidder(head.predicate)))
        return number

    def _forbidder(self, entity: str) -> Callable[[Rows], Rows]:
        def forbidden(pairs: Rows) -> Rows:
            store, parts = pairs.store, []
            asked = store.create(f"FROM {pairs} UNION SELECT c1, c0 FROM {pairs}", 2)
            for rule, body, atom in verdicts(self.facts, False):
                if atom.predicate == entity:
                    query = pair_query(self.facts, purpose(rule), body, atom.arguments, certain=True)
                    query.include(asked, *(groups := query.groups_of(atom)))
                    parts.append(query.join(groups).run())
            found = store.union(parts, 2)
            return store.create(f"FROM {found} UNION SELECT c1, c0 FROM {found}", 2)

        return forbidden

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
                        f"{purpose(self.rule)} needs an atom of {atom.predicate} that is neither observed "
                        "nor a target. List it, guard the rule with a closed predicate, or set pam.throw "
                        "to false."
                    )
                for step in join.steps:
                    if isinstance(step, Lookup) and step.factor.variables[-1] == number:
                        join.steps.remove(step)
                        join.factors.append(step.factor)
                        break

    def _violated(self, join: Join, values: Floats, margin: float) -> Join:
        """The join over only the rows that could be part of a violation.

        Each part falls short of the most it can add to the distance, and the term is violated just if the
        shortfalls add up to less than the room. So no row whose own shortfall fills the room need be joined.
        """
        room = self.form.constant + sum(max(c, 0) for c in self.coefficients) + margin - ROUNDING
        parts = dict(enumerate(self.coefficients))
        join, shortfalls = join.plus(), []
        for i, factor in enumerate(join.factors):
            own = [part for part in parts if join.outputs[part] in factor.variables]
            if not own:
                continue
            if factor.rows not in self._arrays:
                self._arrays[factor.rows] = factor.rows.arrays(ordered=False)
            arrays, shortfall = self._arrays[factor.rows], np.zeros(factor.rows.size)
            for part in own:
                column, coefficient = arrays[factor.variables.index(join.outputs[part])], parts.pop(part)
                shortfall += max(coefficient, 0) - coefficient * (
                    values[column] if part < len(self.form.unknown) else column
                )
            kept = np.flatnonzero(shortfall < room)
            chosen = [
                array[kept]
                for array in [*arrays[: factor.rows.width], shortfall, *arrays[factor.rows.width :]]
            ]
            rows = join.store.load(chosen, factor.rows.counted, factor.rows.key)
            join.factors[i] = Factor(rows, (*factor.variables, f"~shortfall{i}"))
            shortfalls.append(f"{{~shortfall{i}}}")
        for part, coefficient in parts.items():
            if part >= len(self.form.unknown):
                shortfalls.append(f"({max(coefficient, 0)!r} - {coefficient!r} * {{{join.outputs[part]}}})")
        return join.plus(Test(f"{' + '.join(shortfalls) or 0} < {room!r}"))

    def _assembled(self, arrays: list[np.ndarray]) -> Terms:
        size, width = len(arrays[-1]), len(self.form.unknown)
        atoms = np.stack(arrays[:width], axis=1) if width else np.empty((size, 0), np.int32)
        coefficients = np.tile(np.array(self.coefficients[:width]), (size, 1))
        for i, j in combinations(range(width), 2):
            repeated = np.flatnonzero(arrays[i] == arrays[j])
            coefficients[repeated, i] += coefficients[repeated, j]
            coefficients[repeated, j] = 0
        offsets = np.full(size, self.form.constant)
        for coefficient, column in zip(self.coefficients[width:], arrays[width:], strict=False):
            offsets += coefficient * column
        weights = np.prod(arrays[len(self.coefficients) :], axis=0, dtype=np.float64)
        starts = np.arange(size + 1) * width
        return assemble(
            self.unknowns, self.rule, starts, atoms.ravel(), coefficients.ravel(), offsets, weights
        )
