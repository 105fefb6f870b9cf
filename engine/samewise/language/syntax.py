"""A checked program: what the parser's text means, with every name resolved and every variable bound.

Predicates are named as they were declared. A condition list is a conjunction, in no particular order.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal as OneOf


@dataclass(frozen=True)
class Place:
    """Where something is written. Lines and columns count from 1."""

    file: str
    line: int
    column: int
    source_line: str

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Type(Enum):
    TEXT = "text"
    NUMBER = "number"


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type


@dataclass(frozen=True)
class Constant:
    """`'Smith'` or `2`. In an atom it has been converted to the column's type."""

    value: str | int | float


@dataclass(frozen=True)
class Wildcard:
    """`_`: any value, which does not count as a variable of the grounding."""


@dataclass(frozen=True)
class Summed:
    """`+V`"""

    variable: Variable


@dataclass(frozen=True)
class Atom:
    """`Name(R, N)`, with one argument per column; a table's unnamed columns are wildcards.

    In an expression it stands for its value, and a substitution for which it is not listed is dropped.
    """

    predicate: str
    arguments: tuple[Variable | Constant | Wildcard | Summed, ...]


@dataclass(frozen=True)
class PredicateName:
    """`Name` in `close(Name, A, B, 2)`."""

    name: str


@dataclass(frozen=True)
class Call:
    """A function, or one of the operators `+ - * /`. `type` is that of the result, or of its elements."""

    function: str
    arguments: tuple[Expression | PredicateName, ...]
    type: Type


@dataclass(frozen=True)
class Cardinality:
    """`|V|`"""

    variable: str


Expression = Variable | Constant | Atom | Call | Cardinality


@dataclass(frozen=True)
class Literal:
    atom: Atom
    negated: bool = False


@dataclass(frozen=True)
class Comparison:
    """A crisp test of two values of one type. Negation has been folded into the operator."""

    operator: OneOf["=", "!=", "<", "<=", ">", ">="]
    left: Expression
    right: Expression


@dataclass(frozen=True)
class Binding:
    """`N = fold(X)` or `T in tokens(X)`, where nothing else binds the variable."""

    variable: Variable
    expression: Expression
    several: bool = False


@dataclass(frozen=True)
class BuiltIn:
    """A built-in relation, such as `close(Name, A, B, 2)`. It binds its variables."""

    relation: str
    arguments: tuple[Variable | Constant | Wildcard | PredicateName, ...]


Condition = Literal | Comparison | Binding | BuiltIn


@dataclass(frozen=True)
class Aggregate:
    """`count(R)` in a definition's head. It counts distinct values; the others range over substitutions."""

    function: OneOf["count", "sum", "mean", "min", "max"]
    expression: Expression


@dataclass(frozen=True)
class Clause:
    """`define Head(...) := body value expression`. With no value, it has the least of its atoms' values."""

    head: tuple[Expression | Aggregate, ...]
    body: tuple[Condition, ...]
    value: Expression | Aggregate | None
    place: Place


@dataclass(frozen=True)
class Predicate:
    name: str
    types: tuple[Type, ...]


@dataclass(frozen=True)
class Listed(Predicate):
    """Declared by a PSL data file or config, which lists its atoms."""

    open: bool


@dataclass(frozen=True)
class Table(Predicate):
    """`[optional] table references(ref_id, name, organization?)`. Every column is text."""

    columns: tuple[str, ...]
    optional_columns: frozenset[str]
    optional: bool
    aliases: Mapping[str, tuple[str, ...]] = field(default_factory=dict, hash=False)
    """For a column, the other headers that may hold it, the best first. `*` stands for any text."""


@dataclass(frozen=True)
class Derived(Predicate):
    """The union of its clauses; an atom that several give has the largest of their values."""

    clauses: tuple[Clause, ...]


@dataclass(frozen=True)
class Unknown(Predicate):
    """`unknown In over Option`: one value to infer for each atom of `over`."""

    over: str
    place: Place


@dataclass(frozen=True)
class Entity(Unknown):
    """`entity Same over Candidate`: an unknown that is symmetric, reflexive, and written out as clusters.

    `records` holds the (table, column) pairs whose values reach the arguments of `over`.
    """

    records: tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Merge:
    """`merge body -> Same(R1, R2)`"""

    body: tuple[Condition, ...]
    head: Atom
    place: Place


@dataclass(frozen=True)
class Weight:
    """`scale * factor`, where `scale` is the leading number, the one that learning sets.

    `span` holds that number's offsets in its file's text; it is empty if no number was written.
    """

    scale: float
    factor: Expression | None
    span: tuple[int, int]


@dataclass(frozen=True)
class Rule:
    """What all rules have. A hard rule has no weight; `name` is its `[name]`, or else `file:line`."""

    name: str
    text: str
    place: Place
    weight: Weight | None
    squared: bool


@dataclass(frozen=True)
class LogicalRule(Rule):
    """A clause, held as the conjunction that breaks it: `A & B -> C` is `A & B & !C`."""

    violation: tuple[Condition, ...]


@dataclass(frozen=True)
class Addend:
    coefficient: Expression
    atom: Atom


@dataclass(frozen=True)
class ArithmeticRule(Rule):
    """`sum(addends) + constant <= 0`, or `= 0`, for the substitutions that pass `comparisons`.

    `filters` maps a summed variable to alternatives, of which at least one must hold.
    """

    addends: tuple[Addend, ...]
    constant: Expression
    equality: bool
    comparisons: tuple[Comparison, ...]
    filters: Mapping[str, tuple[tuple[Literal | Comparison, ...], ...]]


@dataclass(frozen=True)
class Settings:
    """What `set NAME = VALUE` may change."""

    passes: int = 1
    """How often to solve, at most. Each further pass starts from the last one's clusters."""
    block_limit: int = 500
    """The most groups that one block pairs in full."""
    unpaired: float = 0.45
    """The value that clustering assumes for two records that were never candidates."""
    estimate: int = field(default=0, metadata={"range": (0, 1)})
    """Whether to fit the weights to the data, without labels, before solving."""


@dataclass(frozen=True)
class Program:
    """`predicates` are in the order of their declarations, and none depends on itself."""

    predicates: Mapping[str, Predicate]
    merges: tuple[Merge, ...]
    rules: tuple[LogicalRule | ArithmeticRule, ...]
    settings: Settings = field(default_factory=Settings)
