"""A sheet of questions: written by one run, filled in with a spreadsheet, and read back by the next."""

import csv
import json
from pathlib import Path

from samewise.errors import InputError
from samewise.oracles.questions import CHOICES, Oracle, Question, Records, Stop, reply_of
from samewise.progress import log
from samewise.tables import guarded, output_file, read_table

LONGEST = 1000
"""The most questions on one sheet. Later ones depend on the answers to these."""
WORDING = {2: "Are a and b the same?", 3: "Which is the odd one out?"}


class QuestionSheet(Oracle):
    """The ids stand in one cell of JSON, where no spreadsheet takes 007 for a number."""

    source = "sheet"

    def __init__(self, path: Path, records: Records) -> None:
        if path.suffix.lower() != ".csv":
            raise InputError(f"A sheet of questions is a .csv file, but got {path}.")
        self.path = path
        self.records = records
        self.questions: list[Question] = []

    def earlier_replies(self) -> dict[Question, int]:
        if not self.path.exists():
            return {}
        positions = {name: position for position, name in enumerate(self.records.ids)}
        replies = {}
        for row in read_table(self.path, ["answer", "ids"]).to_pylist():
            if row["answer"] is not None:
                place = f"{self.path}, line {row['_row']}"
                try:
                    records = [positions[name] for name in json.loads(row["ids"])]
                    reply = reply_of(records, row["answer"])
                except KeyError, TypeError, ValueError:
                    raise InputError(f"{place}: {row['ids']!r} does not name two or three records.") from None
                if reply is None:
                    raise InputError(
                        f"{place}: {row['answer']!r} is no answer. Write {CHOICES[len(records)]}."
                    )
                replies[tuple(sorted(records))] = reply
        return replies

    def reply(self, question: Question) -> None:
        if len(self.questions) == LONGEST:
            raise Stop
        self.questions.append(question)

    def close(self) -> None:
        # The byte-order mark tells Excel that the text is UTF-8.
        with output_file(self.path) as scratch, scratch.open("w", encoding="utf-8-sig", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(["question", "answer", "a", "b", "c", "ids"])
            for question in self.questions:
                size = len(question)
                shown = [*map(self._described, question), ""][:3]
                ids = json.dumps([self.records.ids[record] for record in question])
                writer.writerow([f"{WORDING[size]} ({CHOICES[size]})", "", *shown, ids])
        if self.questions:
            log.warning(
                f"{self.path} holds {len(self.questions):,} questions. Fill in its answer column, save it as "
                "CSV, and run the same command again."
            )

    def _described(self, record: int) -> str:
        return guarded(" | ".join(f"{name}: {text}" for name, text in self.records.shown(record).items()))
