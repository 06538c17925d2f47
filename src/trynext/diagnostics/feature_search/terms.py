"""Candidate formulas as trees that can be computed, extended and written out."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from trynext.arrays import Array

Operation = Literal["sum", "product", "hypot"]
Part = tuple[int, "Term"]  # with -1, the part is subtracted or divided by


@dataclass(frozen=True)
class Atom:
    """A column, or a formula that is not taken apart, with its values on the searched rows."""

    text: str
    columns: tuple[str, ...]  # the features of the present model that it is made from
    cells: Array = field(compare=False, repr=False)
    hints: frozenset[str] = frozenset()  # the words of its name, and its unit
    is_compound: bool = False  # whether it needs brackets inside another formula
    is_statistic: bool = False  # of a group of rows
    size: int = 1  # the choices behind it, each as free as that of a column

    def values(self, rows: slice = slice(None)) -> Array:
        return self.cells[rows]


@dataclass(frozen=True)
class Chain:
    """a + b - c, a * b / c or hypot(a, b, c)."""

    operation: Operation
    parts: tuple[Part, ...]

    @cached_property
    def size(self) -> int:
        return sum(term.size for _, term in self.parts)

    @property
    def is_statistic(self) -> bool:
        return any(term.is_statistic for _, term in self.parts)

    @cached_property
    def columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column for _, term in self.parts for column in term.columns))

    @cached_property
    def hints(self) -> frozenset[str]:
        """Those that all its parts share."""
        return frozenset.intersection(*(term.hints for _, term in self.parts))

    @property
    def is_compound(self) -> bool:
        return self.operation != "hypot"

    @cached_property
    def text(self) -> str:
        if self.operation == "hypot":
            return f"hypot({', '.join(term.text for _, term in self.parts)})"
        symbols = {1: " + ", -1: " - "} if self.operation == "sum" else {1: " * ", -1: " / "}
        return "".join(symbols[sign] + self._inner(term) for sign, term in self.parts)[3:]

    def _inner(self, term: "Term") -> str:
        binds_tighter = isinstance(term, Chain) and term.operation == "product"
        return f"({term.text})" if term.is_compound and not binds_tighter else term.text

    def values(self, rows: slice = slice(None)) -> Array:
        """Not finite where the formula gives a blank. Call it with NumPy's warnings off."""
        total = self.parts[0][1].values(rows)
        for sign, term in self.parts[1:]:
            total = _APPLY[self.operation, sign](total, term.values(rows))
        return total


Term = Atom | Chain
_APPLY: dict[tuple[Operation, int], Callable[[Array, Array], Array]] = {
    ("sum", 1): np.add,
    ("sum", -1): np.subtract,
    ("product", 1): np.multiply,
    ("product", -1): np.divide,
    ("hypot", 1): lambda a, b: np.sqrt(a * a + b * b),
}


def chain(operation: Operation, *parts: Part) -> Term:
    """In one form however it was reached: flat, sorted, and starting with a part that is not inverted."""
    flat: list[Part] = []
    for sign, term in parts:
        nested = isinstance(term, Chain) and term.operation == operation
        flat += [(sign * inner, each) for inner, each in term.parts] if nested else [(sign, term)]  # type: ignore[union-attr]
    if all(sign < 0 for sign, _ in flat):
        flat = [(1, term) for _, term in flat]
    flat.sort(key=lambda part: (-part[0], part[1].text))
    return flat[0][1] if len(flat) == 1 else Chain(operation, tuple(flat))


def spellings(term: Term) -> set[str]:
    """Its text, and that of its inverse, which says the same: b / a for a / b."""
    if isinstance(term, Atom) or term.operation == "hypot":
        return {term.text}
    return {term.text, chain(term.operation, *((-sign, part) for sign, part in term.parts)).text}
