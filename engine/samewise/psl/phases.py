"""One phase of a PSL job as a checked program with its atoms."""

from samewise.database import Connection
from samewise.errors import InputError
from samewise.grounding import Facts, Grounding
from samewise.language import parse_psl
from samewise.language.syntax import Listed, Program, Type
from samewise.psl.atoms import load_atoms
from samewise.psl.config import Phase
from samewise.psl.options import RELAXING_METHODS, is_on, method


def program_of(phase: Phase) -> Program:
    predicates = [
        Listed(p.name, tuple(Type.TEXT if kind == "VARCHAR" else Type.NUMBER for kind in p.columns), p.open)
        for p in phase.predicates
    ]
    program = parse_psl(phase.rules, phase.origin, predicates)
    hard = next((rule for rule in program.rules if rule.weight is None), None)
    if hard and method(phase.options) in RELAXING_METHODS:
        raise InputError(
            f"{phase.origin}: the option runtime.inference.method={method(phase.options)} is not supported, "
            f"since it would soften the hard rule at {hard.place}. Remove it, or give the rule a weight."
        )
    return program


def facts_of(db: Connection, phase: Phase, program: Program) -> Facts:
    tables = load_atoms(db, phase)
    facts = Facts(db, program)
    facts.add_listed(tables)
    return facts


def grounding_of(facts: Facts, phase: Phase) -> Grounding:
    return Grounding(facts, drop_unlisted=not is_on(phase.options.get("pam.throw", True)))
