"""Where a table begins among the first rows of a text file or a sheet, and what its columns are called."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from trynext.data.readers import arrow
from trynext.data.readers.candidate import BLANKS
from trynext.data.readers.cells import Cells
from trynext.data.readers.columns import apply_formats
from trynext.data.readers.limits import check_columns
from trynext.data.readers.names import locate, name_key, tidy_name, unique_names
from trynext.data.table import ColumnFormat
from trynext.errors import InputError
from trynext.formatting import counted
from trynext.persistence.stored import Stored
from trynext.settings.reading import ReadSettings

Row = list[str]
_MOST_TITLE_ROWS = 50
_COLUMNS_JUDGED = 100
_FIGURE = re.compile(
    r"[-+\u2212(]?[A-Z]{0,2}[$€£¥₹]?[-(]? ?[.,]?\d[-+\d.,:/' ]*"
    r"([eET][-+\d:.]+Z?)? ?([%$€£)]|[AP]M)?"
    r"|\d\d?[- ][A-Za-z]{3}[- ]\d{2,4}"
)


@dataclass(frozen=True)
class Header(Stored):
    # Rows before the data, the header among them.
    above: int
    # Cells in a row, and the indices and names of those that are columns of the table.
    width: int
    indices: tuple[int, ...]
    names: tuple[str, ...]
    # Whether the names are the user's own, and the row that held them if one did.
    is_named: bool
    row: tuple[str, ...]
    notes: tuple[str, ...]
    # Whether empty rows and totals are data.
    every_row: bool = False
    # The indices of the columns that were text in training.
    text_indices: tuple[int, ...] = ()


def is_figure(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return len(cell) < 50 and bool(_FIGURE.fullmatch(unicodedata.normalize("NFKC", cell)))


def _is_word(cell: str) -> bool:
    return not is_figure(cell) and cell.lower() not in BLANKS


def _filled(row: Row) -> int:
    return len(row) - row.count("")


class _Sample:
    """The first rows, judged against the later half of them, which is surely data."""

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        written = [row for row in rows if any(row)]
        later = written[len(written) // 2 :]
        widths = Counter(map(len, later))
        self.width = max(widths, key=lambda width: (widths[width], width))
        self.body = [row for row in later if len(row) == self.width]
        self.columns = list(zip(*self.body, strict=True))
        self.used = sum(map(any, self.columns))
        judged = {*range(min(self.width, _COLUMNS_JUDGED)), self.width - 1}
        self.figures = [
            j
            for j in judged
            if sum(map(is_figure, self.columns[j][:20])) > sum(map(_is_word, self.columns[j][:20]))
        ]

    def is_full(self, row: Row) -> bool:
        """Whether a row is wide enough to belong to the table. The index that pandas writes has no name."""
        marks = ("#", "```", "sep=") if len(row) != self.width else ("# ", "```") * (self.width == 1)
        is_remark = "".join(row[:1]).startswith(marks)
        filled = _filled(row) + (row[:1] == [""] and _filled(row) == self.used - 1)
        return not is_remark and len(row) >= min(self.used, self.width - 1) and 2 * filled > self.used

    def words(self, row: Row) -> int:
        """How many columns of figures have a word in this row."""
        return sum(_is_word(row[j]) for j in self.figures if j < len(row))

    def is_data(self, row: Row) -> bool:
        figures = sum(is_figure(row[j]) for j in self.figures if j < len(row))
        return len(row) == self.width and self.is_full(row) and figures > self.words(row)

    def start(self) -> int:
        """The first row of the table: of the rows of words above the data, the one with most names."""
        best, most = None, 0
        for index, (row, following) in enumerate(pairwise([*self.rows[:_MOST_TITLE_ROWS], []])):
            if self.is_data(row) and any(following):
                break
            if self.width == 1 and not any(following):
                continue  # over one column, only the gap below a title tells it from a name
            names = len(set(row) - {""}) + (row[:1] == [""] and row.count("") == 1)
            if self.is_full(row) and 2 * self.words(row) > len(self.figures) and names > most:
                best, most = index, names
        if best is not None:
            return best
        starts = (
            index
            for index, row in enumerate(self.rows)
            if self.is_full(row) or (len(row) == self.width and any(map(is_figure, row)))
        )
        return next(starts, next(index for index, row in enumerate(self.rows) if any(row)))

    def is_header(self, index: int) -> bool:
        row, below = self.rows[index], [row for row in self.rows[index + 1 :] if len(row) == self.width]
        figures = [cell for cell in row if is_figure(cell)]
        # Among figures "label" is a name, but "about 30" is a slip.
        names = [row[j] for j in self.figures if j < len(row) and _is_word(row[j])]
        if len(names) >= max(1, len(figures)) or not all(re.search(r"\d", name) for name in names):
            return True
        if not (below or figures):
            return True
        counts = [
            Counter(other[j] for other in below) for j in range(min(len(row), self.width, _COLUMNS_JUDGED))
        ]
        recurs = [counts[j][row[j]] > 0 for j in range(len(counts)) if _is_word(row[j])]
        if not figures:
            return 2 * sum(recurs) < max(1, len(recurs))
        # Columns that are named by numbers: 0, 1, 2 from pandas, years, or wavelengths beside "species".
        if len(figures) > 2 and figures == [str(j) for j in range(len(figures))]:
            return True
        if len(figures) > 1 and all(re.fullmatch(r"(19|20)\d\d", cell) for cell in figures):
            steps = {int(b) - int(a) for a, b in pairwise(figures)}
            return len(steps) == 1 and steps != {0} and not is_figure(row[0])
        words = [j for j in range(len(counts)) if _is_word(row[j])]
        is_category = any(
            len(counts[j]) <= len(below) / 10 and min(counts[j].values()) > 2 for j in words if below
        )
        return len(set(row)) == len(row) and not any(recurs) and is_category


def _named_row(rows: list[Row], formats: Sequence[ColumnFormat]) -> int | None:
    """The row that holds training's column names."""
    wanted = {name_key(format.name) for format in formats}
    for index, row in enumerate(rows[:_MOST_TITLE_ROWS] if wanted else []):
        if len(row) >= len(wanted) and wanted <= {name_key(cell) for cell in row}:
            return index
    return None


