"""Rows that are copies of one another, as opposed to rows that are alike by nature."""

from collections.abc import Sequence

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.table import Column
from trynext.features.encoder import is_free_text
from trynext.numerics.partition import hashed

# A row that makes up more of the table than this is a common case, not a copy.
NATURAL_SHARE = 0.01
# So is one of which independent columns would give this many by chance.
NATURAL_EXPECTATION = 0.2


def first_alike(columns: Sequence[Column], rows: int) -> Array:
    """For each row, the first row that equals it in all these columns."""
    key = np.zeros(rows, np.uint64)
    for column in columns:
        cells = np.where(column.blank, np.nan, column.values + 0.0)  # one NaN and one zero, bit for bit
        key = hashed(key, 0) ^ hashed(cells.view(np.uint64), 1)
    _, first, index = np.unique(key, return_index=True, return_inverse=True)
    return first[index]


def _expected_by_chance(columns: Sequence[Column], rows: Array) -> Array:
    """How many other rows would equal each of `rows` if the columns were independent."""
    total = len(columns[0].values)
    expected = np.full(len(rows), float(total))
    for column in columns:
        _, index, counts = np.unique(column.values, return_inverse=True, return_counts=True)
        expected *= 0 if is_free_text(column) else (counts[index[rows]] - 1) / total
        if expected.max() < NATURAL_EXPECTATION:
            break
    return expected


def original_rows(columns: Sequence[Column], y: Array) -> Array:
    """For each row, the first of its copies: itself, unless it is a copy."""
    row = np.arange(len(y))
    first = first_alike(columns, len(y))
    counts = np.bincount(first)
    repeated = np.flatnonzero((counts > 1) & (counts <= max(2, NATURAL_SHARE * len(y))))
    if len(repeated) == 0:
        return row
    # Copies share their target. Where most repeats do not, they are separate observations.
    if np.mean(np.bincount(first, y != y[first])[repeated] > 0) > 0.5:
        return row
    copied = repeated[_expected_by_chance(columns, repeated) < NATURAL_EXPECTATION]
    return np.where(np.isin(first, copied), first, row)
