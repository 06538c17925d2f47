"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from trynext.contracts.errors import InputError
from trynext.contracts.settings.reading import Read
from trynext.contracts.table import ColumnFormat, shortest_spelling
from trynext.contracts.wording import listed
from trynext.tables import arrow, limits
from trynext.tables.cells import Cells, WholeFile, whole_if_possible
from trynext.tables.dialect import SAMPLE_ROWS
from trynext.tables.header import Header, find_header
from trynext.tables.tidying import data_rows

# The address of a cell that has content. One that only has a style closes itself with "/>".
_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>/]*>')


def _check_size(path: str) -> None:
    """Calamine fills the whole rectangle up to the farthest cell, so find that cell first."""
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_expansion(Path(path).stat().st_size, unpacked)
        if unpacked > limits.MOST_WORKBOOK_BYTES:
            raise InputError(
                f"The workbook unpacks to {unpacked:,} bytes, and the limit is"
                f" {limits.MOST_WORKBOOK_BYTES:,}. Save the table as CSV or Parquet."
            )
        for member in archive.infolist():
            rows, letters, tail = 0, {b"A"}, b""
            with archive.open(member) as file:
                while data := file.read(1 << 22):
                    if "worksheets/" in member.filename and (found := _ADDRESS.findall(tail + data)):
                        columns, numbers = zip(*found, strict=True)
                        rows, letters = max(rows, *map(int, set(numbers))), letters.union(columns)
                    tail = data[-100:]
            widest = max(
                reduce(lambda number, letter: 26 * number + letter - 64, name, 0) for name in letters
            )
            limits.check_sheet(rows, widest)


def _text(cell: Any) -> str:
    if isinstance(cell, timedelta):
        cell = cell.total_seconds()
    return shortest_spelling(cell) if isinstance(cell, float) else str(cell)


def _unmerged(rows: list[list[Any]], merges: Sequence[Any]) -> list[list[Any]]:
    """A cell that is merged down a column holds its value for each of those rows."""
    for (top, left), (bottom, right) in merges:
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


@lru_cache(maxsize=1)
def _sheet(path: str, modified: int, named: str | int | None) -> tuple[list[list[Any]], tuple[str, ...]]:
    """A sheet's rows, and notes. They are kept from opening until reading, unless the file is `modified`."""
    if zipfile.is_zipfile(path):
        _check_size(path)
    has_merges = not zipfile.is_zipfile(path) or not zipfile.Path(path, "content.xml").exists()  # not ODS
    try:
        with Path(path).open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if named is not None and str(named) not in book.sheet_names:
                raise InputError(f"read.sheet is {named!r}, but the sheets are {listed(book.sheet_names)}.")
            shown = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            best = None
            for name in shown if named is None else [str(named)]:
                sheet = book.get_sheet_by_name(name, load_merged_cells=has_merges)
                if best is None or sheet.height * sheet.width > best.height * best.width:
                    best = sheet
                if sheet.height >= 10 and sheet.width > 1:
                    break
            if best is None:
                return [], ()
            note = f"The sheet {best.name!r} is read, of {listed(shown)}. read.sheet chooses another."
            rows = _unmerged(
                best.to_python(skip_empty_area=False), best.merged_cell_ranges if has_merges else []
            )
            return rows, (note,) * (named is None and len(shown) > 1)
    except CalamineError as error:
        raise InputError(
            f"The workbook cannot be opened ({error}). Save it again, with no password."
        ) from None


def _column(cells: Sequence[Any]) -> pa.Array:
    if all(type(cell) in (float, int) or cell == "" for cell in cells):
        return whole_if_possible(np.array([np.nan if cell == "" else cell for cell in cells], float))
    return arrow.from_cells([_text(cell) for cell in cells])


@dataclass(frozen=True)
class Workbook(WholeFile):
    sheet: str | int | None
    header: Header

    def cells(self, wanted: Mapping[str, bool], lenient: bool = False) -> Iterator[Cells]:
        rows, _ = _sheet(self.path, Path(self.path).stat().st_mtime_ns, self.sheet)
        _sheet.cache_clear()
        if rows := rows[self.header.above :]:
            columns = [_column(cells) for cells in zip(*rows, strict=True)]
            columns, notes = data_rows(columns, self.header, is_end=True)
            indices = dict(zip(self.names, self.header.indices, strict=True))
            yield Cells({name: columns[indices[name]] for name in wanted}, notes=tuple(notes))


def open_workbook(path: str, options: Read, formats: Sequence[ColumnFormat]) -> Workbook:
    rows, notes = _sheet(path, Path(path).stat().st_mtime_ns, options.sheet)
    sample = [[_text(cell) for cell in row] for row in rows[: SAMPLE_ROWS + (options.skip or 0)]]
    header = find_header(sample, options, formats)
    notes += header.notes
    return Workbook(
        path, header.names, header.is_named, notes, len(rows) - header.above, options.sheet, header
    )
