"""Users' strings as the close-pair search wants them: on shelves, one for each length."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from samewise.arrays import Bools, Ints
from samewise.errors import InputError
from samewise.evidence.close_kernels import Words, spell, tally
from samewise.evidence.columns import strings_of, to_numpy

Strings = Iterable[str | None]


@dataclass(frozen=True)
class Shelf:
    """Strings of one length: their indexes in the user's list, ascending, their letters and their masks."""

    rows: Ints
    letters: Ints
    masks: Words
    alphabet_size: int

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: slice | Bools) -> Shelf:
        return Shelf(self.rows[which], self.letters[which], self.masks[which], self.alphabet_size)


Shelves = dict[int, Shelf]


def as_arrow(strings: Strings, name: str) -> pa.Array:
    """One Arrow array of text, with nulls for None and NaN."""
    if isinstance(strings, str | bytes):
        raise InputError(f"`{name}` must be a list of strings, not one string.")
    try:
        if isinstance(strings, np.ndarray):
            strings = strings.tolist()  # Arrow would cut a fixed-width string at its first NUL.
        if isinstance(strings, list) and len(strings) < 100_000 and set(map(type, strings)) <= {str}:
            array = strings_of(strings)  # Slower than `pa.array`, but spares the import of pandas.
        elif hasattr(strings, "__arrow_c_stream__"):
            array = pa.chunked_array(strings)
        else:
            array = strings if isinstance(strings, pa.Array) else pa.array(strings, from_pandas=True)
        kind = array.type.value_type if pa.types.is_dictionary(array.type) else array.type
        if kind not in (pa.string(), pa.large_string(), pa.string_view()) and array.null_count < len(array):
            raise TypeError(f"its values are of type {kind}")
        if pa.types.is_dictionary(array.type):  # Arrow cannot decode a dictionary of string views.
            array = array.cast(pa.dictionary(pa.int64(), pa.large_string()))
        array = array.cast(pa.large_string())
    except (pa.ArrowException, TypeError, UnicodeError) as error:
        raise InputError(f"`{name}` must hold only Unicode strings and missing values: {error}.") from error
    return array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array


def shelve(*arrays: pa.Array) -> list[Shelves]:
    """Each array's shelves, in one alphabet that starts with the commonest letter. Nulls are left out."""
    texts = [_code_points(array) for array in arrays]
    counts = np.zeros(max(int(points.max(initial=0)) for points, _, _ in texts) + 1, np.int64)
    for points, _, _ in texts:
        tally(points, counts)
    used = np.flatnonzero(counts)
    alphabet: Ints = np.zeros(len(counts), np.uint8 if len(used) <= 256 else np.uint32)
    alphabet[used[np.argsort(-counts[used])]] = np.arange(len(used))
    return [_shelves(*text, alphabet, len(used)) for text in texts]


def subset(shelves: Shelves, wanted: Bools) -> Shelves:
    """The strings whose index in the user's list is wanted."""
    return {length: part for length, shelf in shelves.items() if len(part := shelf[wanted[shelf.rows]])}


def present(array: pa.Array) -> tuple[Ints, pa.Array]:
    """The indexes of the values that are not missing, and those values."""
    rows = np.arange(len(array), dtype=np.int32)
    return (rows[to_numpy(array.is_valid())], array.drop_null()) if array.null_count else (rows, array)


def _code_points(array: pa.Array) -> tuple[Ints, Ints, Ints]:
    """All the text run together, and the index and length of each string in it."""
    rows, array = present(array)
    if not len(array):
        return np.frombuffer(b"", np.uint32), rows, rows
    _, offsets, data = array.buffers()
    start, end = np.frombuffer(offsets, np.int64)[[array.offset, array.offset + len(array)]]
    points = np.frombuffer(str(memoryview(data)[start:end], "utf-8").encode("utf-32-le"), np.uint32)
    return points, rows, to_numpy(pc.utf8_length(array))


def _shelves(points: Ints, rows: Ints, lengths: Ints, alphabet: Ints, alphabet_size: int) -> Shelves:
    starts = np.cumsum(lengths, dtype=np.int64) - lengths
    order = np.argsort(lengths.astype(np.min_scalar_type(lengths.max(initial=0))), kind="stable")
    shelves = {}
    for group in np.split(order, np.flatnonzero(np.diff(lengths[order])) + 1) if len(order) else []:
        length = int(lengths[group[0]])
        letters, masks = np.empty((len(group), length), alphabet.dtype), np.empty(len(group), np.uint64)
        spell(points, starts[group], alphabet, letters, masks)
        shelves[length] = Shelf(rows[group], letters, masks, alphabet_size)
    return shelves
