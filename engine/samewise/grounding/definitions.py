"""Working out a derived predicate."""

from typing import TYPE_CHECKING

from samewise.grounding.queries import Query
from samewise.grounding.store import Rows, columns, select_list
from samewise.language.syntax import Aggregate, Clause, Derived

if TYPE_CHECKING:
    from samewise.grounding.facts import Facts

# Sums are taken in fixed point, because a sum of floats depends on the order of the rows.
SUM = "sum(({0} * n)::DECIMAL(38, 12))::DOUBLE"
AGGREGATES = {
    "count": "count(DISTINCT {0})::DOUBLE",
    "rows": "count(*)::DOUBLE",
    "sum": SUM,
    "mean": f"{SUM} / sum(n)",
    "min": "min({0})",
    "max": "max({0})",
}


def derive(facts: Facts, predicate: Derived) -> Rows:
    """The atoms' arguments, and then their values unless all of them are 1."""
    arity = len(predicate.types)
    parts = [_clause(facts, predicate.name, clause) for clause in predicate.clauses]
    if all(part.width == arity for part in parts):
        return facts.store.union(parts, arity)
    arguments = columns(range(arity))
    valued = " UNION ALL ".join(
        f"SELECT {select_list([*arguments, f'c{arity}' if part.width > arity else '1'])} FROM {part}"
        for part in parts
    )
    largest = select_list([*arguments, f"max(c{arity})::DOUBLE"])
    return facts.store.create(f"SELECT {largest} FROM ({valued}) GROUP BY ALL", arity + 1, key=range(arity))


def _clause(facts: Facts, name: str, clause: Clause) -> Rows:
    query = Query(facts, f"{clause.place}: the definition of {name}", clause.body)
    truths = query.truths(clause.body)
    head = [*clause.head, *([clause.value] if clause.value else [])]
    outputs = [query.variable(part.expression if isinstance(part, Aggregate) else part) for part in head]
    functions: list[str | None] = [part.function if isinstance(part, Aggregate) else None for part in head]
    if not any(functions):
        if truths and not clause.value:
            outputs.append(query.compute(f"least({', '.join(truths)})"))
        return query.join(outputs).run()
    rows = query.join(outputs, counted="sum" in functions or "mean" in functions).run()
    if [function for function in functions if function] == ["count"]:
        functions[functions.index("count")] = "rows"  # They are distinct already.
    chosen = [AGGREGATES[f].format(f"c{i}") if f else f"c{i}" for i, f in enumerate(functions)]
    return facts.store.create(
        f"SELECT {select_list(chosen)} FROM {rows} GROUP BY ALL HAVING count(*) > 0",
        len(head),
        key=[i for i, function in enumerate(functions) if not function],
    )
