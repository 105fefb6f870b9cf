"""What the names in a program refer to."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from samewise.errors import did_you_mean
from samewise.language.signatures import Signature
from samewise.language.source import Node, RuleError
from samewise.language.syntax import Listed, Predicate, Unknown

AGGREGATES = ("count", "sum", "mean", "min", "max")


@dataclass
class Vocabulary:
    """`spellings` has every declared predicate and `checked` the sound ones, both by lower-case name."""

    signatures: Mapping[str, Signature]
    spellings: dict[str, str] = field(default_factory=dict)
    checked: dict[str, Predicate] = field(default_factory=dict)
    entities: set[str] = field(default_factory=set)
    complete: bool = True
    """False if a file could not be included, so that it is no news that a name is undeclared."""

    def is_built_in(self, name: Node) -> bool:
        word = name.text
        known = word in self.signatures or (word in AGGREGATES and not name.source.plain)
        return known and self.spellings.get(word) != word

    def is_atom(self, node: Node) -> bool:
        return node.kind == "call" and not self.is_built_in(node.children[0])

    def spelling(self, name: Node) -> str:
        word = name.predicate_name
        if word.lower() in self.spellings:
            return self.spellings[word.lower()]
        if not self.complete:
            raise RuleError
        remedy = " Add it to the data file's predicates." if name.source.plain else " Add a define for it."
        suggestion = did_you_mean(word, [*self.signatures, *self.spellings.values()])
        raise name.error(f"{word} is not declared.{suggestion or remedy}")

    def predicate(self, name: Node) -> Predicate:
        if predicate := self.checked.get(self.spelling(name).lower()):
            return predicate
        raise RuleError

    def entity(self, name: Node) -> str:
        spelling = self.spelling(name)
        if spelling.lower() not in self.entities:
            raise name.error(f"{spelling} is not an entity predicate. Name one that `entity` declares.")
        return spelling

    def is_inferred(self, name: str) -> bool:
        predicate = self.checked[name.lower()]
        return isinstance(predicate, Unknown) or (isinstance(predicate, Listed) and predicate.open)
