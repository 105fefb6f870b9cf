"""Any program and its atoms as a plain PSL program with the same optimum.

A rule stays as it is wherever PSL would solve just that. Any other is grounded here, and its terms are listed
in guard predicates, with one rule for each shape and weight.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from samewise.errors import ConflictError
from samewise.grounding import Grounding
from samewise.grounding.assembly import ROUNDING, scaled_terms
from samewise.grounding.clauses import Clause
from samewise.grounding.forms import AnyRule, has_sums
from samewise.grounding.store import Rows, columns, select_list
from samewise.grounding.usage import mentions
from samewise.language.syntax import (
    Addend,
    ArithmeticRule,
    Atom,
    Comparison,
    Constant,
    Literal,
    LogicalRule,
    Place,
    Type,
    Variable,
    Weight,
)
from samewise.progress import log
from samewise.psl.files import PslFiles, plain_atoms
from samewise.psl.readable import guarded, obstacle, target_signs
from samewise.psl.shapes import DIGITS, Shape, cost_terms, narrowed, separated, shapes
from samewise.solvers.terms import EQUAL, LINEAR, SQUARED, Terms

_NOWHERE = Place("", 0, 0, "")


@dataclass(frozen=True)
class Targets:
    """An open predicate of the written program."""

    name: str
    arity: int
    first: int
    """Its first variable."""
    atoms: str
    """A query for its arguments as written, and then each atom's variable."""


