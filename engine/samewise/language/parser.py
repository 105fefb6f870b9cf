"""Text to statements.

Weighted rules have no terminator, so a statement may seem to run on into the next one, as in
`1: P(X) = 1` followed by `Q(X) -> R(X) .` The parser therefore reads as far as it can and then backs up to
the last possible end, line ends first, after which another statement can be read.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from lark import Lark, Token, Tree, UnexpectedToken

from samewise.language.hints import DECLARERS, KEYWORDS, explain_failure
from samewise.language.source import MAX_PROBLEMS, Node, Problem, RuleError, Source

MAX_DEPTH = 50
_TOO_DEEP = f"This statement is nested more than {MAX_DEPTH} deep. Split it into simpler ones."
_MAX_READINGS = 12
"""How often the average token may be read while backing up, which keeps the time linear."""
_JOINERS = {"_AND", "_OR", "ARROW", "COMMA", "COLON", "EQUALS", "RELATION", "PLUS", "TIMES", "DIVIDED"}
_TERMS = {"NAME", "STRING"}


def parse_statements(source: Source, problems: list[Problem]) -> list[Node]:
    """The statements that parse. A declaration that does not is kept as a `broken` node, by name."""
    reader = _Reader(source)
    statements = []
    start = 0
    while start < len(reader.tokens) and len(problems) <= MAX_PROBLEMS:
        end = None
        try:
            end = reader.end_of(start)
            if end is None:
                raise RuleError([reader.failure(start)])
            statements.append(reader.statement(start, end))
        except RuleError as error:
            problems += error.problems
            statements += reader.broken(start)
            if reader.exhausted:
                break
        start = end or reader.resumption(start)
    return statements


@cache
def _grammar() -> Lark:
    return Lark.open("grammar.lark", __file__, parser="lalr", lexer="basic", start=["statement", "stray"])


def _new_parser() -> Any:
    """A lark InteractiveParser, whose methods have no types."""
    return _grammar().parse_interactive(start="statement")


@dataclass(frozen=True)
class _Scan:
    """How far a statement can be read, the ends to try in order, and what could have come next."""

    stop: int
    ends: list[int]
    expected: frozenset[str]


class _Reader:
    """Positions are indexes into `tokens`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens = list(_grammar().lex(source.text))
        if source.plain:
            self.tokens = _bracket_comparisons(self.tokens)
        self._coefficient_ends = _coefficient_ends(self.tokens)
        self._readings_left = _MAX_READINGS * len(self.tokens) + 10_000
        self._scans: dict[int, _Scan] = {}
        self._trees: dict[tuple[int, int], Tree[Token] | None] = {}

    @property
    def exhausted(self) -> bool:
        return self._readings_left < 0

    def end_of(self, start: int) -> int | None:
        scan = self._scan(start)
        for end in scan.ends:
            if self._can_start(end) and self._tree(start, end):
                return end
        # The mistake is in the next statement if reading that one gets at least as far.
        for end in filter(self._starts_line, scan.ends):
            if self._scan(end).stop >= max(scan.stop, end + 1) and self._tree(start, end):
                return end
        return None

    def statement(self, start: int, end: int) -> Node:
        tree = self._tree(start, end)
        assert tree is not None
        first, last = self.tokens[start].start_pos or 0, self.tokens[end - 1].end_pos
        parts = tuple(self._node(child, first, 1) for child in tree.children)
        return Node(str(tree.data), self.source, first, self.source.text[first:last], parts)

    def failure(self, start: int) -> Problem:
        scan = self._scan(start)
        read, rest = self.tokens[start : scan.stop], self.tokens[scan.stop : scan.stop + 2]
        if sum((token == "(") - (token == ")") for token in read) > MAX_DEPTH:
            return Problem(self.source.place(read[0].start_pos or 0), _TOO_DEEP)
        return explain_failure(self.source, read, rest, scan.expected)

    def broken(self, start: int) -> list[Node]:
        words = [str(token) for token in self.tokens[start : start + 3] if token != "optional"]
        if len(words) > 1 and words[0].lower() in (*DECLARERS, "include"):
            name = "" if words[0].lower() == "include" else words[1]
            return [Node("broken", self.source, self.tokens[start].start_pos or 0, name)]
        return []

    def resumption(self, start: int) -> int:
        """The first line, from the mistake on, that does not look like the rest of the same statement."""
        for at in range(max(self._scan(start).stop, start + 1), len(self.tokens)):
            token, before = self.tokens[at], self.tokens[at - 1]
            indented = (token.column or 0) > (self.tokens[start].column or 0)
            if self._starts_line(at) and not indented and not {token.type, before.type} & _JOINERS:
                return at
        return len(self.tokens)

    def _starts_line(self, at: int) -> bool:
        return at == len(self.tokens) or self.tokens[at].line != self.tokens[at - 1].end_line

    def _touches_bracket(self, at: int) -> bool:
        """Whether a name has an opening bracket straight after it."""
        return self.tokens[at].type == "NAME" and self.source.text.startswith("(", self.tokens[at].end_pos)

    def _can_start(self, start: int) -> bool:
        return start == len(self.tokens) or any(self._tree(start, end) for end in self._scan(start).ends)

    def _scan(self, start: int) -> _Scan:
        if start not in self._scans:
            parser = _new_parser()
            ends, at, depth = [], start, 0
            try:
                while at < len(self.tokens) and depth <= MAX_DEPTH:
                    self._feed(parser, at)
                    depth += (self.tokens[at] == "(") - (self.tokens[at] == ")")
                    at += 1
                    if depth == 0 and "$END" in parser.choices() and not self._touches_bracket(at - 1):
                        ends.append(at)
            except UnexpectedToken:
                pass
            ends.sort(key=lambda end: (self._starts_line(end), end), reverse=True)
            self._scans[start] = _Scan(at, ends, frozenset(parser.choices()))
        return self._scans[start]

    def _tree(self, start: int, end: int) -> Tree[Token] | None:
        if (start, end) not in self._trees:
            parser = _new_parser()
            for at in range(start, end):
                self._feed(parser, at)
            try:
                self._trees[start, end] = parser.feed_eof()
            except UnexpectedToken:
                self._trees[start, end] = None
        return self._trees[start, end]

    def _feed(self, parser: Any, at: int) -> None:
        """Read one token, as a keyword if it can be one, and after the `*` that `2 P(X)` leaves out."""
        token, choices = self.tokens[at], parser.choices()
        self._readings_left -= 1
        if self.exhausted:
            message = "It is not clear where the statements here end. Start each one on a new line."
            raise RuleError([Problem(self.source.place(token.start_pos or 0), message)])
        opens_atom = token.type == "NAME" and self.tokens[at + 1 : at + 2] == ["("]
        surely_atom = "NAME" in choices and self._touches_bracket(at)
        if KEYWORDS.get(token) in choices and not self.source.plain and not surely_atom:
            token = token.update(KEYWORDS[token])
        elif at - 1 in self._coefficient_ends and "TIMES" in choices and (opens_atom or token == "("):
            parser.feed_token(token.update("TIMES", "*"))
        parser.feed_token(token)

    def _node(self, tree: Tree[Token] | Token, start: int, depth: int) -> Node:
        if isinstance(tree, Token):
            return Node(tree.type, self.source, tree.start_pos or 0, tree.value)
        if depth > MAX_DEPTH:
            raise RuleError([Problem(self.source.place(start), _TOO_DEEP)])
        children = tuple(self._node(child, start, depth + 1) for child in tree.children)
        parts = tuple(child for child in children if child.kind != "LPAR")
        return Node(str(tree.data), self.source, children[0].start, children=parts)


def _coefficient_ends(tokens: list[Token]) -> set[int]:
    """Numbers, cardinalities, and closing brackets other than those of an atom or a rule's name."""
    ends, opened_after = set(), []
    for at, token in enumerate(tokens):
        if token in ("(", "["):
            opened_after.append(tokens[at - 1].type if at else "")
        elif token in (")", "]") and opened_after:
            before = opened_after.pop()
            if before == "EXTREME" or (token == ")" and before != "NAME"):
                ends.add(at)
        elif token.type in ("NUMBER", "CARDINALITY"):
            ends.add(at)
    return ends


def _bracket_comparisons(tokens: list[Token]) -> list[Token]:
    """PSL compares only single terms, so it reads `W(A, B) + A != B` as `W(A, B) + (A != B)`."""
    result: list[Token] = []
    for at, token in enumerate(tokens):
        result.append(token)
        if len(result) < 3 or tokens[at + 1 : at + 2] == ["("]:
            continue
        left, operator, right = result[-3:]
        if {left.type, right.type} <= _TERMS and operator.type in ("RELATION", "MINUS"):
            opening, closing = left.update("LPAR", "("), right.update("RPAR", ")")
            result[-3:] = [opening, left, operator, right, closing]
    return result
