"""Whether a model is collective: whether it weighs which references share an event."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from samewise.grounding.usage import mentions
from samewise.language.syntax import Condition, Derived, Literal, LogicalRule, Program, Table, Variable


def is_collective(program: Program) -> bool:
    """Whether a weighted rule or a merge rests on a join of references by their event.

    Looking up an event's title or size is no such join, and a hard rule alone is not enough.
    """
    weighted = [rule for rule in program.rules if rule.weight]
    bodies = [merge.body for merge in program.merges]
    bodies += [rule.violation for rule in weighted if isinstance(rule, LogicalRule)]
    for name in _needed(program, (*program.merges, *weighted)):
        if isinstance(predicate := program.predicates[name], Derived):
            bodies += [clause.body for clause in predicate.clauses]
    events = _EventColumns(program)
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


def _needed(program: Program, start: object) -> set[str]:
    """The predicates that some syntax mentions, and all that those are defined from."""
    needed: set[str] = set()
    pending = [start]
    while pending:
        fresh = (mentions(pending.pop()) & program.predicates.keys()) - needed
        needed |= fresh
        pending += [program.predicates[name] for name in fresh]
    return needed
