"""Ids that a hard rule or a merge names, and that no record has. They are often typing mistakes."""

from collections.abc import Sequence

import numpy as np

from samewise.arrays import Ints
from samewise.grounding.facts import Facts
from samewise.grounding.forms import purpose, verdicts
from samewise.grounding.pairing import pair_query
from samewise.grounding.queries import variables_of
from samewise.grounding.usage import mentions
from samewise.language.syntax import Atom, Literal
from samewise.progress import log


def check_forbidden_ids(facts: Facts) -> None:
    """Warn of an id that is no record's, among the forbidden pairs that are written out or in one atom."""
    for rule, body, head in verdicts(facts, together=False):
        atoms = [c.atom for c in body if isinstance(c, Literal) and not c.negated]
        listed = [frozenset[str](), *(variables_of(atom.arguments) for atom in atoms)]
        if any(variables_of(head.arguments) <= own for own in listed) and not mentions(rule) & facts.stateful:
            query = pair_query(facts, purpose(rule), body, head.arguments, certain=True)
            ends = [query.variable(argument) for argument in head.arguments]
            sides = [query.join([end]).run().arrays(ordered=False)[0] for end in ends]
            note_strangers(facts, purpose(rule), head, sides)


def note_strangers(facts: Facts, user: str, head: Atom, sides: Sequence[Ints]) -> bool:
    """Warn if these codes hold any such id, and say whether they do."""
    records = facts.groups[head.predicate].records
    strangers = np.concatenate([side[~np.isin(side, records)] for side in sides])
    if len(strangers):
        log.warning(
            f"{user} names ids that no record of {head.predicate} has, such as "
            f"{facts.symbols.text(int(strangers.min()))!r}. Their pairs are left out."
        )
    return len(strangers) > 0
