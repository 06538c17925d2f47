"""A user's table after reading: typed columns, before anything is learned from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.data.origin import Origin
from trynext.persistence.stored import Stored

# A "time" is a time of day or a duration.
Kind = Literal["number", "date", "time", "string"]
# The convention of times that are all written as 3:45, which may count hours or minutes. They are held as
# if it were hours, so their ratios are right and their unit is unknown.
UNKNOWN_CLOCK = "unknown"


@dataclass(frozen=True)
class ColumnFormat(Stored):
    """How a column was read, so that later files are read the same way."""

    name: str
    kind: Kind
    # What the file showed its habit to be, if anything: the decimal mark ("point" or "comma"), the order
    # of dates ("day_first", "month_first" or "year_first") or what the 14 of 14:05 counts ("hours",
    # "minutes" or UNKNOWN_CLOCK). It settles later cells that are ambiguous.
    convention: str = ""
    # Numbers: whether thousands were marked, and the currency, percent sign or unit beside them.
    # Times have the unit "s" if they were typed durations, which a bare number of seconds may stand for.
    grouped: bool = False
    unit: str = ""
    # Numbers and times that may be class labels: the user's spelling, where it is not the shortest one.
    spellings: dict[float, str] = field(default_factory=dict, hash=False)
    # Strings: the usual spellings, so that a later "yes" is read as "Yes".
    levels: tuple[str, ...] = ()
    # The user's own marks for a blank, and whether any cell that is not of this kind is a blank too.
    missing: tuple[str, ...] = ()
    tolerant: bool = False
    # In a file without a header: the column's index, and how many columns there were.
    place: tuple[int, int] | None = None
    # Numbers: the usual size of those that are not 0. A later file on another scale shows against it.
    typical: float = field(default=0.0, compare=False)
    # Percentages: the greatest size, or 0 if it is not known.
    largest: float = field(default=0.0, compare=False)
    # Numbers: whether some were bounds, such as <2.3.
    bounded: bool = False
    # Numbers: whether they were read from text and are so few that one word would make them categories.
    few_values: bool = field(default=False, compare=False)
    # Dates: the offsets from UTC that were written, in seconds, commonest first. With None, hours are UTC's.
    offsets: tuple[float, ...] | None = field(default=None, compare=False)
    # Strings that are mostly numbers, dates or times: that kind, and a cell that is not of it.
    nearly: tuple[Kind, str] | None = field(default=None, compare=False)
    # Of a DataFrame's column: its own name and type, so that values can be given back in them.
    origin: Origin | None = field(default=None, compare=False)


def shortest_spelling(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def spelled_time(seconds: float) -> str:
    """Such as 01:23:45, 36:00:00 or -00:00:01.5."""
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    spelled = f"{'-' * (seconds < 0)}{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:09.6f}"
    return spelled.rstrip("0").removesuffix(".")


def typical_size(values: Array) -> float:
    sizes = np.abs(values[:: 1 + len(values) // 1000])
    sizes = np.sort(sizes[sizes > 0])
    return float(sizes[len(sizes) // 2]) if len(sizes) else 0.0


@dataclass(frozen=True)
class Column(Stored):
    """Numbers, dates (seconds since 1970, in UTC) and times (seconds) are float64 with NaN for a blank.

    Strings are int32 indices into `levels`, with -1 for a blank.
    """

    format: ColumnFormat
    values: Array
    levels: tuple[str, ...] = ()
    # For each number, -1 if it was written as <x and 1 if as >x. For each date, its offset from UTC in
    # seconds. None stands for zeros.
    qualifiers: Array | None = None

    @property
    def name(self) -> str:
        return self.format.name

    @property
    def kind(self) -> Kind:
        return self.format.kind

    @property
    def blank(self) -> Array:
        return self.values < 0 if self.kind == "string" else np.isnan(self.values)

    @property
    def filled_qualifiers(self) -> Array:
        return np.zeros(len(self.values)) if self.qualifiers is None else self.qualifiers

    @property
    def local(self) -> Array:
        """The values, with dates as the clock showed them."""
        return self.values + self.filled_qualifiers if self.kind == "date" else self.values

    def take(self, rows: Array | slice) -> "Column":
        qualifiers = None if self.qualifiers is None else self.qualifiers[rows]
        return replace(self, values=self.values[rows], qualifiers=qualifiers)

    def as_labels(self) -> "Column":
        """The column as strings in the user's spelling, for classes, groups and ids."""
        if self.kind == "string":
            return self
        present = ~self.blank
        distinct, inverse = np.unique(self.local[present], return_inverse=True)
        codes = np.full(len(self.values), -1, np.int32)
        codes[present] = inverse
        if self.kind == "date":
            levels = [str(day).removesuffix("T00:00:00") for day in distinct.astype("datetime64[s]")]
        else:
            spell = spelled_time if self.kind == "time" else shortest_spelling
            seconds = ":00" if self.format.convention == UNKNOWN_CLOCK else ""
            levels = [
                self.format.spellings.get(n) or spell(n).removesuffix(seconds) for n in distinct.tolist()
            ]
        return Column(ColumnFormat(self.name, "string"), codes, tuple(levels))

    def texts(self) -> list[str]:
        """Every cell as text, with "" for a blank."""
        labels = self.as_labels()
        levels = (*labels.levels, "")
        return [levels[code] for code in labels.values.tolist()]


def joined_qualifiers(chunks: Sequence[Column]) -> Array | None:
    if all(chunk.qualifiers is None for chunk in chunks):
        return None
    return np.concatenate([chunk.filled_qualifiers for chunk in chunks])


@dataclass(frozen=True)
class Table(Stored):
    """Columns of equal length, by name, and what the user should know about how they were read."""

    columns: dict[str, Column]
    notes: tuple[str, ...] = ()
    # Malformed rows that were left out.
    skipped: int = 0

    def __len__(self) -> int:
        return next((len(column.values) for column in self.columns.values()), 0)

    def __getitem__(self, name: str) -> Column:
        return self.columns[name]

    def take(self, rows: Array | slice) -> "Table":
        return replace(self, columns={name: column.take(rows) for name, column in self.columns.items()})


def compact(column: Column) -> Column:
    """Without the levels that only other rows hold."""
    if column.kind != "string":
        return column
    used, codes = np.unique(np.append(column.values, -1), return_inverse=True)
    levels = tuple(column.levels[code] for code in used[1:].tolist())
    return replace(column, values=(codes[:-1] - 1).astype(np.int32), levels=levels)


def join_tables(chunks: Sequence[Table]) -> Table:
    """The rows of tables that have the same columns, in order."""
    columns = {}
    for name, first in chunks[0].columns.items():
        code: dict[str, int] = {}
        values = []
        for column in (chunk[name] for chunk in chunks):
            codes = np.array([*(code.setdefault(level, len(code)) for level in column.levels), -1], np.int32)
            values.append(codes[column.values] if column.kind == "string" else column.values)
        qualifiers = joined_qualifiers([chunk[name] for chunk in chunks])
        columns[name] = Column(first.format, np.concatenate(values), tuple(code), qualifiers)
    return Table(columns)