class Lowering:
    def __init__(self, grounding: Grounding, folder: Path) -> None:
        self.grounding, self.facts, self.unknowns = grounding, grounding.facts, grounding.unknowns
        self.db, predicates = self.facts.store.db, self.facts.program.predicates
        self.files = PslFiles(self.db, folder, {name.upper() for name in predicates})
        self.targets = [
            Targets(
                name, len(predicates[name].types), self.unknowns.spans[name].start, self._plain(name, rows)
            )
            for name, rows in self.unknowns.variables.items()
        ]
        self.grounded: dict[str, str] = {}
        """For each rule that was written as ground terms, why."""
        self._constant = 0.0
        """What the written rules' objective lacks."""
        self._size = self.unknowns.count
        self._guards: dict[str, str] = {}
        self._shapes = 0
        self._rounded = False
        self._costs = np.zeros(self.unknowns.count)
        self._parts = self.files.new_name("Part")

        in_readable: set[str] = set()
        for rule in self.facts.program.rules:
            if (not rule.weight or rule.weight.scale) and target_signs(grounding, rule):
                in_readable |= self._add_rule(rule)
        costs, constant = cost_terms(self._costs)
        self._constant += constant
        if len(costs):
            self.files.comment("Each target's cost, added up over the affine terms of the rules above.")
            self._add_terms(costs)
        for targets in self.targets:
            self._add_unknown(targets, both_ways=targets.name in in_readable)
        for name in sorted(in_readable - self.unknowns.variables.keys()):
            self.files.add_atoms(name, len(predicates[name].types), "observations", self._plain(name))
        if self._size > self.unknowns.count:
            parts = f"SELECT range::VARCHAR, 0 FROM range({self.unknowns.count}, {self._size})"
            self.files.add_atoms(self._parts, 1, "targets", parts)
        if self._rounded:
            log.warning(
                f"PSL needs a rule for each weight, so computed weights are rounded to {DIGITS} digits."
            )

    def add_constant(self) -> None:
        """Make the written objective equal the program's, and not only its optimum."""
        if not self._constant and self.files.has_rules:
            return
        name = self.files.new_name("Offset")
        self.files.add_atoms(name, 1, "targets", "SELECT 'objective', 1")
        self.files.comment("A constant, which makes the objective that of the original model.")
        atom = _atom(name, "X")
        if self._constant > 0:  # A weight this large would shrink all others, so the distance carries it.
            usual = max([1.0, *self.files.weights])
            self.files.add_rule(_relation([(1.0, atom)], self._constant / usual, LINEAR, usual))
        else:
            reward = Weight(self._constant, None, (0, 0))
            self.files.add_rule(LogicalRule("", "", _NOWHERE, reward, False, (Literal(atom),)))

    def _plain(self, name: str, rows: Rows | None = None) -> str:
        arity = len(self.facts.program.predicates[name].types)
        return plain_atoms(self.db, self.facts.readable(name, rows), arity)

    def _add_rule(self, rule: AnyRule) -> set[str]:
        """Returns the predicates that the rule names, if it stays readable."""
        if reason := obstacle(self.grounding, rule):
            self.grounded[rule.name] = reason
            self._add_ground_rule(
                rule, self._terms_of(rule), f"{rule.text}\nWritten as ground terms, since {reason}."
            )
            return set()
        self.files.comment(rule.name)
        wide = has_sums(rule) or len(target_signs(self.grounding, rule)) > 2
        self.files.add_rule(guarded(self.grounding, rule, self._guard), wide)
        if isinstance(rule, LogicalRule) and self.facts.groups:
            # Past the first, a clause's joins are for heads that are no candidates but are fixed at 0.
            clause = Clause(self.unknowns, rule, drop_unlisted=True)
            if joins := clause.joins[1:]:
                clause.joins = joins
                terms = scaled_terms(clause.batches())
                self._add_ground_rule(
                    rule, terms, "The same, where a hard rule keeps the head's records apart."
                )
        return mentions(rule)

    def _terms_of(self, rule: AnyRule) -> Terms:
        if has_sums(rule):
            return scaled_terms(batch for batch in self.grounding.batches if batch.rule is rule)
        return scaled_terms(Clause(self.unknowns, rule, drop_unlisted=True).batches())

    def _guard(self, unknown: str) -> str:
        if unknown not in self._guards:
            self._guards[unknown] = self.files.new_name(f"{unknown}Candidate")
        return self._guards[unknown]

    def _add_unknown(self, targets: Targets, both_ways: bool) -> None:
        name, arity, store = targets.name, targets.arity, self.facts.store
        arguments = ", ".join(columns(range(arity)))
        *codes, numbers = self.unknowns.variables[name].arrays(ordered=False)
        starts = store.load([*codes, self.grounding.start[numbers]])
        atoms = self._plain(name, starts)
        if name in self.facts.listings:
            listing = self.facts.listings[name]
            observed = store.create(
                f"SELECT {arguments}, c{arity} FROM {listing} WHERE NOT c{arity + 1}", arity + 1
            )
            self.files.add_atoms(name, arity, "observations", self._plain(name, observed))
        elif name in self.facts.groups and both_ways:
            atoms = f"FROM ({atoms}) UNION ALL SELECT c1, c0, c2 FROM ({atoms})"
            records = store.create(f"SELECT c0, c0 AS c1 FROM {self.facts.groups[name].members}", 2)
            self.files.add_atoms(name, 2, "observations", self._plain(name, records))
            self.files.comment(f"{name} is symmetric.")
            mirror = [(1.0, _atom(name, "AB")), (-1.0, _atom(name, "BA"))]
            once = (Comparison("<", Variable("A", Type.TEXT), Variable("B", Type.TEXT)),)
            self.files.add_rule(replace(_relation(mirror, 0.0, EQUAL, 0.0), comparisons=once))
        self.files.add_atoms(name, arity, "targets", atoms)
        if name in self._guards:
            self.files.add_atoms(
                self._guards[name], arity, "observations", f"SELECT {arguments}, 1 FROM ({atoms})"
            )

    def _add_ground_rule(self, rule: AnyRule, terms: Terms, comment: str) -> None:
        hinges, costs, constant = separated(terms, self.unknowns.count)
        if hinges.take(np.flatnonzero(np.diff(hinges.starts) == 0)).max_violation(np.empty(0)) > ROUNDING:
            raise ConflictError(f"The data alone breaks a hard rule.\n  {rule.place}: {rule.text}")
        self._costs += costs
        self._constant += constant
        if len(terms):
            self.files.comment(
                comment + "\nIts affine terms are in the costs below." * (len(hinges) < len(terms))
            )
            self._add_terms(hinges)

    def _add_terms(self, terms: Terms) -> None:
        terms, self._size = narrowed(terms, self._size)
        parts = f"SELECT range::VARCHAR AS c0, range AS c1 FROM range({self.unknowns.count}, {self._size})"
        targets = [*self.targets, Targets(self._parts, 1, self.unknowns.count, parts)]
        for shape in shapes(terms, np.array([one.first for one in targets])):
            self._add_shape(shape, [targets[i] for i in shape.predicates])
            self._rounded |= shape.rounded

    def _add_shape(self, shape: Shape, places: Sequence[Targets]) -> None:
        """The guard's arguments are a weight's number, a term's number, and the term's atoms' arguments.

        Its value carries the term's offset, scaled into [0, 1].
        """
        self._shapes += 1
        guard = self.files.new_name(f"Terms{self._shapes}")
        weights, ranks = np.unique(shape.weights, return_inverse=True)
        lowest, spread = float(shape.offsets.min()), float(np.ptp(shape.offsets)) or 1.0
        offsets = (shape.offsets - lowest) / spread
        rows = self.facts.store.load([ranks, np.arange(len(ranks)), offsets, *shape.variables.T])
        cells = [cell for i, one in enumerate(places) for cell in columns(range(one.arity), f"a{i}.")]
        joins = (f"JOIN ({one.atoms}) a{i} ON a{i}.c{one.arity} = t.c{3 + i}" for i, one in enumerate(places))
        listing = f"SELECT {select_list(['t.c0', 't.c1', *cells, 't.c2'])} FROM {rows} t {' '.join(joins)}"
        self.files.add_atoms(guard, 2 + len(cells), "observations", listing)

        names = [[f"{chr(65 + i)}{j + 1}" for j in range(one.arity)] for i, one in enumerate(places)]
        atoms = [_atom(one.name, own) for one, own in zip(places, names, strict=True)]
        shared = _atom(guard, ["T", *(name for own in names for name in own)]).arguments
        for rank, weight in enumerate(weights):
            addends = [
                *zip(shape.coefficients, atoms, strict=True),
                (spread, Atom(guard, (Constant(rank), *shared))),
            ]
            self.files.add_rule(_relation(addends, lowest, shape.kind, weight), wide=len(places) > 2)


def _atom(predicate: str, variables: Iterable[str]) -> Atom:
    return Atom(predicate, tuple(Variable(name, Type.TEXT) for name in variables))


def _relation(
    addends: Iterable[tuple[float, Atom]], offset: float, kind: int, weight: float
) -> ArithmeticRule:
    return ArithmeticRule(
        name="",
        text="",
        place=_NOWHERE,
        weight=Weight(float(weight), None, (0, 0)) if kind <= SQUARED else None,
        squared=kind == SQUARED,
        addends=tuple(Addend(Constant(float(coefficient)), atom) for coefficient, atom in addends),
        constant=Constant(offset),
        equality=kind == EQUAL,
        comparisons=(),
        filters={},
    )
