"""What each column holds, judged by its header and a sample of its cells."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from statistics import fmean

from nicknames import name_triplets

from samewise.starter.samples import Sample, header_words
from samewise.tables.headers import plain

MOST_COLUMNS = 10
LEAST_FILLED = 0.2
"""As a share of the fullest column."""
PHRASE, SENTENCE = 1.7, 5
"""Mean words in a cell. A phrase is compared word by word, and in a sentence the spelling hardly matters."""
LEAST_OVERLAP = 0.3
UNSEEN_ROWS = 200
"""A small table cannot show how rare a value is, so it is taken to have this many more rows."""
CATEGORY_STRENGTH = 3.5
"""Below this strength, agreeing on a column is too common to single a record out."""


class Kind(StrEnum):
    PERSON = "person's name"
    GIVEN = "given name"
    SURNAME = "surname"
    EMAIL = "email"
    PHONE = "phone"
    BIRTH = "date of birth"
    DATE = "date"
    YEAR = "year"
    POSTCODE = "postcode"
    CODE = "code"
    NUMBER = "number"
    CATEGORY = "category"
    ADDRESS = "address"
    WORD = "word"
    LABEL = "name or label"
    TEXT = "text"
    EVENT = "event"
    EMPTY = "empty"


HOME = (Kind.ADDRESS, Kind.POSTCODE, Kind.PHONE)


@dataclass(frozen=True)
class Column:
    headers: tuple[str, ...]
    """Its header in each table."""
    kind: Kind
    filled: float
    strength: float
    """The log of the odds against two random rows agreeing on it."""
    repeats: bool = False
    """Whether a good part of its values are in several rows."""
    left_out: str = ""
    """Why the model does not use it."""


_ANSWER = r"^(entity|cluster|true|truth|gold|match|duplicate)( ?(id|group|label))?$"
_BOOKKEEPING = r"^(data )?(source|src|file|filename|dataset|batch)\b|\b(created|updated|modified|timestamp)\b"
_EVENT = r"^(event|movie|film|paper|article|publication|pub|patent)( ?(id|key|no))?$|^(title|doc|work) ?id$"
_PERSON = r"\b(full ?name|person|author|actor|inventor|patient|employee|student)( name)?$"
_BYLINES = r"author|inventor|paper|article|publication|patent|affiliation|organi[sz]ation"
_COORDINATE = r"\b(lat|latitude|lon|lng|longitude)$"
_BIRTH = r"birth|\b(dob|born|geburtsdatum|naissance)\b"
_ADDRESS = r"\b(addr|address|adresse|street|strasse)\d?\b"
_HEADERS = {
    Kind.GIVEN: (r"^(f|fore|vor) ?names?$|^(first|given|pr[eé]nom)$|\b(first|given) ?names?$", r"\D+"),
    Kind.SURNAME: (r"^(l|nach) ?name$|^(last|family)$|\b(last|family|sur) ?name$", r"\D+"),
    Kind.PHONE: (r"phone|\b(tel|telefon|mobile|cell|fax)\b", r"(\D*\d){6}.*"),
    Kind.POSTCODE: (r"\b(zip|zipcode|plz)\b|\bpost(al)? ?code", r".*\d.*"),
}
_CELLS = {
    Kind.EMAIL: r"\S+@\S+\.\S+",
    Kind.DATE: r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}|(19|20)\d\d[01]\d[0-3]\d"
    r"|(\d\d?\w{0,2}\W{1,2}[^\W\d]{3,9}|[^\W\d]{3,9}\W{1,2}\d\d?\w{0,2})\W{1,2}\d{4})([ T]\d\d?:.*)?",
    Kind.PHONE: r"\+\d[\d ()-]{7,18}|\(?\d{3}\)?[ ./-]{1,2}\d{3}[ .-]\d{4}",
    Kind.POSTCODE: r"(?i)[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{5}-\d{4}",
    Kind.YEAR: r"\W*(1[6-9]|20)\d\d\W*",
    Kind.NUMBER: r"[-+]?[$€£]? ?(\d{1,5}|[\d,.]{1,15}[.,]\d+)",
    Kind.CODE: r"(?=.*\d)[\w./-]{4,40}",
}


def profile(samples: Sequence[Sample]) -> list[Column]:
    """Every column but the ids, in the first table's order."""
    columns, cells = [], {}
    counterparts = [_counterparts(samples[0], other) for other in samples[1:]]
    for header in samples[0].cells:
        headers = [header, *(found.get(header, "") for found in counterparts)]
        own = [cell for one, name in zip(samples, headers, strict=True) for cell in one.cells.get(name, ())]
        column = _column(tuple(headers), own)
        columns.append(column if all(headers) else replace(column, left_out="not in every table"))
        cells[header] = [frozenset(_words(cell or "")) for cell in own]
    fullest = max(column.filled for column in columns)
    columns = [_unless(c, c.filled < LEAST_FILLED * fullest, "mostly blank") for c in columns]
    if len(samples) == 1 and (credits := _as_credits(columns)):
        return credits
    for index in sorted(range(len(columns)), key=lambda i: columns[i].strength):
        others = [c for c in columns if not c.left_out and c is not columns[index]]
        if not columns[index].left_out and _said_by(columns[index], others, cells):
            columns[index] = replace(columns[index], left_out="repeats other columns")
    best = sorted((c for c in columns if not c.left_out), key=lambda c: -c.strength * c.filled)[:MOST_COLUMNS]
    return [_unless(column, column not in best, "weaker than the rest") for column in columns]


