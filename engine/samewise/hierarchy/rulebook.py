"""A hierarchy model and its data: the similarities that it defines, and its rules, solved stage by stage."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path as File

import numpy as np
import pyarrow as pa

from samewise.arrays import Bools, Floats, Ints
from samewise.clustering import sure_matches
from samewise.database import connect, quote_name
from samewise.errors import InputError
from samewise.evidence.columns import to_arrow
from samewise.grounding import Facts, Grounding
from samewise.grounding.usage import mentions, needed
from samewise.hierarchy.kernels import FAN, JOINED, ODD, PARTED
from samewise.inference import solved
from samewise.inputs import declared_tables, load_tables, loaded_name
from samewise.language.syntax import Derived, Program, Rule, Table, Type, Unknown
from samewise.oracles.questions import Records
from samewise.pipeline import passes
from samewise.scoring.trees import Path, first_of, split_path
from samewise.tables import Data, find_tables, load_table

OWN_TABLES = ("members", "chances", "options", "links", "equal", "unequal", "odd", "fan")
"""Declared in rules/hierarchy-*.rules, and filled by the engine."""
TOLERANCE = 1e-2
"""The values are only compared with each other, so they need few digits."""

Tables = Mapping[str, list[pa.Array]]
Pairs = tuple[Ints, Ints, Floats]


class Rulebook:
    def __init__(self, program: Program, data: Data, columns: Mapping[str, str]) -> None:
        _check(program)
        self.program = program
        theirs = [table for table in declared_tables(program) if table.name not in OWN_TABLES]
        self.main = next(table for table in theirs if not table.optional)
        self.sources = find_tables(
            data, [t.name for t in theirs if not t.optional], [t.name for t in theirs if t.optional]
        )
        key = self.main.columns[0]
        roles = (key.lower(), f"{self.main.name}.{key}".lower())
        self.id_column = next((header for role, header in columns.items() if role.lower() in roles), key)
        headers = {key: self.id_column}
        with connect() as db:
            load_tables(db, program, self.sources, columns)
            source = self.sources[self.main.name]
            loaded = load_table(db, "shown", source, [key], unique=key, headers=headers, others=True)
            ordered = "SELECT * EXCLUDE (_row) FROM {} ORDER BY 1"
            shown = db.sql(ordered.format("shown")).to_arrow_table().combine_chunks()
            self.inputs = {
                name: db.sql(ordered.format(quote_name(loaded_name(name)))).to_arrow_table()
                for name in self.sources
            }
        if not len(shown):
            raise InputError(f"{loaded.origin} holds no records.")
        self.ids = shown.column(0).chunk(0)
        self.records = Records(self.ids.to_pylist(), shown)
        main = self.inputs[self.main.name]
        self.texts = main.column(min(1, main.num_columns - 1)).combine_chunks()
        """What names types, and shows records on the page."""
        self._has_hard_rules = any(rule.weight is None and not _is_ours(rule) for rule in program.rules)

    def pairs(self, names: list[str], among: Bools | None = None) -> list[Pairs]:
        """The atoms of similarity predicates, worked out on all records or only on some."""
        main = self.inputs[self.main.name]
        chosen = {} if among is None else {self.main.name: main.filter(to_arrow(among)).columns}
        with self._facts(self._part(set(names)), chosen) as facts:
            positions = self._positions(facts)
            found = []
            for name in names:
                a, b, *values = facts.atoms(name).arrays(ordered=False)
                a, b, value = positions(a), positions(b), values[0] if values else np.ones(len(a))
                if len(a) and (min(a.min(), b.min()) < 0 or value.min() < 0 or value.max() > 1 + 1e-9):
                    raise InputError(
                        f"{name} must pair the ids of {self.main.name}, with values from 0 to 1."
                    )
                found.append((a, b, value))
            return found

    def kinds(self) -> list[Path]:
        """The types that InType gives each record, or nothing if the model has no such predicate."""
        if "InType" not in self.program.predicates:
            return []
        with self._facts(self._part({"InType"}), {}) as facts:
            atoms = facts.store.db.execute(f"SELECT c0, c1 FROM ({facts.readable('InType')}) ORDER BY ALL")
            named: dict[str, Path] = {}
            for record, text in atoms.fetchall():
                if named.setdefault(record, split_path(text)) != split_path(text):
                    raise InputError(
                        f"InType puts the record {record!r} in both {'/'.join(named[record])!r} and "
                        f"{text!r}. Give each record one path of types, such as camera/nikon."
                    )
        return [named.get(record, ()) for record in self.records.ids]

    def entities(self, placed: Ints, tables: Tables) -> Ints:
        """Solve the rules about Same, and cluster. `placed` names a record of each known entity, or -1."""
        with self._facts(self._part(set(), "Same"), {**tables, **self._members(placed)}) as facts:
            facts.regroup(sure_matches(facts), pass_number=1)
            *_, last = passes(facts, tolerance=TOLERANCE)
            return last.labels[self._nodes(facts)]

    def bound(self) -> Ints:
        """The entities that the user's hard rules demand, whatever the oracle says. -1 is none."""
        unplaced = np.full(len(self.ids), -1)
        if not self._has_hard_rules:
            return unplaced
        with self._facts(replace(self._part(set(), "Same"), merges=()), self._members(unplaced)) as facts:
            return sure_matches(facts)[self._nodes(facts)]

    def check_entities(self, labels: Ints) -> None:
        """Fail unless these entities obey the user's hard rules."""
        if self._has_hard_rules:
            self.entities(first_of(labels, labels.max() + 1)[labels], {})

    def branches(self, tables: Tables) -> tuple[Ints, Ints, Floats]:
        """Solve the rules about In. A branch goes by the id of a record in it."""
        with self._facts(self._part(set(), "In"), tables) as facts:
            grounding = Grounding(facts)
            values = solved(grounding, tolerance=TOLERANCE).values
            records, branches, numbers = grounding.unknowns.variables["In"].arrays(ordered=False)
            positions = self._positions(facts)
            return positions(records), positions(branches), values[numbers]

    def table(self, *columns: Ints | Floats) -> list[pa.Array]:
        """Text columns for one of the engine's tables. Integers are records, with -1 for a blank."""
        ids = pa.concat_arrays([self.ids, pa.nulls(1, self.ids.type)])
        return [
            to_arrow(c.round(3)).cast(pa.string())
            if c.dtype.kind == "f"
            else ids.take(to_arrow(c % len(ids)))
            for c in columns
        ]

    def answer_tables(self, rows: Ints) -> Tables:
        equal, unequal, odd, fan = (rows[rows[:, 0] == kind, 1:] for kind in (JOINED, PARTED, ODD, FAN))
        fan = np.vstack([np.roll(fan, turn, axis=1) for turn in range(3)])
        tables = {"equal": equal[:, :2], "unequal": unequal[:, :2], "odd": odd, "fan": fan}
        return {name: self.table(*table.T) for name, table in tables.items()}

    def _members(self, placed: Ints) -> Tables:
        return {"members": self.table(np.arange(len(placed)), placed)}

    def _nodes(self, facts: Facts) -> Ints:
        return facts.groups["Same"].nodes(facts.symbols.encode(self.ids))

    def _positions(self, facts: Facts) -> Callable[[Ints], Ints]:
        codes = facts.symbols.encode(self.ids)
        positions = np.full(int(codes.max()) + 2, -1, np.int32)
        positions[codes] = np.arange(len(codes))
        return lambda found: positions[np.minimum(found, len(positions) - 1)]

    def _part(self, wanted: set[str], unknown: str = "") -> Program:
        """The rules about one unknown, and only the predicates that those and `wanted` need."""
        program = self.program
        rules = tuple(rule for rule in program.rules if unknown in mentions(rule))
        merges = program.merges if unknown == "Same" else ()
        used = needed(program, wanted | mentions((rules, merges)))
        predicates = {name: predicate for name, predicate in program.predicates.items() if name in used}
        return replace(program, predicates=predicates, rules=rules, merges=merges)

    @contextmanager
    def _facts(self, program: Program, tables: Tables) -> Iterator[Facts]:
        given = {name: table.columns for name, table in self.inputs.items()} | dict(tables)
        with connect() as db:
            sources = {}
            for table in declared_tables(program):
                if table.name in given:
                    sources[table.name] = loaded_name(table.name)
                    order = (
                        self.inputs[table.name].column_names if table.name in self.inputs else table.columns
                    )
                    db.register(
                        sources[table.name], pa.Table.from_arrays(given[table.name], names=list(order))
                    )
            facts = Facts(db, program)
            facts.add_tables(sources)
            yield facts