def _is_like_training(row: Row, formats: Sequence[ColumnFormat]) -> bool:
    """Whether training had no header, and the row holds values that it had."""
    return any(format.place and not set(row).isdisjoint(format.levels) for format in formats)


def _is_readable(
    cells: dict[str, str], has_names: bool, options: ReadSettings, formats: Sequence[ColumnFormat]
) -> bool:
    """Whether each of a row's cells is a blank or of the kind that its column had in training."""
    try:
        found = locate(formats, tuple(cells), has_names)
        row = Cells({name: arrow.from_cells([cells[there]]) for name, there in found.items()})
        return not apply_formats(row, formats, options, "skip").skipped
    except InputError:
        return True  # so that it is refused with the other rows


def find_header(
    rows: list[Row], options: ReadSettings, formats: Sequence[ColumnFormat] = (), separator: str = ""
) -> Header:
    check_columns(max(map(len, rows), default=0))
    skip = options.skip or 0
    rows = [[cell.strip() for cell in row] for row in rows[skip:]]
    if not any(map(any, rows)):
        raise InputError(f"The file is empty{' below read.skip' * bool(skip)}. Give one with rows of data.")
    sample, known = _Sample(rows), _named_row(rows, formats)
    start = sample.start() if known is None else known
    if options.skip is not None:
        start = next(index for index, row in enumerate(rows) if any(row))
    has_header = options.header
    if has_header is None:
        has_header = start == known or (
            sample.is_header(start) and not _is_like_training(rows[start], formats)
        )
    notes = []
    if not has_header and not options.names and not formats:
        notes.append(
            "The file has no header, so its columns are called column1, column2 and so on. read.names=[...]"
            " names them; read.header=true takes the first row for names."
        )
    row, above = rows[start] if has_header else [], start + has_header
    may_have_units = has_header and options.header is None and above + 1 < len(rows)
    has_units = may_have_units and _is_units(rows[above], sample)
    below = [other for other in rows[above + has_units :] if any(other)]
    cells = _aligned(row, sample) if has_header and below else row or [""] * sample.width
    if len(cells) > len(row) > 0 and cells[1:] == row:
        # R's CSV has a heading for its row names, so between commas the extra cell may as well be the last.
        unshifted = dict(zip(unique_names(row)[0], below[0], strict=False))
        may_be_last = formats and options.every_row and options.header is None and separator == ","
        if may_be_last and len(unshifted) == len(row) and _is_readable(unshifted, True, options, formats):
            raise InputError(
                "Each row has one more cell than the header. Name that column or, if the first cell is the"
                " row's name, set read.header=true."
            )
        notes.append("Each row has one more cell than the header, so the first is taken for the row's name.")
    # A column with neither a name nor a value is a margin, or follows a separator at the end of each line.
    indices = [
        j
        for j, cell in enumerate(cells)
        if not has_header or tidy_name(cell) or any(other[j] for other in below if j < len(other))
    ]
    width = next((format.place[1] for format in formats if format.place), None)
    ends_blank = not has_header and len(below) > 1 and not any(other[-1] for other in below)
    if ends_blank and (len(options.names) or width or len(indices) - 1) == len(indices) - 1:
        indices.pop()
    if options.names and len(options.names) != len(indices):
        raise InputError(
            f"read.names has {counted(len(options.names), 'name')}, but the table has"
            f" {counted(len(indices), 'column')}. Give one name for each."
        )
    names, renamed = unique_names(options.names or [cells[j] for j in indices])
    notes += renamed
    every_row = bool(options.every_row)

    def needs_answer(other: Row) -> bool:
        if not (every_row and formats and len(other) == len(cells)) or _is_markdown_rule(other, separator):
            return False
        named = {name: other[j] for name, j in zip(names, indices, strict=True)}
        return _is_readable(named, has_header or bool(options.names), options, formats)

    if has_units and not needs_answer(rows[above]):
        notes.append("Skipped the row of units or dashes below the header. read.header=true keeps it.")
        above += 1
    while not has_header and above and needs_answer(rows[above - 1]):
        start = above = above - 1
    if titles := sum(map(any, rows[:start])):
        notes.insert(0, f"Skipped {counted(titles, 'row')} above the table. read.skip sets how many.")
    texts = {name_key(format.name) for format in formats if format.kind == "string"}
    return Header(
        skip + above,
        len(cells),
        tuple(indices),
        names,
        has_header,
        tuple(row),
        tuple(notes),
        every_row,
        tuple(j for name, j in zip(names, indices, strict=True) if name_key(name) in texts),
    )


