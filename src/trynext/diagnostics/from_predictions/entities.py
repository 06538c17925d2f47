"""The columns that say whose row it is, such as a store, in a table that follows many over time."""

from collections.abc import Sequence

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.data.table import Column
from trynext.settings.thresholds.verdict import TimeLimits


def targets(data: Dataset) -> Array:
    """[m, 1] values, or [m, classes] indicators."""
    return np.eye(len(data.classes))[data.y] if data.classes else data.y[:, None]


def means_by(codes: Array, y: Array, count: int, prior: float = 0.0) -> Array:
    """[count, outputs] means, each with `prior` more rows at the overall mean, which an absent code gets."""
    rows = np.bincount(codes, minlength=count)[:, None]
    sums = np.column_stack([np.bincount(codes, each, count) for each in y.T])
    added = np.where(rows > 0, prior, 1.0)
    return (sums + added * y.mean(axis=0)) / (rows + added)


def _crossed(codes: Array, values: Array) -> Array:
    distinct, inverse = np.unique(values, return_inverse=True)
    return np.unique(codes * len(distinct) + inverse, return_inverse=True)[1]


def entity_codes(data: Dataset, columns: Sequence[str]) -> Array:
    """0, 1, ... for the combinations of these columns' values."""
    codes = np.zeros(len(data), np.int64)
    for column in data.cells(columns).columns.values():
        codes = _crossed(codes, column.values)
    return codes


def _may_be_a_name(column: Column) -> bool:
    values = column.values[~column.blank]
    return column.kind == "string" or (column.kind == "number" and bool((values == values.round()).all()))


def find_entity(train: Dataset) -> tuple[str, ...]:
    """Forward selection of the columns whose means, from older rows, best predict the newest quarter.

    It stops once an entity has one row at a time. Columns whose values recur at most times go first, so that
    a store is preferred to a count that happens to follow the target.
    """
    assert train.time is not None
    rows = train[: TimeLimits.SEARCHED_ROWS]
    y, time, newest = targets(rows), train.time[: len(rows)], max(len(rows) // 4, 1)
    cells = rows.cells(rows.columns).columns
    left = {name: column.values for name, column in cells.items() if _may_be_a_name(column)}
    codes, entity, times = np.zeros(len(rows), np.int64), list[str](), len(np.unique(time))

    def error(codes: Array) -> float:
        predicted = means_by(codes[newest:], y[newest:], codes.max() + 1)[codes[:newest]]
        return float((y[:newest] - predicted).var(axis=0).sum())  # a drift that all share is left out

    def filled_cells(codes: Array) -> int:
        return int(_crossed(codes, time).max()) + 1

    while len(rows) > newest and len(entity) < TimeLimits.MOST_KEYS:
        useful, bar = list[tuple[bool, float, int, str]](), TimeLimits.USEFUL_KEY * error(codes)
        for name, values in left.items():
            finer = _crossed(codes, values)
            if (count := finer.max() + 1) <= len(rows) / TimeLimits.ROWS_OF_AN_ENTITY and error(finer) < bar:
                is_sparse = filled_cells(finer) < TimeLimits.LEAST_MATCHED * count * times
                useful.append((is_sparse, error(finer), len(useful), name))
        if not useful:
            break
        entity.append(min(useful)[-1])
        codes = _crossed(codes, left.pop(entity[-1]))
        if filled_cells(codes) >= TimeLimits.ONE_AT_A_TIME * len(rows):
            break
    return tuple(entity)
