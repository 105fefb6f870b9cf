"""Answers as a table of a model, which the hard rules of `answers.rules` bind."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import resources
from pathlib import Path

import pyarrow as pa

from samewise.clustering.conflicts import Claim
from samewise.database import Connection, connect, quote_name, quote_text
from samewise.errors import InputError
from samewise.grounding.facts import TABLE_MARK, is_linked
from samewise.inputs import loaded_name
from samewise.language import parse_model
from samewise.language.syntax import Entity, Program, Rule
from samewise.oracles.answers import load_answers
from samewise.tables import Source

RULES = "answers.rules"
PREDICATES = ("Answer", "Together", "Apart", "Odd", "Even")
"""What that file declares, its table first."""


@dataclass(frozen=True)
class Statement:
    """An answer that binds. A record of linked tables is named `table:id`."""

    line: int
    records: tuple[str, ...]
    word: str

    def __str__(self) -> str:
        if self.word in ("a", "b", "c"):
            return f"of {', '.join(self.records)}, the odd one out is {self.records['abc'.index(self.word)]}"
        if self.word == "none":
            return f"of {', '.join(self.records)}, none is the odd one out"
        return f"{' and '.join(self.records)} are {'the same' if self.word == 'same' else 'different'}"

    def demands(self) -> list[tuple[str, frozenset[str]]]:
        """What it says, in answers of the kinds same, different and none."""
        if self.word not in ("a", "b", "c"):
            return [(self.word, frozenset(self.records))]
        odd = self.records["abc".index(self.word)]
        return [("different", frozenset([odd, other])) for other in self.records if other != odd]


@dataclass(frozen=True)
class BoundAnswers:
    origin: str
    rows: pa.Table
    """The columns a, b, c, answer and _row, in the order of the file."""

    @staticmethod
    def read(source: Source) -> BoundAnswers:
        with connect() as db:
            origin = load_answers(db, "answers", source)
            rows = db.sql("SELECT a, b, c, answer, _row FROM answers ORDER BY _row").to_arrow_table()
        return BoundAnswers(origin, rows)

    @cached_property
    def statements(self) -> list[Statement]:
        """One for each row."""
        columns = (column.to_pylist() for column in self.rows.columns)
        return [
            Statement(line, (a, b) if c is None else (a, b, c), word)
            for a, b, c, word, line in zip(*columns, strict=True)
        ]

    def only(self, rows: Sequence[int]) -> BoundAnswers:
        return replace(self, rows=pa.concat_tables([self.rows[:0], *(self.rows[i : i + 1] for i in rows)]))

    def row_behind(self, claim: Claim) -> int | None:
        """The first row that makes a claim of the answers' rules."""
        word = "none" if len(claim.pairs) > 1 else "same" if claim.pairs[0][2] else "different"
        return self._rows_by_demand.get((word, frozenset(name for pair in claim.pairs for name in pair[:2])))

    def cited(self, row: int) -> str:
        return f"{self.origin}, line {self.statements[row].line}: {self.statements[row]}"

    @cached_property
    def _rows_by_demand(self) -> dict[tuple[str, frozenset[str]], int]:
        return {d: row for row, one in reversed(list(enumerate(self.statements))) for d in one.demands()}

    def bind(
        self, db: Connection, program: Program, tables: dict[str, str]
    ) -> tuple[Program, dict[str, str]]:
        """The program with the answers' rules, and its loaded tables with the answers."""
        entity = next(p for p in program.predicates.values() if isinstance(p, Entity))
        extended, name = _with_rules(program, entity)
        db.register("stated", self.rows)
        db.execute(f"CREATE VIEW nameable AS {' UNION '.join(_record_names(entity, tables))}")
        self._check_ids(db)
        db.execute(
            f"""CREATE TABLE {quote_name(loaded_name(name))} AS
            WITH named AS (FROM nameable WHERE name IN (SELECT unnest([a, b, c]) FROM stated))
            SELECT x.key AS a, y.key AS b, z.key AS c, answer, _row FROM stated
            JOIN named x ON x.name = a JOIN named y ON y.name = b LEFT JOIN named z ON z.name = c"""
        )
        return extended, {**tables, name: loaded_name(name)}

    def _check_ids(self, db: Connection) -> None:
        for name, line in db.execute(
            """SELECT name, _row FROM (SELECT unnest([a, b, c]) AS name, _row FROM stated)
            ANTI JOIN nameable USING (name) WHERE name IS NOT NULL ORDER BY _row, name LIMIT 1"""
        ).fetchall():
            alike = (
                f"id = {quote_text(name)} OR try_cast(id AS DOUBLE) = try_cast({quote_text(name)} AS DOUBLE)"
            )
            near = db.execute(f"SELECT name FROM nameable WHERE {alike} ORDER BY name LIMIT 3").fetchall()
            hint = f" Did you mean {' or '.join(other for (other,) in near)}?" if near else ""
            raise InputError(f"{self.origin}, line {line}: no record has the id {name!r}.{hint}")


def is_answer_rule(rule: Rule) -> bool:
    return Path(rule.place.file).name == RULES and rule.name.startswith("answered ")


def _record_names(entity: Entity, tables: Mapping[str, str]) -> Iterator[str]:
    """Queries for each record's own id, its name in answers, and its key in the facts."""
    for table, column in entity.records:
        if table in tables:
            name, key = (quote_text((table + mark) * is_linked(entity)) for mark in (":", TABLE_MARK))
            ids = f"SELECT {quote_name(column)} AS id FROM {quote_name(tables[table])}"
            yield f"SELECT id, {name} || id AS name, {key} || id AS key FROM ({ids})"


def _with_rules(program: Program, entity: Entity) -> tuple[Program, str]:
    """The rules are checked against a stand-in for the entity, under names that the model does not use."""
    taken, mark = {name.lower() for name in program.predicates}, ""
    while taken & {f"{name}{mark}".lower() for name in (*PREDICATES, "StandIn")}:
        mark += "_"
    renamings = ", ".join([f"Same = {entity.name}", *(f"{name} = {name}{mark}" for name in PREDICATES)])
    added = parse_model(
        f"table StandIn{mark}(a, b) entity {entity.name} over StandIn{mark} "
        f"include '{RULES}' with {renamings}",
        str(resources.files("samewise.rules") / "stand-in.rules"),
        {},
    )
    predicates = {**program.predicates, **{n + mark: added.predicates[n + mark] for n in PREDICATES}}
    return replace(program, predicates=predicates, rules=added.rules + program.rules), PREDICATES[0] + mark
