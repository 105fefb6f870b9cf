"""PSL's runtime configs and legacy `.data` files, read into one description of a job."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from samewise.errors import InputError, did_you_mean
from samewise.psl.options import check_options, is_on
from samewise.tables.sheets import text_lines

COLUMN_TYPES = {
    "UniqueStringID": "VARCHAR",
    "String": "VARCHAR",
    "UniqueIntID": "BIGINT",
    "Integer": "BIGINT",
    "Long": "BIGINT",
    "Double": "DOUBLE",
}
PARTITIONS = ("observations", "targets", "truth")
PHASES = ("learn", "validation", "infer")
_JAVA_KEYS = ("function", "type", "options", "implementation", "modeltype", "config")

Entry = Path | tuple[str, ...]
"""A data file, or one row written in the config."""


@dataclass(frozen=True)
class Evaluation:
    evaluator: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class Declaration:
    """A predicate, with the data that one phase reads."""

    name: str
    columns: tuple[str, ...]
    """Each argument's DuckDB type."""
    open: bool
    entries: Mapping[str, Sequence[Entry]]
    """By partition."""
    evaluations: tuple[Evaluation, ...] = ()


@dataclass(frozen=True)
class Phase:
    """All that learning, validation or inference reads."""

    origin: str
    rules: tuple[str | Path, ...]
    """Rules written in the config, and rule files."""
    predicates: tuple[Declaration, ...]
    options: Mapping[str, Any]

    def files(self) -> list[Path]:
        entries = (e for predicate in self.predicates for part in predicate.entries.values() for e in part)
        return [Path(self.origin), *(part for part in (*self.rules, *entries) if isinstance(part, Path))]


def read_legacy(model: Path, data: Path, options: Mapping[str, Any]) -> Phase:
    """A rule file and its `.data` file. `options` are those of the command line."""
    spec = _mapping(_parse(data), str(data), ("predicates", *PARTITIONS))
    predicates: dict[str, dict[str, Any]] = {}
    for key, traits in _mapping(spec.get("predicates"), f"{data}: predicates").items():
        predicates[key] = _legacy_traits(traits, f"{data}: {key}")
    keys = {key.partition("/")[0].strip().upper(): key for key in predicates}
    for partition in PARTITIONS:
        for name, paths in _mapping(spec.get(partition), f"{data}: {partition}").items():
            if name.upper() not in keys:
                raise InputError(
                    f"{data}: {name} has {partition} but is not declared.{did_you_mean(name, keys)}"
                )
            predicates[keys[name.upper()]].setdefault(partition, []).extend(_list(paths))
    check_options(options, "The command line")
    return Phase(str(data), (model,), _declarations(predicates, data, "infer", options), options)


def _legacy_traits(traits: Any, where: str) -> dict[str, Any]:
    """The predicate as a runtime config would declare it."""
    words = [trait.lower() for trait in _list(traits) if isinstance(trait, str)]
    if sorted(set(words) - {"block"}) not in (["open"], ["closed"]):
        raise InputError(f"{where} must be either open or closed, but is {', '.join(words) or 'neither'}.")
    declared: dict[str, Any] = {"force-open": "open" in words}
    for trait in _list(traits):
        if not isinstance(trait, str):
            declared |= _mapping(trait, where, ("types", *_JAVA_KEYS))
    return declared


def read_config(path: Path, options: Mapping[str, Any]) -> dict[str, Phase]:
    """The phases that a runtime config runs, by name. `options` override its own."""
    spec = _mapping(_parse(path), str(path), ("rules", "predicates", "options", *PHASES))
    predicates = _mapping(spec.get("predicates"), f"{path}: predicates")
    common = _mapping(spec.get("options"), f"{path}: options")
    own = {name: _mapping(spec.get(name), f"{path}: {name}", ("rules", "options")) for name in PHASES}
    runs = {name: any(own[name].values()) or _has_data(predicates, name) for name in PHASES}
    phases = {}
    for name, switch in zip(
        PHASES, ("runtime.learn", "runtime.validation", "runtime.inference"), strict=True
    ):
        settings = {**common, **_mapping(own[name].get("options"), f"{path}: {name}.options"), **options}
        if name == "infer" and "learn" not in phases:
            runs[name] = True
        if is_on(settings.get(switch, runs[name])):
            check_options(settings, str(path))
            rules = (*_rules(spec, path, "rules"), *_rules(own[name], path, f"{name}.rules"))
            phases[name] = Phase(str(path), rules, _declarations(predicates, path, name, settings), settings)
    return phases


def _has_data(predicates: Mapping[str, Any], phase: str) -> bool:
    parts = (spec.get(part) for spec in predicates.values() if isinstance(spec, dict) for part in PARTITIONS)
    return any(isinstance(part, dict) and part.get(phase) for part in parts)


def _rules(holder: Mapping[str, Any], config: Path, key: str) -> list[str | Path]:
    rules = holder.get("rules") or []
    if isinstance(rules, str):
        return [config.parent / rules]
    if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
        raise InputError(f"{config}: {key} must be a path or a list of rules, each in quotes.")
    return rules


