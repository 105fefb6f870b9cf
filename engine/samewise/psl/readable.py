"""Which rules PSL solves exactly as they are written, and how to write them for it."""

import re
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass, replace
from itertools import combinations
from typing import Any

from samewise.grounding import Grounding
from samewise.grounding.forms import AnyRule, has_sums, is_unknown
from samewise.grounding.usage import cardinalities, walk
from samewise.language.numbers import constant_value
from samewise.language.syntax import (
    ArithmeticRule,
    Atom,
    Binding,
    BuiltIn,
    Cardinality,
    Comparison,
    Constant,
    Literal,
    LogicalRule,
    Summed,
    Type,
    Unknown,
    Variable,
    Wildcard,
)

AWKWARD = r"^$|^ | $|[\x00-\x1e]|^\x1f|\x1f$|%[0-9A-F]{2}"
"""Text that PSL's files cannot hold, or that looks like the stand-in for such text."""


def obstacle(grounding: Grounding, rule: AnyRule) -> str | None:
    """Why the rule must be written as ground terms, if it must."""
    facts, parts = grounding.facts, list(walk(rule))
    atoms = [part for part in parts if isinstance(part, Atom)]
    if rule.weight and rule.weight.factor:
        return "its weight is computed"
    if any(atom.predicate in facts.groups and facts.groups[atom.predicate].contracted for atom in atoms):
        return "it ranges over merged records"
    if not all(map(_is_plain, parts)) or not all(atom.arguments for atom in atoms):
        return "PSL has no syntax for it"
    if any(_compares_differently(grounding, part) for part in parts if isinstance(part, Comparison)):
        return "PSL would compare its values differently"
    if rule.weight and rule.weight.scale < 0 and not _is_linear_prior(rule):
        return "PSL cannot solve a hinge with a negative weight"
    misread = _misreads_clause if isinstance(rule, LogicalRule) else _misreads_relation
    return "PSL would not solve it as written" if misread(grounding, rule) else None  # type: ignore[arg-type]


def guarded(grounding: Grounding, rule: AnyRule, guard: Callable[[str], str]) -> AnyRule:
    """The rule, confined to the candidates of the unknowns in its head. `guard` names their list."""
    if not isinstance(rule, LogicalRule):
        return rule
    heads = [c.atom for c in rule.violation if isinstance(c, Literal) and c.negated]
    guards = [
        Literal(Atom(guard(atom.predicate), atom.arguments))
        for atom in heads
        if isinstance(grounding.facts.program.predicates[atom.predicate], Unknown)
    ]
    return replace(rule, violation=(*guards, *rule.violation))


def renamed(node: Any, suffix: str) -> Any:
    """The rule with other names for its variables, since PSL skips a rule that it has seen."""
    match node:
        case Variable(name):
            return replace(node, name=name + suffix)
        case Cardinality(name):
            return Cardinality(name + suffix)
        case tuple():
            return tuple(renamed(child, suffix) for child in node)
        case Mapping():
            return {name + suffix: renamed(child, suffix) for name, child in node.items()}
        case _ if is_dataclass(node):
            return type(node)(**{f.name: renamed(getattr(node, f.name), suffix) for f in fields(node)})  # type: ignore[misc]
    return node


def target_signs(grounding: Grounding, rule: AnyRule) -> list[bool]:
    """For each atom that may be a target, whether raising it can add to the rule's distance."""
    if isinstance(rule, LogicalRule):
        signed = [(c.atom, not c.negated) for c in rule.violation if isinstance(c, Literal)]
    else:
        signed = [(a.atom, (constant_value(a.coefficient) or 0) > 0) for a in rule.addends]
    return [sign for atom, sign in signed if is_unknown(grounding.facts, atom)]


def _is_plain(part: object) -> bool:
    match part:
        case Binding() | BuiltIn() | Wildcard():
            return False
        case Variable(name):
            return bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))
        case Atom(_, arguments):
            return all(_is_plain_constant(a, r"\\") for a in arguments if isinstance(a, Constant))
        case Comparison(_, left, right):
            return any(isinstance(side, Variable) for side in (left, right)) and all(
                isinstance(side, Variable)
                or (isinstance(side, Constant) and _is_plain_constant(side, r"['\\]"))
                for side in (left, right)
            )
    return True


