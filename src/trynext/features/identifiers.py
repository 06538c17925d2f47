"""Columns that name a row and say nothing about it."""

import re

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column
from trynext.features.columns import is_free_text

FEWEST_ROWS = 10
_ID_NAME = re.compile(r"(?i:(?:^|[\W_])(?:id|uid|uuid|key|idx|index))$|[a-z]Id$|^\w?ID$|[a-z]ID$")


def is_identifier(column: Column, row: Array) -> bool:
    """Whether the cells, taken from file rows `row` of which none is a copy, never meaningfully repeat."""
    present = ~column.blank
    values = column.values[present]
    if column.kind in ("date", "time") or len(values) < max(FEWEST_ROWS, 0.5 * len(row)):
        return False
    if column.kind == "number" and not (np.isfinite(values).all() and (values == np.round(values)).all()):
        return False
    gaps = np.diff(np.sort(values))
    repeats = np.count_nonzero(gaps == 0)
    if repeats > 0.05 * len(values):
        return False
    if column.kind == "string":
        return not is_free_text(column)
    if _ID_NAME.search(column.name) or np.ptp(values - row[present]) == 0:
        return True
    # A measured quantity ties about half as often as it steps by one. A serial number never ties.
    steps = np.count_nonzero(gaps == 1)
    return bool(steps >= 20 and repeats <= 0.02 * steps)
