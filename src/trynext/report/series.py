"""The columns of an exhibit's table, ready to chart."""

from typing import Any

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.exhibit import Exhibit


def listed(values: Array | list[Any]) -> list[Any]:
    """As Python's own values."""
    if isinstance(values, np.ndarray):
        return values.tolist()
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def numbers(exhibit: Exhibit, column: str) -> Array:
    """With NaN for whatever has no place on an axis."""
    values = np.array(exhibit.table[column], float)
    return np.where(np.isfinite(values), values, np.nan)


def series_of(exhibit: Exhibit, column: str | None) -> dict[str, Array]:
    """The positions of each series' rows, in order of first appearance."""
    if column is None:
        return {"": np.arange(max(map(len, exhibit.table.values())))}
    names = np.asarray(exhibit.table[column]).astype(str)
    return {name: np.flatnonzero(names == name) for name in dict.fromkeys(names.tolist())}


def thinned(rows: Array, most: int) -> Array:
    """Evenly spaced, with the first and the last."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(int)]
