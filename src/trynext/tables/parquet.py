"""Parquet files."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import pyarrow.parquet

from trynext.contracts.stored import Stored
from trynext.contracts.wording import listed
from trynext.tables.cells import CHUNK_CELLS, Cells, Size, is_readable, simplified
from trynext.tables.names import unique_names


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

    def size(self) -> Size:
        return Size(self.rows, len(self.names))

    def split(self, piece_bytes: int) -> list["ParquetFile"]:
        metadata = pyarrow.parquet.read_metadata(self.path)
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
        with pyarrow.parquet.ParquetFile(self.path, buffer_size=1 << 16, pre_buffer=False) as file:
            for batch in file.iter_batches(
                batch_size=max(1000, CHUNK_CELLS // len(wanted)),
                row_groups=self.row_groups,
                columns=[fields[name] for name in wanted],
                use_threads=False,
            ):
                yield Cells({name: simplified(batch.column(fields[name])) for name in wanted})


def open_parquet(path: str) -> ParquetFile:
    with pyarrow.parquet.ParquetFile(path) as file:
        schema, rows, groups = file.schema_arrow, file.metadata.num_rows, file.num_row_groups
    # pandas saves an index that is not 0, 1, 2, ... under a name of its own.
    own = [field for field in schema if not re.fullmatch(r"__index_level_\d+__", field.name)]
    fields = tuple(dict.fromkeys(field.name for field in own if is_readable(field.type)))
    names, notes = unique_names(fields)
    if nested := [field.name for field in own if not is_readable(field.type)]:
        notes += (f"Columns of lists, records or bytes are left out: {listed(nested)}.",)
    return ParquetFile(path, names, fields, notes, rows, tuple(range(groups)))
