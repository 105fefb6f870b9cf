"""How built-in functions and relations are called, and the ones that the engine itself provides."""

from dataclasses import dataclass
from enum import Enum


class Kind(Enum):
    TEXT = "text"
    NUMBER = "a number"
    TEXTS = "several texts"
    """Only as a result, which `T in function(...)` ranges over."""
    SETTING = "a fixed number"
    PREDICATE = "the name of a derived predicate"
    ENTITY = "the name of an entity predicate"


@dataclass(frozen=True)
class Signature:
    """A function, or with no `result` a relation, whose TEXT and NUMBER parameters are its columns.

    The last `optional` parameters may be left out. A PREDICATE must have columns of the kinds in `reads`,
    or, if that is empty, end in a text column.
    """

    parameters: tuple[Kind, ...]
    result: Kind | None
    optional: int = 0
    reads: tuple[Kind, ...] = ()


ARITHMETIC = {
    **dict.fromkeys(("abs", "exp", "floor", "log", "sqrt"), Signature((Kind.NUMBER,), Kind.NUMBER)),
    **dict.fromkeys(("max", "min", "power"), Signature((Kind.NUMBER, Kind.NUMBER), Kind.NUMBER)),
}

STATE = {
    # group(Same, R, G): record R is in the group whose first record is G.
    "group": Signature((Kind.ENTITY, Kind.TEXT, Kind.TEXT), None),
    # paired(Same, G1, G2): two different groups are candidates, in either order.
    "paired": Signature((Kind.ENTITY, Kind.TEXT, Kind.TEXT), None),
    # pass(N): the current pass, from 1.
    "pass": Signature((Kind.NUMBER,), None),
}
