"""The functions and relations that rules can call, and where each one lives.

A TEXT argument is an Arrow dictionary array with no nulls, a NUMBER a float array, a SETTING a float, and a
PREDICATE a tuple of the columns read. A function returns one value a row, with null, empty text or NaN for no
evidence. A relation is given its PREDICATE and SETTING arguments, and returns its other parameters' columns.
"""

import importlib
import re
from collections.abc import Callable, Mapping
from typing import Any, cast

from samewise.errors import InputError
from samewise.language.signatures import ARITHMETIC, STATE, Kind, Signature

TEXT, TEXTS, NUMBER, SETTING, PREDICATE = Kind.TEXT, Kind.TEXTS, Kind.NUMBER, Kind.SETTING, Kind.PREDICATE

_TO_TEXT = Signature((TEXT,), TEXT)
_TO_NUMBER = Signature((TEXT,), NUMBER)
_COMPARISON = Signature((TEXT, TEXT), NUMBER)

_MODULES: dict[str, dict[str, Signature]] = {
    "text": {
        **dict.fromkeys(("fold", "lower", "digits", "sorted_tokens"), _TO_TEXT),
        **dict.fromkeys(("prefix", "suffix"), Signature((TEXT, SETTING), TEXT)),
        "length": _TO_NUMBER,
        "concat": Signature((TEXT,) * 8, TEXT, optional=6),
        "replace": Signature((TEXT, TEXT, TEXT), TEXT),
        "extract": Signature((TEXT, TEXT), TEXT),
        "tokens": Signature((TEXT,), TEXTS),
        "qgrams": Signature((TEXT, SETTING), TEXTS),
        "split": Signature((TEXT, TEXT), TEXTS),
    },
    "phonetic": dict.fromkeys(("soundex", "metaphone", "nysiis"), _TO_TEXT),
    "similarity": dict.fromkeys(("jaro_winkler", "levenshtein", "edit_similarity"), _COMPARISON),
    "overlap": {
        **dict.fromkeys(("jaccard", "containment"), _COMPARISON),
        "tfidf_cosine": Signature((PREDICATE, TEXT, TEXT), NUMBER),
    },
    "numbers": {
        "number": Signature((TEXT, TEXT), NUMBER, optional=1),
        "relative_difference": Signature((NUMBER, NUMBER), NUMBER),
    },
    "dates": {
        "date": Signature((TEXT, TEXT), TEXT, optional=1),
        "year": _TO_NUMBER,
        "days_apart": _COMPARISON,
    },
    "places": {
        "km": Signature((NUMBER,) * 4, NUMBER),
        "nearby": Signature((PREDICATE, TEXT, TEXT, NUMBER, SETTING), None, reads=(TEXT, NUMBER, NUMBER)),
    },
    "names": dict.fromkeys(
        ("natural_name", "given", "middle", "surname", "initials", "generation"), _TO_TEXT
    ),
    "name_levels": {"name_level": Signature((TEXT, TEXT), TEXT), "name_similarity": _COMPARISON},
    "name_words": {"formal_names": Signature((TEXT,), TEXTS)},
    "name_keys": {"name_keys": Signature((TEXT,), TEXTS)},
    "name_blocking": {"similar_names": Signature((PREDICATE, TEXT, TEXT, SETTING), None, optional=1)},
    "frequencies": dict.fromkeys(("frequency", "ambiguity"), Signature((PREDICATE, TEXT, NUMBER), None)),
    "neighbours": {
        "close": Signature((PREDICATE, TEXT, TEXT, SETTING, SETTING), None, optional=1),
        "sorted_neighbours": Signature((PREDICATE, TEXT, TEXT, SETTING), None, reads=(TEXT, TEXT)),
    },
    "company": {
        "company_size": Signature((PREDICATE, TEXT, NUMBER), None, reads=(TEXT, TEXT)),
        "shared_company": Signature((PREDICATE,) * 2 + (TEXT,) * 3, None, reads=(TEXT, TEXT)),
        "matching_company": Signature((PREDICATE,) * 2 + (TEXT,) * 4, None, reads=(TEXT, TEXT)),
        "circle_overlap": Signature((PREDICATE,) * 3 + (TEXT,) * 2 + (NUMBER,) * 3, None, reads=(TEXT, TEXT)),
    },
    "metablocking": {
        "shared_keys": Signature((PREDICATE, TEXT, TEXT, NUMBER, SETTING), None, reads=(TEXT, TEXT)),
    },
}
_HOMES = {name: module for module, signatures in _MODULES.items() for name in signatures}
_signatures = {name: _MODULES[module][name] for name, module in _HOMES.items()}
_registered: dict[str, Callable[..., Any]] = {}

SIGNATURES: Mapping[str, Signature] = _signatures
ON_CODES = frozenset(_MODULES["company"])
"""The relations that only tell texts apart. They read and give whole numbers in their place, in any order."""
SHARED = frozenset({"close", "similar_names", *ON_CODES})
"""The relations that take a keyword `share`, a `shares.Share`, and then work out only that part."""
ROW_BY_ROW = frozenset(name for name, module in _HOMES.items() if module not in ("numbers", "dates"))
"""The functions whose result for a row does not depend on the other rows, so that these can be split."""


def implementation(name: str) -> Callable[..., Any]:
    if name in _registered:
        return _registered[name]
    module = importlib.import_module(f"samewise.evidence.{_HOMES[name]}")
    return cast(Callable[..., Any], getattr(module, name))


def register_similarity(name: str, function: Callable[[Any, Any], Any], *, vectorised: bool = False) -> None:
    """Let rules call `function` as `name(A, B)`. Registering a name again replaces its function.

    It takes two strings and returns a number from 0 to 1, or None for no evidence. If `vectorised`, it takes
    two lists of strings and returns as many numbers.
    """
    from samewise.evidence.registered import Similarity

    if not isinstance(name, str) or not re.fullmatch("[a-z][a-z0-9_]*", name):
        raise InputError(f"{name!r} cannot name a similarity: use small letters, digits and underscores.")
    if name in _HOMES or name in ARITHMETIC or name in STATE:
        raise InputError(f"{name} is built in. Give your similarity another name.")
    if not callable(function):
        raise InputError(f"The similarity {name} must be a function of two strings, not {function!r}.")
    _registered[name] = Similarity(name, function, vectorised)
    _signatures[name] = _COMPARISON