def _is_ours(rule: Rule) -> bool:
    return File(rule.place.file).name in {
        f"hierarchy-{part}.rules" for part in ("entities", "levels", "answers")
    }


def _check(program: Program) -> None:
    predicates = program.predicates
    if not all(name in predicates for name in (*OWN_TABLES, "Same", "In")):
        raise InputError(
            'This is no model for hierarchies. It needs the line: include "hierarchy-tree.rules"'
        )
    if all(table.optional for table in predicates.values() if isinstance(table, Table)):
        raise InputError("The model needs a table of records, such as: table records(record_id, text)")
    for name in ("Alike", "Match", *({"InType"} & predicates.keys())):
        predicate = predicates.get(name)
        if not isinstance(predicate, Derived) or predicate.types != (Type.TEXT, Type.TEXT):
            raise InputError(f"The model must define {name} with two arguments, both text.")
    unknowns = {name for name, predicate in predicates.items() if isinstance(predicate, Unknown)}
    for rule in program.rules:
        about = mentions(rule) & unknowns
        if about not in ({"Same"}, {"In"}):
            raise InputError(f"{rule.place}: a rule for a hierarchy is about either Same or In.")
        if about == {"In"} and rule.weight is None and not _is_ours(rule):
            raise InputError(
                f"{rule.place}: In covers only undecided records, so a hard rule on it would not bind the "
                "tree. Give it a weight, or define InType(Record, Name), which does bind."
            )
