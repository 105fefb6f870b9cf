"""A plain PSL program being written to a folder."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any

from samewise.database import Connection
from samewise.grounding.forms import AnyRule
from samewise.grounding.usage import walk
from samewise.language import rule_text
from samewise.language.syntax import ArithmeticRule, Atom
from samewise.psl.atoms import argument_columns
from samewise.psl.readable import AWKWARD, renamed
from samewise.tables.scans import as_text
from samewise.tables.writing import write_plain

NUDGE = 1e-6
"""A relative change of weight that survives PSL's 32-bit floats."""


def plain_atoms(db: Connection, atoms: str, arity: int) -> str:
    """The query with its arguments as text that PSL's files can hold, percent-encoded if need be."""
    relation = db.sql(atoms)
    cells = list(relation.columns)
    for i, kind in enumerate(relation.types[:arity]):
        text = as_text(f"c{i}", str(kind))
        stand_in = f"coalesce(nullif(url_encode({text}), ''), '%00%')"
        cells[i] = f"CASE WHEN regexp_matches({text}, '{AWKWARD}') THEN {stand_in} ELSE {text} END AS c{i}"
    filled = " AND ".join(f"{name} IS NOT NULL" for name in argument_columns(arity))
    return f"SELECT {', '.join(cells)} FROM ({atoms}) WHERE {filled}"


@dataclass
class PslFiles:
    db: Connection
    folder: Path
    taken: set[str]
    """Predicates' names in upper case."""
    predicates: dict[str, dict[str, Any]] = field(default_factory=dict)
    """As a runtime config declares them."""
    weights: list[float] = field(default_factory=list)
    has_rules: bool = False
    _lines: list[str] = field(default_factory=list)
    _seen: Counter[object] = field(default_factory=Counter)

    def new_name(self, wanted: str) -> str:
        name = next(n for i in count() if (n := wanted + "_" * i).upper() not in self.taken)
        self.taken.add(name.upper())
        return name

    def add_atoms(self, predicate: str, arity: int, partition: str, atoms: str) -> None:
        """`atoms` is a query for the arguments, as `plain_atoms` gives them, and then the value."""
        file = f"data/{predicate.lower()}_{partition}.txt"
        (self.folder / "data").mkdir(exist_ok=True)
        write_plain(self.db.sql(f"FROM ({atoms}) ORDER BY ALL"), self.folder / file)
        self.predicates.setdefault(predicate, {"arity": arity})[partition] = [file]

    def comment(self, text: str) -> None:
        self._lines += ["", *(f"// {line}" for line in text.splitlines())]

    def add_rule(self, rule: AnyRule, wide: bool = False) -> None:
        """`wide` says that a term may have three targets or more."""
        atoms = frozenset(part for part in walk(rule) if isinstance(part, Atom))
        if repeats := self._count((atoms, rule.squared, rule.weight is None)):
            rule = renamed(rule, f"_{repeats + 1}")
        if rule.weight:
            scale = rule.weight.scale
            # PSL takes wide squared terms of one weight for each other, unless the weights differ a little.
            if rule.squared and wide:
                scale *= 1 + NUDGE * self._count(f"{scale:.5g}")
            self.weights.append(scale)
            rule = replace(rule, weight=replace(rule.weight, scale=float(f"{scale:.9g}")))
        # Without a power to end it, a rule's last number could run into the next rule's first.
        unended = isinstance(rule, ArithmeticRule) and rule.weight and not rule.squared and not rule.filters
        self._lines.append(rule_text(rule) + (" ^1" if unended else ""))
        self.has_rules = True

    def finish(self, options: Mapping[str, Any]) -> None:
        """Write the rules, with both a runtime config and a legacy data file."""
        import yaml

        # PSL divides by the largest weight, even if that is negative or next to nothing.
        scaling = {} if max(self.weights, default=1) > 1e-3 else {"inference.normalize": False}
        declared: dict[str, dict[str, Any]] = {
            name: spec | ({"force-open": True} if "targets" in spec else {})
            for name, spec in self.predicates.items()
        }
        config = {"rules": "model.psl", "options": {**scaling, **options}, "predicates": declared}
        legacy = {
            "predicates": {
                f"{name}/{spec['arity']}": "open" if "targets" in spec else "closed"
                for name, spec in declared.items()
            },
            **{
                partition: {name: spec[partition][0] for name, spec in declared.items() if partition in spec}
                for partition in ("observations", "targets")
            },
        }
        for name, text in {
            "model.psl": "\n".join(self._lines).lstrip() + "\n",
            "model.json": json.dumps(config, indent=2) + "\n",
            "model.data": yaml.safe_dump(legacy, sort_keys=False),
        }.items():
            (self.folder / name).write_text(text, encoding="utf-8", newline="\n")

    def _count(self, key: object) -> int:
        """How often the key has come up before."""
        self._seen[key] += 1
        return self._seen[key] - 1
