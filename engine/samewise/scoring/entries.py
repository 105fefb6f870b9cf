"""What can be compared: models, which are run, and clusters that some tool has made already."""

import json
from collections.abc import Mapping
from pathlib import Path

from samewise.errors import InputError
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
        return path / "clusters.csv", _seconds(path / "run.json")
    return (source, None) if path is None or split_name(path)[1] in FORMATS else None


def _seconds(run: Path) -> float | None:
    """Another tool's folder may hold no run.json, or one of its own."""
    try:
        return float(sum(json.loads(run.read_bytes())["seconds"].values()))
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return None
