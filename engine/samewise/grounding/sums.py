"""Grounding an arithmetic rule with sums: one term for each binding of its ordinary variables."""

from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from samewise.errors import InputError
from samewise.grounding.assembly import CELL_BYTES, Assembler, Batch
from samewise.grounding.forms import is_unknown, purpose, summed
from samewise.grounding.joins import Factor, Lookup
from samewise.grounding.queries import Query, variables_of
from samewise.grounding.store import Columns, Rows, columns, select_list
from samewise.grounding.unknowns import Unknowns
from samewise.grounding.usage import cardinalities
from samewise.language.syntax import ArithmeticRule, Atom, Constant, Literal, Summed, Wildcard

TERM = "~term"


class Sums:
    def __init__(self, unknowns: Unknowns, rule: ArithmeticRule) -> None:
        self.unknowns, self.rule, self.facts = unknowns, rule, unknowns.facts
        self.bindings = self._bindings()

    def batches(self) -> list[Batch]:
        atoms = [addend.atom for addend in self.rule.addends]
        unknown = [is_unknown(self.facts, atom) for atom in atoms]
        tables = [self.bindings.rows.project([len(self.bindings.variables) - 1]), self._coefficients()]
        assembled = partial(_assembled, Assembler.of(self.unknowns, self.rule), unknown)
        return list(self.facts.store.in_parts(assembled, [*tables, *map(self._members, atoms)], CELL_BYTES))

    def _bindings(self) -> Factor:
        """The ordinary variables' values for which every atom is listed, and each binding's number."""
        query = Query(self.facts, purpose(self.rule))
        names = sorted(variables_of(a for addend in self.rule.addends for a in addend.atom.arguments))
        for addend in self.rule.addends:
            self._add(query, addend.atom)
        query.truths(self.rule.comparisons)
        if self.rule.weight and self.rule.weight.factor:
            names.append(weight := "~weight")
            query.unify(weight, query.variable(self.rule.weight.factor))
        rows, own = query.join(names).run(), columns(range(len(names)))
        number = f"row_number() OVER (ORDER BY {', '.join(own) or 'NULL'}) - 1"
        sql = f"SELECT {select_list([*own, number])} FROM {rows}"
        return Factor(rows.store.create(sql, len(names) + 1, key=range(len(names))), (*names, TERM))

    def _add(self, query: Query, atom: Atom) -> str:
        """Join with the listed atoms, and return the variable for their numbers or values."""
        return self.unknowns.add(query, atom) if is_unknown(self.facts, atom) else query.variable(atom)

    def _members(self, atom: Atom) -> Rows:
        """For each term, the atom's numbers or values in it, and how often each occurs."""
        query = self._query()
        return self._filtered(query, atom, [TERM, self._add(query, atom)])

    def _cardinality(self, atom: Atom) -> Rows:
        """For each term, the atoms in the sum. As in PSL, a closed predicate's unlisted ones count."""
        query = self._query()
        if atom.predicate in self.facts.listings or not self.facts.listings:
            self._add(query, atom)
        else:
            for variable in atom.arguments:
                if isinstance(variable, Summed):
                    alone = [
                        a if a is variable or isinstance(a, Constant) else Wildcard() for a in atom.arguments
                    ]
                    query.factors.append(query.factor(self.facts.atoms(atom.predicate), alone))
        rows = self._filtered(query, atom, [TERM])
        return rows.store.create(f"SELECT c0, n AS c1 FROM {rows}", 2, key=[0])

    def _filtered(self, query: Query, atom: Atom, outputs: list[str]) -> Rows:
        """The counted outputs, over the values of the atom's summed variables that pass their filters."""
        branches = []
        for alternative in product(*(self.rule.filters.get(name, ((),)) for name in summed(atom))):
            branches.append(branch := query.branch())
            for condition in (condition for conditions in alternative for condition in conditions):
                value = branch.require(condition)
                if value and isinstance(condition, Literal) and condition.negated:
                    branch.test(f"{{{value}}} = 0")
        if len(branches) == 1:
            return branches[0].join(outputs, counted=True).run()
        names = (*outputs, *summed(atom))
        either = self.facts.store.union([branch.join(names).run() for branch in branches], len(names))
        return replace(
            query.join(outputs, counted=True),
            factors=[Factor(either, names)],
            steps=[],
            outputs=tuple(outputs),
        ).run()

    def _coefficients(self) -> Rows:
        """Each term that is defined, then 1, its constant, its weight, and each addend's coefficient."""
        query, rule = self._query(), self.rule
        for addend in rule.addends:
            for name in sorted(cardinalities(rule) & set(summed(addend.atom))):
                query.steps.append(Lookup(Factor(self._cardinality(addend.atom), (TERM, f"|{name}|")), "0"))
        weight = "~weight" if rule.weight and rule.weight.factor else query.compute("1")
        numbers = [query.variable(addend.coefficient) for addend in rule.addends]
        outputs = [TERM, query.compute("1"), query.variable(rule.constant), weight, *numbers]
        return query.join(outputs).run()

    def _query(self) -> Query:
        query = Query(self.facts, purpose(self.rule))
        query.factors.append(self.bindings)
        return query


def _assembled(
    assembler: Assembler, unknown: list[bool], bindings: Columns, numbers: Columns, *members: Columns
) -> Batch:
    """Each table starts with the term, and `bindings` lists all the terms."""
    size = len(bindings[0])
    filled = np.zeros((len(numbers) - 1, size))
    filled[:, np.searchsorted(bindings[0], numbers[0])] = numbers[1:]
    defined, offsets, weights, *factors = filled
    rows, atoms, coefficients = [np.empty(0, np.int64)], [np.empty(0, np.int32)], [np.empty(0)]
    occupied = np.zeros(size, np.bool_)
    for is_inferred, factor, (terms, column, counts) in zip(unknown, factors, members, strict=True):
        terms = np.searchsorted(bindings[0], terms)
        occupied[terms] = True
        if is_inferred:
            rows.append(terms)
            atoms.append(column)
            coefficients.append(factor[terms] * counts)
        else:
            offsets += factor * np.bincount(terms, column * counts, size)
    if (occupied & (defined == 0)).any():
        raise InputError(f"{purpose(assembler.rule)} divides by the size of a sum that has no atoms.")
    every = np.concatenate(rows)
    order = np.argsort(every, kind="stable")
    starts = np.searchsorted(every[order], np.arange(size + 1))
    entries = np.concatenate(atoms)[order], np.concatenate(coefficients)[order]
    return assembler.batch(starts, *entries, offsets, weights * defined)
