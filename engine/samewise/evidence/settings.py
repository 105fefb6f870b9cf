"""Checks on the fixed numbers and words that rules give to functions."""

from collections.abc import Sequence

import pyarrow.compute as pc

from samewise.errors import InputError, LimitError
from samewise.evidence.columns import Strings, Text, to_numpy
from samewise.evidence.shares import MOST_PAIRS

MOST_CHARACTERS = 10_000
"""Comparing two texts letter by letter takes time in proportion to the product of their lengths."""
LONGEST_QGRAM = 32


def whole(value: float, meaning: str, least: int = 1) -> int:
    """A setting that counts something. Any larger than 32 bits means "all of them"."""
    if not (value >= least and float(value).is_integer()):
        raise InputError(f"{meaning} must be a whole number, {least} or more, not {value:g}.")
    return min(int(value), 2**31 - 1)


def partners(value: float, relation: str, count: int) -> int:
    """How many partners each of `count` things may choose."""
    most = min(whole(value, f"The number of partners in {relation}"), max(count - 1, 1))
    if most * count > MOST_PAIRS:
        raise LimitError(
            f"{relation} is asked for {most:,} partners for each of {count:,} values, past the limit of "
            f"{MOST_PAIRS:,} pairs. Ask for at most {MOST_PAIRS // count:,}."
        )
    return most


def require_short(strings: Strings) -> None:
    lengths = to_numpy(pc.utf8_length(strings))
    if lengths.max(initial=0) > MOST_CHARACTERS:
        start = strings[int(lengths.argmax())].as_py()[:30]
        raise LimitError(
            f"The text that starts {start!r} has {lengths.max():,} characters, and the limit for comparing "
            f"letter by letter is {MOST_CHARACTERS:,}. Shorten it with prefix(X, 200), or use tfidf_cosine."
        )


def choice(text: Text | None, meaning: str, options: Sequence[str]) -> str | None:
    """The one option in a column, or None if it was left out."""
    given: list[str] = [] if text is None else text.dictionary.to_pylist()
    if len(given) > 1 or not set(given) <= set(options):
        allowed = " or ".join(f'"{option}"' for option in options)
        raise InputError(f"{meaning} must be {allowed} in every row, not {', '.join(map(repr, given[:3]))}.")
    return given[0] if given else None
