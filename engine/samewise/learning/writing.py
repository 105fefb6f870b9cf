"""A model's own text with new weights, as one file that needs no other."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from samewise.language.files import find_include, read_rules, renaming
from samewise.language.parser import parse_statements
from samewise.language.source import Node, Source
from samewise.language.syntax import Rule

Edit = tuple[int, int, str]
"""The offsets of some text, and what replaces it."""

_MARK = re.compile(r"[ \t]*(// learned, was [-+.e\d]+|/\* learned, was [-+.e\d]+ \*/)")
_NO_CODE = re.compile(r"[ \t]*((//|#).*)?$", re.MULTILINE)


def flattened(path: Path) -> str:
    """A checked model's text, with each included file in place of its `include`, and no `set estimate`."""
    return _flattened(path, {}, set(), set())


def _flattened(path: Path, renames: Mapping[str, str], read: set[object], kept: set[object]) -> str:
    identity = os.path.realpath(path)
    if (reading := (identity, frozenset(renames.items()))) in read:
        return ""
    read.add(reading)
    source, edits = Source(read_rules(path), str(path), renames=renames), []
    for statement in parse_statements(source, []):
        span, key = _span(statement), (identity, statement.start, renaming(statement))
        if statement.kind == "include":
            name = statement.children[0].unquoted
            pairs = {
                p.children[0].text.lower(): p.children[2].predicate_name for p in statement.parts("renaming")
            }
            text = _flattened(find_include(name, path.parent), {**renames, **pairs}, read, kept).strip()
            title = " ".join(name.split())
            edits.append((*span, f"// ---- {title}\n{text}\n// ---- end of {title}\n" if text else ""))
        elif key in kept or (statement.kind == "set" and statement.children[0].text == "estimate"):
            edits.append((*span, ""))
        else:
            kept.add(key)
            edits += _renamings(statement, "".join(f" {name}" for name in renaming(statement)))
    return re.sub(r"\n{3,}", "\n\n", _edited(source.text, edits))


def _renamings(node: Node, suffix: str) -> Iterator[Edit]:
    if node.kind == "label":
        end = _span(node.children[-1])[1]
        yield end, end, suffix
    elif node.kind == "NAME":
        yield *_span(node), node.predicate_name
    elif node.kind not in ("column", "set"):
        for child in node.children[node.kind == "named" :]:
            yield from _renamings(child, suffix)


def with_weights(source: Source, rules: Iterator[tuple[Rule, float | None]]) -> str:
    """`rules` has one entry for each of the source's rules: the rule as checked, and any learned weight."""
    text, edits = source.text, []
    for statement in parse_statements(source, []):
        if statement.kind not in ("weighted", "hard"):
            continue
        rule, weight = next(rules)
        if rule.weight is None or weight is None:
            continue
        (start, stop), end = rule.weight.span, _span(statement)[1]
        if start < stop:
            edits.append((start, stop, f"{weight:g}"))
        else:
            colon = text.index(":", max(_span(node)[1] for node in statement.parts("weight")[0].walk()))
            edits += [(start, start, f"{weight:g} * ("), (colon, colon, ")")]
        after = old.end() if (old := _MARK.match(text, end)) else end
        mark = f"learned, was {rule.weight.scale:g}"
        edits.append((end, after, f"  // {mark}" if _NO_CODE.match(text, after) else f" /* {mark} */"))
    return _edited(text, edits)


def _span(node: Node) -> tuple[int, int]:
    return node.start, node.start + len(node.text)


def _edited(text: str, edits: list[Edit]) -> str:
    pieces, done = [], 0
    for start, stop, replacement in sorted(edits):
        pieces += [text[done:start], replacement]
        done = stop
    return "".join([*pieces, text[done:]])
