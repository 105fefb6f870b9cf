"""The candidates of an entity. Blocks are counted and capped, since joining one is quadratic in its size."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from samewise.grounding.joins import Factor, Join, blocks, shared
from samewise.grounding.queries import Query, unequal_variables, variables_of
from samewise.grounding.store import Rows, columns, select_list
from samewise.language.syntax import Aggregate, Atom, Condition, Derived, Entity, Literal, Type, Variable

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
        found.append((place, rows, cap.blocks))
        capped += cap.capped
    pairs = store.create(f"SELECT DISTINCT * FROM ({' UNION ALL '.join(parts)})", 2)
    largest = sorted((block for *_, some in found for block in some), key=lambda block: -block.size)
    place, *_ = max(found, key=lambda clause: clause[1].size)
    advice = f"The clause at {place} gives the most."
    if block := next((block for block in largest if block.place == place), None):
        advice += f" Its largest block, {block.key!r}, has {block.size:,} members."
    what = f"The {pairs.size:,} candidates of {name}"
    store.reserve_unknowns(name, pairs.size, what, advice)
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
