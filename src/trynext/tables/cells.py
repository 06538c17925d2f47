"""What every kind of file gives: named columns of cells that have not been interpreted yet."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np
import pyarrow as pa

from trynext.contracts.arrays import Array
from trynext.contracts.stored import Stored
from trynext.tables import arrow

# About as many cells as are read at a time.
CHUNK_CELLS = 1_500_000


@dataclass(frozen=True)
class Cells:
    """Each column holds `arrow.TEXT`, integers, floats, booleans or timestamps."""

    columns: dict[str, pa.Array]
    separator: str = ""
    notes: tuple[str, ...] = ()
    skipped: int = 0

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
    """A file that can only be read whole: a workbook or a .mat file."""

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
    if pa.types.is_floating(column.type):
        # As a float, Arrow would write the code 12345678901 as 1.2345678901e+10.
        column = whole_if_possible(arrow.to_floats(column))
    return column if column.type == arrow.TEXT else column.cast(arrow.TEXT)


def is_readable(kind: pa.DataType) -> bool:
    is_bytes = (
        pa.types.is_binary(kind) or pa.types.is_large_binary(kind) or pa.types.is_fixed_size_binary(kind)
    )
    return not (is_bytes or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType))


def simplified(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A column of any readable type as one of the types that `Cells` holds."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind, types = column.type, pa.types
    if (
        types.is_integer(kind)
        or types.is_floating(kind)
        or types.is_boolean(kind)
        or types.is_timestamp(kind)
    ):
        return arrow.whole(column)
    if types.is_date(kind):
        return arrow.whole(column.cast(pa.timestamp("s"), safe=False))
    if types.is_duration(kind):
        return arrow.from_numpy(in_seconds(arrow.whole(column)))
    return arrow.whole(column.cast(arrow.TEXT))


def in_seconds(column: pa.Array) -> Array:
    """Timestamps or durations. Whole seconds stay exact, which dividing nanoseconds as floats would lose."""
    per_second = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}[column.type.unit]
    seconds, rest = np.divmod(arrow.to_numpy(column.cast(pa.int64()), np.int64, 0), per_second)
    return np.where(arrow.is_valid(column), seconds + rest / per_second, np.nan)


def _joined(parts: list[pa.Array]) -> pa.Array:
    kinds = {part.type for part in parts}
    if len(kinds) > 1:
        numeric = all(pa.types.is_floating(kind) or pa.types.is_integer(kind) for kind in kinds)
        floats = numeric and any(map(pa.types.is_floating, kinds))
        parts = [part.cast(pa.float64(), safe=False) if floats else as_text(part) for part in parts]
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
    )


def whole_if_possible(values: Array) -> pa.Array:
    """Numbers from a file that has only floats, so that the class 1 is not spelled 1.0."""
    present = ~np.isnan(values)
    if ((np.abs(values) < 2**63) & (values == np.round(values)))[present].all():
        return arrow.from_numpy(np.where(present, values, 0).astype(np.int64), present)
    return arrow.from_numpy(values, present)
