"""The links that a merge makes: as many as its records, where their pairs would be the square of that."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from samewise.arrays import Ints
from samewise.evidence.columns import distinct_pairs
from samewise.grounding.facts import Facts
from samewise.grounding.joins import Factor, Join
from samewise.grounding.pairing import pair_query
from samewise.grounding.queries import unequal_variables, variables_of
from samewise.grounding.store import Columns, Rows, columns, select_list
from samewise.grounding.strangers import note_strangers
from samewise.grounding.usage import replaced, walk
from samewise.language.syntax import Atom, Binding, Comparison, Condition, Variable

CELL_BYTES = 20
"""The memory that linking takes for each cell that it reads."""


def links(facts: Facts, purpose: str, body: Sequence[Condition], head: Atom) -> tuple[Ints, Ints]:
    """Pairs of records that connect just what the pairs that wholly satisfy `body` do, in sorted order.

    A pair with an id that is no record's is left out, with a warning.
    """
    half, groups = _half(body, head), facts.groups[head.predicate]
    query = pair_query(facts, purpose, half or body, head.arguments, certain=True)
    ends = [query.variable(argument) for argument in head.arguments[: 1 if half else 2]]

    def found() -> tuple[Ints, Ints]:
        if not half:
            return _ordered(*_connecting(query.join(ends)))
        own = [condition for condition in half if head.arguments[0] in walk(condition)]
        keys = sorted(set(map(query.name, variables_of(walk(tuple(own))))) - {query.name(ends[0])})
        return _ordered(*_to_firsts(query.join([*ends, *keys]).run(), purpose))

    pairs = found()
    if not note_strangers(facts, purpose, head, pairs):
        return pairs
    for end in ends:
        query.include(groups.members, end, f"{end}@{head.predicate}")
    return found()


def _half(body: Sequence[Condition], head: Atom) -> list[Condition] | None:
    """All but what the body says of the second record, if that is just what it says of the first."""
    first, second = head.arguments
    if not (isinstance(first, Variable) and isinstance(second, Variable)) or first == second:
        return None
    conditions = [c for c in body if unequal_variables(c) != variables_of(head.arguments)]
    if any(first in _equated(condition) for condition in conditions):
        return None
    half = [condition for condition in conditions if second not in walk(condition)]
    mirrored = {replaced(condition, first, second) for condition in half if first in walk(condition)}
    return half if mirrored and mirrored == set(conditions) - set(half) else None


def _equated(condition: Condition) -> tuple[object, ...]:
    match condition:
        case Comparison("=", left, right) | Binding(left, right):
            return left, right
    return ()


def _to_firsts(keyed: Rows, purpose: str) -> Columns:
    """Each record, from the first column, with the first that agrees with it in the others."""
    keys = columns(range(1, keyed.width))
    firsts = f"SELECT {', '.join(['min(c0) AS c0', *keys])} FROM {keyed} GROUP BY ALL HAVING count(*) > 1"
    on = " AND ".join([*(f"t.{key} = f.{key}" for key in keys), "t.c0 != f.c0"])
    pairs = keyed.store.create(f"SELECT t.c0, f.c0 AS c1 FROM {keyed} t JOIN ({firsts}) f ON {on}", 2)
    pairs.require_room(purpose, CELL_BYTES)
    return pairs.arrays(ordered=False)


def _ordered(a: Ints, b: Ints) -> tuple[Ints, Ints]:
    return distinct_pairs(np.minimum(a, b)[a != b], np.maximum(a, b)[a != b])


def _connecting(join: Join) -> tuple[Ints, Ints]:
    """Records that the rest of the join cannot tell apart take part through one of them."""
    join.on_pairing = twins = _Twins()
    (rows := join.run()).require_room(join.purpose, CELL_BYTES)
    pairs = rows.arrays(ordered=False)
    left, right = [], []
    for side, (classes, records) in twins.members.items():
        firsts = records[np.unique(classes, return_index=True)[1]]
        linked = np.isin(classes, pairs[side])
        left.append(firsts[classes[linked]])
        right.append(records[linked])
        pairs[side] = firsts[pairs[side]]
    return np.concatenate([pairs[0], *left]), np.concatenate([pairs[1], *right])


@dataclass
class _Twins:
    """Replaces each side's records by classes of those that agree on all the side's other variables."""

    members: dict[int, Columns] = field(default_factory=dict)

    def __call__(self, join: Join, left: Factor, right: Factor) -> tuple[Factor, Factor]:
        return self._classes(join, 0, left), self._classes(join, 1, right)

    def _classes(self, join: Join, side: int, factor: Factor) -> Factor:
        record = join.outputs[side]
        if record in join.needed([factor]):
            return factor
        position, width = factor.variables.index(record), factor.rows.width
        own = columns(range(width))
        rest = [column for column in own if column != own[position]]
        own[position] = f"(row_number() OVER (ORDER BY {', '.join(rest) or 'NULL'}) - 1)::INTEGER"
        distinct = f"SELECT DISTINCT {', '.join(rest) or 'true'} FROM {factor.rows}"
        classes = join.store.create(f"SELECT {select_list(own)} FROM ({distinct})", width)
        on = " AND ".join(f"k.{column} = t.{column}" for column in rest) or "true"
        factor.rows.require_room(join.purpose, CELL_BYTES)
        self.members[side] = join.store.arrays(
            f"SELECT k.c{position} AS k, t.c{position} "
            f"FROM {factor.rows} t JOIN {classes} k ON {on} ORDER BY ALL"
        )
        return Factor(classes, factor.variables)
