"""Whether a model is collective: whether it weighs which references share an event."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from samewise.evidence.catalog import ON_CODES
from samewise.grounding.usage import mentions, needed, walk
from samewise.language.syntax import (
    BuiltIn,
    Condition,
    Derived,
    Literal,
    LogicalRule,
    PredicateName,
    Program,
    Table,
    Variable,
)


def is_collective(program: Program) -> bool:
    """Whether a weighted rule or a merge rests on a join of references by their event.

    Looking up an event's title or size is no such join, and a hard rule alone is not enough.
    """
    weighted = [rule for rule in program.rules if rule.weight]
    bodies = [merge.body for merge in program.merges]
    bodies += [rule.violation for rule in weighted if isinstance(rule, LogicalRule)]
    for name in needed(program, mentions((*program.merges, *weighted)), blocking=False):
        if isinstance(predicate := program.predicates[name], Derived):
            bodies += [clause.body for clause in predicate.clauses]
    events = _EventColumns(program)
    for part in walk(tuple(bodies)):
        match part:
            case BuiltIn(relation, (PredicateName(attends), *_)) if relation in ON_CODES and events[attends]:
                return True
    return any(
        event == other_event and mine - theirs and theirs - mine
        for body in bodies
        for (event, mine), (other_event, theirs) in combinations(events.bound_in(body), 2)
    )


class _EventColumns(dict[str, set[int]]):
    """The places in each predicate that hold a reference's event, each worked out once."""

    def __init__(self, program: Program) -> None:
        self.program = program

    def __missing__(self, name: str) -> set[int]:
        predicate, places = self.program.predicates[name], set()
        if isinstance(predicate, Table):
            # Where it comes first, event_id is the key of the events' own table.
            places = {
                place for place, column in enumerate(predicate.columns) if place and column == "event_id"
            }
        for clause in predicate.clauses if isinstance(predicate, Derived) else ():
            events = [event for event, _ in self.bound_in(clause.body)]
            places |= {place for place, argument in enumerate(clause.head) if argument in events}
        self[name] = places
        return places

    def bound_in(self, body: Sequence[Condition]) -> Iterator[tuple[Variable, set[Variable]]]:
        """Each variable that an atom binds to an event, with all of that atom's variables."""
        for atom in (condition.atom for condition in body if isinstance(condition, Literal)):
            variables = {argument for argument in atom.arguments if isinstance(argument, Variable)}
            for place in self[atom.predicate]:
                if isinstance(event := atom.arguments[place], Variable):
                    yield event, variables
