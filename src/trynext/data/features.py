"""Rows as most learners see them: numbers, category codes and word weights, with what each means."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from trynext.arrays import Array, Sparse
from trynext.data.dataset import Dataset
from trynext.data.origin import Value
from trynext.persistence.stored import Stored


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
class Schema(Stored):
    """What the columns of `Features` mean. `classes` is empty unless the target is a class."""

    numbers: tuple[Number, ...]
    categories: tuple[Category, ...] = ()
    vocabularies: tuple[Vocabulary, ...] = ()
    classes: tuple[str, ...] = ()
    labels: tuple[Value, ...] = ()  # the classes in the user's own type, where that is known
    # A feature's `column` may be the name of a formula. For each such name, the user's columns that it reads.
    added: dict[str, tuple[str, ...]] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class Features(Stored):
    """A dataset's rows, as an `Encoder` gives them."""

    schema: Schema
    numbers: Array  # [m, numbers] float64 in the user's units, NaN for a blank
    codes: Array  # [m, categories] int32
    words: Sparse | None  # [m, words of all vocabularies] float32, unit length in each text
    data: Dataset

    @property
    def y(self) -> Array:
        return self.data.y

    @property
    def row(self) -> Array:
        return self.data.row

    @property
    def group(self) -> Array:
        return self.data.group

    def __len__(self) -> int:
        return len(self.data)

    def __getitem__(self, index: Array | slice) -> "Features":
        words = None if self.words is None else self.words[index]
        return Features(self.schema, self.numbers[index], self.codes[index], words, self.data[index])

    def with_target(self, y: Array) -> "Features":
        return replace(self, data=replace(self.data, y=y))

    def set_aside(self, share: float) -> tuple["Features", "Features"]:
        """Rows to fit on, and rows held out from them for early stopping or calibration."""
        size = max(1, round(share * len(self)))
        cut = self.data.boundary(size)
        if cut > max(size, len(self) // 2):  # one group dominates, and something must be left to fit on
            cut = size
        return self[cut:], self[:cut]


def concatenated(chunks: Sequence[Features]) -> Features:
    words = None
    if chunks[0].words is not None:
        from scipy.sparse import vstack

        words = vstack([chunk.words for chunk in chunks], format="csr")
    numbers, codes = (
        np.concatenate([each.numbers for each in chunks]),
        np.concatenate([each.codes for each in chunks]),
    )
    return Features(
        chunks[0].schema, numbers, codes, words, chunks[0].data.joined(*(each.data for each in chunks[1:]))
    )
