"""Calling the catalog with plain lists, as the grounder does with columns."""

import numpy as np
import pyarrow as pa

from samewise.evidence.catalog import SIGNATURES, implementation
from samewise.language.signatures import Kind


def column(values, kind):
    if kind is Kind.NUMBER:
        return np.array(values, np.float64)
    return pa.array(values, pa.string()).dictionary_encode()


def values_of(result):
    values = result.tolist() if isinstance(result, np.ndarray) else result.to_pylist()
    return [None if value == "" or value != value else value for value in values]


def call(name, *arguments):
    """A function's results, with None for no evidence. A predicate is a list of strings."""

    def converted(value, kind):
        if kind is Kind.PREDICATE:
            return (column(value, Kind.TEXT),)
        return float(value) if kind is Kind.SETTING else column(value, kind)

    return values_of(
        implementation(name)(*map(converted, arguments, SIGNATURES[name].parameters, strict=False))
    )


def one(name, *arguments):
    """A function's result for a single row."""
    kinds = SIGNATURES[name].parameters
    lists = [
        v if k in (Kind.SETTING, Kind.PREDICATE) else [v] for v, k in zip(arguments, kinds, strict=False)
    ]
    return call(name, *lists)[0]


def rows(name, atoms, *settings, **keywords):
    """A relation's rows, sorted. Its atoms are tuples, or strings if there is one column."""
    kinds = SIGNATURES[name].reads or (Kind.TEXT,)
    atoms = [atom if isinstance(atom, tuple) else (atom,) for atom in atoms]
    predicate = tuple(column([atom[place] for atom in atoms], kind) for place, kind in enumerate(kinds))
    found = list(
        zip(*map(values_of, implementation(name)(predicate, *map(float, settings), **keywords)), strict=True)
    )
    assert len(set(found)) == len(found)
    return sorted(found)
