"""Linear regression for a whole grid from one pass: theta = (X'X + lambda I)^-1 X'y on centred X and y.

X'X grows from one training size to the next, a lower degree's is its leading block, and one
eigendecomposition serves every lambda.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.rows import Rows
from trynext.contracts.source import Source
from trynext.features.polynomial import Polynomial
from trynext.models.linear.gram import gram
from trynext.models.linear.model import blocks_of
from trynext.models.linear.scaling import scaled, term_sums, typical_target

# Directions whose eigenvalue is below this share of the largest are rounding, and get no weight.
SINGULAR = 1e-12


@dataclass(frozen=True)
class Moments:
    """Sums of products about the means, of the features (without the ones) and the target."""

    xx: Array
    xy: Array
    x_mean: Array
    y_mean: float
    m: int

    def leading(self, count: int) -> "Moments":
        return Moments(self.xx[:count, :count], self.xy[:count], self.x_mean[:count], self.y_mean, self.m)

    def with_intercept(self, weights: Array) -> Array:
        """[lambdas, features] -> [lambdas, 1, 1 + features]: each line passes through the means."""
        return np.column_stack([self.y_mean - weights @ self.x_mean, weights])[:, None]


def _products(polynomial: Polynomial, shift: float, rows: Rows) -> Array:
    """X'X, and X'y as one more row."""
    sums = np.zeros((polynomial.width + 1, polynomial.width))
    for block in blocks_of(rows, polynomial):
        x = polynomial.expand(rows[block])
        sums[:-1] += gram(polynomial, x)
        sums[-1] += x @ (rows.y[block] - shift)
    return sums


def nested_moments(
    polynomial: Polynomial, train: Source[Rows], sizes: Sequence[int]
) -> tuple[Polynomial, Iterator[Moments]]:
    """The polynomial with its terms scaled, and its moments on the first rows of each size."""
    shift, first_term = typical_target(train), polynomial.width - polynomial.terms
    summarise = partial(_products, polynomial, shift)
    parts = (train.between(a, b).map_reduce(summarise) if b > a else 0 for a, b in pairwise([0, *sizes]))
    totals: list[Array] = list(accumulate(parts))
    sums = np.array([totals[-1][0], totals[-1].diagonal()])[:, first_term:]
    sums += term_sums(polynomial, train.between(sizes[-1], len(train)))
    polynomial = scaled(polynomial, sums, len(train))
    centre, scale = np.zeros(polynomial.width - 1), np.ones(polynomial.width - 1)
    centre[first_term - 1 :], scale[first_term - 1 :] = polynomial.centre, polynomial.scale
    scaling = np.outer(1 / scale, 1 / scale)

    def centred(total: Array, m: int) -> Moments:
        mean, y_sum = total[0, 1:] / m, total[-1, 0]
        xx = total[1:-1, 1:] - mean[:, None] * total[0, 1:]
        xx *= scaling
        xy = (total[-1, 1:] - mean * y_sum) / scale
        return Moments(xx, xy, (mean - centre) / scale, shift + y_sum / m, m)

    return polynomial, map(centred, totals, sizes)


def ridge(moments: Moments, lambdas: Sequence[float]) -> Array:
    """[lambdas, features]. Where X'X is singular, the smallest weights that fit."""
    xx, xy = moments.xx, moments.xy
    if len(lambdas) == 1 and lambdas[0] > SINGULAR * max(xx.trace(), moments.m):
        penalised = xx.copy()
        penalised.flat[:: len(xx) + 1] += lambdas[0]
        return np.linalg.solve(penalised, xy)[None]
    values, vectors = np.linalg.eigh(xx)
    kept = values > SINGULAR * values.max(initial=moments.m)
    values, vectors = values[kept], vectors[:, kept]
    return (xy @ vectors / (values + np.array(lambdas)[:, None])) @ vectors.T