def _is_markdown_rule(row: Row, separator: str) -> bool:
    marks, has_edges = "".join(row), row[0] == row[-1] == ""
    return separator == "|" and not marks.strip("-:") and ("-" if has_edges else "---") in marks


def _is_units(row: Row, sample: _Sample) -> bool:
    """Whether a row has only dashes, or else short words over columns of figures and over no others."""
    if "-" in "".join(row) and not "".join(row).strip("-:"):
        return True
    others = [cell for j, cell in enumerate(row[:_COLUMNS_JUDGED]) if j not in sample.figures]
    marks = sum(bool(row[j]) for j in sample.figures if j < len(row))
    return (
        sample.words(row) > 0
        and (marks > 1 or 2 * marks > len(sample.figures))
        and len(row) > 1
        and not any(re.search(r"\w\w \w\w", cell) for cell in row)
        and not any(map(is_figure, row))
        and not any(map(_is_word, others))
    )


def _aligned(row: Row, sample: _Sample) -> Row:
    """A header with a cell for each of the data's."""
    row = [row[0].removeprefix("# "), *row[1:]]  # as NumPy writes it
    if len(row) == sample.width - 1 and len(sample.body) > 1:
        if not any(sample.columns[-1]):
            return [*row, ""]
        if len(set(sample.columns[0])) == len(sample.body):
            return ["", *row]  # R gives its row names no heading
    return row if any(row[sample.width :]) else row[: sample.width]
