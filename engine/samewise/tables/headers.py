"""Finding the header among a sheet's first rows, and the wanted columns in it."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from samewise.errors import InputError, did_you_mean

Row = Sequence[str]


def plain(header: str) -> str:
    """The form in which `Ref ID` and `ref_id` are one name."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFC", header).strip().casefold())


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def usual_width(rows: Sequence[Row]) -> int:
    widths = Counter(len(row) for row in rows if filled(row))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def hits(row: Row, wanted: Collection[str]) -> int:
    return len({plain(cell) for cell in row} & {plain(name) for name in wanted})


def header_index(rows: Sequence[Row], wanted: Collection[str]) -> int:
    """The first row that is about as full as the data, unless another holds more of the wanted names."""
    width = usual_width(rows)
    fullest = max(filled(row[:width]) for row in rows)
    full = (
        index
        for index, row in enumerate(rows)
        if filled(row) and 2 * (filled(row) + (not row[0].strip())) > fullest
    )
    return max([next(full, 0), *range(len(rows))], key=lambda index: hits(rows[index], wanted))


def match_columns(
    header: Row,
    required: Sequence[str],
    optional: Sequence[str],
    headers: Mapping[str, str] | None,
    origin: str,
) -> dict[str, int]:
    """Each role's position in the header.

    `headers` maps roles to the names that the user gave for them, and is None if `--column` does not apply.
    """
    positions: dict[str, int] = {}
    for role in [*required, *optional]:
        name = header_for(role, headers or {})
        found = _positions(header, name, origin)
        if found:
            positions[role] = found[0]
        elif role in required or name != role:
            raise InputError(_missing(header, role, name, origin, can_map=headers is not None))
    return positions


def header_for(role: str, headers: Mapping[str, str]) -> str:
    return next((header for key, header in headers.items() if plain(key) == plain(role)), role)


def other_columns(header: Row, positions: Mapping[str, int], roles: Sequence[str]) -> dict[str, int]:
    """The named columns that no role took. A name that is in use gets a number."""
    taken = {"_row", *(role.lower() for role in roles)}
    others = {}
    for position, cell in enumerate(header):
        if cell.strip() and position not in positions.values():
            name, copy = cell.strip(), 1
            while name.lower() in taken:
                copy += 1
                name = f"{cell.strip()}_{copy}"
            taken.add(name.lower())
            others[name] = position
    return others


def _positions(header: Row, name: str, origin: str) -> list[int]:
    found = [i for i, cell in enumerate(header) if cell.strip() == name]
    found = found or [i for i, cell in enumerate(header) if plain(cell) == plain(name)]
    if len(found) > 1:
        raise InputError(
            f"{origin}: columns {found[0] + 1} and {found[1] + 1} are both called {name}. Rename one."
        )
    return found


def _missing(header: Row, role: str, name: str, origin: str, can_map: bool) -> str:
    names = [cell.strip()[:60] for cell in header if cell.strip()]
    guess = did_you_mean(name, names)
    example = guess.removeprefix(" Did you mean ").removesuffix("?") or "HEADER"
    flag = f"Name the one to use with --column {shlex.quote(f'{role}={example}')}."
    remedy = flag if can_map else f"Add it, or rename one to {name}."
    return f"{origin} has no column {name}. Its columns are: {', '.join(names[:60]) or 'none'}. {remedy}"
