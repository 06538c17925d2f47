"""From a pandas or Polars DataFrame, or an Arrow table, to the `Table` that its file would give."""

from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa

from trynext.data.readers.cells import (
    Cells,
    from_objects,
    is_category,
    is_readable,
    simplified,
    unreadable_notes,
)
from trynext.data.readers.columns import apply_formats, infer_columns
from trynext.data.readers.names import locate, tidy_name, unique_names
from trynext.data.readers.origins import with_origins
from trynext.data.table import ColumnFormat, Table
from trynext.errors import InputError
from trynext.settings.reading import ReadSettings


def _typed(column: Any) -> pa.Array | pa.ChunkedArray:
    """An Arrow column of a readable type."""
    if isinstance(column, pa.ChunkedArray):
        return column
    try:
        typed = pa.array(column, from_pandas=True)
        if is_readable(typed.type):
            return typed
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        pass
    # Mixed or unusual objects are read from their text, as they would be in a CSV file.
    blanks = column.isna().tolist()
    return from_objects([None if blank else cell for cell, blank in zip(column, blanks, strict=True)])


def _pandas_columns(frame: Any) -> list[tuple[str, Any]]:
    every = [(str(label), series) for label, series in frame.items()]
    return [(label, series) for label, series in every if tidy_name(label) or series.notna().any()]


def from_frame(
    frame: Any,
    formats: Sequence[ColumnFormat] = (),
    as_text: Collection[str] = (),
    options: ReadSettings | None = None,
) -> Table:
    """As `read_table`. Every row is kept, and the index is ignored."""
    options, has_header, notes = options or ReadSettings(), True, tuple[str, ...]()
    if is_pandas := hasattr(frame, "iloc") and frame.ndim == 2:
        kept, has_header = _pandas_columns(frame), list(frame.columns) != list(range(frame.shape[1]))
    elif hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "schema"):
        frame = pa.table(frame)
        every = zip(frame.column_names, frame.columns, strict=True)
        kept = [(label, column) for label, column in every if is_readable(column.type)]
        notes = unreadable_notes(frame.schema)
    else:
        raise InputError(f"The data is a {type(frame).__name__}. Give a pandas or Polars DataFrame.")
    names, renamed = unique_names([label for label, _ in kept])
    columns = {name: column for name, (_, column) in zip(names, kept, strict=True)}
    if formats:
        found = locate(formats, names, has_header)
        cells = Cells({name: simplified(_typed(columns[there])) for name, there in found.items()})
        return apply_formats(cells, formats, options, "refuse")
    if not (len(frame) and columns):
        raise InputError("The DataFrame is empty. Give one with rows of data.")
    typed = {name: _typed(column) for name, column in columns.items()}
    cells = Cells(
        {name: simplified(column) for name, column in typed.items()},
        notes=notes + renamed,
        categories=frozenset(name for name, column in typed.items() if is_category(column.type)),
    )
    table = infer_columns(cells, options, as_text, has_header)
    return with_origins(table, columns) if is_pandas else table
