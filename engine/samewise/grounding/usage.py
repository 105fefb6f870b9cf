"""What the parts of a program use."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any

from samewise.language.signatures import STATE
from samewise.language.syntax import (
    Atom,
    BuiltIn,
    Cardinality,
    Derived,
    Place,
    PredicateName,
    Program,
    Unknown,
    Variable,
)


def walk(node: object) -> Iterator[object]:
    """A piece of syntax and all that is in it."""
    yield node
    if is_dataclass(node) and not isinstance(node, Place | Variable):
        node = tuple(getattr(node, field.name) for field in fields(node))
    if isinstance(node, tuple | Mapping):
        for child in node.values() if isinstance(node, Mapping) else node:
            yield from walk(child)


def replaced(node: Any, old: Variable, new: Variable) -> Any:
    """A condition or expression with one variable in place of another."""
    if isinstance(node, tuple):
        return tuple(replaced(child, old, new) for child in node)
    if not is_dataclass(node) or isinstance(node, Variable | type):
        return new if node == old else node
    return replace(
        node, **{field.name: replaced(getattr(node, field.name), old, new) for field in fields(node)}
    )


def mentions(node: object) -> set[str]:
    """The predicates and built-in relations that a piece of syntax names."""
    names = set()
    for part in walk(node):
        match part:
            case Atom(name) | PredicateName(name) | BuiltIn(name):
                names.add(name)
    return names


def needed(program: Program, names: Iterable[str], blocking: bool = True) -> set[str]:
    """Those of the names that are predicates, all that they are defined from, and what blocks any unknown."""
    found, done = set(names), set[str]()
    while fresh := (found & program.predicates.keys()) - done:
        done |= fresh
        for predicate in (program.predicates[name] for name in fresh):
            found |= {predicate.over} if blocking and isinstance(predicate, Unknown) else mentions(predicate)
    return done


def cardinalities(node: object) -> set[str]:
    return {part.variable for part in walk(node) if isinstance(part, Cardinality)}


def stateful_predicates(program: Program, state: Iterable[str] = STATE) -> set[str]:
    """Those that read the current groups or pass, and so change between passes."""
    uses = {p.name: mentions(p) for p in program.predicates.values() if isinstance(p, Derived)}
    found = set(state)
    while more := {name for name, used in uses.items() if name not in found and used & found}:
        found |= more
    return found
