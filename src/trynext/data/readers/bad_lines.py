"""The slow way through a block of text that Arrow refused: row by row, so that each fault has a line."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from trynext.data.readers.dialect import Dialect
from trynext.data.readers.header import is_figure
from trynext.errors import InputError
from trynext.formatting import counted


@dataclass
class Mended:
    rows: list[list[str]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    skipped: int = 0

    def skip(self, fault: str) -> None:
        if not self.skipped:
            self.notes.append(f"{fault}, and such rows are skipped.")
        self.skipped += 1


def _records(lines: list[str], dialect: Dialect) -> Iterator[tuple[int, list[str] | None]]:
    """Each record's first line and cells; None if it opens a quote that would swallow the lines below."""
    source, start = iter(lines), 0
    while start < len(lines):
        reader, base = dialect.reader(source, strict=True), start
        try:
            for row in reader:
                yield start, row
                start = base + reader.line_num
        except csv.Error:
            # Text after a closing quote does no harm, so long as the row ends on its own line.
            row = next(dialect.reader([lines[start].rstrip("\r\n") + "\n"]))
            is_escaped = "\\" + dialect.quote in lines[start]
            yield start, None if row[-1].endswith("\n") or is_escaped else row
            start += 1
            source = source if base + reader.line_num == start else islice(lines, start, None)


def mend(text: str, dialect: Dialect, width: int, first_line: int, ragged: str, is_end: bool) -> Mended:
    """`ragged` says what becomes of a row that cannot have `width` cells: "refuse", "skip" or "pad"."""
    lines, mended = dialect.lines(text), Mended()
    records = list(_records(lines, dialect))
    while is_end and width > 1 and records and _is_footer(records[-1][1], width):
        if any(records.pop()[1] or ()):
            mended.notes = ["Text below the table is left out."]
    for index, row in records:
        if row is not None and len(row) == width:
            if width > 1 or lines[index].strip():
                mended.rows.append(row)
            continue
        if not lines[index].strip(dialect.delimiter + " \t\r\n"):
            continue
        if row is None and not dialect.escapes and "\\" + dialect.quote in lines[index]:
            fault, remedy = "has a backslash before a quote", "read.escapes=true if it escapes the quote"
        elif row is None:
            fault, remedy = (
                "opens a quote that is not closed",
                "read.quotes=false if quotes are ordinary text"
                if dialect.quote == '"'
                else "read.quotes=true if only double quotes enclose cells",
            )
        elif lines[index].startswith("#"):
            mended.notes = list({*mended.notes, "Comments that begin with # are left out."})
            continue
        elif not "".join(row[width:]).strip() and (len(row) > width or ragged == "pad"):
            mended.rows.append(row[:width] + [""] * (width - len(row)))
            continue
        else:
            fault = f"has {counted(len(row), 'cell')} where the table has {counted(width, 'column')}"
            remedy = "read.ragged=skip to leave out such rows" + " (pad fills them with blanks)" * (
                len(row) < width
            )
        fault = f"Line {first_line + index:,} {fault}"
        if ragged != "skip":
            raise InputError(f"{fault} ({lines[index].strip()[:60]!r}). Correct it, or set {remedy}.")
        mended.skip(fault)  # without the line, as notes are saved and it may hold a dropped column
    return mended


def _is_footer(row: list[str] | None, width: int) -> bool:
    """A last line with words and no separator, such as "Source: census" or "(12 rows)"."""
    if row is None or len(row) > 1:
        return False
    text = "".join(row).strip()
    return not text or (not is_figure(text) and (" " in text or text.startswith(("```", "\x1a"))))