def built_in_for(columns: Sequence[Column]) -> str | None:
    """A built-in model that knows more about such a table than a starter does."""
    kinds = {column.kind for column in columns if not column.left_out}
    headers = {header_words(column.headers[0]) for column in columns}
    if Kind.EVENT in kinds:
        return "authors-collective" if any(re.search(_BYLINES, header) for header in headers) else None
    if "title" in headers and headers & {"author", "authors"}:
        return "citations"
    return "people" if kinds & {Kind.PERSON, Kind.SURNAME} and len(kinds) > 2 else None


def _counterparts(first: Sample, other: Sample) -> dict[str, str]:
    """For the first table's headers, the other's that is spelled alike, or else shares many words."""
    ours, theirs = ({name: _vocabulary(cells) for name, cells in s.cells.items()} for s in (first, other))
    likeness = {
        (a, b): (a == b, plain(a) == plain(b), len(words & others) / max(1, min(len(words), len(others))))
        for a, words in ours.items()
        for b, others in theirs.items()
    }
    found: dict[str, str] = {}
    for a, b in sorted(likeness, key=likeness.__getitem__, reverse=True):
        if likeness[a, b] >= (False, False, LEAST_OVERLAP) and a not in found and b not in found.values():
            found[a] = b
    return found


def _vocabulary(cells: Sequence[str | None]) -> set[str]:
    """Any two columns of small numbers overlap, so those are left out."""
    return {word for cell in cells for word in _words(cell or "") if len(word) > 4 or not word.isdigit()}


def _unless(column: Column, unfit: bool, reason: str) -> Column:
    return replace(column, left_out=reason) if unfit and not column.left_out else column


def _words(cell: str) -> list[str]:
    return re.findall(r"[^\W_]+", cell.casefold())


def _column(headers: tuple[str, ...], cells: Sequence[str | None]) -> Column:
    values = [cell for cell in cells if cell and _words(cell)]
    if not values:
        return Column(headers, Kind.EMPTY, 0, 0, left_out="empty")
    header = header_words(headers[0])
    counts = Counter(" ".join(_words(value)) for value in values)
    strength = math.log(len(values) ** 2 / max(1, sum(count * (count - 1) for count in counts.values())))
    kind = _kind(header, values, len(counts), strength)
    if kind is not Kind.CATEGORY:
        strength += math.log(1 + UNSEEN_ROWS / len(values))
    column = Column(headers, kind, len(values) / len(cells), strength, len(counts) < 0.98 * len(values))
    column = _unless(column, bool(re.search(_ANSWER, header)), "may hold the answer")
    column = _unless(column, bool(re.search(_BOOKKEEPING, header)), "about the row, not its subject")
    column = _unless(column, bool(re.search(_COORDINATE, header)), "a coordinate, for a rule with km")
    return _unless(column, len(counts) == 1 and kind is Kind.CATEGORY, "one value only")


def _kind(header: str, values: Sequence[str], distinct: int, strength: float) -> Kind:
    words = fmean(len(_words(value)) for value in values)
    if words >= PHRASE and _are_people(header, values):
        return Kind.PERSON
    for kind, (pattern, cells) in _HEADERS.items():
        if re.search(pattern, header) and _most(values, cells):
            return kind
    shape = next((kind for kind, pattern in _CELLS.items() if _most(values, pattern)), None)
    if shape:
        return Kind.BIRTH if shape is Kind.DATE and re.search(_BIRTH, header) else shape
    if strength < CATEGORY_STRENGTH and distinct * 4 <= len(values):
        return Kind.CATEGORY
    if words < PHRASE:
        return Kind.WORD
    if re.search(_ADDRESS, header):
        return Kind.ADDRESS
    return Kind.LABEL if words < SENTENCE and not _most(values, r".*\d.*") else Kind.TEXT


def _most(values: Sequence[str], pattern: str) -> bool:
    return fmean(bool(re.fullmatch(pattern, value)) for value in values) >= 0.7


def _are_people(header: str, values: Sequence[str]) -> bool:
    """One name to a cell, and either the header or the given names say that it is a person's."""
    if not _most(values, r"[^\d\s,;&@]+(,? +[^\d\s,;&@]+){1,3}"):
        return False
    known = {name for triplet in name_triplets() for name in (triplet.name1, triplet.name2)}
    given = fmean(not known.isdisjoint(_words(value.rpartition(",")[2])[:1]) for value in values)
    return bool(re.search(_PERSON, header)) or given >= 0.25


def _as_credits(columns: Sequence[Column]) -> list[Column]:
    """The columns of a table that lists who took part in what and little else, or nothing for any other."""
    usable = [column for column in columns if not column.left_out]
    events = [c for c in usable if c.repeats and re.search(_EVENT, header_words(c.headers[0]))]
    others = [c for c in usable if c not in events]
    names = [c for c in others if c.kind is Kind.PERSON or header_words(c.headers[0]) == "name"]
    if not names or not events or any(c.kind in (Kind.EMAIL, *HOME) for c in usable):
        return []
    kinds = {names[0]: Kind.PERSON, events[0]: Kind.EVENT}
    return [
        replace(c, kind=kinds[c]) if c in kinds else _unless(c, True, "the name and event are used")
        for c in columns
    ]


def _said_by(column: Column, others: Sequence[Column], cells: dict[str, list[frozenset[str]]]) -> bool:
    """Whether the column only repeats others, so that using it would count their evidence twice."""
    kinds = {other.kind for other in others}
    if column.kind in (Kind.GIVEN, Kind.SURNAME):
        return False
    own = cells[column.headers[0]]
    for other in others:
        pairs = [(a, b) for a, b in zip(own, cells[other.headers[0]], strict=True) if a]
        if fmean(a <= b for a, b in pairs) >= 0.9:
            return True
        is_whole = other.kind is Kind.SURNAME and Kind.GIVEN in kinds
        if is_whole and fmean(b <= a and bool(b) for a, b in pairs) >= 0.7:
            return True
    return False
