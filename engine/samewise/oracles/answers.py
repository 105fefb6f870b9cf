"""The answers file: CSV with the columns a, b, c, answer and source."""

import csv
import io
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from samewise.database import Connection, connect, quote_name
from samewise.errors import ConflictError, InputError
from samewise.oracles.questions import CHOICES, SPELLINGS, UNSURE, Question, reply_of, word_of
from samewise.progress import log
from samewise.tables import Source, guarded, load_table, origin_of, output_file
from samewise.tables.headers import plain
from samewise.tables.sheets import text_sheet
from samewise.tables.sources import FORMATS, path_of

COLUMNS = ("a", "b", "c", "answer", "source")


@dataclass
class Answers:
    origin: str
    replies: dict[Question, int] = field(default_factory=dict)
    lines: dict[Question, int] = field(default_factory=dict)
    """Where each answer that was read stands in its file."""


def load_answers(db: Connection, name: str, source: Source) -> str:
    """Make the table `name`(a, b, c, answer, source, _row), and return what messages call the source.

    Each answer becomes one of same, different, a, b, c, none and unsure. Rows with no answer are left out.
    """
    origin, table = origin_of(source, "answers"), quote_name(name)
    with _whole_lines(source) as whole:
        load_table(db, name, whole, ["a", "b", "answer"], ["c", "source"], sheet=True)
    db.execute(f"DELETE FROM {table} WHERE answer IS NULL")
    for wrong, cause in [
        ("a IS NULL OR b IS NULL", "an answer needs an id in both a and b"),
        ("a = b OR a = c OR b = c", "the question names one record twice"),
    ]:
        for (row,) in db.execute(f"SELECT _row FROM {table} WHERE {wrong} ORDER BY 1 LIMIT 1").fetchall():
            raise InputError(f"{origin}, line {row}: {cause}.")
    size = "2 + (c IS NOT NULL)::INT"
    written = db.execute(f"SELECT answer, {size}, min(_row) FROM {table} GROUP BY ALL ORDER BY 3").fetchall()
    for text, records, row in written:
        word = SPELLINGS[records].get(text.strip().lower())
        if word is None:
            raise InputError(
                f"{origin}, line {row}: {text!r} is no answer about {records} records. "
                f"Write {CHOICES[records]}."
            )
        if word != text:
            db.execute(
                f"UPDATE {table} SET answer = ? WHERE answer = ? AND {size} = ?", [word, text, records]
            )
    return origin


def read_answers(source: Source, ids: Sequence[str]) -> Answers:
    """The answers about the records with these ids."""
    with connect() as db:
        answers = Answers(load_answers(db, "answers", source))
        rows = db.execute("SELECT a, b, c, answer, _row FROM answers ORDER BY _row").fetchall()
    positions = {name: position for position, name in enumerate(ids)} if rows else {}
    for a, b, c, word, line in rows:
        try:
            records = (
                [positions[a], positions[b]] if c is None else [positions[a], positions[b], positions[c]]
            )
        except KeyError as error:
            raise InputError(f"{answers.origin}, line {line}: no record has the id {error}.") from None
        question, reply = tuple(sorted(records)), reply_of(records, word)
        assert reply is not None
        earlier = answers.replies.get(question, UNSURE)
        if earlier == UNSURE:
            answers.replies[question], answers.lines[question] = reply, line
        elif reply not in (earlier, UNSURE):
            raise ConflictError(
                f"{answers.origin}: lines {answers.lines[question]} and {line} answer one question in two "
                "ways. Delete one of them."
            )
    return answers


