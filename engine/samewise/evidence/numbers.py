"""Numbers read from text, and how far apart they are."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Floats
from samewise.evidence.columns import Strings, Text, codes, distinct, matching, to_arrow, to_numpy
from samewise.evidence.notes import note_values
from samewise.evidence.settings import choice

_GAPS = " '’\u00a0\u2009\u202f"


def _read(strings: Strings, decimal: str) -> Floats:
    """Each string's value, if `decimal` is the decimal mark and the other one parts thousands."""
    marks = f"[{_GAPS}{',' if decimal == '.' else '.'}]"
    # Groups of three, or India's groups of two before the last three.
    whole = rf"\d+|[1-9]\d{{0,2}}({marks}\d{{3}})+|[1-9]\d?({marks}\d\d)+{marks}\d{{3}}"
    valid = matching(strings, rf"^[-+]?(({whole})([{decimal}]\d*)?|[{decimal}]\d+)([eE][-+]?\d+)?$")
    bare = pc.replace_substring_regex(strings.filter(to_arrow(valid)), marks, "")
    values = np.full(len(strings), np.nan)
    values[valid] = to_numpy(pc.replace_substring(bare, ",", ".").cast(pa.float64()))
    return np.where(np.isfinite(values), values, np.nan)


def number(text: Text, decimal: Text | None = None) -> Floats:
    strings = distinct(text)
    bare = pc.utf8_trim(pc.replace_substring_regex(strings, r"\p{Sc}", ""), " \t\r\n\u00a0\u202f")
    bare = pc.replace_substring(bare, "−", "-")
    point, comma = _read(bare, "."), _read(bare, ",")
    by_point, by_comma = ~np.isnan(point), ~np.isnan(comma)
    readable = by_point | by_comma
    mark = choice(decimal, "The decimal mark of number", (".", ","))
    twofold = by_point & by_comma & (point != comma)
    shows_point, shows_comma = (by_point & ~by_comma).any(), (by_comma & ~by_point).any()
    if mark:
        values = point if mark == "." else comma
        readable = ~np.isnan(values)
    elif shows_point != shows_comma:
        values = point if shows_point else comma
        if shows_comma:
            message = "number read {} with a decimal comma, as the other numbers have one."
            note_values(message, strings.filter(to_arrow(twofold)).to_pylist())
    else:
        # With no sign of a decimal comma, 1.234 is what it is to any program. 1,234 is still in doubt.
        doubtful = twofold & (shows_comma | matching(bare, ","))
        values = np.where(doubtful, np.nan, np.where(by_point, point, comma))
        note_values(
            "number left out {}, where the mark could start decimals or part thousands. "
            'Name the decimal mark: number(X, ".") or number(X, ",").',
            strings.filter(to_arrow(doubtful)).to_pylist(),
        )
    note_values("number could not read {}.", strings.filter(to_arrow(~readable)).to_pylist())
    return values[codes(text)]


def relative_difference(first: Floats, second: Floats) -> Floats:
    scale = np.maximum(np.abs(first), np.abs(second))
    return np.abs(first - second) / np.where(scale > 0, scale, 1.0)
