"""Rows of a text file or a sheet that are not data: empty ones, repeats of the header, and totals."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.contracts.arrays import Array
from trynext.tables import arrow
from trynext.tables.cells import as_text
from trynext.tables.header import Header, is_figure

_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum|summe|gesamt|totale|totaal|合計|合计|итого", re.IGNORECASE)


def _row(columns: list[pa.Array], index: int) -> list[str]:
    return [(as_text(column.slice(index, 1))[0].as_py() or "").strip() for column in columns]


def _rows_holding(columns: list[pa.Array], cells: list[str]) -> Array:
    """The rows that equal `cells`. Few survive the first column, so the others cost little."""
    rows = np.arange(len(columns[0]))
    for column, cell in zip(columns, cells, strict=False):
        if not len(rows):
            break
        part = column if len(rows) == len(column) else column.take(arrow.from_numpy(rows))
        same = ~arrow.is_valid(part) & (cell == "")
        if part.type == arrow.TEXT:
            trimmed = pc.utf8_trim_whitespace(part)
            same |= arrow.to_flags(pc.is_in(trimmed, value_set=arrow.from_strings([cell])))
        rows = rows[same]
    return rows


def _is_total(columns: list[pa.Array], index: int) -> bool:
    row = _row(columns, index)
    label, *others = filter(None, row)
    if not (_TOTAL.fullmatch(label) and others and all(map(is_figure, others))):
        return False
    return len(_rows_holding([columns[row.index(label)]], [label])) == 1


def data_rows(columns: list[pa.Array], header: Header, is_end: bool) -> tuple[list[pa.Array], list[str]]:
    """The columns without the rows that are not data, and notes. `is_end` if no rows follow these."""
    is_data, notes = np.ones(len(columns[0]), bool), []
    if len(columns) > 1:
        is_data[_rows_holding(columns, [""] * len(columns))] = False
    last = len(is_data) - 1 - int(np.argmax(is_data[::-1])) if is_data.any() else -1
    if not is_data[: last + 1].all():
        notes.append("Rows with no value in any column are left out, and row numbers do not count them.")
    if len(columns) > 1 and not all(map(is_figure, header.row)):
        repeats = _rows_holding(columns, list(header.row))
        if len(repeats):
            is_data[repeats] = False
            notes.append("Rows that repeat the header are left out.")
    margins = set(range(header.width)).difference(header.indices)
    if any(
        columns[j].null_count < len(is_data) and len(_rows_holding([columns[j]], [""])) < len(is_data)
        for j in margins
    ):
        notes.append("A column with no name is left out, as its first rows are empty. Name it to use it.")
    if is_end and last > 0 and len(columns) > 1 and _is_total(columns, last):
        is_data[last] = False
        notes.append("The last row holds totals, and is left out.")
    if is_data.all():
        return columns, notes
    kept = arrow.from_numpy(is_data)
    return [column.filter(kept) for column in columns], notes
