"""Statements to a checked program, with every problem that they have."""

import graphlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from samewise.language import declarations
from samewise.language.files import renaming
from samewise.language.records import Origins
from samewise.language.rules import check_rule
from samewise.language.signatures import STATE, Kind
from samewise.language.source import MAX_PROBLEMS, Node, Problem, RuleError
from samewise.language.syntax import ArithmeticRule, Derived, Entity, LogicalRule, Merge, Program, Settings
from samewise.language.vocabulary import Vocabulary


def check_program(statements: Sequence[Node], vocabulary: Vocabulary, problems: list[Problem]) -> Program:
    """Raises a RuleError if `problems`, those of the syntax, has any or gains any."""
    checker = _Checker(statements, vocabulary, problems)
    checker.declare()
    checker.check_predicates()
    merges, rules, settings = checker.merges(), checker.rules(), checker.settings()
    if problems:
        raise _in_order(problems)
    predicates = {name: vocabulary.checked[key] for key, name in vocabulary.spellings.items()}
    return Program(predicates, merges, rules, settings)


def _in_order(problems: Sequence[Problem]) -> RuleError:
    def position(problem: Problem) -> tuple[str, int, int]:
        return problem.place.file, problem.place.line, problem.place.column

    return RuleError(sorted(dict.fromkeys(problems), key=position))


