"""Which records are paired: the candidates of an entity, and the links that a merge makes.

Both are conjunctions over two records, and both would be quadratic in a block if they were simply joined.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from samewise.arrays import Ints
from samewise.grounding.joins import Factor, Join, blocks, shared
from samewise.grounding.queries import Query, unequal_variables, variables_of
from samewise.grounding.store import Rows, columns, select_list
from samewise.language.syntax import Aggregate, Atom, Condition, Derived, Entity, Literal, Type, Variable
from samewise.progress import log

if TYPE_CHECKING:
    from samewise.grounding.facts import Facts

WINDOW = 5
"""How many rows of its smaller side a capped block pairs at a time."""
LEEWAY = 10
"""A block may be this many times the limit, if the other conditions then leave few pairs."""
BLOCKS_NAMED = 5


@dataclass(frozen=True)
class Block:
    """The groups that one clause pairs because they share a key."""

    place: str
    key: str
    size: int
    capped: bool


@dataclass
class Candidates:
    pairs: Rows
    """Each pair of groups once, the smaller first."""
    blocks: list[Block]
    """The largest of each clause."""
    capped_blocks: int

    @cached_property
    def both_ways(self) -> Rows:
        return self.pairs.store.create(f"FROM {self.pairs} UNION ALL SELECT c1, c0 FROM {self.pairs}", 2)


def candidates(facts: Facts, name: str) -> Candidates:
    """The pairs of groups for which `over` holds of some two of their records."""
    entity = facts.program.predicates[name]
    assert isinstance(entity, Entity)
    limit, store = facts.program.settings.block_limit, facts.store
    parts, found, capped = [], [], 0
    for place, body, head in _clauses(facts, entity):
        query = pair_query(facts, f"{place}: the candidates of {name}", body, head)
        ends = [query.variable(argument) for argument in head]
        for end in ends:
            query.include(facts.groups[name].members, end, f"{end}@{name}")
        for allowed in limit * LEEWAY, limit:
            join = query.join(f"{end}@{name}" for end in ends)
            join.on_pairing = cap = _Cap(facts, place, allowed)
            rows = join.run()
            if all(block.size <= limit for block in cap.blocks) or not _crowded(rows, limit):
                break
        parts.append(f"SELECT least(c0, c1) AS c0, greatest(c0, c1) AS c1 FROM {rows} WHERE c0 != c1")
        found.append((rows, cap.blocks))
        capped += cap.capped
    pairs = store.create(f"SELECT DISTINCT * FROM ({' UNION ALL '.join(parts)})", 2)
    largest = sorted((block for _, some in found for block in some), key=lambda block: -block.size)
    return Candidates(pairs, largest, capped)


def _crowded(pairs: Rows, limit: int) -> bool:
    return min(pairs.degrees((0,))[0], pairs.degrees((1,))[0]) > limit


def _clauses(facts: Facts, entity: Entity) -> list[tuple[str, Sequence[Condition], Sequence[Variable]]]:
    """The definition of `over`, to be joined on groups, so that its pairs of records are never listed."""
    over = facts.program.predicates[entity.over]
    if isinstance(over, Derived) and not any(
        isinstance(clause.value, Aggregate) or len(variables_of(clause.head)) < 2 for clause in over.clauses
    ):
        return [(str(c.place), c.body, [v for v in c.head if isinstance(v, Variable)]) for c in over.clauses]
    head = Variable("A", Type.TEXT), Variable("B", Type.TEXT)
    return [(str(entity.place), [Literal(Atom(over.name, head))], head)]


def pair_query(
    facts: Facts, purpose: str, body: Sequence[Condition], head: Sequence[object], certain: bool = False
) -> Query:
    """Where the body is true at all, or if `certain` wholly true.

    Any `R1 != R2` of the head's records is left out, since it would keep both from being summed out.
    """
    query, ends = Query(facts, purpose, body), variables_of(head)
    truths = query.truths(c for c in body if not ends or unequal_variables(c) != ends)
    if truths and certain:
        query.test(f"least({', '.join(truths)}) = 1")
    return query


@dataclass
class _Cap:
    """Notes the largest blocks of a pairing, and cuts those over the limit into overlapping windows."""

    facts: Facts
    place: str
    limit: int
    blocks: list[Block] = field(default_factory=list)
    capped: int = 0

    def __call__(self, join: Join, left: Factor, right: Factor) -> tuple[Factor, Factor]:
        names, store = sorted(shared(left, right)), join.store
        sizes = store.create(blocks(left, right), len(names))
        oversized = f"least(a, b) > {WINDOW} AND a * b > {self.limit}::DOUBLE ** 2"
        (self.capped,) = store.row(f"SELECT count(*) FROM {sizes} WHERE {oversized}")
        result = store.db.execute(
            f"SELECT ceil(sqrt(a * b)), {oversized}, * FROM {sizes} "
            f"ORDER BY a * b DESC, COLUMNS(*) LIMIT {BLOCKS_NAMED}"
        )
        is_text = [str(kind) == "INTEGER" for _, kind, *_ in result.description[2 : 2 + len(names)]]
        for size, capped, *key in result.fetchall():
            words = (
                self.facts.symbols.text(part) if text else f"{part:g}"
                for part, text in zip(key, is_text, strict=False)
            )
            self.blocks.append(Block(self.place, ", ".join(words) or "all records", int(size), capped))
        if not self.capped:
            return left, right

        def windowed(factor: Factor, size: str, record: str, shifts: str) -> Factor:
            own = columns(range(factor.rows.width), "t.")
            on = [f"t.c{factor.variables.index(name)} = s.c{i}" for i, name in enumerate(names)]
            block = ", ".join(columns(range(len(names)), "s.")) or "a"
            order = sorted(own, key=lambda column: column == own[factor.variables.index(record)])
            rank = f"row_number() OVER (PARTITION BY {block} ORDER BY {', '.join(order)}) - 1"
            slot = f"floor(({rank}) * ceil(least(a, b) / {WINDOW}) / {size})::BIGINT"
            source = f"{factor.rows} t JOIN {sizes} s ON {' AND '.join(on) or 'true'}"
            large = f"SELECT {select_list([*own, slot])} FROM {source} WHERE {oversized}"
            shifted = select_list([*columns(range(len(own))), f"c{len(own)} + unnest({shifts})"])
            small = f"SELECT {select_list([*own, '0'])} FROM {source} WHERE NOT ({oversized})"
            rows = store.create(f"SELECT {shifted} FROM ({large}) UNION ALL {small}", len(own) + 1)
            return Factor(rows, (*factor.variables, "~window"))

        return windowed(left, "a", join.outputs[0], "[0]"), windowed(
            right, "b", join.outputs[1], "[-1, 0, 1]"
        )


def links(facts: Facts, purpose: str, body: Sequence[Condition], head: Atom) -> tuple[Ints, Ints]:
    """Pairs of records that connect just what the pairs that wholly satisfy `body` do, in sorted order.

    A pair with an id that is no record's is left out, with a warning.
    """
    query = pair_query(facts, purpose, body, head.arguments, certain=True)
    ends, groups = [query.variable(argument) for argument in head.arguments], facts.groups[head.predicate]
    found = _connecting(query.join(ends))
    strangers = np.concatenate([side[~np.isin(side, groups.records)] for side in found])
    if not len(strangers):
        return found
    log.warning(
        f"{purpose} names ids that no record of {head.predicate} has, such as "
        f"{facts.symbols.text(strangers.min())!r}. Their pairs are left out."
    )
    for end in ends:
        query.include(groups.members, end, f"{end}@{head.predicate}")
    return _connecting(query.join(ends))


def _connecting(join: Join) -> tuple[Ints, Ints]:
    """Records that the rest of the join cannot tell apart take part through one of them."""
    join.on_pairing = twins = _Twins()
    pairs = join.run().arrays(ordered=False)
    left, right = [], []
    for side, (classes, records) in twins.members.items():
        firsts = records[np.unique(classes, return_index=True)[1]]
        linked = np.isin(classes, pairs[side])
        left.append(firsts[classes[linked]])
        right.append(records[linked])
        pairs[side] = firsts[pairs[side]]
    a, b = np.concatenate([pairs[0], *left]), np.concatenate([pairs[1], *right])
    codes = np.unique((np.minimum(a, b).astype(np.int64) << 32 | np.maximum(a, b))[a != b])
    return (codes >> 32).astype(np.int32), codes.astype(np.int32)


@dataclass
class _Twins:
    """Replaces each side's records by classes of those that agree on all the side's other variables."""

    members: dict[int, list[np.ndarray]] = field(default_factory=dict)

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
        self.members[side] = join.store.arrays(
            f"SELECT k.c{position} AS k, t.c{position} "
            f"FROM {factor.rows} t JOIN {classes} k ON {on} ORDER BY ALL"
        )
        return Factor(classes, factor.variables)
