"""Pairs that are no candidates, but that a hard rule fixes at 0.

Transitivity needs them: if A and C may not be the same, B cannot be the same as both.
"""

from collections.abc import Sequence

from samewise.grounding.facts import Facts
from samewise.grounding.forms import purpose, verdicts
from samewise.grounding.joins import Apply, Factor, Join, Lookup
from samewise.grounding.pairing import pair_query
from samewise.grounding.queries import Query, variables_of
from samewise.grounding.store import Rows
from samewise.grounding.unknowns import ZERO, Unknowns
from samewise.language.syntax import Atom

LISTED_PER_RECORD = 20
"""The forbidden pairs are listed if there are this few. Otherwise each round asks about those it meets."""


def closes_chain(facts: Facts, head: Atom, body: Sequence[Atom]) -> bool:
    """Whether the body links the head's records by the same entity, and a hard rule might forbid them."""
    linked = variables_of(a for atom in body if atom.predicate == head.predicate for a in atom.arguments)
    forbidding = any(atom.predicate == head.predicate for *_, atom in verdicts(facts, together=False))
    return forbidding and variables_of(head.arguments) <= linked


def require_forbidden(unknowns: Unknowns, query: Query, head: Atom) -> str:
    """Keep the substitutions whose head is such a pair, and return the variable for its number."""
    facts, entity = unknowns.facts, head.predicate
    groups, number = tuple(query.groups_of(head)), query.fresh()
    listed = unknowns.atoms(entity)
    joins = _forbidding(facts, entity, facts.paired(entity).project([0]))
    if not any(join.advance(LISTED_PER_RECORD * len(facts.groups[entity].records)) for join in joins):
        pairs = _both_ways(facts, joins)
        sql = f"SELECT c0, c1, {ZERO} AS c2 FROM {pairs} ANTI JOIN {listed} USING (c0, c1)"
        query.include(facts.store.create(sql, 3, key=[0, 1]), *groups, number)
        return number

    def forbidden(asked: Rows) -> Rows:
        either = facts.store.create(f"FROM {asked} UNION SELECT c1, c0 FROM {asked}", 2)
        return _both_ways(facts, _forbidding(facts, entity, either))

    query.steps.append(Lookup(Factor(listed, (*groups, number)), str(ZERO)))
    query.test(f"{{{number}}} = {ZERO}")
    query.steps.append(Apply(groups, (), forbidden))
    return number


def _forbidding(facts: Facts, entity: str, among: Rows) -> list[Join]:
    """Each hard rule's forbidden pairs of groups, among some groups or some pairs of them."""
    joins = []
    for rule, body, atom in verdicts(facts, together=False):
        if atom.predicate == entity:
            query = pair_query(facts, purpose(rule), body, atom.arguments, certain=True)
            groups = query.groups_of(atom)
            for variables in [groups] if among.width == 2 else [groups[:1], groups[1:]]:
                query.include(among, *variables)
            joins.append(query.join(groups))
    return joins


def _both_ways(facts: Facts, joins: Sequence[Join]) -> Rows:
    found = facts.store.union([join.run() for join in joins], 2)
    return facts.store.create(f"FROM {found} UNION SELECT c1, c0 FROM {found}", 2)
