"""Dates read from text, and how far apart they are."""

import datetime
import re

import numpy as np
import pyarrow.compute as pc

from samewise.arrays import Floats
from samewise.evidence.columns import Strings, Text, codes, distinct, strings_of, to_arrow, together
from samewise.evidence.notes import note_values
from samewise.evidence.settings import choice
from samewise.evidence.text import plain

# English, French, German, Spanish, Italian, Portuguese and Dutch, without accents.
_MONTH_NAMES = (
    "january janvier januar enero gennaio janeiro januari",
    "february fevrier februar febrero febbraio fevereiro februari",
    "march mars marz marzo marco maart",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juin juni junio giugno junho",
    "july juillet juli julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october octobre oktober octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december decembre dezember diciembre dicembre dezembro",
)
_MONTHS = {
    name[:size]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for size in (3, 4, len(name))
    if name[:size] != "jui"
}
_FILLER = re.compile(
    r"(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?|st|nd|rd|th|er|of|the|de|[年月日]"
)
_TIME = r"[t\s]\d\d?:\d\d(:\d\d([.,]\d+)?)?\s*([ap]\.?m\.?)?\s*(z|[a-z]{2,3}t|utc)?\s*([-+]\d\d(:?\d\d)?)?"
_YEAR = re.compile(r"(?<!\d)((?:1\d|2[01])\d\d)(?:(?:0[1-9]|1[0-2])[0-3]\d)?(?!\d)")
_ORDERS = {"dmy": "day first", "mdy": "month first"}

Day = datetime.date | None


def _day(year: str, month: str | int, day: str) -> Day:
    try:
        return datetime.date(int(year), int(month), int(day)) if len(year) == 4 and len(day) <= 2 else None
    except ValueError, OverflowError:
        return None


def _readings(string: str) -> tuple[Day, Day]:
    """The date if days come before months, and if months come before days."""
    parts = [part for part in re.findall(r"\d+|[^\W\d_]+", string) if not _FILLER.fullmatch(part)]
    months = [_MONTHS[part] for part in parts if part in _MONTHS]
    day = None
    match [part for part in parts if part not in _MONTHS]:
        case [first, second] if len(months) == 1:
            day = _day(first, months[0], second) or _day(second, months[0], first)
        case [compact] if len(compact) == 8 and not months:
            day = _day(compact[:4], compact[4:6], compact[6:])
        case [first, second, third] if not months:
            if len(first) != 4:
                return _day(third, second, first), _day(third, first, second)
            day = _day(first, second, third)
    return day, day


def _timeless(strings: Strings) -> Text:
    return pc.dictionary_encode(pc.replace_substring_regex(plain(strings), _TIME, " "))


def _days(strings: list[str], order: str | None, caller: str) -> list[Day]:
    """Dates such as 01/02/2024 follow `order`, or else the other dates if those all agree on one."""
    readings = [_readings(string) for string in strings]
    if order:
        days = [day_first if order == "dmy" else month_first for day_first, month_first in readings]
        doubtful = set()
    else:
        doubtful = {string for string, (a, b) in zip(strings, readings, strict=True) if a and b and a != b}
        shown = {"dmy" if a else "mdy" for a, b in readings if bool(a) != bool(b)}
        if len(shown) == 1:
            order = shown.pop()
            note_values(f"{caller} read {{}} {_ORDERS[order]}, as the other dates are.", list(doubtful))
            return _days(strings, order, caller)
        days = [None if a and b and a != b else a or b for a, b in readings]
        note_values(
            f'{caller} left out {{}}, where the day could be the month. Name the order: date(X, "dmy") or '
            'date(X, "mdy").',
            list(doubtful),
        )
    unread = [string for string, day in zip(strings, days, strict=True) if not day and string not in doubtful]
    note_values(f"{caller} found no full date in {{}}.", unread)
    return days


def date(text: Text, order: Text | None = None) -> Strings:
    strings = _timeless(distinct(text))
    days = _days(strings.dictionary.to_pylist(), choice(order, "The order of date", list(_ORDERS)), "date")
    written = strings_of(day.isoformat() if day else "" for day in days)
    return written.take(to_arrow(codes(strings)[codes(text)]))


def days_apart(first: Text, second: Text) -> Floats:
    both, a, b = together(first, second)
    strings = _timeless(both)
    days = _days(strings.dictionary.to_pylist(), None, "days_apart")
    numbers = np.array([day.toordinal() if day else np.nan for day in days], np.float64)[codes(strings)]
    return np.abs(numbers[a] - numbers[b])


def year(text: Text) -> Floats:
    strings = _timeless(distinct(text))
    found = (set(_YEAR.findall(string)) for string in strings.dictionary.to_pylist())
    years = np.array([float(*years) if len(years) == 1 else np.nan for years in found], np.float64)
    return years[codes(strings)[codes(text)]]
