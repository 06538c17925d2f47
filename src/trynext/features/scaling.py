"""The statistics of numeric features over rows that come in chunks."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Number
from trynext.data.table import Table
from trynext.features.columns import derived


@dataclass(frozen=True)
class Moments:
    """Sums are taken about a rough mean, so that a mean that dwarfs the spread is harmless."""

    rows: int
    sums: Array  # [3, features]: of (x - centre) to the powers 0, 1 and 2, over the cells that are present
    low: Array
    high: Array

    def __add__(self, other: "Moments") -> "Moments":
        bounds = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Moments(self.rows + other.rows, self.sums + other.sums, *bounds)


def moments(numbers: Sequence[Number], table: Table, wanted: Array) -> Moments:
    """Of the `wanted` rows, about the means in `numbers`."""
    rows = np.flatnonzero(wanted)
    found = np.empty((5, len(numbers)))
    for j, number in enumerate(numbers):
        x = derived(table, number.name, number.column).values[rows]
        if not (present := np.isfinite(x)).all():
            x = x[present]
        centred = x - number.mean
        found[:3, j] = len(x), centred.sum(), centred @ centred
        found[3:, j] = x.min(initial=np.inf), x.max(initial=-np.inf)
    return Moments(len(rows), found[:3], found[3], found[4])


def rescaled(numbers: Sequence[Number], total: Moments) -> tuple[Number, ...]:
    """Features learned from a sample, with the statistics of all the rows behind `total`."""
    count, first, second = total.sums
    shift = first / np.maximum(count, 1)
    spread = np.sqrt(np.maximum(second - first * shift, 0) / np.maximum(count - 1, 1))
    return tuple(
        replace(
            number,
            mean=number.mean + float(shift[j]),
            scale=float(spread[j]) if total.low[j] < total.high[j] else 1.0,
            low=float(total.low[j]),
            high=float(total.high[j]),
            distinct=max(number.distinct, 1 + int(total.low[j] < total.high[j])),
            has_blanks=bool(count[j] < total.rows),
        )
        for j, number in enumerate(numbers)
    )
