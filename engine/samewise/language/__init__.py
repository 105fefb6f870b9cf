"""Rule text to a checked program: parse each file, follow its includes, then check names and variables."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from samewise.language.files import Collector, built_in_models, find_include, model_path, read_rules
from samewise.language.printer import rule_text
from samewise.language.program import check_program
from samewise.language.quirks import note_quirks
from samewise.language.signatures import ARITHMETIC, STATE, Signature
from samewise.language.source import Problem, RuleError, Source
from samewise.language.syntax import Listed, Program
from samewise.language.vocabulary import Vocabulary

__all__ = [
    "RuleError",
    "built_in_models",
    "load_model",
    "model_path",
    "parse_model",
    "parse_psl",
    "read_rules",
    "rule_text",
]


def load_model(
    name_or_path: str | os.PathLike[str],
    signatures: Mapping[str, Signature],
    includes: Iterable[str | os.PathLike[str]] = (),
) -> Program:
    """A built-in model or a rule file, followed by `includes`, as if it included them at its end."""
    model = model_path(name_or_path)
    paths = [model, *(find_include(os.fspath(name), model.parent) for name in includes)]
    return _model([Source(read_rules(path), str(path)) for path in paths], signatures)


def parse_model(text: str, file: str, signatures: Mapping[str, Signature]) -> Program:
    """The model that `text` holds. `file` names it in messages, and includes are sought beside it."""
    return _model([Source(text, file)], signatures)


def parse_psl(text: str | Sequence[str | Path], file: str, predicates: Sequence[Listed]) -> Program:
    """A plain PSL program: the text of `file`, or the rule strings and rule files that `file` lists."""
    if isinstance(text, str):
        sources = [Source(text, file, plain=True)]
    else:
        sources = [
            Source(read_rules(part), str(part), plain=True)
            if isinstance(part, Path)
            else Source(part, f"{file} (rule {number})", plain=True)
            for number, part in enumerate(text, 1)
        ]
    vocabulary = Vocabulary({})
    for predicate in predicates:
        vocabulary.spellings[predicate.name.lower()] = predicate.name
        vocabulary.checked[predicate.name.lower()] = predicate
    collector = _collect(sources or [Source("", file)])
    program = check_program(collector.statements, vocabulary, collector.problems)
    note_quirks(collector.statements, program.rules, vocabulary)
    return program


def _model(sources: Sequence[Source], signatures: Mapping[str, Signature]) -> Program:
    collector = _collect(sources)
    vocabulary = Vocabulary({**signatures, **ARITHMETIC, **STATE})
    return check_program(collector.statements, vocabulary, collector.problems)


def _collect(sources: Sequence[Source]) -> Collector:
    collector = Collector()
    for source in sources:
        collector.add(source)
    if not collector.statements and not collector.problems:
        raise RuleError([Problem(sources[0].place(0), "There are no rules here. Write at least one.")])
    return collector
