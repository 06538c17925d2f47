"""Every operator and function that works on one row at a time."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.table import Column
from trynext.features import dates
from trynext.features.formulas import operators
from trynext.features.formulas.values import WrongKindError, measured, quantity, rewritten, texts

EARTH_RADIUS_KM = 6371.0088
_NUMBER = re.compile(r"(?:(?<!\w)-)?(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?")


@dataclass(frozen=True)
class Function:
    """`takes` has a letter for each argument, and ends in * if the last may repeat.

    n: numbers, as an array. t: a column as text. a: any column. s: text in quotes. k: a whole number.
    """

    takes: str
    usage: str
    apply: Callable[..., Column | Array]

    def letters(self, arguments: int) -> str:
        fixed = self.takes.rstrip("*")
        return fixed if fixed == self.takes else fixed.ljust(arguments, fixed[-1])


def _total(*columns: Array) -> Array:
    return np.where(np.isnan(columns).all(axis=0), np.nan, np.nansum(columns, axis=0))


def _haversine(*degrees: Array) -> Array:
    """Kilometres along the surface of the Earth."""
    lat1, lon1, lat2, lon2 = np.radians(degrees)
    h = np.sin((lat2 - lat1) / 2) ** 2 + np.cos(lat1) * np.cos(lat2) * np.sin((lon2 - lon1) / 2) ** 2
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(np.clip(h, 0, 1)))


def _logical(test: Callable[..., Array], *columns: Array) -> Array:
    return np.where(np.isnan(columns).any(axis=0), np.nan, test(*columns))


def _date_part(name: str, x: Column) -> Array:
    if x.kind != "date" and (name, x.kind) != ("hour", "time"):
        raise WrongKindError(f"{name} takes a date, and this was not read as one.")
    return (dates.PARTS | dates.OTHER_PARTS)[name](x.local)


def _first_number(text: str) -> float:
    found = _NUMBER.search(text)
    return float(found[0].replace(",", "")) if found else np.nan


def _part(text: Column, separator: str, place: int) -> Column:
    """The first part is 1, and the last -1."""
    if not separator or not place:
        raise WrongKindError("part needs a separator, and counts from 1, or from -1 at the end.")
    index = place - (place > 0)
    return rewritten(text, lambda cell: "".join(cell.split(separator)[index:][:1]).strip())


def _cross(*columns: Column) -> Column:
    rows, codes = np.unique([column.values for column in columns], axis=1, return_inverse=True)
    levels = [(*column.levels, "(blank)") for column in columns]
    names = [
        " & ".join(each[code] for each, code in zip(levels, row, strict=True)) for row in rows.T.tolist()
    ]
    return texts(codes.ravel(), names)


_OF_ONE_NUMBER: dict[str, Callable[[Array], Array]] = {
    "log": np.log,
    "log1p": np.log1p,
    "exp": np.exp,
    "sqrt": np.sqrt,
    "abs": np.abs,
    "round": np.round,
    "floor": np.floor,
    "sin": np.sin,
    "cos": np.cos,
}
_ACROSS_A_ROW: dict[str, Callable[..., Array]] = {
    "sum": _total,
    "mean": lambda *columns: _total(*columns) / np.isfinite(columns).sum(axis=0),
    "min": lambda *columns: np.fmin.reduce(columns),
    "max": lambda *columns: np.fmax.reduce(columns),
    "hypot": lambda *columns: np.hypot.reduce(columns),
}
_COMPARISONS = {
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
    "==": np.equal,
    "!=": np.not_equal,
}
_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": dates.DAY}

OPERATORS = {
    "+": Function("aa", "a + b", operators.add),
    "-": Function("aa", "a - b", operators.subtract),
    "*": Function("nn", "a * b", np.multiply),
    "/": Function("nn", "a / b", np.divide),
    "%": Function("nn", "a % b", np.mod),
    "^": Function("nn", "a ^ b", partial(_logical, np.power)),
    "negative": Function("n", "-x", np.negative),
    "positive": Function("n", "+x", np.positive),
    "and": Function("nn", "a and b", partial(_logical, np.logical_and)),
    "or": Function("nn", "a or b", partial(_logical, np.logical_or)),
    "not": Function("n", "not x", partial(_logical, np.logical_not)),
    **{
        sign: Function("aa", f"a {sign} b", partial(operators.compare, test))
        for sign, test in _COMPARISONS.items()
    },
}
FUNCTIONS = {
    **{name: Function("n", f"{name}(x)", apply) for name, apply in _OF_ONE_NUMBER.items()},
    **{name: Function("nn*", f"{name}(a, b, ...)", apply) for name, apply in _ACROSS_A_ROW.items()},
    "distance": Function("nnnn", "distance(lat1, lon1, lat2, lon2)", _haversine),
    **{
        name: Function("a", f"{name}(date)", partial(_date_part, name))
        for name in (*dates.PARTS, *dates.OTHER_PARTS)
    },
    **{
        name: Function("a", f"{name}(end - start)", partial(operators.in_units, seconds))
        for name, seconds in _SECONDS.items()
    },
    "length": Function("t", "length(text)", lambda text: measured(text, len, 0)),
    "word_count": Function("t", "word_count(text)", lambda text: measured(text, lambda s: len(s.split()), 0)),
    "contains": Function(
        "ts",
        "contains(text, 'word')",
        lambda text, word: measured(text, lambda cell: word.casefold() in cell.casefold(), 0),
    ),
    "left": Function("tk", "left(text, 3)", lambda text, n: rewritten(text, lambda cell: cell[:n])),
    "right": Function("tk", "right(text, 3)", lambda text, n: rewritten(text, lambda s: s[::-1][:n][::-1])),
    "part": Function("tsk", "part(text, '-', 1)", _part),
    "number": Function("t", "number(text)", lambda text: measured(text, _first_number)),
    "category": Function("t", "category(x)", lambda text: text),
    "cross": Function("tt*", "cross(a, b, ...)", _cross),
    "is_blank": Function("a", "is_blank(x)", lambda x: quantity(1.0 * x.blank)),
    "fill": Function("aa", "fill(x, 0)", lambda x, other: operators.choose(1.0 - x.blank, x, other)),
    "if": Function("naa", "if(a > b, a, b)", operators.choose),
}
