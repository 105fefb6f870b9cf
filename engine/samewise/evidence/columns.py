"""Moving columns between Arrow, NumPy and Python.

PyArrow's own `array`, `scalar` and `to_numpy` import pandas, which takes longer than a small job does.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samewise.arrays import Floats, Ints

Text: TypeAlias = pa.DictionaryArray
"""A column of text with no nulls: the strings in use, and an index into them for each row."""
Strings: TypeAlias = pa.Array
Lists: TypeAlias = pa.Array
Predicate: TypeAlias = tuple[Any, ...]
"""The columns of all of a predicate's atoms."""


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Numbers or truth values with no nulls, read-only."""
    if pa.types.is_boolean(array.type):
        return to_numpy(array.cast(pa.uint8())).view(np.bool_)
    return np.from_dlpack(array)


def to_arrow(numbers: NDArray[Any]) -> pa.Array:
    if numbers.dtype == np.bool_:
        return to_arrow(numbers.view(np.uint8)).cast(pa.bool_())
    buffers = [None, pa.py_buffer(np.ascontiguousarray(numbers))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(numbers.dtype), len(numbers), buffers)


def offsets_of(lengths: Ints) -> Ints:
    """Where each of several runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths)])


def strings_of(values: Iterable[str]) -> Strings:
    encoded = list(map(str.encode, values))
    offsets = offsets_of(np.fromiter(map(len, encoded), np.int64, len(encoded)))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(encoded), buffers).cast(pa.string())


def literal(value: str) -> pa.Scalar:
    return strings_of([value])[0]


def lists_of(rows: Ints, items: Strings, count: int) -> Lists:
    """One list for each of `count` rows, given the row of each item in rising order."""
    return pa.ListArray.from_arrays(
        to_arrow(offsets_of(np.bincount(rows, minlength=count)).astype(np.int32)), items
    )


def distinct(text: Text) -> Strings:
    return text.dictionary.cast(pa.string())


def codes(text: Text) -> Ints:
    return to_numpy(text.indices)


def text_of(strings: Strings, rows: Ints) -> Text:
    return pa.DictionaryArray.from_arrays(to_arrow(rows.astype(np.int32, copy=False)), strings, safe=False)


def objects(strings: Strings) -> NDArray[np.object_]:
    """Python strings, in an array that can be indexed by many rows at once."""
    return np.array(strings.to_pylist(), dtype=object)


def in_order(strings: Strings) -> tuple[Strings, Ints]:
    """The distinct strings, sorted, and the place among them of each of the given ones."""
    encoded = pc.dictionary_encode(strings)
    order = pc.sort_indices(encoded.dictionary)
    places = np.empty(len(order), np.int32)
    places[to_numpy(order)] = np.arange(len(order))
    return encoded.dictionary.take(order), places[codes(encoded)]


def together(first: Text, second: Text) -> tuple[Strings, Ints, Ints]:
    """The strings of two columns, each once, and each column as indexes into them."""
    both = pc.dictionary_encode(pa.concat_arrays([distinct(first), distinct(second)]))
    places = codes(both)
    return both.dictionary, places[codes(first)], places[len(first.dictionary) :][codes(second)]


def per_string(text: Text, function: Callable[[Strings], pa.Array]) -> pa.Array:
    """A function's text or list for each row, worked out once for each string."""
    return function(distinct(text)).take(text.indices)


def number_per_string(text: Text, function: Callable[[str], float]) -> Floats:
    return np.fromiter(map(function, text.dictionary.to_pylist()), np.float64)[codes(text)]