def _is_plain_constant(constant: Constant, garbled: str) -> bool:
    """Numbers go to PSL as text, so only those with one spelling match their atoms."""
    if isinstance(constant.value, str):
        return not re.search(f"{AWKWARD}|{garbled}", constant.value)
    return "e" not in repr(constant.value)


def _compares_differently(grounding: Grounding, comparison: Comparison) -> bool:
    """Numbers and stand-ins do not sort as their text does."""
    if comparison.operator in ("=", "!="):
        return False
    sides, facts = (comparison.left, comparison.right), grounding.facts
    if not all(isinstance(side, Variable) and side.type is Type.TEXT for side in sides):
        return True
    return bool(
        facts.store.row(f"SELECT bool_or(regexp_matches(c1, '{AWKWARD}')) FROM {facts.symbols.rows}")[0]
    )


def _is_linear_prior(rule: AnyRule) -> bool:
    match rule:
        case LogicalRule(squared=False, violation=[Literal(negated=False)]):
            return True
    return False


def _misreads_clause(grounding: Grounding, rule: LogicalRule) -> bool:
    signs = target_signs(grounding, rule)
    return (
        not any(isinstance(part, Variable) for part in walk(rule))
        or len(set(rule.violation)) < len(rule.violation)
        # Its terms could differ in their signs alone, and PSL would then solve one as if it were the other.
        or (rule.squared and min(signs.count(True), signs.count(False)) > 1)
    )


def _misreads_relation(grounding: Grounding, rule: ArithmeticRule) -> bool:
    facts, signs = grounding.facts, target_signs(grounding, rule)
    atoms = [addend.atom for addend in rule.addends]
    coefficients = [constant_value(addend.coefficient) for addend in rule.addends]
    may_be_single = not rule.equality and (len(atoms) == 1 or bool(rule.filters))
    may_be_mixed = len(set(signs)) > 1 or None in coefficients
    return (
        len(set(atoms)) < len(atoms)
        or 0 in coefficients
        or any(len(alternatives) > 1 for alternatives in rule.filters.values())
        or (may_be_single and any(c is None or c > 1 for c in coefficients))
        or (rule.squared and may_be_mixed and len(signs) > (1 if has_sums(rule) else 3))
        # PSL counts a closed predicate's unlisted atoms in |V|, and a model with tables does not.
        or bool(cardinalities(rule) and not facts.listings and len(signs) < len(atoms))
        or any(
            (a is None or b is None or a * b < 0) and _may_coincide(grounding, rule, first, second)
            for (first, a), (second, b) in combinations(zip(atoms, coefficients, strict=True), 2)
        )
    )


def _may_coincide(grounding: Grounding, rule: ArithmeticRule, first: Atom, second: Atom) -> bool:
    """Whether the two atoms can be one target, where PSL would drop the term or divide by zero."""
    unknowns, facts = grounding.unknowns, grounding.facts
    if first.predicate != second.predicate or first.predicate not in unknowns:
        return False
    tied: dict[object, frozenset[object]] = {}

    def equals(term: object) -> frozenset[object]:
        return tied.get(term, frozenset([term]))

    for a, b in zip(first.arguments, second.arguments, strict=True):
        if not isinstance(a, Summed) and not isinstance(b, Summed):
            both = equals(a) | equals(b)
            tied |= dict.fromkeys(both, both)
    if any(sum(isinstance(term, Constant) for term in terms) > 1 for terms in tied.values()):
        return False
    if any(c.operator in ("!=", "<", ">") and c.left in equals(c.right) for c in rule.comparisons):
        return False
    for atom in (addend.atom for addend in rule.addends):
        if atom in (first, second):
            rows = unknowns.variables[atom.predicate]
        else:
            rows = (
                unknowns.atoms(atom.predicate) if atom.predicate in unknowns else facts.atoms(atom.predicate)
            )
        places = combinations(enumerate(atom.arguments), 2)
        same = " AND ".join(f"c{i} = c{j}" for (i, a), (j, b) in places if a in equals(b)) or "true"
        if not facts.store.row(f"SELECT count(*) FROM {rows} WHERE {same}")[0]:
            return False
    return True
