"""A user's table after reading: typed columns, before anything is learned from them."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.stored import Stored

Kind = Literal["number", "date", "string"]


@dataclass(frozen=True)
class ColumnFormat(Stored):
    """How a column was read, so that later files are read the same way."""

    name: str
    kind: Kind
    # What the file showed its habit to be, if anything: the decimal mark ("point" or "comma") or the order
    # of dates ("day_first", "month_first" or "year_first"). It settles later cells that are ambiguous.
    convention: str = ""
    # Numbers: whether thousands were marked, and the currency, percent sign or unit beside them.
    grouped: bool = False
    unit: str = ""
    # Numbers that may be class labels: the user's spelling, where it is not the shortest one.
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


def shortest_spelling(number: float) -> str:
    return repr(number + 0.0).removesuffix(".0")


def typical_size(values: Array) -> float:
    sizes = np.abs(values[:: 1 + len(values) // 1000])
    sizes = np.sort(sizes[sizes > 0])
    return float(sizes[len(sizes) // 2]) if len(sizes) else 0.0


@dataclass(frozen=True)
class Column(Stored):
    """Numbers and dates (seconds since 1970) are float64 with NaN for a blank.

    Strings are int32 indices into `levels`, with -1 for a blank.
    """

    format: ColumnFormat
    values: Array
    levels: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return self.format.name

    @property
    def kind(self) -> Kind:
        return self.format.kind

    @property
    def blank(self) -> Array:
        return self.values < 0 if self.kind == "string" else np.isnan(self.values)

    def take(self, rows: Array | slice) -> "Column":
        return replace(self, values=self.values[rows])

    def as_labels(self) -> "Column":
        """The column as strings in the user's spelling, for classes, groups and ids."""
        if self.kind == "string":
            return self
        present = ~self.blank
        distinct, inverse = np.unique(self.values[present], return_inverse=True)
        codes = np.full(len(self.values), -1, np.int32)
        codes[present] = inverse
        if self.kind == "date":
            levels = [str(day).removesuffix("T00:00:00") for day in distinct.astype("datetime64[s]")]
        else:
            spellings = self.format.spellings
            levels = [spellings.get(number) or shortest_spelling(number) for number in distinct.tolist()]
        return Column(ColumnFormat(self.name, "string"), codes, tuple(levels))

    def texts(self) -> list[str]:
        """Every cell as text, with "" for a blank."""
        labels = self.as_labels()
        levels = (*labels.levels, "")
        return [levels[code] for code in labels.values.tolist()]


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