class _Checker:
    """Predicates are keyed by their lower-case names."""

    def __init__(self, statements: Sequence[Node], vocabulary: Vocabulary, problems: list[Problem]) -> None:
        self._statements, self._vocabulary, self._problems = statements, vocabulary, problems
        self._declarations: dict[str, list[Node]] = {}
        self._state: dict[str, set[str]] = {}
        """The entities whose groups or pairs each predicate depends on."""

    def declare(self) -> None:
        vocabulary = self._vocabulary
        for statement in self._of_kind("table", "define", "unknown"):
            node = declarations.declared_name(statement)
            name = node.predicate_name
            with self._reporting():
                earlier = self._declarations.setdefault(name.lower(), [])
                if earlier and not statement.kind == earlier[0].kind == "define":
                    raise node.error(f"{name} is already declared at {earlier[0].place}. Rename one of them.")
                earlier.append(statement)
                vocabulary.spellings.setdefault(name.lower(), name)
                if statement.parts("ENTITY"):
                    vocabulary.entities.add(name.lower())
        for statement in self._of_kind("broken"):
            vocabulary.complete &= bool(statement.text)
            vocabulary.spellings.setdefault(statement.predicate_name.lower(), statement.predicate_name)

    def check_predicates(self) -> None:
        for key in self._dependency_order():
            self._state[key] = set().union(*map(self._state_read, self._declarations[key]))
            for statement in self._declarations[key]:
                with self._reporting():
                    self._check_declaration(key, statement)
        if not self._problems:
            self._find_records()

    def merges(self) -> tuple[Merge, ...]:
        merges: list[Merge] = []
        awaited: dict[str, set[str]] = {key: set() for key in self._vocabulary.entities}
        for statement in self._of_kind("merge"):
            with self._reporting():
                merges += declarations.check_merge(statement, self._vocabulary)
                entity, read = merges[-1].head.predicate, self._state_read(statement)
                read = read.union(*(awaited.get(key, ()) for key in read))
                for key, entities in awaited.items():
                    if entity.lower() in (key, *entities):
                        entities |= read
                if entity.lower() in read:
                    raise statement.error(
                        f"This merge depends on the groups or pairs of {entity}, which merges decide. "
                        "Make it a hard rule, or use conditions on the records alone."
                    )
        return tuple(merges)

    def rules(self) -> tuple[LogicalRule | ArithmeticRule, ...]:
        rules = []
        named: dict[str, Node] = {}
        for statement in self._of_kind("weighted", "hard"):
            with self._reporting():
                rules.append(check_rule(statement, _rule_name(statement, named), self._vocabulary))
        return tuple(rules)

    def settings(self) -> Settings:
        settings = Settings()
        for statement in self._of_kind("set"):
            with self._reporting():
                settings = declarations.check_setting(statement, settings)
        return settings

    def _of_kind(self, *kinds: str) -> list[Node]:
        return [statement for statement in self._statements if statement.kind in kinds]

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except RuleError as error:
            self._problems += error.problems
        if len(self._problems) > MAX_PROBLEMS:
            raise _in_order(self._problems)

    def _check_declaration(self, key: str, statement: Node) -> None:
        vocabulary = self._vocabulary
        name, earlier = vocabulary.spellings[key], vocabulary.checked.get(key)
        if statement.kind == "table":
            vocabulary.checked[key] = declarations.check_table(statement, name)
        elif statement.kind == "unknown":
            vocabulary.checked[key] = declarations.check_unknown(statement, name, vocabulary)
        else:
            assert earlier is None or isinstance(earlier, Derived)
            vocabulary.checked[key] = declarations.check_definition(statement, name, earlier, vocabulary)

    def _find_records(self) -> None:
        checked = self._vocabulary.checked
        origins = Origins(checked.values(), self._vocabulary.signatures)
        order = {name: position for position, name in enumerate(self._vocabulary.spellings.values())}
        for key, entity in checked.items():
            if isinstance(entity, Entity) and not entity.records:
                records = sorted(origins.records(entity.over), key=lambda pair: (order[pair[0]], pair[1]))
                checked[key] = replace(entity, records=tuple(records))
                if not records:
                    message = (
                        f"No table's column reaches the arguments of {entity.over}, so the records are "
                        f"unknown. Name their table: entity {entity.name} on TABLE over {entity.over}"
                    )
                    self._problems.append(Problem(entity.place, message))

    def _references(self, statement: Node) -> Iterator[tuple[str, Node]]:
        """The predicates that a statement reads, each after the built-in that takes it, if any."""
        if statement.kind == "unknown":
            yield from (("", name) for name in statement.parts("NAME")[1:])
        head = statement.children[0] if statement.kind == "define" else None
        for node in statement.walk():
            if node.kind != "call" or node is head:
                continue
            name, *arguments = node.children
            if self._vocabulary.is_atom(node):
                yield "", name
            elif signature := self._vocabulary.signatures.get(name.text):
                for argument, kind in zip(arguments, signature.parameters, strict=False):
                    if kind in (Kind.PREDICATE, Kind.ENTITY):
                        yield name.text, argument

    def _state_read(self, statement: Node) -> set[str]:
        entities: set[str] = set()
        for built_in, name in self._references(statement):
            key = name.predicate_name.lower()
            if built_in in STATE:
                entities.add(key)
            if built_in == "paired" or key not in self._vocabulary.entities:
                entities |= self._state.get(key, set())
        return entities

    def _dependency_order(self) -> list[str]:
        """Predicates on a cycle are reported and left out. An entity's groups exist before its candidates."""
        reads = {
            key: {
                name.predicate_name.lower(): name
                for statement in statements
                for built_in, name in self._references(statement)
                if built_in != "group"
            }
            for key, statements in self._declarations.items()
        }
        while True:
            try:
                return [key for key in graphlib.TopologicalSorter(reads).static_order() if key in reads]
            except graphlib.CycleError as error:
                circle = error.args[1][::-1]
            with self._reporting():
                raise reads[circle[0]][circle[1]].error(self._cycle_message(circle))
            for key in circle[1:]:
                del reads[key]

    def _cycle_message(self, circle: Sequence[str]) -> str:
        names = [self._vocabulary.spellings[key] for key in circle]
        advice = "A definition cannot be recursive; a rule can."
        if self._vocabulary.entities.intersection(circle):
            advice = "Candidates may read an entity's group, but not its atoms or what is paired."
        return f"{names[0]} depends on itself: {' -> '.join(names)}. {advice}"


def _rule_name(statement: Node, named: dict[str, Node]) -> str:
    """A name that is not yet in `named`, to which it is added."""
    suffix = "".join(f"/{name}" for name in renaming(statement))
    if labels := statement.parts("label"):
        labels[0].refuse_in_psl("In PSL a rule has no name. Make this a comment.")
        last = labels[0].children[-1]
        name = " ".join(statement.source.text[labels[0].start : last.start + len(last.text)].split()) + suffix
        if name in named:
            raise labels[0].error(
                f"The rule at {named[name].place} is also named {name}. Rename one of them."
            )
    else:
        place = statement.place
        name = f"{Path(place.file).name}:{place.line}{suffix}"
        if name in named:
            name = f"{place}:{place.column}{suffix}"
    named[name] = statement
    return name
