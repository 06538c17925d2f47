"""Excel and OpenDocument workbooks."""

import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from pathlib import Path
from typing import IO, Any
from xml.parsers import expat

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from trynext.data.readers import limits
from trynext.data.readers.cells import Cells, WholeFile, cell_text, from_objects
from trynext.data.readers.dialect import SAMPLE_ROWS
from trynext.data.readers.footer_rows import data_rows
from trynext.data.readers.header import Header, find_header
from trynext.data.table import ColumnFormat
from trynext.errors import InputError
from trynext.formatting import listed
from trynext.settings.reading import ReadSettings

# The address of a cell that has content. One that only has a style closes itself with "/>".
_ADDRESS = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^>/]*>')


def _check_xlsx_sheet(file: IO[bytes]) -> None:
    rows, letters, tail = 0, {b"A"}, b""
    while data := file.read(1 << 22):
        if found := _ADDRESS.findall(tail + data):
            columns, numbers = zip(*found, strict=True)
            rows, letters = max(rows, *map(int, set(numbers))), letters.union(columns)
        tail = data[-100:]
    widest = max(reduce(lambda number, letter: 26 * number + letter - 64, name, 0) for name in letters)
    limits.check_sheet(rows, widest)


def _check_ods_sheets(file: IO[bytes]) -> None:
    """OpenDocument has no addresses: a cell's place follows from the repeats of the rows and cells before."""
    row = column = widest = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, widest
        if tag == "table:table":
            row = widest = 0
        elif tag == "table:table-row":
            row, column = row + int(attributes.get("table:number-rows-repeated", 1)), 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            column += int(attributes.get("table:number-columns-repeated", 1))
            if any(name.startswith("office:") or name == "table:formula" for name in attributes):
                widest = max(widest, column)
                limits.check_sheet(row, widest)

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    try:
        parser.ParseFile(file)
    except InputError:
        raise
    except (expat.ExpatError, ValueError) as error:
        raise CalamineError(str(error)) from None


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
            with archive.open(member) as file:
                if member.filename == "content.xml":
                    _check_ods_sheets(file)
                elif "worksheets/" in member.filename:
                    _check_xlsx_sheet(file)


def _unmerged(rows: list[list[Any]], merges: Sequence[Any]) -> list[list[Any]]:
    """A cell that is merged down a column holds its value for each of those rows."""
    for (top, left), (bottom, right) in merges:
        for row in rows[top + 1 : bottom + 1] if left == right else ():
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


@lru_cache(maxsize=1)
def _sheet(path: str, modified: int, named: str | int | None) -> tuple[list[list[Any]], tuple[str, ...]]:
    """A sheet's rows, and notes. They are kept from opening until reading, unless the file is `modified`."""
    has_merges = not zipfile.is_zipfile(path) or not zipfile.Path(path, "content.xml").exists()  # not ODS
    try:
        if zipfile.is_zipfile(path):
            _check_size(path)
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


@dataclass(frozen=True)
class Workbook(WholeFile):
    sheet: str | int | None
    header: Header

    def cells(self, wanted: Mapping[str, bool], lenient: bool = False) -> Iterator[Cells]:
        rows, _ = _sheet(self.path, Path(self.path).stat().st_mtime_ns, self.sheet)
        _sheet.cache_clear()
        if rows := rows[self.header.above :]:
            columns = [
                from_objects([None if cell == "" else cell for cell in cells])
                for cells in zip(*rows, strict=True)
            ]
            columns, notes = data_rows(columns, self.header, is_end=True)
            indices = dict(zip(self.names, self.header.indices, strict=True))
            yield Cells({name: columns[indices[name]] for name in wanted}, notes=tuple(notes))


def open_workbook(path: str, options: ReadSettings, formats: Sequence[ColumnFormat]) -> Workbook:
    rows, notes = _sheet(path, Path(path).stat().st_mtime_ns, options.sheet)
    sample = [[cell_text(cell) for cell in row] for row in rows[: SAMPLE_ROWS + (options.skip or 0)]]
    header = find_header(sample, options, formats)
    notes += header.notes
    return Workbook(
        path, header.names, header.is_named, notes, len(rows) - header.above, options.sheet, header
    )
