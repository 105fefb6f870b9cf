"""Calling the evidence functions on stored atoms."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise, starmap
from typing import TYPE_CHECKING, Any

import numpy as np

from samewise.errors import LimitError
from samewise.evidence.catalog import ON_CODES, ROW_BY_ROW, SHARED, SIGNATURES, implementation
from samewise.evidence.shares import MOST_PAIRS, Share
from samewise.grounding.store import Columns, Rows
from samewise.language.signatures import STATE, Kind
from samewise.language.syntax import BuiltIn, Call, Constant, PredicateName, Type, Variable, Wildcard
from samewise.workers import Kept

if TYPE_CHECKING:
    from samewise.grounding.facts import Facts

COLUMNS = (Kind.TEXT, Kind.NUMBER)
CELL_BYTES, TEXT_BYTES, PAIR_BYTES = 20, 30, 80
"""What a function or relation takes for each cell and each byte of text read, and for each pair found."""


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
    question = (call.relation, *(_identity(facts, argument) for argument, _ in given))
    return facts.store.remember(question, lambda: _relation(facts, call.relation, given), work=np.inf)


def _relation(facts: Facts, name: str, given: Sequence[tuple[object, Kind]]) -> Rows:
    workers, on_codes = facts.workers, name in ON_CODES
    read = {a.name: facts.atoms(a.name) for a, _ in given if isinstance(a, PredicateName)}
    what = f"{name} of {' and '.join(read)}"
    size = CELL_BYTES * sum(rows.size for rows in read.values()) * max(len(SIGNATURES[name].reads), 1)
    workers.memory.require(size, what)
    arguments = [_fixed(facts, name, argument, kind) for argument, kind in given]
    size += 0 if on_codes else _relation_bytes(name, arguments)
    workers.each.require(size, what)

    work = partial(implementation(name), *arguments)
    if name in SHARED:
        count = workers.parts(2 * size)
        room = count * min(workers.memory.free, workers.each.free) / 2
        shares = [Share(index, count, int(min(MOST_PAIRS, room / PAIR_BYTES))) for index in range(count)]
        results = workers.map(partial(_of_share, work, what), shares)
    else:
        results = workers.map(partial(_with, work), [()])
    own = [kind for kind in SIGNATURES[name].parameters if kind in COLUMNS]

    def stored(result: Sequence[Any]) -> Rows:
        pairs = zip(result, own, strict=True)
        return _stored(
            facts, [], [c if on_codes and k is Kind.TEXT else _encoded(facts, c, k) for c, k in pairs]
        )

    parts = list(map(stored, results))
    return facts.store.union(parts, len(own)) if any(part.size for part in parts) else parts[0]


def _of_share(work: Callable[..., Any], what: str, share: Share) -> Any:
    try:
        return work(share=share)
    except LimitError as error:
        if share.most_rows == MOST_PAIRS:
            raise
        raise LimitError(f"{what} would not fit in the memory limit. {error}") from None


def function(facts: Facts, call: Call) -> Callable[[Rows], Rows]:
    """From a table of the arguments that vary to that table with the results."""
    signature, workers = SIGNATURES[call.function], facts.workers
    parameters = list(zip(call.arguments, signature.parameters, strict=False))

    def arguments_of(arrays: Columns, size: int) -> list[Any]:
        varying, arguments = iter(arrays), []
        for argument, kind in parameters:
            if kind not in COLUMNS:
                arguments.append(_fixed(facts, call.function, argument, kind))
            elif isinstance(argument, Constant):
                value = (
                    facts.symbols.code(argument.value) if isinstance(argument.value, str) else argument.value
                )
                arguments.append(_decoded(facts, np.full(size, value), kind is Kind.TEXT))
            else:
                arguments.append(_decoded(facts, next(varying), kind is Kind.TEXT))
        return arguments

    def compute(rows: Rows) -> Rows:
        rows.require_room(call.function, CELL_BYTES)
        arrays = rows.arrays(ordered=workers.in_parts)
        divisible = workers.in_parts and call.function in ROW_BY_ROW
        size = _bytes_for(facts, arrays) * (3 if signature.result is Kind.TEXTS else 1) if divisible else 0
        count = max(1, min(workers.parts(size), rows.size)) if divisible else 1
        edges = pairwise(np.linspace(0, rows.size, count + 1).astype(np.int64))
        parts = [([array[start:stop] for array in arrays], stop - start) for start, stop in edges]
        found = workers.map(partial(_with, implementation(call.function)), starmap(arguments_of, parts))
        results = list(map(workers.scratch.keep, found))
        if count > 1 and signature.result is not Kind.NUMBER:
            # All at once, so that no code depends on the number of parts.
            loaded = (result.load() for result in results)
            facts.symbols.add_arrays(r.flatten() if signature.result is Kind.TEXTS else r for r in loaded)
        tables = [stored(own, result) for (own, _), result in zip(parts, results, strict=True)]
        if count == 1:
            return tables[0]
        key = tables[0].key
        return facts.store.create(" UNION ALL ".join(f"FROM {t}" for t in tables), tables[0].width, key=key)

    def stored(arrays: Columns, kept: Kept[Any]) -> Rows:
        result = kept.load()
        kept.drop()
        if signature.result is not Kind.TEXTS:
            return _stored(facts, arrays, [_encoded(facts, result, signature.result)], range(len(arrays)))
        owners = np.from_dlpack(result.value_parent_indices()).astype(np.int64)
        elements = _stored(facts, [a[owners] for a in arrays], [facts.symbols.encode(result.flatten())])
        return facts.store.create(f"SELECT DISTINCT * FROM {elements}", elements.width)

    question = (call.function, *(_identity(facts, argument) for argument in call.arguments))
    return lambda rows: facts.store.remember((*question, rows.name), lambda: compute(rows))


def _with(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    return function(*arguments)


def _bytes_for(facts: Facts, arrays: Columns) -> int:
    """The memory that a function may take for these arguments."""
    texts = sum(facts.symbols.length(array) for array in arrays if array.dtype == np.int32)
    return TEXT_BYTES * texts + CELL_BYTES * sum(map(len, arrays))


def _relation_bytes(name: str, arguments: Sequence[Any]) -> int:
    """What a relation takes for its texts, and for its pairs if its last setting is their number for each."""
    texts = [column.dictionary for column in arguments[0] if not isinstance(column, np.ndarray)]
    bounded = len(arguments) > (2 if name == "close" else 1)
    pairs = len(texts[0]) * min(len(texts[0]), arguments[-1]) if bounded else 0
    return int(TEXT_BYTES * texts[-1].nbytes + PAIR_BYTES * pairs)


def _identity(facts: Facts, argument: object) -> object:
    """What, of an argument that does not vary, decides the result."""
    if isinstance(argument, PredicateName):
        return facts.atoms(argument.name).name
    return argument if isinstance(argument, Constant) else None


def _fixed(facts: Facts, name: str, argument: object, kind: Kind) -> Any:
    """A setting, or the columns that the built-in reads of a predicate."""
    if isinstance(argument, PredicateName):
        rows, types = facts.atoms(argument.name), facts.program.predicates[argument.name].types
        if not SIGNATURES[name].reads:
            (last,) = facts.store.arrays(f"SELECT c{len(types) - 1} FROM {rows}")
            return (facts.symbols.decode(np.sort(last)),)
        arrays = rows.arrays(ordered=name not in ON_CODES)[: len(types)]
        if name in ON_CODES:
            return tuple(arrays)
        return tuple(_decoded(facts, array, t is Type.TEXT) for array, t in zip(arrays, types, strict=True))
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
