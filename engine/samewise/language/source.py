"""Rule text, the tree that is parsed from it, and the problems found in either."""

import bisect
import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from samewise.display import printable
from samewise.errors import InputError
from samewise.language.syntax import Place

MAX_CHARACTERS = 1_000_000
MAX_PROBLEMS = 50
_QUOTED_WIDTH = 160
_ESCAPES = {"\\": "\\", "'": "'", '"': '"', "t": "\t", "n": "\n", "r": "\r"}


class Source:
    """The text of one file. `plain` limits it to PSL; `renames` is keyed by lower-case predicate name."""

    def __init__(
        self, text: str, file: str, *, plain: bool = False, renames: Mapping[str, str] | None = None
    ) -> None:
        self.text, self.file, self.plain, self.renames = text, file, plain, renames or {}
        self._lines = text.split("\n")
        self._starts = list(itertools.accumulate((len(line) + 1 for line in self._lines), initial=0))

    def place(self, offset: int) -> Place:
        line = bisect.bisect_right(self._starts, offset)
        return Place(self.file, line, offset - self._starts[line - 1] + 1, self._lines[line - 1])


@dataclass(frozen=True)
class Problem:
    place: Place
    message: str

    def __str__(self) -> str:
        before = self.place.column - 1
        skipped = max(0, before - _QUOTED_WIDTH + 20)
        line = self.place.source_line[skipped : skipped + _QUOTED_WIDTH]
        shown = printable(line).rstrip()
        return (
            f"{self.place}:{self.place.column}: {self.message}\n    {shown}\n    {' ' * (before - skipped)}^"
        )


class RuleError(InputError):
    """Mistakes in rule text. It is empty only on the way up from a use of something already reported."""

    def __init__(self, problems: Sequence[Problem] = ()) -> None:
        super().__init__(problems)
        self.problems = tuple(problems)

    def __str__(self) -> str:
        shown = [str(problem) for problem in self.problems[:MAX_PROBLEMS]]
        if len(self.problems) > MAX_PROBLEMS:
            shown.append(f"Only the first {MAX_PROBLEMS} problems are shown.")
        return "\n".join(shown)


@dataclass(frozen=True, eq=False)
class Node:
    """A grammar rule (`kind` in lower case) or a token (upper case). Tokens and statements have `text`."""

    kind: str
    source: Source = field(repr=False)
    start: int
    text: str = ""
    children: tuple[Node, ...] = ()

    @property
    def place(self) -> Place:
        return self.source.place(self.start)

    @property
    def bare(self) -> Node:
        """The node inside any round brackets."""
        return self.children[0].bare if self.kind == "group" else self

    @property
    def predicate_name(self) -> str:
        """This name, as the `include` of its file renames it."""
        return self.source.renames.get(self.text.lower(), self.text)

    @property
    def unquoted(self) -> str:
        """What a STRING says, or a NAME."""

        def unescape(escape: re.Match[str]) -> str:
            if escape[1] not in _ESCAPES:
                raise self.error(f"{escape[0]} is not an escape. For a backslash, write \\\\.")
            return _ESCAPES[escape[1]]

        return re.sub(r"\\(.)", unescape, self.text[1:-1]) if self.kind == "STRING" else self.text

    def parts(self, *kinds: str) -> list[Node]:
        return [child for child in self.children if child.kind in kinds]

    def walk(self) -> Iterator[Node]:
        yield self
        for child in self.children:
            yield from child.walk()

    def error(self, message: str) -> RuleError:
        return RuleError([Problem(self.place, message)])

    def refuse_in_psl(self, message: str) -> None:
        if self.source.plain:
            raise self.error(message)
