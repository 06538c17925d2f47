"""Rows of a text file or a sheet that are not data: empty ones, repeats of the header, totals, footnotes."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from trynext.arrays import Array
from trynext.data.readers import arrow
from trynext.data.readers.cells import as_text
from trynext.data.readers.header import Header, is_figure
from trynext.data.readers.numbers import read_numbers

_TOTAL = re.compile(r"(?i)((grand |sub)?total[es]?|sum|summe|gesamt|totaal|合[計计]|итого):?")
_MEAN = re.compile(r"(?i)(average|mean):?")
_MOST_ROWS_BELOW = 10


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


def _numbers(column: pa.Array) -> Iterable[Array]:
    return read_numbers(pc.utf8_trim_whitespace(as_text(column))).readings.values()


def _dwarfs(column: pa.Array) -> bool:
    """Whether the last cell is far larger than those just above it, as a sum is."""
    nearest = _numbers(column.slice(max(0, len(column) - 50)))
    return any(abs(values[-1]) / 3 > np.abs(np.nan_to_num(values[:-1])).max() > 0 for values in nearest)


def _is_sum(column: pa.Array) -> bool:
    """Whether the last cell is the sum of the others, to within their rounding."""
    return any(np.isclose(np.nansum(values[:-1]), values[-1], 1e-4, 0) for values in _numbers(column))


def _is_mean(column: pa.Array, cell: str) -> bool:
    """Whether the last cell is the mean of the others, to its last digit."""
    decimals = re.search(r"[.,](\d+)\D*$", cell)
    rounding = 0.5 / 10 ** len(decimals[1][:9] if decimals else "")
    above = ((values[:-1][~np.isnan(values[:-1])], values[-1]) for values in _numbers(column))
    return any(len(terms) > 1 and abs(terms.mean() - last) <= rounding for terms, last in above)


def _is_summary(columns: list[pa.Array], row: list[str], index: int) -> bool:
    """Whether a row is labelled a total, is labelled a mean and is one or, in any language, holds sums."""
    figures = {j: columns[j].slice(0, index + 1) for j, cell in enumerate(row) if is_figure(cell)}
    words = [j for j, cell in enumerate(row) if cell and j not in figures]
    if not figures or len(words) > 1:
        return False
    label = row[words[0]] if words and words[0] < min(figures) else ""
    if _TOTAL.fullmatch(label):
        is_summary = True
    elif _MEAN.fullmatch(label):
        follows_total = _TOTAL.fullmatch(_row(columns, index - 1)[words[0]])
        is_summary = bool(follows_total) or all(_is_mean(cells, row[j]) for j, cells in figures.items())
    else:
        # One figure that fills a row with others may be a sum by chance.
        has_room_for_label = len(figures) < len(row) and (not words or bool(label))
        is_summary = (
            (has_room_for_label or len(figures) > 1)
            and any(map(_dwarfs, list(figures.values())[-3:]))
            and all(_is_sum(cells) or _is_mean(cells, row[j]) for j, cells in figures.items())
        )
    return is_summary and all(len(_rows_holding([columns[j]], [row[j]])) == 1 for j in words)


def _is_footnote(row: list[str], first: list[str], follows_gap: bool) -> bool:
    """Whether a row is one phrase, set apart or below figures, where the table's rows have several cells."""
    filled = [j for j, cell in enumerate(row) if cell]
    if len(filled) != 1 or " " not in row[filled[0]] or is_figure(row[filled[0]]):
        return False
    return sum(map(bool, first)) > 1 and (follows_gap or is_figure(first[filled[0]]))


def _end_of_table(columns: list[pa.Array], is_data: Array, header: Header) -> int:
    """The first of the rows of totals and footnotes. With `every_row`, only words below figures count."""
    rows, end = np.flatnonzero(is_data), len(is_data)
    first, every_row = _row(columns, int(rows[0])), header.every_row
    last_gap = -1 if every_row else int(np.flatnonzero(~is_data[: rows[-1]]).max(initial=-1))
    for index in rows[:0:-1][:_MOST_ROWS_BELOW].tolist():
        row, follows_gap = _row(columns, index), 0 <= last_gap < index <= last_gap + _MOST_ROWS_BELOW
        if every_row and any(row[j] for j in header.text_indices):
            break
        if not (
            _is_footnote(row, first, follows_gap) or (not every_row and _is_summary(columns, row, index))
        ):
            break
        end = index
    return end


def data_rows(columns: list[pa.Array], header: Header, is_end: bool) -> tuple[list[pa.Array], list[str]]:
    """The columns without the rows that are not data, and notes. `is_end` if no rows follow these."""
    is_data, notes = np.ones(len(columns[0]), bool), []
    if len(columns) > 1:
        is_data[_rows_holding(columns, [""] * len(columns))] = False
        end = len(is_data)
        if is_end and is_data.any() and (end := _end_of_table(columns, is_data, header)) < len(is_data):
            is_data[end:] = False
            start = ", ".join(filter(None, _row(columns, end)))[:60]
            remedy = "" if header.every_row else " If totals are data, set read.every_row=true."
            notes.append(f"Totals or text below the table are left out, from {start!r}.{remedy}")
            end = int(np.flatnonzero(is_data)[-1])
        if header.every_row:
            is_data[:end] = True
    if not is_data[: np.count_nonzero(is_data)].all():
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
    if is_data.all():
        return columns, notes
    kept = arrow.from_numpy(is_data)
    return [column.filter(kept) for column in columns], notes
