"""Pairs that are no candidates, but that a hard rule fixes at 0.

Transitivity needs them: if A and C may not be the same, B cannot be the same as both.
"""

from collections.abc import Callable, Sequence

import numpy as np

from samewise.grounding.facts import Facts
from samewise.grounding.forms import purpose, verdicts
from samewise.grounding.joins import Apply, Factor, Join, Lookup
from samewise.grounding.pairing import pair_query
from samewise.grounding.queries import Query
from samewise.grounding.store import Rows
from samewise.grounding.unknowns import ZERO, Unknowns
from samewise.language.syntax import Atom
from samewise.solvers.components import join

LISTED_PER_RECORD = 4
"""The forbidden pairs are listed if there are this few. Otherwise each round asks about those it meets."""


def closes_chain(facts: Facts, head: Atom, body: Sequence[Atom]) -> bool:
    """Whether a chain of the body's atoms links the head's records, and a hard rule might forbid them."""
    first, last = head.arguments[0], head.arguments[-1]
    reached, links = {first}, [set(atom.arguments) for atom in body if atom.predicate == head.predicate]
    for _ in links:
        reached = reached.union(*(link for link in links if link & reached))
    forbidding = any(atom.predicate == head.predicate for *_, atom in verdicts(facts, together=False))
    return forbidding and last in reached


def require_forbidden(unknowns: Unknowns, query: Query, head: Atom) -> str:
    """Keep the substitutions whose head is such a pair, and return the variable for its number."""
    facts, entity = unknowns.facts, head.predicate
    groups, number = tuple(query.groups_of(head)), query.fresh()
    listed = unknowns.atoms(entity)
    components = _components(facts, entity)

    def in_one_component(query: Query, a: str, b: str) -> None:
        query.include(components, a, "~component")
        query.include(components, b, "~component")

    joins = _forbidding(facts, entity, in_one_component)
    if not any(one.advance(LISTED_PER_RECORD * len(facts.groups[entity].records)) for one in joins):
        pairs = _both_ways(facts, joins)
        sql = f"SELECT c0, c1, {ZERO} AS c2 FROM {pairs} ANTI JOIN {listed} USING (c0, c1)"
        query.include(facts.store.create(sql, 3, key=[0, 1]), *groups, number)
        return number

    def forbidden(asked: Rows) -> Rows:
        either = facts.store.create(f"FROM {asked} UNION SELECT c1, c0 FROM {asked}", 2)
        return _both_ways(facts, _forbidding(facts, entity, lambda query, a, b: query.include(either, a, b)))

    query.steps.append(Lookup(Factor(listed, (*groups, number)), str(ZERO)))
    query.test(f"{{{number}}} = {ZERO}")
    query.steps.append(Apply(groups, (), forbidden))
    return number


def _components(facts: Facts, entity: str) -> Rows:
    """Each group that has candidates, and the first group that a chain of them reaches."""
    ends = np.stack(facts.candidates(entity).pairs.arrays(ordered=False), axis=1).ravel()
    groups, variables = np.unique(ends, return_inverse=True)
    starts, roots = np.arange(0, len(ends) + 1, 2, dtype=np.uint32), np.arange(len(groups))
    join(starts, variables.astype(np.uint32), np.ones(len(ends) // 2, np.bool_), roots)
    return facts.store.load([groups, groups[roots]], key=[0])


def _forbidding(facts: Facts, entity: str, restrict: Callable[[Query, str, str], None]) -> list[Join]:
    """Each hard rule's forbidden pairs of groups, among those that `restrict` leaves."""
    joins = []
    for rule, body, atom in verdicts(facts, together=False):
        if atom.predicate == entity:
            query = pair_query(facts, purpose(rule), body, atom.arguments, certain=True)
            a, b = query.groups_of(atom)
            restrict(query, a, b)
            joins.append(query.join([a, b]))
    return joins


def _both_ways(facts: Facts, joins: Sequence[Join]) -> Rows:
    found = facts.store.union([one.run() for one in joins], 2)
    return facts.store.create(f"FROM {found} UNION SELECT c1, c0 FROM {found}", 2)
