"""What can be compared: models, which are run, and clusters that some tool has made already."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass

from samewise.errors import InputError
from samewise.language.syntax import Atom, PredicateName, Program, Table, Wildcard
from samewise.scoring.baselines import BASELINES
from samewise.tables import Source
from samewise.tables.sources import FORMATS, path_of, split_name

Contenders = Source | list[Source] | tuple[Source, ...] | Mapping[str, Source]
MOST_CONTENDERS = 8


def named(contenders: Contenders) -> dict[str, Source]:
    """Each contender under its own name: the one given, as in `NAME=PATH`, or else its file's."""
    if isinstance(contenders, Mapping):
        given = list(contenders.items())
    else:
        listed = contenders if isinstance(contenders, list | tuple) else [contenders]
        given = [_name(source) for source in listed]
    if not 1 <= len(given) <= MOST_CONTENDERS:
        raise InputError(f"Compare from 1 to {MOST_CONTENDERS} models or cluster files, not {len(given)}.")
    result: dict[str, Source] = {}
    for name, source in given:
        unique, copy = name, 1
        while unique in result or unique in BASELINES:
            copy += 1
            unique = f"{name} ({copy})"
        result[unique] = source
    return result


def _name(source: Source) -> tuple[str, Source]:
    path = path_of(source)
    if path is None:
        return "clusters", source
    if isinstance(source, str) and "=" in source and not path.exists():
        name, _, file = source.partition("=")
        return name, file
    path = path.absolute()
    return path.parent.name if path.stem == "clusters" else path.name if path.is_dir() else path.stem, source


def finished_clusters(source: Source) -> tuple[Source, float | None] | None:
    """The clusters and their run time, if known, unless the source is a model."""
    path = path_of(source)
    if path and (path / "clusters.csv").is_file():
        run = path / "run.json"
        seconds = sum(json.loads(run.read_text())["seconds"].values()) if run.is_file() else None
        return path / "clusters.csv", seconds
    return (source, None) if path is None or split_name(path)[1] in FORMATS else None


def is_collective(program: Program) -> bool:
    """Whether the events bear on a weighted rule or a merge. A hard rule about them is not enough."""
    pending: list[object] = [*program.merges, *(rule for rule in program.rules if rule.weight)]
    followed = set()
    while pending:
        for part in _parts(pending.pop()):
            if isinstance(part, Atom) and isinstance(table := program.predicates[part.predicate], Table):
                arguments = dict(zip(table.columns, part.arguments, strict=True))
                if not isinstance(arguments.get("event_id", Wildcard()), Wildcard):
                    return True
            name = part.predicate if isinstance(part, Atom) else part.name
            if name not in followed:
                followed.add(name)
                pending.append(program.predicates[name])
    return False


def _parts(node: object) -> Iterator[Atom | PredicateName]:
    """Every mention of a predicate within a piece of syntax."""
    if isinstance(node, Atom | PredicateName):
        yield node
    elif is_dataclass(node):
        yield from _parts(tuple(getattr(node, field.name) for field in fields(node)))
    elif isinstance(node, tuple):
        for item in node:
            yield from _parts(item)
