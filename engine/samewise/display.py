"""Results that show themselves: as text on a terminal, and as HTML in a notebook."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from itertools import islice
from typing import Any

NOTEBOOK_ROWS = 10


class Grid:
    """A table to read, with numbers to the right."""

    def __init__(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        body = list(rows)
        self.lines = [[_cell(value) for value in row] for row in [header, *body]]
        self.numeric = [any(isinstance(row[i], int | float) for row in body) for i in range(len(header))]

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.lines, strict=True)]
        rows = (zip(line, widths, self.numeric, strict=True) for line in self.lines)
        return "\n".join(
            "  ".join(c.rjust(w) if right else c.ljust(w) for c, w, right in row).rstrip() for row in rows
        )

    def html(self) -> str:
        def row(line: list[str], tag: str) -> str:
            cells = zip(line, ("right" if right else "left" for right in self.numeric), strict=True)
            return "".join(f'<{tag} style="text-align:{side}">{_inert(c)}</{tag}>' for c, side in cells)

        body = "".join(f"<tr>{row(line, 'td')}</tr>" for line in self.lines[1:])
        return f"<table><thead><tr>{row(self.lines[0], 'th')}</tr></thead><tbody>{body}</tbody></table>"


class Verbatim(str):
    """Text whose spacing matters."""


Part = str | Grid


class Displayed:
    """A dataclass that extends this sets `repr=False`."""

    def _parts(self) -> Iterator[Part]:
        """What the command prints."""
        raise NotImplementedError

    def _preview(self) -> Iterator[Part]:
        """What a notebook shows besides, in place of the files that the command points to."""
        return iter(())

    def __repr__(self) -> str:
        return "\n\n".join(map(str, self._parts()))

    def _repr_html_(self) -> str:
        return f"<div>{''.join(map(_html, [*self._parts(), *self._preview()]))}</div>"


def top_of(table: Any, title: str) -> Iterator[Part]:
    """The first rows of an Arrow table."""
    cut = f" (the first {NOTEBOOK_ROWS} of {table.num_rows:,})" if table.num_rows > NOTEBOOK_ROWS else ""
    yield f"{title}{cut}:"
    columns = (column.to_pylist() for column in table.slice(0, NOTEBOOK_ROWS).columns)
    yield Grid(table.column_names, zip(*columns, strict=True))


def first_lines(lines: Iterable[str], most: int = 3 * NOTEBOOK_ROWS) -> Verbatim:
    shown = list(islice(lines, most + 1))
    if len(shown) > most:
        shown[most] = "..."
    return Verbatim("\n".join(map(printable, shown)))


def printable(text: str) -> str:
    """Nothing in a record can act as a command to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return "" if value is None else printable(str(value))


def _html(part: Part) -> str:
    if isinstance(part, Grid):
        return part.html()
    if isinstance(part, Verbatim):
        return f"<pre>{escape(part)}</pre>"
    return "<p>" + "<br>".join(map(_inert, part.splitlines())) + "</p>"


def _inert(text: str) -> str:
    """A notebook takes dollar signs and backslashes for TeX, unless tags part them from their neighbours."""
    return escape(text).replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
