"""The failures that are the user's to fix. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable


class SamewiseError(Exception):
    """A run cannot go on; the message names the cause."""


class InputError(SamewiseError):
    """A file, table or option is not what the job needs."""


class LimitError(SamewiseError):
    """The job is past a stated limit."""


class ConflictError(SamewiseError):
    """The hard rules and answers cannot all hold."""


class SolverError(SamewiseError):
    """A solver stopped short of a certified optimum."""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, or nothing if no known word is close."""
    spellings = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(word.casefold(), spellings, n=1)
    return f" Did you mean {spellings[close[0]]}?" if close else ""
