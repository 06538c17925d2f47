"""What every kind of file gives: named columns of cells that have not been interpreted yet."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.arrays import Array
from trynext.data.readers import arrow
from trynext.data.table import shortest_spelling, spelled_time
from trynext.formatting import listed
from trynext.persistence.stored import Stored

# About as many cells as are read at a time.
CHUNK_CELLS = 1_500_000
# As text, 1.234 could be taken for 1234. A typed number is therefore spelled 1.2340 among text.
_LIKE_THOUSANDS = r"^(-?[1-9]\d{0,2}\.\d{3})$"


@dataclass(frozen=True)
class Cells:
    """Each column holds `arrow.TEXT`, integers, floats, booleans, timestamps or durations."""

    columns: dict[str, pa.Array]
    separator: str = ""
    notes: tuple[str, ...] = ()
    skipped: int = 0
    # Columns that the file declares to be categories, whatever their cells look like.
    categories: frozenset[str] = frozenset()

    def __len__(self) -> int:
        return next((len(column) for column in self.columns.values()), 0)


class Size(NamedTuple):
    rows: int
    columns: int


class TableFile(Protocol):
    """An opened file, or a part of one. It holds no handle, so it can be sent to a worker."""

    @property
    def names(self) -> tuple[str, ...]: ...

    @property
    def has_header(self) -> bool: ...

    @property
    def notes(self) -> tuple[str, ...]: ...

    def size(self) -> Size:
        """An estimate that costs little."""
        ...

    def split(self, piece_bytes: int) -> Sequence["TableFile"]: ...

    def cells(self, wanted: Mapping[str, bool], lenient: bool = False) -> Iterator[Cells]:
        """The `wanted` columns in chunks. A name maps to whether plain numbers are expected there."""
        ...


@dataclass(frozen=True)
class WholeFile(Stored):
    """A file that can only be read whole: a workbook, a .mat file or structured text."""

    path: str
    names: tuple[str, ...]
    has_header: bool
    notes: tuple[str, ...]
    rows: int

    def size(self) -> Size:
        return Size(self.rows, len(self.names))

    def split(self, piece_bytes: int) -> list[Self]:
        return [self]


def as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type):
        codes = arrow.to_numpy(column, np.int32, -1)
        return arrow.from_strings(["False", "True"]).take(arrow.from_numpy(codes, codes >= 0))
    if pa.types.is_duration(column.type):
        return arrow.from_cells([spelled_time(s) if s == s else "" for s in in_seconds(column).tolist()])
    if pa.types.is_floating(column.type):
        # As a float, Arrow would write the code 12345678901 as 1.2345678901e+10.
        column = whole_if_possible(arrow.to_floats(column))
    return column if column.type == arrow.TEXT else column.cast(arrow.TEXT)


def cell_text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        return spelled_time(cell.total_seconds())
    return "" if cell is None else shortest_spelling(float(cell)) if isinstance(cell, float) else str(cell)


def from_objects(cells: Sequence[Any]) -> pa.Array:
    """Python values, with None for a blank: as numbers if floats hold them all, and otherwise as text."""
    if all(
        cell is None or type(cell) is float or (type(cell) is int and abs(cell) < 2**53) for cell in cells
    ):
        return whole_if_possible(np.array(cells, float))
    numbers = (float, np.floating, Decimal)
    texts = zip(cells, map(cell_text, cells), strict=True)
    return arrow.from_cells(
        [
            re.sub(_LIKE_THOUSANDS, r"\g<1>0", text) if isinstance(cell, numbers) else text
            for cell, text in texts
        ]
    )


def is_readable(kind: pa.DataType) -> bool:
    types = pa.types
    if types.is_dictionary(kind):
        return is_readable(kind.value_type)
    others = (types.is_binary, types.is_large_binary, types.is_fixed_size_binary, types.is_binary_view)
    return not (
        any(is_other(kind) for is_other in others)
        or types.is_nested(kind)
        or isinstance(kind, pa.BaseExtensionType)
    )


def unreadable_notes(fields: Iterable[pa.Field]) -> tuple[str, ...]:
    names = [field.name for field in fields if not is_readable(field.type)]
    return (f"Columns of lists, records or bytes are left out: {listed(names)}.",) if names else ()


def is_category(kind: pa.DataType) -> bool:
    """Whether a type is that of a Categorical or a factor. Dates stay dates, however they are stored."""
    return pa.types.is_dictionary(kind) and not pa.types.is_temporal(kind.value_type)


def simplified(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column of any readable type as one of the types that `Cells` holds."""
    column, types = arrow.whole(column), pa.types
    kind = column.type
    if types.is_dictionary(kind):
        return simplified(column.dictionary).take(column.indices)
    if types.is_date(kind):
        return column.cast(pa.timestamp("s"), safe=False)
    if types.is_decimal(kind) and kind.scale > 0:
        # By way of its text, each becomes the nearest float. Whole decimals may be long ids, so stay text.
        return column.cast(arrow.TEXT).cast(pa.float64())
    held = (types.is_integer, types.is_floating, types.is_boolean, types.is_timestamp, types.is_duration)
    return column if any(is_held(kind) for is_held in held) else column.cast(arrow.TEXT)


def in_seconds(column: pa.Array) -> Array:
    """Timestamps or durations. Whole seconds stay exact, which dividing nanoseconds as floats would lose."""
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[column.type.unit]
    seconds, rest = np.divmod(arrow.to_numpy(column.cast(pa.int64()), np.int64, 0), per_second)
    return np.where(arrow.is_valid(column), seconds + rest / per_second, np.nan)


def _among_text(column: pa.Array) -> pa.Array:
    if not pa.types.is_floating(column.type):
        return as_text(column)
    return pc.replace_substring_regex(as_text(column), _LIKE_THOUSANDS, r"\10")


def _joined(parts: list[pa.Array]) -> pa.Array:
    kinds = {part.type for part in parts}
    if len(kinds) > 1:
        numeric = all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in kinds)
        floats = numeric and any(map(pa.types.is_floating, kinds))
        parts = [part.cast(pa.float64(), safe=False) if floats else _among_text(part) for part in parts]
    return pa.concat_arrays(parts)


def join(chunks: list[Cells]) -> Cells:
    """The chunks' rows in order. The chunks are emptied, so that the cells are not held twice."""
    if len(chunks) == 1:
        return chunks[0]
    names = list(chunks[0].columns)
    return replace(
        chunks[0],
        columns={name: _joined([chunk.columns.pop(name) for chunk in chunks]) for name in names},
        notes=tuple(dict.fromkeys(note for chunk in chunks for note in chunk.notes)),
        skipped=sum(chunk.skipped for chunk in chunks),
        categories=frozenset().union(*(chunk.categories for chunk in chunks)),
    )


def whole_if_possible(values: Array) -> pa.Array:
    """Numbers from a file that has only floats, so that the class 1 is not spelled 1.0."""
    present = ~np.isnan(values)
    if ((np.abs(values) < 2**63) & (values == np.round(values)))[present].all():
        return arrow.from_numpy(np.where(present, values, 0).astype(np.int64), present)
    return arrow.from_numpy(values, present)
