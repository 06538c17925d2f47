"""Rows as learners see them: numbers, category codes and word weights, with what each means."""

from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array, Sparse
from trynext.contracts.origin import Value
from trynext.contracts.stored import Stored
from trynext.contracts.table_view import TableView


@dataclass(frozen=True)
class Number(Stored):
    """A numeric feature, the user's column that it comes from, and its training statistics."""

    name: str
    column: str
    mean: float
    scale: float
    low: float
    high: float
    distinct: int
    has_blanks: bool


@dataclass(frozen=True)
class Category(Stored):
    """A categorical feature. Levels are commonest first; code `len(levels)` is any rare or new value."""

    name: str
    column: str
    levels: tuple[str, ...]


@dataclass(frozen=True)
class Vocabulary(Stored):
    """The words of one free-text column, and the inverse document frequency of each."""

    column: str
    words: tuple[str, ...]
    weights: Array


@dataclass(frozen=True)
class Layout(Stored):
    """What the columns of `Rows` mean. `classes` is empty unless the target is a class."""

    numbers: tuple[Number, ...]
    categories: tuple[Category, ...] = ()
    vocabularies: tuple[Vocabulary, ...] = ()
    classes: tuple[str, ...] = ()
    labels: tuple[Value, ...] = ()  # the classes in the user's own type, where that is known


@dataclass(frozen=True)
class Rows(Stored):
    """m encoded rows.

    Of two classes, index 1 is the positive one. Training rows are ordered so that every prefix
    is a fair subset: shuffled and stratified with each unit together, or newest first when the
    split is by time.
    """

    layout: Layout
    numbers: Array  # [m, numbers] float64 in the user's units, NaN for a blank
    codes: Array  # [m, categories] int32
    words: Sparse | None  # [m, words of all vocabularies] float32, unit length in each text
    y: Array  # [m] float64, or int64 indices into layout.classes; zeros where there is no target
    row: Array  # [m] position among the file's data rows
    unit: Array  # [m] rows that share a unit (a group, copies, a span of time) are not independent
    source: TableView | None = None  # the user's typed columns, for an estimator that picks its own

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, index: Array | slice) -> "Rows":
        words = None if self.words is None else self.words[index]
        source = None if self.source is None else self.source[index]
        parts = self.y[index], self.row[index], self.unit[index], source
        return Rows(self.layout, self.numbers[index], self.codes[index], words, *parts)

    def with_target(self, y: Array) -> "Rows":
        return replace(self, y=y)

    def boundary(self, size: int) -> int:
        """The shortest prefix of at least `size` rows that cuts no unit."""
        ends = np.append(np.flatnonzero(np.diff(self.unit)) + 1, len(self))
        return int(ends[np.searchsorted(ends, min(size, len(self)))])

    def set_aside(self, share: float) -> tuple["Rows", "Rows"]:
        """Rows to fit on, and rows held out from them for early stopping or calibration."""
        size = max(1, round(share * len(self)))
        cut = self.boundary(size)
        if cut > max(size, len(self) // 2):  # one unit dominates, and something must be left to fit on
            cut = size
        return self[cut:], self[:cut]