class Journal:
    """Answers that grow one at a time, in a file if there is one. Rows are added in the file's own layout."""

    def __init__(self, source: Source | None, ids: Sequence[str]) -> None:
        self.ids = ids
        self.path = path_of(source)
        is_new = source is None or (self.path and not (self.path.exists() and self.path.stat().st_size))
        self.answers = Answers(str(self.path or "the answers"))
        if source is not None and not is_new:
            self.answers = read_answers(source, ids)
        self.replies = self.answers.replies
        self._layout: tuple[str, list[int]] | None = None
        self._waiting: list[tuple[Question, int, str]] = []

    def prepare(self) -> None:
        """Make the file ready for more rows, or say why it cannot take them, before anyone is asked."""
        if self.path is None or self._layout:
            return
        if FORMATS.get(self.path.suffix.lower(), "text") != "text" or self.path.suffix.lower() == ".gz":
            raise InputError(f"Answers cannot be added to {self.path}. Save it as CSV, and name that file.")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("a+b") as file:
            end = file.truncate(_whole_length(self.path))
            file.seek(max(0, end - 1))
            if file.read(1) != b"\n":
                file.write(b"\n" if end else ",".join(COLUMNS).encode() + b"\n")
        sheet = text_sheet(self.path, COLUMNS)
        header = [plain(cell) for cell in sheet.header]
        if "c" not in header:
            with output_file(self.path) as scratch, scratch.open("w", encoding="utf-8", newline="") as text:
                writer = csv.writer(text, delimiter=sheet.separator, lineterminator="\n")
                for number, row in enumerate(sheet.rows, 1):
                    writer.writerow([*row, "c"] if number == sheet.header_row else row)
                text.flush()
                os.fsync(text.fileno())
            header.append("c")
        self._layout = sheet.separator, [COLUMNS.index(n) if n in COLUMNS else len(COLUMNS) for n in header]

    def add(self, question: Question, reply: int, source: str, *, durably: bool) -> None:
        self.replies[question] = reply
        if self.path:
            self._waiting.append((question, reply, source))
            if durably or len(self._waiting) >= 50_000:
                self.flush()

    def flush(self) -> None:
        """One write to a file that is opened anew, since a spreadsheet may have replaced it meanwhile."""
        if self.path and self._waiting:
            self.prepare()
            with self.path.open("ab") as file:
                file.write(self._text(self._waiting))
                file.flush()
                os.fsync(file.fileno())
            self._waiting.clear()

    def take_back(self, question: Question, source: str) -> None:
        """Remove the answer that was added last."""
        self.flush()
        if self.path:
            row = self._text([(question, self.replies[question], source)])
            if not self.path.read_bytes().endswith(row):
                raise InputError(f"{self.path} was changed meanwhile. Delete the answer there instead.")
            os.truncate(self.path, self.path.stat().st_size - len(row))
        del self.replies[question]

    def _text(self, entries: list[tuple[Question, int, str]]) -> bytes:
        assert self._layout
        separator, order = self._layout
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        for question, reply, source in entries:
            names = [guarded(self.ids[record]) for record in question]
            cells = [*names, *[""] * (3 - len(names)), word_of(question, reply), source, ""]
            writer.writerow([cells[column] for column in order])
        return text.getvalue().encode()


@contextmanager
def _whole_lines(source: Source) -> Iterator[Source]:
    path = path_of(source)
    is_csv = path and path.is_file() and path.suffix.lower() != ".gz"
    if path and is_csv and FORMATS.get(path.suffix.lower(), "text") == "text":
        length = _whole_length(path)
        if length < path.stat().st_size:
            content = path.read_bytes()
            cut = content[length:].decode(errors="replace")
            log.warning(f"{path} ends in the unfinished line {cut!r}, which is left out.")
            with _copy(path, content[:length]) as copy:
                yield copy
            return
    yield source


@contextmanager
def _copy(path: Path, content: bytes) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="samewise-") as folder:
        Path(folder, path.name).write_bytes(content)
        yield Path(folder, path.name)


def _whole_length(path: Path) -> int:
    """The file's length without a last line that a crash cut short. A whole one may lack its line end."""
    content = path.read_bytes()
    start = max(content.rfind(b"\n"), content.rfind(b"\r")) + 1
    if start in (0, len(content)) or b"\0" in content[:start]:
        return len(content)
    with _copy(path, content[: content.rfind(b"\n", 0, 1 << 20) + 1 or start]) as top:
        try:
            sheet = text_sheet(top, COLUMNS)
        except InputError:  # Reading the file itself says what is wrong with it.
            return len(content)
    header = [plain(cell) for cell in sheet.header]
    if "answer" not in header:
        return len(content)
    cells = next(csv.reader([content[start:].decode(errors="replace")], delimiter=sheet.separator))
    row = dict(zip(header, cells, strict=False))
    word, words = row.get("answer", "").strip().lower(), SPELLINGS[3 if row.get("c") else 2]
    lacks_cells = any(name in header and name not in row for name in COLUMNS[:4])
    is_torn = lacks_cells or (word not in words and any(whole.startswith(word) for whole in words))
    return start if is_torn else len(content)
