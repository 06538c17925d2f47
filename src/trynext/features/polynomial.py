"""Polynomial features, ordered so that each degree's design is the first rows of the next one's."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from math import comb
from typing import Any

import numpy as np

from trynext.arrays import Array
from trynext.data.features import Features, Schema
from trynext.features.design import dense_names, dense_width, fill_dense
from trynext.persistence.stored import Stored

# A polynomial is trusted for this share of a column's training range beyond either end, and is level after.
MARGIN = 0.1
# Unscaled powers above this could overflow float32.
SINGLE_PRECISION_DEGREE = 6

Monomial = tuple[int, ...]  # the numbers that are multiplied, ascending, with repeats for powers


@dataclass(frozen=True)
class _Recipe:
    """Monomials, from the numbers themselves upward, and how to compute those of degree 2 and more."""

    monomials: tuple[Monomial, ...]
    steps: tuple[tuple[int, int, int], ...]  # (j, first, stop): number j times those monomials comes next


@lru_cache(maxsize=64)
def _recipe(has_powers: tuple[bool, ...], degree: int, product_degree: int) -> _Recipe:
    count = len(has_powers)
    monomials: list[Monomial] = [(j,) for j in range(count)]
    steps = []
    starts = list(range(count + 1))  # where the previous degree's monomials that begin with j start
    for power in range(2, degree + 1):
        previous, starts = starts, [len(monomials)]
        for j in range(count):
            first = previous[j] if has_powers[j] else previous[j + 1]
            stop = previous[-1] if power <= product_degree else first + has_powers[j]
            if stop > first:
                steps.append((j, first, stop))
                monomials += [(j, *monomial) for monomial in monomials[first:stop]]
            starts.append(len(monomials))
    return _Recipe(tuple(monomials), tuple(steps))


@dataclass(frozen=True)
class Polynomial(Stored):
    """The dense columns of `features.design`, then products and powers of its standardised numbers.

    Up to `product_degree` every product is a term; each degree after that adds only powers. A number
    with two values has no powers, for they would repeat it.
    """

    schema: Schema
    degree: int
    product_degree: int
    centre: Array | None = None  # [terms]; with `scale`, standardises the terms
    scale: Array | None = None

    @cached_property
    def has_powers(self) -> tuple[bool, ...]:
        return tuple(number.distinct > 2 for number in self.schema.numbers)

    @cached_property
    def _recipe(self) -> _Recipe:
        return _recipe(self.has_powers, self.degree, self.product_degree)

    @cached_property
    def monomials(self) -> tuple[Monomial | None, ...]:
        """What each row of `expand` is the product of; None for an indicator."""
        count, every = len(self.schema.numbers), self._recipe.monomials
        return ((), *every[:count], *[None] * (self.width - len(every) - 1), *every[count:])

    @cached_property
    def terms(self) -> int:
        """How many features are of degree 2 or more."""
        return len(self._recipe.monomials) - len(self.schema.numbers)

    @cached_property
    def width(self) -> int:
        """The rows of `expand`."""
        return 1 + dense_width(self.schema) + self.terms

    def lowered(self, degree: int) -> "Polynomial":
        lower = replace(self, degree=degree)
        if self.centre is None or self.scale is None:
            return lower
        return replace(lower, centre=self.centre[: lower.terms], scale=self.scale[: lower.terms])

    def unscaled(self) -> "Polynomial":
        return replace(self, centre=None, scale=None)

    def names(self) -> list[str]:
        """The name of each row of `expand`."""
        numbers = self.schema.numbers
        terms = [
            " * ".join(numbers[j].name + (f"^{n}" if n > 1 else "") for j, n in Counter(monomial).items())
            for monomial in self._recipe.monomials[len(numbers) :]
        ]
        return ["(intercept)", *(name for name, _ in dense_names(self.schema)), *terms]

    def expand(self, rows: Features, dtype: Any = np.float64) -> Array:
        """[1 + features, m]: ones, the dense columns, then the terms. A feature's values are contiguous."""
        if self.degree > SINGLE_PRECISION_DEGREE and dtype != np.float64:
            return self.expand(rows).astype(dtype)
        count, first_term = len(self.schema.numbers), self.width - self.terms
        x = np.empty((self.width, len(rows)), dtype)
        x[0] = 1
        fill_dense(rows, x[1:first_term].T)
        if self.degree == 1:
            return x
        numbers, terms = x[1 : 1 + count], x[first_term:]
        numbers.clip(*self._trusted_range.astype(dtype), out=numbers)
        done = 0
        for j, first, stop in self._recipe.steps:
            factors = numbers[first:stop] if first < count else terms[first - count : stop - count]
            np.multiply(factors, numbers[j], out=terms[done : done + len(factors)])
            done += len(factors)
        if self.centre is not None and self.scale is not None:
            terms -= self.centre.astype(dtype)[:, None]
            terms *= (1 / self.scale).astype(dtype)[:, None]
        return x

    @cached_property
    def _trusted_range(self) -> Array:
        """[2, numbers, 1]: the least and greatest standardised values that are used as they are."""
        facts = np.array([(n.low, n.high, n.mean, n.scale) for n in self.schema.numbers]).reshape(-1, 4)
        low, high, mean, scale = facts.T
        margin = MARGIN * (high - low)
        return ((np.array([low - margin, high + margin]) - mean) / scale)[:, :, None]


def product_count(schema: Schema, degree: int) -> int:
    """The products of 2 to `degree` numbers."""
    return comb(len(schema.numbers) + degree, degree) - len(schema.numbers) - 1


def polynomial_within(schema: Schema, degree: int, max_products: int) -> Polynomial:
    """The polynomial with every product up to the highest degree that `max_products` terms allow."""
    allowed = [d for d in range(1, degree + 1) if product_count(schema, d) <= max_products]
    return Polynomial(schema, degree, allowed[-1])
