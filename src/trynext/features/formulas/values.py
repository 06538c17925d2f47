"""What the parts of a formula compute with: columns without a name."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column, ColumnFormat, Kind

# The unit of a number that is the gap between two dates.
DAYS = "days"


class WrongKindError(Exception):
    """An operation was given what it cannot take. The evaluator adds where in the formula."""


def quantity(values: Array, kind: Kind = "number", unit: str = "") -> Column:
    """What is not finite, such as x / 0 or log(0), is a blank."""
    return Column(ColumnFormat("", kind, unit=unit), np.where(np.isfinite(values), values, np.nan))


def texts(codes: Array, levels: Sequence[str]) -> Column:
    """Equal levels become one, and an empty one a blank."""
    position: dict[str, int] = {}
    merged = [position.setdefault(level, len(position)) if level else -1 for level in levels]
    return Column(ColumnFormat("", "string"), np.array([*merged, -1], np.int32)[codes], tuple(position))


def labels_of(column: Column) -> Column:
    """As text. Numbers take their shortest spelling, so that 7 and 7.0 in a later file are one label."""
    return replace(column, format=replace(column.format, spellings={})).as_labels()


def numbers_of(column: Column) -> Array:
    if column.kind == "string":
        raise WrongKindError(
            "this is text, where a number is needed. Use number(x) to read a number in it, x == 'a' to"
            " test it, or cross(x, y) to combine categories."
        )
    if column.kind == "date":
        raise WrongKindError(
            "this is a date, where a number is needed. Subtract another date, or use days(x) or year(x)."
        )
    return column.values


def measured(text: Column, measure: Callable[[str], float], blank: float = np.nan) -> Column:
    """A number for each cell, computed once for each text that occurs."""
    found = np.full(len(text.levels) + 1, blank, float)
    used = np.unique(text.values[~text.blank])
    found[used] = [measure(text.levels[code]) for code in used.tolist()]
    return quantity(found[text.values])


def rewritten(text: Column, change: Callable[[str], str]) -> Column:
    return texts(text.values, [change(level) for level in text.levels])
