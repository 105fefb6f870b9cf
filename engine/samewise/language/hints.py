"""What to say when a statement does not parse."""

import itertools
from collections.abc import Sequence

from lark import Token

from samewise.errors import did_you_mean
from samewise.language.source import Problem, Source

DECLARERS = ("define", "entity", "table", "unknown")
_OPENERS = (*DECLARERS, "include", "merge", "optional", "set")
KEYWORDS = {
    word: word.upper() if word in ("entity", "in", "optional", "unknown") else f"_{word.upper()}"
    for word in (*_OPENERS, "in", "on", "over", "value", "with")
}
"""Each keyword's name in the grammar."""

_FORMS = {
    "define": "define Name(R, N) := references(ref_id: R, name: N)",
    "entity": "entity Same over Candidate",
    "include": 'include "transitivity.rules"',
    "merge": "merge Email(R1, E) & Email(R2, E) -> Same(R1, R2)",
    "optional": "optional table events(event_id, title?)",
    "set": "set passes = 3",
    "table": 'table references(ref_id, name, "Site name", organization?)',
    "unknown": "unknown In over Option",
}
_MISSPELT = {
    **dict.fromkeys(("and", "AND", "∧"), 'Write & for "and".'),
    **dict.fromkeys(("or", "OR", "∨"), 'Write | for "or".'),
    **dict.fromkeys(("not", "NOT", "¬"), 'Write ! for "not".'),
    **dict.fromkeys(("=>", "→", "⇒"), 'Write -> for "implies".'),
    **dict.fromkeys("‘’“”„«»`", "Use straight quotes, ' or \"."),
    **dict.fromkeys("–—−", "Use a plain minus sign, -."),
    **dict.fromkeys(("<>", "≠"), 'Write != for "differs".'),
    **dict.fromkeys(("=<", "≤"), 'Write <= for "at most".'),
    "≥": 'Write >= for "at least".',
    "**": "Write power(X, Y) for a power, or end the rule with ^2 to square its penalty.",
    ":-": "Write := in a definition, or <- in a rule.",
    "--": "Start a comment with # or //.",
    ";": "Statements need no semicolon. Remove it.",
}


def explain_failure(
    source: Source, read: Sequence[Token], rest: Sequence[Token], expected: frozenset[str]
) -> Problem:
    """`read` is the part of the statement that parsed, and `rest` starts with the token that did not."""
    if found := _misspelling(source, read, rest):
        token, message = found
        return Problem(source.place(token.start_pos or 0), message)
    if read and (not rest or rest[0].line != read[-1].end_line) and not _continues(rest):
        return Problem(source.place(read[-1].end_pos or 0), _unfinished(read, expected))
    return Problem(source.place(rest[0].start_pos or 0), _unexpected(read, rest[0], expected))


def _continues(rest: Sequence[Token]) -> bool:
    return bool(rest) and rest[0].type not in ("NAME", "NUMBER", "NOT", "LSQB", "LPAR")


def _misspelling(source: Source, read: Sequence[Token], rest: Sequence[Token]) -> tuple[Token, str] | None:
    """A token near the failure that is a known slip for something else."""
    if len(read) == 1 and rest and read[0].type == "NAME" and rest[0].type in ("NAME", "STRING"):
        word = read[0]
        if source.plain and word in _OPENERS:
            return word, f"{word} is not PSL. It belongs in a .rules model, which samewise resolve runs."
        if word not in _OPENERS and (suggestion := did_you_mean(word, _OPENERS)):
            return word, f"{word} does not start a statement.{suggestion}"
    near = [*read[-1:], *rest[:1]]
    for first, second in itertools.pairwise([*read[-1:], *rest]):
        if advice := _MISSPELT.get(first + second):
            return first, advice
    for token in near:
        if token in _MISSPELT:
            return token, _MISSPELT[token]
    if not rest or rest[0].type not in ("STRAY", "UNCLOSED"):
        return None
    token = rest[0]
    if token.type == "UNCLOSED":
        return token, "This comment is never closed. End it with */."
    if token[0] in "'\"":
        return token, f"This text is not closed on its line. End it with {token[0]}."
    if token.isalpha():
        return token, f"Names use only A to Z, digits and _. Put a text or a header with {token} in quotes."
    return token, f"{token.value!r} has no meaning here. Remove it, or put it in quotes."


def _unclosed(read: Sequence[Token]) -> str:
    """The bracket that would close the innermost open one, or nothing."""
    closers = [""]
    for token in read:
        if token in ("(", "[", "{"):
            closers.append(")]}"["([{".index(token)])
        elif token == closers[-1]:
            closers.pop()
    return closers[-1]


def _form(read: Sequence[Token]) -> str:
    is_addition = read and read[0] in _FORMS and read[1:2] != ["("]
    return f" The form is: {_FORMS[read[0]]}" if is_addition else ""


def _unfinished(read: Sequence[Token], expected: frozenset[str]) -> str:
    if closer := _unclosed(read):
        return f"A bracket is still open. Close it with {closer}."
    if "DOT" in expected and not _form(read):
        return "This rule has no weight. Start it with one, such as 1.0:, or make it hard with a final dot."
    return f"The statement stops short after {read[-1]}.{_form(read)}"


def _unexpected(read: Sequence[Token], token: Token, expected: frozenset[str]) -> str:
    if not read:
        return f"A statement cannot start with {token}."
    closer, form = _unclosed(read), _form(read)
    if token == "." and not closer:
        if form:
            return "Only hard rules end in a dot. Remove it."
        if "$END" in expected:
            return "A weighted rule has no final dot. Remove it, or remove the weight to make the rule hard."
    if token.type == "POWER" and not closer and not form:
        if read[-1] == "}":
            return f"The power goes before the filters. Move {token} there."
        if read[-1] == "." or "DOT" in expected:
            return f"Only a weighted rule has a power. Remove {token}, or start with a weight, such as 1.0:."
    if token == "{" and "DOT" in expected:
        return "A hard rule's dot goes before its filters. Add one here."
    if token in (",", ":") and [part.type for part in read] in (["NUMBER"], ["NUMBER", "DOT"]):
        return "Write a weight with a decimal point between digits, as in 0.5 or 5.0."
    if read[0] == "[" and "]" not in read:
        return "A rule's name holds letters, digits, spaces and hyphens. End it with ]."
    if token.type == "POWER":
        return _MISSPELT["**"]
    if token in (")", "]", "}") and not closer:
        return f"This {token} closes no bracket. Remove it."
    if token.type == "ARROW" and not closer and any(earlier.type == "ARROW" for earlier in read):
        return "A rule has only one arrow. Join its conditions with &."
    if "_AND" in expected and not closer and (token == "," or token.type in ("NAME", "NOT")):
        return "Join conditions with &."
    advice = f" Is a comma or {closer} missing?" if closer and "NAME" not in expected else ""
    return f"{token} cannot follow {read[-1]}.{advice}{form}"
