"""CSV and other text with separators, from a file or a pipe."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain, islice, pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from trynext.data.readers import arrow, streams
from trynext.data.readers.bad_lines import Mended, mend
from trynext.data.readers.cells import Cells, Size
from trynext.data.readers.decoding import in_utf8, is_wide
from trynext.data.readers.dialect import SAMPLE_ROWS, Dialect, sniff
from trynext.data.readers.footer_rows import data_rows
from trynext.data.readers.header import Header, find_header
from trynext.data.table import ColumnFormat
from trynext.persistence.stored import Stored
from trynext.settings.reading import ReadSettings

BLOCK_BYTES = 8 << 20
_USUAL_BLANKS = ("", "NA", "N/A", "n/a", "NULL", "null", "None", "?")
_ROWS_JUDGED = 12
_DAMAGED = "\ufffd".encode()


def _line_count(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n"))) or block.count(b"\r")


@dataclass(frozen=True)
class DelimitedFile(Stored):
    path: str
    dialect: Dialect
    header: Header
    ragged: str
    encoding: str
    # Columns whose first cells show that they are measurements with decimal points.
    decimals: tuple[str, ...]
    # Lines before the data, and the number of the line that `span` (a range of bytes) starts on.
    lines_above: int
    first_line: int = 1
    span: tuple[int, int] | None = None
    # Whether bytes that are not of the encoding are refused, as they are where it was only detected.
    strict: bool = False

    @property
    def names(self) -> tuple[str, ...]:
        return self.header.names

    @property
    def has_header(self) -> bool:
        return self.header.is_named

    @property
    def notes(self) -> tuple[str, ...]:
        return self.header.notes

    def _parts(self, size: int) -> Iterator[bytes]:
        return (data for data, _ in streams.read_bytes(self.path, size, self.span))

    def size(self) -> Size:
        if streams.is_pipe(self.path):
            return Size(0, len(self.names))
        lines = reached = 0
        for data, reached in islice(streams.read_bytes(self.path, 1 << 20), 4):  # noqa: B007
            lines += _line_count(data)
        rows = lines * Path(self.path).stat().st_size // reached - self.lines_above
        return Size(max(rows, 0), len(self.names))

    def split(self, piece_bytes: int) -> list["DelimitedFile"]:
        if is_wide(self.encoding) or streams.is_pipe(self.path) or streams.is_packed(self.path):
            return [self]
        pieces, start, stop, first_line, lines = [], 0, 0, 1, 0
        for block in self.dialect.blocks(self._parts(min(BLOCK_BYTES, piece_bytes))):
            if stop - start + len(block) / 2 > piece_bytes and lines > self.lines_above:
                pieces.append(replace(self, span=(start, stop), first_line=first_line))
                start, first_line = stop, lines + 1
            stop, lines = stop + len(block), lines + _line_count(block)
        return [*pieces, replace(self, span=(start, stop), first_line=first_line)]

    def _blocks(self, lenient: bool) -> Iterator[tuple[bytes, bool]]:
        """Whole rows of data, and whether they are known to be the file's last."""
        # Each block costs a little for each column, so wide tables take larger ones.
        size = min(max(BLOCK_BYTES, 8000 * self.header.width), 8 * BLOCK_BYTES)
        parts = in_utf8(self._parts(size), self.encoding, self.strict and not lenient)
        if self.first_line == 1:
            parts = _without_lines(parts, self.lines_above)
        blocks = self.dialect.blocks(parts, lenient)
        if streams.is_pipe(self.path):
            yield from ((block, False) for block in blocks)
            return
        reaches_end = not self.span or self.span[1] == Path(self.path).stat().st_size
        held = b""
        for block, following in pairwise(chain(blocks, [b""])):
            # A last line without a line break comes alone, and belongs with the rows before it.
            if following and not following.endswith((b"\n", b"\r")):
                held = block
                continue
            yield held + block, reaches_end and not following

    def cells(self, wanted: Mapping[str, bool], lenient: bool = False) -> Iterator[Cells]:
        indices = dict(zip(self.names, self.header.indices, strict=True))
        # Between semicolons or tabs 1.234 may be 1234, which only its text shows.
        plain = set(self.names if self.dialect.separator in ", " else self.decimals)
        numeric = {indices[name] for name in wanted if wanted[name] and name in plain}
        line = max(self.first_line, self.lines_above + 1)
        for block, is_end in self._blocks(lenient):
            lines, mended, damaged = _line_count(block), Mended(), not block.isascii() and _DAMAGED in block
            columns = None if damaged and lenient else self._parse(block, lines, numeric)
            if columns is None:
                ragged = "skip" if lenient else self.ragged
                mended = mend(block.decode(), self.dialect, self.header.width, line, ragged, is_end)
                columns = _columns(mended, self.header.width, drop_damaged=damaged and lenient)
            columns, notes = data_rows(columns, self.header, is_end)
            if damaged and not (lenient or self.strict):
                notes.append(
                    f"Some bytes are not {self.encoding}, and are read as \ufffd. Set read.encoding to the"
                    " file's, such as cp1252."
                )
            chosen = {name: columns[indices[name]] for name in wanted}
            yield Cells(chosen, self.dialect.separator, (*mended.notes, *notes), mended.skipped)
            line += lines

    def _parse(self, block: bytes, lines: int, numeric: set[int]) -> list[pa.Array] | None:
        """The columns, unless the block needs a closer look."""
        dialect, quote = self.dialect, self.dialect.quote.encode()
        has_quotes = dialect.quotes and quote in block
        separator, delimiter = dialect.separator.encode(), dialect.delimiter.encode()
        if dialect.numbered or (has_quotes and separator + b" " + quote in block):
            return None
        if (dialect.escapes and b"\\" in block) or (has_quotes and dialect.may_escape(block)):
            return None
        if separator == b" ":
            if has_quotes:
                return None
            block = b"\n".join(b" ".join(line.split()) for line in block.splitlines()) + b"\n"
        block = block if separator == delimiter else block.replace(separator, delimiter)
        names = [str(j) for j in range(self.header.width)]
        # Arrow reads plain numbers faster than it reads text, and refuses any others.
        for floats in [numeric, set()] if numeric else [numeric]:
            types = {name: pa.float64() if j in floats else arrow.TEXT for j, name in enumerate(names)}
            with suppress(pa.ArrowInvalid):
                table = pyarrow.csv.read_csv(
                    pa.py_buffer(block),
                    pyarrow.csv.ReadOptions(use_threads=False, block_size=len(block) + 1, column_names=names),
                    pyarrow.csv.ParseOptions(
                        delimiter=dialect.delimiter, quote_char=dialect.quotes and dialect.quote
                    ),
                    pyarrow.csv.ConvertOptions(
                        check_utf8=False, column_types=types, null_values=_USUAL_BLANKS
                    ),
                )
                # Arrow lets a stray quote swallow the rows below it.
                is_whole = table.num_rows == lines + (not block.endswith((b"\n", b"\r")))
                is_doubtful = has_quotes and (not is_whole or block.count(quote) % 2)
                columns = [arrow.empty_as_null(arrow.whole(column)) for column in table.columns]
                # As floats, a row of NA would look like an empty row, which is left out.
                if not floats or reduce(np.logical_or, map(arrow.is_valid, columns)).all():
                    return None if is_doubtful else columns
        return None


