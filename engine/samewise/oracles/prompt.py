"""A person at the terminal."""

import sys

from rich.console import Console
from rich.table import Table
from rich.text import Text

from samewise.oracles.questions import NONE, Oracle, Question, Records, Stop, Undo, reply_of

HEADINGS = {2: "Are these the same?", 3: "Which is the odd one out?"}
KEYS = {
    2: "[y]es, [n]o, [?] unsure, [u]ndo, [q]uit: ",
    3: "[a], [b], [c], [n]one, [?] unsure, [u]ndo, [q]uit: ",
}


class Prompt(Oracle):
    source = "prompt"

    def __init__(self, records: Records) -> None:
        self.records = records
        self.console = Console(stderr=True)

    def reply(self, question: Question) -> int:
        self.console.print(self._table(question))
        while True:
            print(KEYS[len(question)], end="", file=sys.stderr, flush=True)
            try:
                text = input().strip().lower()
            except EOFError, KeyboardInterrupt:
                print(file=sys.stderr)
                raise Stop from None
            if text in ("q", "quit"):
                raise Stop
            if text in ("u", "undo"):
                raise Undo
            reply = NONE if text == "n" and len(question) == 3 else reply_of(question, text)
            if reply is not None:
                return reply

    def _table(self, question: Question) -> Table:
        shown = [self.records.shown(record) for record in question]
        table = Table("", title=f"\n{HEADINGS[len(question)]}", title_justify="left", title_style="bold")
        for letter in "abc"[: len(question)]:
            table.add_column(letter, overflow="fold")
        for name in dict.fromkeys(name for fields in shown for name in fields):
            table.add_row(*(_plain(text) for text in [name, *(fields.get(name, "") for fields in shown)]))
        return table


def _plain(text: str) -> Text:
    """A record's text, which is neither markup nor a command to the terminal."""
    return Text("".join(letter if letter.isprintable() else " " for letter in text[:600]))
