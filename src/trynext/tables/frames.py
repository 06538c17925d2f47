"""From a pandas DataFrame to the `Table` that its file would give."""

from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa

from trynext.contracts.errors import InputError
from trynext.contracts.settings.reading import Read
from trynext.contracts.table import ColumnFormat, Table
from trynext.tables import arrow
from trynext.tables.cells import Cells, is_readable, simplified
from trynext.tables.columns import apply_formats, infer_columns
from trynext.tables.names import locate, tidy_name, unique_names


def _cells(series: Any) -> pa.Array:
    try:
        column = pa.array(series, from_pandas=True)
        if is_readable(column.type):
            return simplified(column)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        pass
    # Mixed or unusual objects are read from their text, as they would be in a CSV file.
    blanks = series.isna().tolist()
    return arrow.from_cells(["" if blank else str(cell) for cell, blank in zip(series, blanks, strict=True)])


def from_frame(
    frame: Any,
    formats: Sequence[ColumnFormat] = (),
    as_text: Collection[str] = (),
    options: Read | None = None,
) -> Table:
    """As `read_table`. Every row is kept, and the index is ignored."""
    if not hasattr(frame, "iloc") or frame.ndim != 2:
        raise InputError(f"The data is a {type(frame).__name__}. Give a pandas DataFrame.")
    options, labels = options or Read(), list(frame.columns)
    has_header = labels != list(range(len(labels)))
    every = [(str(label), series) for label, series in frame.items()]
    kept = [(label, series) for label, series in every if tidy_name(label) or series.notna().any()]
    names, notes = unique_names([label for label, _ in kept])
    columns = {name: series for name, (_, series) in zip(names, kept, strict=True)}
    if formats:
        found = locate(formats, names, has_header)
        cells = Cells({name: _cells(columns[there]) for name, there in found.items()})
        return apply_formats(cells, formats, options, "refuse")
    if frame.empty:
        raise InputError("The DataFrame is empty. Give one with rows of data.")
    cells = Cells({name: _cells(series) for name, series in columns.items()}, notes=notes)
    return infer_columns(cells, options, as_text, has_header)