def _declarations(
    predicates: Mapping[str, Any], config: Path, phase: str, options: Mapping[str, Any]
) -> tuple[Declaration, ...]:
    default = "UniqueIntID" if is_on(options.get("runtime.db.intids", False)) else "UniqueStringID"
    declarations: dict[str, Declaration] = {}
    for key, traits in predicates.items():
        where = f"{config}: {key}"
        spec = _mapping(
            traits, where, ("name", "arity", "types", "force-open", "evaluations", *PARTITIONS, *_JAVA_KEYS)
        )
        for trait in _JAVA_KEYS:
            if spec.get(trait) and (trait, spec[trait]) != ("type", "StandardPredicate"):
                raise InputError(
                    f"{where}: `{trait}` is not supported. List the predicate's values in a file."
                )
        name, _, arity = (part.strip() for part in key.partition("/"))
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise InputError(
                f"{where}: a predicate's name has only letters, digits and _, and no digit first."
            )
        if name.upper() in declarations:
            raise InputError(f"{where}: the predicate {name} is declared twice.")
        entries = {part: _entries(spec.get(part), config, phase, f"{where}: {part}") for part in PARTITIONS}
        declarations[name.upper()] = Declaration(
            name,
            _columns(arity, spec, default, where),
            is_on(spec.get("force-open", False)) or bool(entries["targets"]),
            entries,
            tuple(_evaluation(entry, options, where) for entry in _list(spec.get("evaluations"))),
        )
    if not declarations:
        raise InputError(f"{config} declares no predicates.")
    return tuple(declarations.values())


def _columns(suffix: str, spec: Mapping[str, Any], default: str, where: str) -> tuple[str, ...]:
    types = [str(kind) for kind in _list(spec.get("types"))]
    arities = {str(arity) for arity in (suffix, spec.get("arity"), len(types)) if arity}
    arity = arities.pop() if len(arities) == 1 else ""
    if not (arity.isdecimal() and 0 < int(arity) <= 1000):
        raise InputError(f"{where} needs one arity from 1 to 1000, as in Name/2, that agrees with its types.")
    for kind in types:
        if kind not in COLUMN_TYPES:
            raise InputError(f"{where}: there is no type {kind}. The types are {', '.join(COLUMN_TYPES)}.")
    return tuple(COLUMN_TYPES[kind] for kind in types or [default] * int(arity))


def _entries(listed: Any, config: Path, phase: str, where: str) -> list[Entry]:
    if isinstance(listed, dict):
        splits = _mapping(listed, where, ("all", *PHASES))
        listed = [*_list(splits.get("all")), *_list(splits.get(phase))]
    entries: list[Entry] = []
    for entry in _list(listed):
        if isinstance(entry, str):
            entries.append(config.parent / entry.replace("\\", "/"))
        elif isinstance(entry, list) and all(isinstance(cell, str) for cell in entry):
            entries.append(tuple(entry))
        else:
            raise InputError(f"{where}: {entry!r} is neither a path nor a row.")
    return entries


def _evaluation(entry: Any, options: Mapping[str, Any], where: str) -> Evaluation:
    keys = ("evaluator", "options", "primary")
    spec = {"evaluator": entry} if isinstance(entry, str) else _mapping(entry, f"{where}: evaluations", keys)
    return Evaluation(str(spec.get("evaluator")), {**options, **_mapping(spec.get("options"), where)})


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _mapping(value: Any, where: str, keys: Collection[str] | None = None) -> dict[str, Any]:
    if value and not isinstance(value, dict):
        raise InputError(f"{where} must be a map from names to values, but is {str(value)[:60]!r}.")
    for key in value or {}:
        if keys is not None and key not in keys:
            raise InputError(f"{where}: there is no key `{key}`.{did_you_mean(key, keys)}")
    return dict(value or {})


_JSON_TOKEN = re.compile(
    r"""(?P<double>"(?:[^"\\\n]|\\.)*")|'(?P<single>(?:[^'\\\n]|\\.)*)'|(?P<comment>(?://|\#).*|/\*[\s\S]*?\*/)"""
)
_TRAILING_COMMA = re.compile(r"""("(?:[^"\\\n]|\\.)*")|,(?=\s*[\]}])""")


def _parse(path: Path) -> Any:
    """The file's structure, with every number left as text, so that the id 007 stays 007."""
    text = "".join(text_lines(path))
    if path.suffix.lower() == ".json":
        strict = _TRAILING_COMMA.sub(lambda found: found[1] or " ", _JSON_TOKEN.sub(_strict_token, text))
        try:
            return json.loads(strict, parse_int=str, parse_float=str)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: this is not JSON: {error.msg}.") from None
    import yaml

    try:
        return _from_yaml(yaml.compose(text, yaml.BaseLoader), path)
    except RecursionError:
        raise InputError(f"{path} is nested too deeply.") from None
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{path}, line {mark.line + 1}" if mark else path
        raise InputError(f"{place}: this is not YAML: {getattr(error, 'problem', error)}.") from None


def _from_yaml(node: Any, path: Path) -> Any:
    """YAML's own loader would silently keep only the last of two equal keys."""
    if node is None or node.id == "scalar":
        return node and node.value
    if node.id == "sequence":
        return [_from_yaml(child, path) for child in node.value]
    mapping = {}
    for key, child in node.value:
        if str(key.value) in mapping:
            line = key.start_mark.line + 1
            raise InputError(f"{path}, line {line}: {key.value} appears twice. Put its entries in one list.")
        is_null = child.id == "scalar" and not child.style and child.value in ("null", "Null", "NULL", "~")
        mapping[str(key.value)] = None if is_null else _from_yaml(child, path)
    return mapping


def _strict_token(found: re.Match[str]) -> str:
    """PSL's JSON may have comments and single quotes."""
    if found["comment"]:
        return "\n" * found["comment"].count("\n")
    if found["double"]:
        return found["double"]
    swaps = {"\\'": "'", '"': '\\"'}
    return '"' + re.sub(r'\\.|"', lambda piece: swaps.get(piece[0], piece[0]), found["single"]) + '"'