def _columns(mended: Mended, width: int, drop_damaged: bool) -> list[pa.Array]:
    rows = mended.rows
    if drop_damaged:
        rows = [row for row in rows if "\ufffd" not in "".join(row)]
        for _ in range(len(mended.rows) - len(rows)):
            mended.skip("A row holds bytes that are not text")
    return [arrow.from_cells(cells) for cells in (zip(*rows, strict=True) if rows else [()] * width)]


def _without_lines(parts: Iterator[bytes], count: int) -> Iterator[bytes]:
    start = b""
    for part in parts:
        start += part
        if len(lines := start[: streams.SAMPLE_BYTES].splitlines(keepends=True)) <= count:
            lines = start.splitlines(keepends=True)
        if len(lines) > count:
            yield start[sum(map(len, lines[:count])) :]
            yield from parts


def first_lines(path: str, encoding: str, lines: int) -> str:
    """The first whole lines: at least `lines` of them, or from a pipe those that have arrived."""
    parts, sample = in_utf8(streams.first_parts(path, streams.SAMPLE_BYTES), encoding), b""
    for block in Dialect(",", quotes=False).blocks(parts):
        sample += block
        if streams.is_pipe(path) or _line_count(sample) > lines:
            break
    return sample.decode()


def _decimals(rows: list[list[str]], header: Header) -> tuple[str, ...]:
    """Columns of bare numbers that all differ, one of them with a point that cannot mark thousands."""
    first = [row for row in rows[header.above :] if len(row) == header.width][:_ROWS_JUDGED]
    columns = list(zip(*first, strict=True))
    return tuple(
        name
        for name, j in zip(header.names, header.indices, strict=True)
        if first
        and len(set(columns[j])) == _ROWS_JUDGED
        and re.fullmatch(r"[-\d.eE\n]+", cells := "\n".join(columns[j]))
        and re.search(r"(?m)^-?(0\.\d+|\d+\.(\d\d?|\d{4,}))$", cells)
        and not re.search(r"\.\d*\.", cells)
    )


def open_delimited(
    path: str, text: str, encoding: str, options: ReadSettings, formats: Sequence[ColumnFormat]
) -> DelimitedFile:
    """`text` is the file's first lines."""
    dialect = sniff(text, options, formats)
    reader, rows, ends = dialect.reader(dialect.lines(text)), [], [0]
    for row in islice(reader, SAMPLE_ROWS + (options.skip or 0)):
        rows.append(row)
        ends.append(reader.line_num)
    header = find_header(rows, options, formats, dialect.separator)
    if not (options.encoding or encoding.lower().startswith("utf")):
        note = f"The text is read as {encoding}. If letters look wrong, set read.encoding, such as cp1250."
        header = replace(header, notes=(*header.notes, note))
    return DelimitedFile(
        path,
        dialect,
        header,
        options.ragged,
        encoding,
        _decimals(rows, header),
        ends[header.above],
        strict=not options.encoding,
    )
