"""From cells to typed columns."""

from collections.abc import Collection, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.contracts.errors import InputError
from trynext.contracts.table import Column, ColumnFormat, Kind, Table

MISSING = ["", "?", "NA", "n/a", "NaN", "None"]


def _column(cells: pa.ChunkedArray, name: str, kind: Kind | None) -> Column:
    text = pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null(""))
    present = pc.if_else(pc.is_in(text, pa.array(MISSING)), None, text)
    if kind in (None, "number"):
        try:
            return Column(ColumnFormat(name, "number"), present.cast(pa.float64()).to_numpy().copy())
        except pa.ArrowInvalid:
            pass
    if kind in (None, "date"):
        try:
            seconds = present.cast(pa.timestamp("ns")).cast(pa.int64()).to_numpy() / 1e9
            return Column(ColumnFormat(name, "date"), seconds)
        except pa.ArrowInvalid:
            pass
    coded = pc.if_else(pc.equal(text, ""), None, text).combine_chunks().dictionary_encode()
    codes = coded.indices.fill_null(-1).to_numpy().astype(np.int32)
    return Column(ColumnFormat(name, "string"), codes, tuple(coded.dictionary.to_pylist()))


def typed_table(cells: pa.Table, formats: Sequence[ColumnFormat], as_text: Collection[str]) -> Table:
    kinds: dict[str, Kind | None] = {format.name: format.kind for format in formats}
    kinds = kinds or {name: "string" if name in as_text else None for name in cells.column_names}
    if missing := [name for name in kinds if name not in cells.column_names]:
        raise InputError(f"The table has no column {missing[0]!r}.")
    return Table({name: _column(cells[name], name, kind) for name, kind in kinds.items()})
