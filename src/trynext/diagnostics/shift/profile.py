"""How each column is distributed. It holds shares and quantiles, and nothing that ties cells into a row."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.table import Column
from trynext.evaluation.partition import uniform
from trynext.features.encoder import is_free_text
from trynext.features.text import words_of
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.shift import ShiftLimits

CUTS = np.array([0.005, 0.02, 0.05, *np.arange(0.1, 0.91, 0.1), 0.95, 0.98, 0.995])
QUANTILES, MOST_LEVELS, MOST_WORDS = 50, 40, 100
CHOOSING_SHARE = 0.3


@dataclass(frozen=True)
class ColumnProfile(Stored):
    """Numbers have a bin up to each of `edges`, one above them all, and one for blanks. The first edge lies
    just below the least value. Levels have a bin each, and one for the rest. Words overlap."""

    name: str
    kind: Literal["number", "levels", "words"]
    levels: tuple[str, ...] = ()
    edges: Array = field(default_factory=lambda: np.empty(0))
    quantiles: Array = field(default_factory=lambda: np.empty(0))  # the middles of equal shares of the rows
    shares: Array = field(default_factory=lambda: np.empty(0))  # of the rows, in each bin or with each word
    rows: float = 0.0  # how many independent rows the shares are worth

    @property
    def width(self) -> int:
        return len(self.edges) + 2 if self.kind == "number" else len(self.levels) + (self.kind == "levels")

    def fits(self, column: Column) -> bool:
        return self.kind != "number" or column.kind != "string"

    def bins(self, column: Column, clip: bool = False) -> Array:
        """With `clip`, a number beyond the range joins the nearest bin within it."""
        if self.kind == "number":
            found = np.searchsorted(self.edges, column.values)
            found = np.clip(found, 1, max(len(self.edges) - 1, 1)) if clip else found
            return np.where(np.isfinite(column.values), found, self.width - 1)
        labels, place = column.as_labels(), {level: k for k, level in enumerate(self.levels)}
        return np.array([place.get(level, len(place)) for level in (*labels.levels, "")])[labels.values]

    def indicators(self, column: Column) -> Array:
        """[m, width]: whether each row has each word, or lies in each bin."""
        if self.kind != "words":
            return self.bins(column, clip=True)[:, None] == np.arange(self.width)
        labels, place = column.as_labels(), {word: k for k, word in enumerate(self.levels)}
        codes, text_of_row = np.unique(labels.values, return_inverse=True)
        found = np.zeros((len(codes), self.width), bool)
        for text, code in enumerate(codes.tolist()):
            words = words_of(labels.levels[code]) if code >= 0 else ()
            found[text, [place[word] for word in words if word in place]] = True
        return found[text_of_row]

    def counted(self, column: Column, group: Array) -> "ColumnProfile":
        """The same bins, with the shares of other rows."""
        if self.kind == "words":
            found = self.indicators(column)
            shares, score = found.mean(axis=0), found.sum(axis=1)
        else:
            score = self.bins(column)
            shares = np.bincount(score, minlength=self.width) / len(score)
        quantiles = _quantiles(column.values) if self.kind == "number" else self.quantiles
        return replace(self, shares=shares, quantiles=quantiles, rows=_effective_rows(score, group))


def _effective_rows(score: Array, group: Array) -> float:
    """The rows over Kish's design effect: a column that is constant within groups counts each group once."""
    deviations = score - score.mean()
    sums = np.bincount(np.unique(group, return_inverse=True)[1], deviations)
    if not deviations.any():
        return float(len(sums))
    return max(len(score) / max(float(sums @ sums / (deviations @ deviations)), 1.0), 1.0)


def _quantiles(values: Array) -> Array:
    present = np.sort(values[np.isfinite(values)])
    count = min(QUANTILES, -(-len(present) // (2 * ShiftLimits.FEWEST_ROWS)))
    return present[((np.arange(count) + 0.5) / max(count, 1) * len(present)).astype(int)]


def edges_of(values: Array) -> Array:
    present = np.sort(values[np.isfinite(values)])
    if not len(present):
        return np.zeros(1)
    places = (CUTS * len(present)).astype(int)
    places = places[np.minimum(places, len(present) - places) >= ShiftLimits.FEWEST_ROWS]
    places = np.unique(places // ShiftLimits.FEWEST_ROWS) * ShiftLimits.FEWEST_ROWS - 1
    return np.unique([np.nextafter(present[0], -np.inf), *present[places], present[-1]])


def _commonest(counts: Counter[str], most: int) -> tuple[str, ...]:
    common = [name for name, count in counts.items() if count >= ShiftLimits.FEWEST_ROWS]
    return tuple(sorted(common, key=lambda name: (-counts[name], name))[:most])


def profile_column(name: str, column: Column, group: Array) -> ColumnProfile:
    if column.kind != "string":
        return ColumnProfile(name, "number", edges=edges_of(column.values)).counted(column, group)
    is_text, texts = is_free_text(column), column.texts()
    if not is_text and len(levels := _commonest(counts := Counter(texts), MOST_LEVELS)) == len(counts):
        return ColumnProfile(name, "levels", levels).counted(column, group)
    # What is commonest in some rows is partly so by luck, so it is counted in others.
    choosing = uniform(group, 0) < CHOOSING_SHARE
    choosing &= not choosing.all()
    chosen = [texts[k] for k in np.flatnonzero(choosing)[: ShiftLimits.TEXT_ROWS]]
    if is_text:
        words = Counter(word for text in set(chosen) for word in words_of(text))
        empty = ColumnProfile(name, "words", _commonest(words, MOST_WORDS))
    else:
        empty = ColumnProfile(name, "levels", _commonest(Counter(chosen), MOST_LEVELS))
    rest = np.flatnonzero(~choosing)
    rest = rest[:: 1 + len(rest) // ShiftLimits.TEXT_ROWS] if is_text else rest
    return empty.counted(column.take(rest), group[rest])


def sampled(count: int, most: int) -> Array:
    """The places of at most `most` of `count` rows, at random and ascending."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def profile(data: Dataset, most: int = ShiftLimits.ROWS) -> tuple[ColumnProfile, ...]:
    """Of the input columns. Dates and the time of the split are left out, since later rows always differ."""
    data = data[sampled(len(data), most)]
    found = []
    for name in data.columns:
        column = data.cells([name])[name]
        is_time = data.time is not None and np.array_equal(column.values, data.time)
        if not (name in data.identifiers or column.kind == "date" or is_time):
            found.append(profile_column(name, column, data.group))
    return tuple(each for each in found if each.width)
