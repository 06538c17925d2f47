"""A column of row weights. A row of weight 2 counts as two in fits and scores, and as one in intervals."""

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column, shortest_spelling
from trynext.errors import InputError


def row_weights(column: Column, needed: Array | bool = True) -> Array:
    """The column's numbers, which must be 0 or more wherever they are `needed`."""
    if column.kind not in ("number", "time"):
        example = column.format.nearly[1] if column.format.nearly else next(filter(None, column.texts()), "")
        raise InputError(
            f"data.weight: {column.name!r} holds cells that are not numbers, such as {example!r}."
            " Correct them, or name a column of numbers."
        )
    if len(bad := column.values[needed & ~(np.isfinite(column.values) & (column.values >= 0))]):
        found = "a blank" if np.isnan(bad[0]) else shortest_spelling(float(bad[0]))
        raise InputError(
            f"data.weight: {column.name!r} holds {found}. Give every row a weight of 0 or more;"
            " 0 leaves the row out."
        )
    return column.values
