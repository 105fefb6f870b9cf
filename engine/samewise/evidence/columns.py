"""Moving columns between Arrow, NumPy and Python.

PyArrow's own `array`, `scalar` and `to_numpy` import pandas, which takes longer than a small job does.
"""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from samewise.arrays import Bools, Ints, distinct_numbers
from samewise.jit import in_threads

_BATCH = 1 << 16

type Text = pa.DictionaryArray
"""A column of text with no nulls: the strings in use, and an index into them for each row."""
type Strings = pa.Array
type Lists = pa.Array
type Predicate = tuple[Any, ...]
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
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def slices_of(offsets: Ints, size: int) -> list[slice]:
    """The runs with these offsets, in stretches that each add up to about `size`."""
    cuts = np.unique(np.searchsorted(offsets, np.arange(size, offsets[-1], size)))
    return list(map(slice, [0, *cuts], [*cuts, None], strict=True))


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


def each_row(text: Text) -> list[str]:
    return list(objects(text.dictionary)[codes(text)])


def in_order(strings: Strings) -> tuple[Strings, Ints]:
    """The distinct strings, sorted, and the place among them of each of the given ones."""
    if not pc.greater_equal(strings[:-1], strings[1:]).true_count:
        return strings, np.arange(len(strings), dtype=np.int32)
    encoded = pc.dictionary_encode(strings)
    order = pc.sort_indices(encoded.dictionary)
    places = np.empty(len(order), np.int32)
    places[to_numpy(order)] = np.arange(len(order))
    return encoded.dictionary.take(order), places[codes(encoded)]


def together(first: Text, second: Text) -> tuple[Strings, Ints, Ints]:
    """The strings of two columns, each once, and each column as indexes into them."""
    if first.dictionary.equals(second.dictionary):
        return distinct(first), codes(first), codes(second)
    both = pc.dictionary_encode(pa.concat_arrays([distinct(first), distinct(second)]))
    places = codes(both)
    return both.dictionary, places[codes(first)], places[len(first.dictionary) :][codes(second)]


def in_use(strings: Strings, a: Ints, b: Ints) -> tuple[Strings, Ints, Ints]:
    """Only the strings that some pair holds, and the pairs as indexes into those."""
    used = np.zeros(len(strings), np.bool_)
    used[a] = used[b] = True
    places = np.cumsum(used, dtype=np.int32) - 1
    return strings.filter(to_arrow(used)), places[a], places[b]


def _batches(count: int) -> list[slice]:
    return [slice(start, start + _BATCH) for start in range(0, max(count, 1), _BATCH)]


def in_slices(function: Callable[[Strings], pa.Array], strings: Strings) -> pa.Array:
    """A function's result for each string, a slice at a time, on every core."""
    return pa.concat_arrays(in_threads(lambda rows: function(strings[rows]), _batches(len(strings))))


def per_string(text: Text, function: Callable[[Strings], pa.Array]) -> pa.Array:
    """A function's text or list for each row, worked out once for each string."""
    return in_slices(function, distinct(text)).take(text.indices)


def matching(strings: Strings, pattern: str) -> Bools:
    return to_numpy(pc.match_substring_regex(strings, pattern))


def unpacked(lists: Lists) -> tuple[Ints, Strings]:
    """The row of each item, and the items, leaving out empty ones."""
    items = lists.flatten()
    filled = to_numpy(pc.binary_length(items)) > 0
    rows = np.repeat(np.arange(len(lists), dtype=np.int32), to_numpy(pc.list_value_length(lists)))
    return rows[filled], items.filter(to_arrow(filled))


def spans(starts: Ints, lengths: Ints) -> Ints:
    """The ranges from each start, one after another."""
    offsets = offsets_of(lengths)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)


def pair_numbers(first: Ints, second: Ints) -> Ints:
    """One number for each pair of indexes, which sorts as the pairs do."""
    return first.astype(np.int64) << 32 | second


def pairs_of(numbers: Ints) -> tuple[Ints, Ints]:
    """The reverse of `pair_numbers`."""
    return (numbers >> 32).astype(np.int32), numbers.astype(np.int32)


def distinct_pairs(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Each pair of indexes once, sorted."""
    return pairs_of(distinct_numbers(pair_numbers(first, second)))


def sets_of(rows: Ints, items: Strings, count: int) -> Lists:
    """One list for each of `count` rows, sorted and with no item twice."""
    strings, places = in_order(items)
    rows, places = distinct_pairs(rows, places)
    return lists_of(rows, strings.take(to_arrow(places)), count)


def joined(lists: Lists, separator: str = " ") -> Strings:
    return pc.binary_join(lists, literal(separator))


def in_batches[T: np.generic](function: Callable[[slice], NDArray[T]], count: int) -> NDArray[T]:
    """A function's results for `count` rows, a slice at a time, on every core."""
    return np.concatenate(in_threads(function, _batches(count)))


def ranked(text: Text) -> tuple[Strings, Ints]:
    """A column's strings, sorted, and each row's index into them."""
    strings, places = in_order(distinct(text))
    return strings, places[codes(text)]


def both_orders(strings: Strings, a: Ints, b: Ints, identical: Bools | None = None) -> tuple[Text, Text]:
    """The pairs, then the pairs reversed, then each string marked in `identical` with itself."""
    each = a[:0] if identical is None else np.flatnonzero(identical).astype(np.int32)
    return text_of(strings, np.concatenate([a, b, each])), text_of(strings, np.concatenate([b, a, each]))
