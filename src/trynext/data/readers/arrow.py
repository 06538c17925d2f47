"""Between NumPy and Arrow by way of buffers: PyArrow's own conversions and scalars import pandas."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.arrays import Array

TEXT = pa.large_string()


def _bits(flags: Array) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def _flags(bits: pa.Buffer, array: pa.Array) -> Array:
    flags = np.unpackbits(np.frombuffer(bits, np.uint8), count=array.offset + len(array), bitorder="little")
    return flags[array.offset :].view(bool)


def from_numpy(values: Array, present: Array | None = None) -> pa.Array:
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    validity = None if present is None else _bits(present)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def from_strings(strings: Sequence[str]) -> pa.Array:
    encoded = [string.encode(errors="replace") for string in strings]
    offsets = np.zeros(len(encoded) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)), out=offsets[1:])
    return pa.Array.from_buffers(TEXT, len(encoded), [None, *map(pa.py_buffer, (offsets, b"".join(encoded)))])


def is_valid(array: pa.Array) -> Array:
    return _flags(array.buffers()[0], array) if array.null_count else np.ones(len(array), bool)


def to_flags(array: pa.Array) -> Array:
    """Booleans, with False for a null."""
    return _flags(array.buffers()[1], array) & is_valid(array) if len(array) else np.zeros(0, bool)


def to_numpy(array: pa.Array, dtype: type, null: float) -> Array:
    """A copy of an array of numbers."""
    if not len(array):
        return np.zeros(0, dtype)
    if array.type != (kind := pa.from_numpy_dtype(dtype)):
        array = array.cast(kind, safe=False)
    values: Array = np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :].copy()
    if array.null_count:
        values[~is_valid(array)] = null
    return values


def to_floats(array: pa.Array) -> Array:
    return to_numpy(array, np.float64, np.nan)


def text_bytes(texts: pa.Array) -> tuple[Array, Array]:
    """The UTF-8 of all the texts in a row, and the n + 1 offsets that bound them."""
    if not len(texts):
        return np.zeros(0, np.uint8), np.zeros(1, np.int64)
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int64, texts.offset + len(texts) + 1)[texts.offset :]
    return np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]], bounds - bounds[0]


def keep(array: pa.Array, wanted: Array) -> pa.Array:
    """The array, with nulls where `wanted` is False."""
    return array if wanted.all() else array.take(from_numpy(np.arange(len(array)), wanted))


def matches(texts: pa.Array, pattern: str) -> Array:
    return to_flags(pc.match_substring_regex(texts, pattern))


class Groups:
    """What the named groups of a pattern matched in each text. A group that it lacks matched nothing."""

    def __init__(self, found: pa.StructArray) -> None:
        self.size = len(found)
        self.parts = {field.name: part for field, part in zip(found.type, found.flatten(), strict=True)}

    def text(self, name: str) -> pa.Array:
        return self.parts[name] if name in self.parts else pa.nulls(self.size, TEXT)

    def number(self, name: str, default: float = 0) -> Array:
        if name not in self.parts:
            return np.full(self.size, float(default))
        return to_numpy(empty_as_null(self.parts[name]).cast(pa.float64()), np.float64, default)


def first_matches(texts: pa.Array, rows: Array, patterns: Iterable[str]) -> Iterator[tuple[Array, Groups]]:
    """For each pattern, those of `rows` that it is the first to match in full, and their groups."""
    for pattern in patterns:
        if not len(rows):
            return
        found = pc.extract_regex(texts.take(from_numpy(rows)), f"^{pattern}$")
        matched = is_valid(found)
        if matched.any():
            yield rows[matched], Groups(found.drop_null())
        rows = rows[~matched]


def distinct(array: pa.Array) -> tuple[pa.Array, Array]:
    """The distinct values in order of appearance, and each cell's index among them (-1 for a null)."""
    encoded = array.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices, np.int32, -1)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if isinstance(column, pa.Array):
        return column
    if column.num_chunks == 0:
        return pa.nulls(0, column.type)
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def empty_as_null(array: pa.Array) -> pa.Array:
    return keep(array, np.diff(text_bytes(array)[1]) > 0) if array.type == TEXT else array


def from_cells(cells: Sequence[str]) -> pa.Array:
    return empty_as_null(from_strings(cells))
