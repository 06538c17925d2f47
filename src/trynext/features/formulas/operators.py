"""Operators whose meaning depends on what they are given: numbers, dates, times or text."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column
from trynext.features.dates import DAY
from trynext.features.formulas.values import DAYS, WrongKindError, labels_of, numbers_of, quantity, texts


def _date_in(text: str) -> float:
    try:
        return float(np.datetime64(text, "s").astype(np.int64))
    except ValueError:
        raise WrongKindError("a date is needed on both sides. Write one as '2024-01-31'.") from None


def _beside_date(column: Column, other: Column) -> Column:
    """Text beside a date is read as one."""
    if (column.kind, other.kind) != ("string", "date"):
        return column
    return quantity(np.array([*map(_date_in, column.levels), np.nan])[column.values], "date")


def _shifted(date: Column, by: Column, sign: int) -> Column:
    """A number counts days."""
    return replace(date, values=date.values + sign * numbers_of(by) * (1 if by.kind == "time" else DAY))


def _combined(a: Column, b: Column, sign: int) -> Column:
    """Two times give a time, and two gaps a gap."""
    if {(a.kind, a.format.unit), (b.kind, b.format.unit)} == {("number", DAYS)}:
        return quantity(a.values + sign * b.values, unit=DAYS)
    return quantity(numbers_of(a) + sign * numbers_of(b), "time" if a.kind == b.kind == "time" else "number")


def add(a: Column, b: Column) -> Column:
    if "date" in (a.kind, b.kind):
        return _shifted(a, b, 1) if a.kind == "date" else _shifted(b, a, 1)
    return _combined(a, b, 1)


def subtract(a: Column, b: Column) -> Column:
    a, b = _beside_date(a, b), _beside_date(b, a)
    if a.kind == b.kind == "date":
        return quantity((a.values - b.values) / DAY, unit=DAYS)
    return _shifted(a, b, -1) if a.kind == "date" else _combined(a, b, -1)


def _aligned(a: Column, b: Column) -> tuple[Column, Column]:
    """Two columns whose values mean the same: codes of one list of levels, or quantities of one kind."""
    a, b = _beside_date(a, b), _beside_date(b, a)
    if "string" in (a.kind, b.kind):
        a, b = labels_of(a), labels_of(b)
        levels, later = a.levels + b.levels, np.where(b.blank, -1, b.values + len(a.levels))
        return texts(a.values, levels), texts(later, levels)
    if (a.kind == "date") != (b.kind == "date"):
        raise WrongKindError("a date is needed on both sides. Write one as '2024-01-31'.")
    return a, b


def compare(test: Callable[[Array, Array], Array], a: Column, b: Column) -> Column:
    a, b = _aligned(a, b)
    if a.kind == "string" and test not in (np.equal, np.not_equal):
        raise WrongKindError("text has no order. Compare it with == or !=, or use number(x).")
    return quantity(np.where(a.blank | b.blank, np.nan, test(a.values, b.values)))


def choose(condition: Array, a: Column, b: Column) -> Column:
    """`a` where the condition holds, `b` where it does not, and a blank where it is blank."""
    a, b = _aligned(a, b)
    values = np.where(condition != 0, a.values, b.values)
    values[np.isnan(condition)] = -1 if a.kind == "string" else np.nan
    offsets = np.where(condition != 0, a.filled_qualifiers, b.filled_qualifiers) if a.kind == "date" else None
    return replace(a, values=values, qualifiers=offsets)


def in_units(seconds_each: int, x: Column) -> Column:
    """A gap between dates or a time, or a date's distance from the start of 1970."""
    if x.kind in ("date", "time"):
        return quantity(x.values / seconds_each)
    if x.kind == "number" and x.format.unit == DAYS:
        return quantity(np.round(x.values * DAY, 6) / seconds_each)
    raise WrongKindError("this takes a date, a time, or one date minus another.")
