"""Parquet files."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow.parquet

from trynext.data.readers.cells import (
    CHUNK_CELLS,
    Cells,
    Size,
    is_category,
    is_readable,
    simplified,
    unreadable_notes,
)
from trynext.data.readers.names import unique_names
from trynext.persistence.stored import Stored


@contextmanager
def _opened(path: str) -> Iterator[pyarrow.parquet.ParquetFile]:
    # Arrow opens only paths that are UTF-8. In nanoseconds, its default for INT96, 9999-12-31 overflows.
    with Path(path).open("rb") as file:
        yield pyarrow.parquet.ParquetFile(
            file, buffer_size=1 << 16, pre_buffer=False, coerce_int96_timestamp_unit="us"
        )


def _categories(schema: pyarrow.Schema) -> set[str]:
    """Parquet keeps the type of a Categorical only for strings, so pandas's metadata names the others."""
    columns = (schema.pandas_metadata or {}).get("columns", ())
    marked = {column.get("field_name") for column in columns if column.get("pandas_type") == "categorical"}
    return {
        field.name
        for field in schema
        if is_category(field.type)
        or (
            field.name in marked
            and pyarrow.types.is_primitive(field.type)
            and not pyarrow.types.is_temporal(field.type)
        )
    }


@dataclass(frozen=True)
class ParquetFile(Stored):
    path: str
    names: tuple[str, ...]
    # The same columns as the file spells them.
    fields: tuple[str, ...]
    notes: tuple[str, ...]
    rows: int
    row_groups: tuple[int, ...]
    has_header: bool = True
    categories: tuple[str, ...] = ()

    def size(self) -> Size:
        return Size(self.rows, len(self.names))

    def split(self, piece_bytes: int) -> list["ParquetFile"]:
        with _opened(self.path) as file:
            metadata = file.metadata
        pieces, groups, rows = [], list[int](), 0
        for group in self.row_groups:
            groups.append(group)
            rows += metadata.row_group(group).num_rows
            if 8 * rows * len(self.names) >= piece_bytes or group == self.row_groups[-1]:
                pieces.append(replace(self, rows=rows, row_groups=tuple(groups)))
                groups, rows = [], 0
        return pieces

    def cells(self, wanted: Mapping[str, bool], lenient: bool = False) -> Iterator[Cells]:
        fields = dict(zip(self.names, self.fields, strict=True))
        with _opened(self.path) as file:
            for batch in file.iter_batches(
                batch_size=max(1000, CHUNK_CELLS // len(wanted)),
                row_groups=self.row_groups,
                columns=[fields[name] for name in wanted],
                use_threads=False,
            ):
                columns = {name: simplified(batch.column(fields[name])) for name in wanted}
                yield Cells(columns, categories=frozenset(self.categories))


def open_parquet(path: str) -> ParquetFile:
    with _opened(path) as file:
        schema, rows, groups = file.schema_arrow, file.metadata.num_rows, file.num_row_groups
    # pandas saves an index that is not 0, 1, 2, ... under a name of its own.
    own = [field for field in schema if not re.fullmatch(r"__index_level_\d+__", field.name)]
    fields = tuple(dict.fromkeys(field.name for field in own if is_readable(field.type)))
    names, notes = unique_names(fields)
    declared = _categories(schema)
    categories = tuple(name for name, field in zip(names, fields, strict=True) if field in declared)
    notes += unreadable_notes(own)
    return ParquetFile(path, names, fields, notes, rows, tuple(range(groups)), categories=categories)
