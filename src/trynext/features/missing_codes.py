"""Numbers that stand for "missing", such as -200 in a positive column, or 9999."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Finding
from trynext.contracts.table import Table, shortest_spelling

# A code recurs, and is further from the other values than this many of them are from each other.
FEWEST_ROWS, NEIGHBOURS = 3, 10
_NINES = re.compile(r"99+(\.9+)?|99+[78]")


@dataclass(frozen=True)
class MissingCode:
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
    if is_nines and counts[-1] >= FEWEST_ROWS and _is_apart(high, distinct[-2::-1], NEIGHBOURS):
        found, distinct = [high], distinct[:-1]
    low, others = float(distinct[0]), distinct[1:]
    # Among other negative values, it must be further from them than they all are from each other.
    reach = NEIGHBOURS if others[0] >= 0 else len(others)
    is_round = low.is_integer() or _NINES.fullmatch(shortest_spelling(-low))
    if low < 0 and is_round and counts[0] >= FEWEST_ROWS and _is_apart(low, others, reach):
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


def finding_of(codes: list[MissingCode]) -> Finding:
    where = "; ".join(
        f"{code.column!r} is exactly {shortest_spelling(code.value)} in {code.share:.1%} of training rows"
        for code in codes[:3]
    )
    marks = list(dict.fromkeys(code.mark for code in codes))
    message = (
        f"{where}{'; and so on' * (len(codes) > 3)}. That is far from the other values, like a code for"
        f' "missing". If it is one, add it to read.missing: {marks}.'
    )
    return Finding("missing_code", tuple(dict.fromkeys(code.column for code in codes)), message)
