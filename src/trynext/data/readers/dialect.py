"""How a text file separates and quotes its cells, and where its rows end."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from trynext.data.readers.limits import MOST_ROW_BYTES
from trynext.data.table import ColumnFormat
from trynext.errors import InputError
from trynext.persistence.stored import Stored
from trynext.settings.reading import ReadSettings

# Of separators that fit equally well the first wins, since commas and spaces also occur inside cells.
_SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "colons": "::", "comma": ",", "space": " "}
# Parsers take one ASCII character, so this stands in for any other separator.
_STAND_IN = "\x1f"
SAMPLE_ROWS = 200
# Two numbers with only spaces between them, which cannot be one number with its thousands marked.
_SPACED_NUMBERS = re.compile(r"(?<!\S)-?\d+(\.\d* | {2}) *-?[\d.]+\s")

csv.field_size_limit(max(csv.field_size_limit(), 2 * MOST_ROW_BYTES))


@dataclass(frozen=True)
class Dialect(Stored):
    separator: str
    quotes: bool = True
    # A numbered list, such as "1 Toy Story (1995)": only the first space of a line separates.
    numbered: bool = False
    quote: str = '"'
    # Whether a backslash escapes a quote, a separator or a backslash. Any other backslash is text.
    escapes: bool = False

    @property
    def delimiter(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else _STAND_IN

    def lines(self, text: str) -> list[str]:
        if self.numbered:
            text = re.sub(r"(?m)^(\d+) ", rf"\1{self.separator}", text)
        text = text.replace(self.separator, self.delimiter)
        if self.escapes:
            escaped = {"\\", self.quote, self.delimiter, "\r", "\n"}
            text = re.sub(r"(?s)\\(.?)", lambda m: m[0] if m[1] in escaped else "\\" + m[0], text)
        lines = io.StringIO(text, newline="").readlines()
        return [line.replace("\t", " ").strip() + "\n" for line in lines] if self.separator == " " else lines

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE
        return csv.reader(
            lines,
            delimiter=self.delimiter,
            quoting=quoting,
            quotechar=self.quote,
            escapechar="\\" if self.escapes else None,
            skipinitialspace=True,
            strict=strict,
        )

    def may_escape(self, data: bytes) -> bool:
        """Whether a backslash comes before a quote that does not end its cell."""
        quote, separator = self.quote.encode(), re.escape(self.separator.encode())
        return bool(re.search(rb"\\%b(?:%b%b)*+(?!%b|[\r\n]|\Z)" % (*[quote] * 3, separator), data))

    def _inside_quotes(self, data: bytes, end: int) -> bool:
        """Looks back from `end`. An odd run of quotes opens or closes a cell if it comes first in a field;
        anywhere else it leaves the text outside quotes, whatever came before."""
        inside, openers = False, self.separator.encode()[-1:] + b"\r\n"
        while (last := data.rfind(self.quote.encode(), 0, end)) >= 0:
            end = last
            while end and data[end - 1] == data[last]:
                end -= 1
            if (last - end) % 2 == 0:
                before = data[max(0, end - 8) : end].rstrip(b" " * (self.separator != " "))
                if before and before[-1] not in openers:
                    break
                inside = not inside
        return inside

    def _last_row_end(self, data: bytes) -> int:
        end = len(data)
        if self.escapes:
            data = re.sub(rb"\\[^\r]", b"__", data)
        # A final \r may be half of \r\n.
        while (end := max(data.rfind(b"\n", 0, end), data.rfind(b"\r", 0, min(end, len(data) - 1)))) >= 0:
            if not (self.quotes and self._inside_quotes(data, end)):
                break
            end = data.rfind(self.quote.encode(), 0, end)
        return end + 1

    def blocks(self, parts: Iterable[bytes], lenient: bool = False) -> Iterator[bytes]:
        """The same bytes, cut where rows end."""
        pending: list[bytes] = []
        for part in parts:
            pending.append(part)
            if b"\n" in part or b"\r" in part:
                data = b"".join(pending)
                end = self._last_row_end(data)
                if lenient and data.count(b"\n", end) > SAMPLE_ROWS:
                    end = data.rfind(b"\n") + 1  # a stray quote must not hold up a stream
                pending = [data[end:]]
                if end:
                    yield data[:end]
            if sum(map(len, pending)) > MOST_ROW_BYTES:
                raise InputError(
                    f"A row runs on past the limit of {MOST_ROW_BYTES:,} bytes. Shorten it or, if it opens a"
                    " quote that is never closed, correct that or set read.quotes=false."
                )
        if rest := b"".join(pending):
            yield rest


def _strict_rows(text: str, dialect: Dialect) -> list[list[str]] | None:
    """The rows, unless a quote is out of place. The text may end inside a quoted cell."""
    rows: list[list[str]] = []
    try:
        rows.extend(dialect.reader(dialect.lines(text), strict=True))
    except csv.Error as error:
        return rows if "end of data" in str(error) and text.count(dialect.quote) > 1 else None
    return rows


def _opens_cell(text: str, dialect: Dialect) -> bool:
    return dialect.quote in text and bool(
        re.search(rf"(?:^|[\r\n]|{re.escape(dialect.separator)}) ?{dialect.quote}", text)
    )


def _with_escapes(text: str, dialect: Dialect, escapes: bool | None) -> Dialect:
    """Backslashes escape if that gives more even rows, or rows as even and no quote out of place."""
    if escapes is not None or "\\" + dialect.quote not in text:
        return replace(dialect, escapes=bool(escapes))
    either = [dialect, replace(dialect, escapes=True)][:: -1 if dialect.may_escape(text.encode()) else 1]
    return max(either, key=lambda one: (_strict_rows(text, one) is not None, _fit(text, one)))


def _quoting(text: str, separator: str, options: ReadSettings) -> Dialect:
    double, single = (_with_escapes(text, Dialect(separator, quote=mark), options.escapes) for mark in "\"'")
    if options.quotes is not None:
        return single if options.quotes == "single" else replace(double, quotes=options.quotes)
    # An apostrophe may begin a word too, so each must be closed on its line, at the end of its cell.
    is_single = _opens_cell(text, single) and not _opens_cell(text, double)
    if is_single and len(_strict_rows(text, single) or ()) == len(single.lines(text)):
        return single
    # Files with tabs or pipes are often written with no quoting, and then a cell may begin with a quote.
    if separator in ",; " or '"' not in text or _strict_rows(text, double) is not None:
        return double
    return Dialect(separator, quotes=False, escapes=bool(options.escapes))


def _fit(text: str, dialect: Dialect) -> float:
    """The share of rows that have the commonest number of cells, if that is more than one."""
    if dialect.separator not in text and dialect.separator != " ":
        return 0
    rows = [row for row in islice(dialect.reader(dialect.lines(text)), SAMPLE_ROWS) if "".join(row).strip()]
    widths = Counter(len(row) for row in rows if not row[0].startswith(("#", "```")) or len(row) > 1)
    width = max(widths, key=lambda width: (widths[width], width), default=1)
    if dialect.separator == " ":
        # Only a table that is mostly numbers is split at spaces: other text has spaces of its own.
        cells = [cell for row in rows[1:] or rows for cell in row]
        numbers = sum(
            bool(re.fullmatch(r"[-+]?[\d.,]+([eE][-+]?\d+)?", cell.rstrip(",") or "x")) for cell in cells
        )
        if numbers <= len(cells) / 2 or (len(rows[0]) == 1 < len(rows) and width == 2):
            return 0
    if dialect.separator == "," and width == 2 and len(rows[0]) == 1 < len(rows):
        # One name above numbers with a comma in them.
        return 0 if all(re.fullmatch(r"-?[\d.]+(,[\d.]+)*", ",".join(row)) for row in rows[1:]) else 0.5
    return widths[width] / widths.total() if width > 1 else 0


def sniff(text: str, options: ReadSettings, formats: Sequence[ColumnFormat] = ()) -> Dialect:
    """The dialect of a file that begins with the whole lines in `text`."""
    hint = re.match(r'"?sep=(.)"?\r?\n', text)
    named = options.separator or (hint and hint[1])
    separators = [{**_SEPARATORS, r"\t": "\t"}.get(named, named)] if named else _SEPARATORS.values()
    dialects = [_quoting(text, separator, options) for separator in separators if named or separator in text]
    if named:
        return dialects[0]
    one_column = replace(_quoting(text, _STAND_IN, options), quotes=options.quotes is not False)
    fits = {dialect: _fit(text, dialect) for dialect in dialects}
    fitting = [dialect for dialect, fit in fits.items() if fit >= 0.5]
    if _SPACED_NUMBERS.search(text) and any(one.separator == " " and fits[one] == 1 for one in fitting):
        fitting = [dialect for dialect in fitting if dialect.separator != "\t"]  # a tab is one more space
    # Otherwise spaces win only where they fit much better than anything else.
    best = max(fitting, key=lambda dialect: fits[dialect] - 0.3 * (dialect.separator == " "), default=None)
    lines = text.lstrip().splitlines()[:SAMPLE_ROWS] or [""]
    if [lines[0].strip('" ')] == [format.name for format in formats]:
        return one_column
    if best is None and len(lines) > 1 and all(line.startswith(f"{k} ") for k, line in enumerate(lines, 1)):
        return Dialect(_STAND_IN, quotes=False, numbered=True)
    # With no good fit, the file has ragged rows if its first line has a separator, or else one column.
    ragged = (dialect for dialect in dialects if dialect.separator != " " and dialect.separator in lines[0])
    return best or next(ragged, one_column)
