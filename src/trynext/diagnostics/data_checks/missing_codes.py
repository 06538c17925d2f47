"""Numbers that stand for "missing", such as -200 in a positive column, or 9999."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Table, shortest_spelling
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.data_checks import MissingCodeLimits

_NINES = re.compile(r"99+(\.9+)?|99+[78]")


@dataclass(frozen=True)
class MissingCode(Stored):
    column: str
    value: float
    share: float  # of the training rows
    mark: str | int | float  # for read.missing


def _is_apart(value: float, others: Array, reach: int) -> bool:
    """`others` are the remaining distinct values, nearest first."""
    return bool(abs(others[0] - value) > abs(others[:reach][-1] - others[0]))


def _codes(values: Array) -> list[float]:
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if len(distinct) < 4:
        return []
    found, high = [], float(distinct[-1])
    # In a list of prices, 99 follows 29 and 49.
    is_nines = _NINES.fullmatch(shortest_spelling(high)) and np.mean(np.floor(distinct[:-1]) % 10 == 9) < 0.5
    if (
        is_nines
        and counts[-1] >= MissingCodeLimits.FEWEST_ROWS
        and _is_apart(high, distinct[-2::-1], MissingCodeLimits.NEIGHBOURS)
    ):
        found, distinct = [high], distinct[:-1]
    low, others = float(distinct[0]), distinct[1:]
    # Among other negative values, it must be further from them than they all are from each other.
    reach = MissingCodeLimits.NEIGHBOURS if others[0] >= 0 else len(others)
    is_round = low.is_integer() or _NINES.fullmatch(shortest_spelling(-low))
    if low < 0 and is_round and counts[0] >= MissingCodeLimits.FEWEST_ROWS and _is_apart(low, others, reach):
        found.append(low)
    return found


def missing_codes(train: Table, names: Iterable[str]) -> list[MissingCode]:
    """Those in the columns `names`. A code that is an ordinary value elsewhere is marked for its column."""
    numbers = {name: column.values for name, column in train.columns.items() if column.kind == "number"}
    pairs = [(name, value) for name in names if name in numbers for value in _codes(numbers[name])]
    ordinary = {
        value: any(
            (values <= value).any() and (values >= value).any() and (name, value) not in pairs
            for name, values in numbers.items()
        )
        or any(shortest_spelling(value) in column.levels for column in train.columns.values())
        for value in {value for _, value in pairs}
    }
    codes = []
    for name, value in pairs:
        number = int(value) if value.is_integer() else value
        share = float(np.mean(numbers[name] == value))
        codes.append(MissingCode(name, value, share, f"{name}:{number}" if ordinary[value] else number))
    return codes


def with_blanks(table: Table, codes: Iterable[MissingCode]) -> Table:
    """The table as it would be read with these codes in read.missing."""
    columns = dict(table.columns)
    for code in codes:
        column = columns[code.column]
        columns[code.column] = replace(
            column, values=np.where(column.values == code.value, np.nan, column.values)
        )
    return replace(table, columns=columns)
