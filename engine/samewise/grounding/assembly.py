"""From rows of atoms' numbers to the solver's terms."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from samewise.arrays import Floats, Ints
from samewise.errors import InputError
from samewise.grounding.forms import AnyRule, is_equality, purpose
from samewise.grounding.unknowns import Unknowns
from samewise.language.syntax import Rule
from samewise.solvers.terms import AT_MOST, EQUAL, LINEAR, SQUARED, Terms
from samewise.workers import Kept, Scratch

ROUNDING = 1e-9
CELL_BYTES = 70
"""The memory that assembling and reducing terms takes, for each cell of the table that they come from."""


@dataclass(frozen=True)
class Batch:
    """Terms of one rule, with weights that leave out the rule's own scale."""

    rule: AnyRule
    kept: Kept[Terms]
    size: int

    @property
    def terms(self) -> Terms:
        return self.kept.load()

    def scaled(self) -> Terms:
        terms = self.terms
        return replace(terms, weights=terms.weights * self.rule.weight.scale) if self.rule.weight else terms


def scaled_terms(batches: Iterable[Batch]) -> Terms:
    return Terms.concatenate([batch.scaled() for batch in batches])


@dataclass(frozen=True)
class Assembler:
    """All that a worker needs to make one rule's terms."""

    rule: AnyRule
    fixed: Floats
    is_psl: bool
    scratch: Scratch

    @staticmethod
    def of(unknowns: Unknowns, rule: AnyRule) -> Assembler:
        facts = unknowns.facts
        return Assembler(rule, unknowns.with_fixed(np.empty(0)), bool(facts.listings), facts.workers.scratch)

    def batch(
        self, starts: Ints, atoms: Ints, coefficients: Floats, offsets: Floats, weights: Floats
    ) -> Batch:
        """Put in the fixed atoms' values, and drop the terms that no values can violate or change."""
        rule = self.rule
        soft = SQUARED if rule.squared else LINEAR
        kind = soft if rule.weight else EQUAL if is_equality(rule) else AT_MOST
        terms = Terms(starts, atoms, coefficients, offsets, weights, np.full(len(offsets), kind, np.int8))
        free = (atoms >= 0) & (coefficients != 0)
        if not free.all():
            fixed = terms.row_sums(coefficients * np.append(0.0, self.fixed)[np.minimum(atoms, 0)])
            starts = np.concatenate([[0], np.cumsum(free)])[starts]
            terms = Terms(starts, atoms[free], coefficients[free], offsets + fixed, weights, terms.kinds)
        if rule.weight and is_equality(rule):
            terms = both_sides(terms)
        keep = np.diff(terms.starts) > 0
        if not rule.weight and not self.is_psl:
            # PSL lets observations break a hard rule. A model of ours does not.
            keep |= (np.abs(terms.offsets) if kind == EQUAL else terms.offsets) > ROUNDING
        if kind != EQUAL:
            keep &= terms.offsets + terms.row_sums(np.maximum(terms.coefficients, 0)) > ROUNDING
        keep &= terms.weights != 0
        terms = terms if keep.all() else terms.take(np.flatnonzero(keep))
        if rule.weight:
            rewards = rule.weight.scale * terms.weights < 0
            if rewards.any() and (rule.squared or (least_distances(terms)[rewards] < -ROUNDING).any()):
                raise not_convex(rule)
        return Batch(rule, self.scratch.keep(terms), len(terms))


def both_sides(terms: Terms) -> Terms:
    """An equality as two inequalities: the terms, and then their opposites."""
    opposites = replace(terms, coefficients=-terms.coefficients, offsets=-terms.offsets)
    return Terms.concatenate([terms, opposites])


def least_distances(terms: Terms) -> Floats:
    """The least that each term's a·z + b can be."""
    return terms.offsets + terms.row_sums(np.minimum(terms.coefficients, 0))


def not_convex(rule: Rule) -> InputError:
    return InputError(
        f"{purpose(rule)} has a negative weight on a hinge or a square, which leaves no one optimum to find. "
        "Only a linear rule with one unknown atom and crisp conditions may weigh less than 0. "
        "Bound the weight with max(0, ...), or write the opposite rule."
    )
