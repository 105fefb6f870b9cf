"""Calling the evidence functions on stored atoms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from samewise.evidence.catalog import SIGNATURES, implementation
from samewise.grounding.store import Rows
from samewise.language.signatures import STATE, Kind
from samewise.language.syntax import BuiltIn, Call, Constant, PredicateName, Type, Variable, Wildcard

if TYPE_CHECKING:
    from samewise.grounding.facts import Facts

COLUMNS = (Kind.TEXT, Kind.NUMBER)


def own_arguments(name: str, arguments: Sequence[object]) -> list[Variable | Constant | Wildcard]:
    """The arguments of a relation that are its columns."""
    kinds = (STATE.get(name) or SIGNATURES[name]).parameters
    given = [a for a in arguments if isinstance(a, Variable | Constant | Wildcard)]
    given += [Wildcard()] * (len(kinds) - len(arguments))
    values = [kind for kind in kinds if kind not in (Kind.PREDICATE, Kind.ENTITY)]
    return [argument for argument, kind in zip(given, values, strict=True) if kind in COLUMNS]


def relation(facts: Facts, call: BuiltIn) -> Rows:
    match call.relation, call.arguments:
        case "group", (PredicateName(entity), *_):
            return facts.groups[entity].members
        case "paired", (PredicateName(entity), *_):
            return facts.paired(entity)
        case "pass", _:
            return facts.store.create(f"SELECT {facts.pass_number}::DOUBLE AS c0", 1)
    kinds = SIGNATURES[call.relation].parameters
    given = [(a, kind) for a, kind in zip(call.arguments, kinds, strict=False) if kind not in COLUMNS]

    def compute() -> Rows:
        results = implementation(call.relation)(*(_fixed(facts, a, kind) for a, kind in given))
        own = [kind for kind in kinds if kind in COLUMNS]
        return _stored(facts, [], [_encoded(facts, r, kind) for r, kind in zip(results, own, strict=True)])

    return facts.store.remember((call.relation, *(_identity(facts, a) for a, _ in given)), compute)


def function(facts: Facts, call: Call) -> Callable[[Rows], Rows]:
    """From a table of the arguments that vary to that table with the results."""
    signature = SIGNATURES[call.function]

    def compute(rows: Rows) -> Rows:
        arrays = rows.arrays(ordered=False)
        varying = iter(arrays)
        arguments = []
        for argument, kind in zip(call.arguments, signature.parameters, strict=False):
            if kind not in COLUMNS:
                arguments.append(_fixed(facts, argument, kind))
            elif isinstance(argument, Constant):
                value = (
                    facts.symbols.code(argument.value) if isinstance(argument.value, str) else argument.value
                )
                arguments.append(_decoded(facts, np.full(rows.size, value), kind is Kind.TEXT))
            else:
                arguments.append(_decoded(facts, next(varying), kind is Kind.TEXT))
        result = implementation(call.function)(*arguments)
        if signature.result is not Kind.TEXTS:
            return _stored(facts, arrays, [_encoded(facts, result, signature.result)], range(rows.width))
        owners = np.from_dlpack(result.value_parent_indices()).astype(np.int64)
        elements = _stored(facts, [a[owners] for a in arrays], [facts.symbols.encode(result.flatten())])
        return facts.store.create(f"SELECT DISTINCT * FROM {elements}", elements.width)

    question = (call.function, *(_identity(facts, argument) for argument in call.arguments))
    return lambda rows: facts.store.remember((*question, rows.name), lambda: compute(rows))


def _identity(facts: Facts, argument: object) -> object:
    """What, of an argument that does not vary, decides the result."""
    if isinstance(argument, PredicateName):
        return facts.atoms(argument.name).name
    return argument if isinstance(argument, Constant) else None


def _fixed(facts: Facts, argument: object, kind: Kind) -> Any:
    if isinstance(argument, PredicateName):
        types = facts.program.predicates[argument.name].types
        arrays = facts.atoms(argument.name).arrays()
        return tuple(_decoded(facts, array, t is Type.TEXT) for array, t in zip(arrays, types, strict=False))
    assert isinstance(argument, Constant)
    return float(argument.value) if kind is Kind.SETTING else argument.value


def _decoded(facts: Facts, column: np.ndarray, text: bool) -> Any:
    return facts.symbols.decode(column) if text else column.astype(np.float64)


def _encoded(facts: Facts, column: Any, kind: Kind | None) -> np.ndarray:
    return facts.symbols.encode(column) if kind is Kind.TEXT else np.asarray(column, np.float64)


def _stored(
    facts: Facts, arguments: list[np.ndarray], results: list[np.ndarray], key: Sequence[int] | None = None
) -> Rows:
    """The rows whose results are all present."""
    present = np.all([np.isfinite(r) if r.dtype == np.float64 else r >= 0 for r in results], axis=0)
    return facts.store.load([column[present] for column in arguments + results], key=key)
