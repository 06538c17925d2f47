"""How a text file separates and quotes its cells, and where its rows end."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from trynext.contracts.errors import InputError
from trynext.contracts.settings.reading import Read
from trynext.contracts.stored import Stored
from trynext.contracts.table import ColumnFormat
from trynext.tables.limits import MOST_ROW_BYTES

# Of separators that fit equally well the first wins, since commas and spaces also occur inside cells.
_SEPARATORS = {"tab": "\t", "semicolon": ";", "pipe": "|", "colons": "::", "comma": ",", "space": " "}
# Parsers take one ASCII character, so this stands in for any other separator.
_STAND_IN = "\x1f"
SAMPLE_ROWS = 200

csv.field_size_limit(max(csv.field_size_limit(), 2 * MOST_ROW_BYTES))


@dataclass(frozen=True)
class Dialect(Stored):
    separator: str
    quotes: bool = True
    # A numbered list, such as "1 Toy Story (1995)": only the first space of a line separates.
    numbered: bool = False

    @property
    def delimiter(self) -> str:
        return self.separator if len(self.separator.encode()) == 1 else _STAND_IN

    def lines(self, text: str) -> list[str]:
        if self.numbered:
            text = re.sub(r"(?m)^(\d+) ", rf"\1{self.separator}", text)
        text = text.replace(self.separator, self.delimiter)
        lines = io.StringIO(text, newline="").readlines()
        return [line.replace("\t", " ").strip() + "\n" for line in lines] if self.separator == " " else lines

    def reader(self, lines: Iterable[str], strict: bool = False) -> Any:
        quoting: Any = csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE
        return csv.reader(
            lines, delimiter=self.delimiter, quoting=quoting, skipinitialspace=True, strict=strict
        )

    def _inside_quotes(self, data: bytes, end: int) -> bool:
        """Looks back from `end`. An odd run of quotes opens or closes a cell if it comes first in a field;
        anywhere else it leaves the text outside quotes, whatever came before."""
        inside, openers = False, self.separator.encode()[-1:] + b"\r\n"
        while (last := data.rfind(b'"', 0, end)) >= 0:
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
        # A final \r may be half of \r\n.
        while (end := max(data.rfind(b"\n", 0, end), data.rfind(b"\r", 0, min(end, len(data) - 1)))) >= 0:
            if not (self.quotes and self._inside_quotes(data, end)):
                break
            end = data.rfind(b'"', 0, end)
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


def _quotes_enclose(text: str, separator: str) -> bool:
    """Files with tabs or pipes are often written with no quoting, and then a cell may begin with a quote."""
    if separator in ",; " or '"' not in text:
        return True
    dialect = Dialect(separator)
    try:
        list(dialect.reader(dialect.lines(text), strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(re.findall(r'"', text)) > 1
    return True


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


def sniff(text: str, options: Read, formats: Sequence[ColumnFormat] = ()) -> Dialect:
    """The dialect of a file that begins with the whole lines in `text`."""
    hint = re.match(r'"?sep=(.)"?\r?\n', text)
    named = options.separator or (hint and hint[1])
    separators = [{**_SEPARATORS, r"\t": "\t"}.get(named, named)] if named else _SEPARATORS.values()
    dialects = [
        Dialect(separator, _quotes_enclose(text, separator) if options.quotes is None else options.quotes)
        for separator in separators
        if named or separator in text
    ]
    if named:
        return dialects[0]
    one_column = Dialect(_STAND_IN, options.quotes is not False)
    # Spaces win only where they fit much better than anything else.
    fits = {dialect: _fit(text, dialect) for dialect in dialects}
    fitting = [dialect for dialect, fit in fits.items() if fit >= 0.5]
    best = max(fitting, key=lambda dialect: fits[dialect] - 0.3 * (dialect.separator == " "), default=None)
    lines = text.lstrip().splitlines()[:SAMPLE_ROWS] or [""]
    if [lines[0].strip('" ')] == [format.name for format in formats]:
        return one_column
    if best is None and len(lines) > 1 and all(line.startswith(f"{k} ") for k, line in enumerate(lines, 1)):
        return Dialect(_STAND_IN, quotes=False, numbered=True)
    # With no good fit, the file has ragged rows if its first line has a separator, or else one column.
    ragged = (dialect for dialect in dialects if dialect.separator != " " and dialect.separator in lines[0])
    return best or next(ragged, one_column)
