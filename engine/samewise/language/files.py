"""Finding and reading rule files, and following their includes."""

import os
from collections.abc import Iterator, Mapping
from importlib import resources
from pathlib import Path

from samewise.errors import InputError, LimitError, did_you_mean
from samewise.language.parser import parse_statements
from samewise.language.source import MAX_CHARACTERS, Node, Problem, RuleError, Source

MAX_INCLUDE_DEPTH = 16
MAX_FILES = 200
_SUFFIXES = (".rules", ".psl")


def built_in_models() -> list[str]:
    return sorted(path.stem for path in _folder("models").glob("*.rules"))


def model_path(name_or_path: str | os.PathLike[str]) -> Path:
    """The file of a built-in model, or the rule file at a path."""
    name, path = os.fspath(name_or_path), Path(os.path.expanduser(name_or_path))
    if name in built_in_models():
        return _folder("models") / f"{name}.rules"
    if os.path.isfile(path):
        if path.suffix.lower() not in _SUFFIXES:
            raise InputError(f"{name} is not a model: a rule file's name ends in .rules or .psl.")
        return path
    nearby = [str(file) for file in _rule_files(path.parent)]
    suggestion = did_you_mean(name, [*built_in_models(), *nearby])
    raise InputError(
        f"There is no model or rule file {name}.{suggestion} "
        f"The built-in models are {', '.join(built_in_models())}."
    )


def read_rules(path: Path) -> str:
    """A rule file's text, to which `Weight.span` refers."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_CHARACTERS + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it with the encoding UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"{path} is longer than the {MAX_CHARACTERS:,} characters that rules may have.")
    return text


def find_include(name: str, beside: Path) -> Path:
    if Path(name).suffix.lower() not in _SUFFIXES:
        raise InputError(f"{name} is not a rule file. Give a whole name that ends in .rules or .psl.")
    folders = [beside, _folder("rules"), _folder("models")]
    for folder in folders:
        if os.path.isfile(folder / name):
            return folder / name
    suggestion = did_you_mean(name, (file.name for folder in folders for file in _rule_files(folder)))
    raise InputError(f"There is no {name} beside this file or among the built-in ones.{suggestion}")


def is_built_in(file: str) -> bool:
    return Path(file).parent in (_folder("rules"), _folder("models"))


def _folder(package: str) -> Path:
    return Path(str(resources.files(f"samewise.{package}")))


def _rule_files(folder: Path) -> Iterator[Path]:
    return folder.glob("*.rules") if os.path.isdir(folder) else iter(())


class Collector:
    """Gathers statements, with those of each included file in place of its `include`."""

    def __init__(self) -> None:
        self.problems: list[Problem] = []
        self._statements: dict[object, Node] = {}
        self._names: dict[object, set[str]] = {}
        self._open: list[str] = []
        self._characters = 0

    @property
    def statements(self) -> list[Node]:
        return list(self._statements.values())

    def add(self, source: Source) -> set[str]:
        """Returns the lower-case names that the file and its includes use, before its own renaming."""
        identity = os.path.realpath(source.file)
        reading = (identity, frozenset(source.renames.items()))
        if reading in self._names:
            return self._names[reading]
        names = self._names[reading] = set()
        self._characters += len(source.text)
        if self._characters > MAX_CHARACTERS:
            message = (
                f"The rules are longer than {MAX_CHARACTERS:,} characters in all. Move data into tables."
            )
            raise RuleError([Problem(source.place(0), message)])
        self._open.append(identity)
        for statement in parse_statements(source, self.problems):
            if statement.kind == "include":
                names |= self._include(statement)
            else:
                names.update(node.text.lower() for node in statement.walk() if node.kind == "NAME")
                self._statements.setdefault((identity, statement.start, renaming(statement)), statement)
        self._open.pop()
        return names

    def _include(self, statement: Node) -> set[str]:
        name, outer = statement.children[0], statement.source.renames
        pairs = [(pair.children[0], pair.children[2]) for pair in statement.parts("renaming")]
        try:
            renames = {**outer, **{old.text.lower(): new.predicate_name for old, new in pairs}}
            names = self.add(self._source(name, renames))
            for old, _ in pairs:
                if old.text.lower() not in names:
                    raise old.error(f"{name.text} does not use {old.text}, so there is nothing to rename.")
        except RuleError as error:
            self.problems += error.problems
            self._statements[statement] = Node("broken", statement.source, statement.start)
            return set()
        return names - {old.text.lower() for old, _ in pairs} | {new.text.lower() for _, new in pairs}

    def _source(self, name: Node, renames: Mapping[str, str]) -> Source:
        if len(self._open) > MAX_INCLUDE_DEPTH:
            raise name.error(
                f"Includes are nested more than {MAX_INCLUDE_DEPTH} deep. Include this directly."
            )
        if len(self._names) >= MAX_FILES or self._characters > MAX_CHARACTERS:
            raise name.error(f"A model may have at most {MAX_FILES} files and {MAX_CHARACTERS:,} characters.")
        file = name.unquoted
        try:
            path = find_include(file, Path(name.source.file).parent)
            text = read_rules(path)
        except (InputError, LimitError) as error:
            raise name.error(str(error)) from None
        if (identity := os.path.realpath(path)) in self._open:
            circle = [Path(file).name for file in self._open[self._open.index(identity) :]]
            raise name.error(
                f"These files include each other: {' -> '.join([*circle, path.name])}. "
                "Remove an include, or rename a file that hides a built-in one."
            )
        return Source(text, str(path), renames=renames)


def renaming(statement: Node) -> tuple[str, ...]:
    """The new names of the predicates that a statement's `include` renames in it."""
    names = (node for node in statement.walk() if node.kind == "NAME")
    renamed = (name.predicate_name for name in names if name.predicate_name.lower() != name.text.lower())
    return tuple(dict.fromkeys(renamed))
