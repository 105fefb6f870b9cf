"""What the parts of a program use."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass

from samewise.language.signatures import STATE
from samewise.language.syntax import (
    Atom,
    BuiltIn,
    Cardinality,
    Derived,
    Place,
    PredicateName,
    Program,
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


def mentions(node: object) -> set[str]:
    """The predicates and built-in relations that a piece of syntax names."""
    names = set()
    for part in walk(node):
        match part:
            case Atom(name) | PredicateName(name) | BuiltIn(name):
                names.add(name)
    return names


def cardinalities(node: object) -> set[str]:
    return {part.variable for part in walk(node) if isinstance(part, Cardinality)}


def stateful_predicates(program: Program, state: Iterable[str] = STATE) -> set[str]:
    """Those that read the current groups or pass, and so change between passes."""
    uses = {p.name: mentions(p) for p in program.predicates.values() if isinstance(p, Derived)}
    found = set(state)
    while more := {name for name, used in uses.items() if name not in found and used & found}:
        found |= more
    return found
