"""Linear regression for a whole grid from one pass: theta = (X'X + lambda I)^-1 X'y on centred X and y.

X'X grows from one training size to the next, a lower degree's is its leading block, and one
eigendecomposition serves every lambda.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.features.polynomial import Polynomial
from trynext.models.linear.gram import gram
from trynext.models.linear.model import blocks_of
from trynext.models.linear.scaling import is_weighted, scaled, term_sums, typical_target

# Directions whose eigenvalue is below this share of the largest are rounding, and get no weight.
SINGULAR = 1e-12
# Past this width X'X is too large to keep for each size, and one more pass costs little beside it.
WIDE = 1000


@dataclass(frozen=True)
class CrossProducts:
    """Sums of products about the means, of the features (without the ones) and the target."""

    xx: Array
    xy: Array
    x_mean: Array
    y_mean: float
    m: int

    def leading(self, count: int) -> "CrossProducts":
        return CrossProducts(
            self.xx[:count, :count], self.xy[:count], self.x_mean[:count], self.y_mean, self.m
        )

    def with_intercept(self, weights: Array) -> Array:
        """[lambdas, features] -> [lambdas, 1, 1 + features]: each line passes through the means."""
        return np.column_stack([self.y_mean - weights @ self.x_mean, weights])[:, None]


def _products(polynomial: Polynomial, shift: float, rows: Features) -> Array:
    """X'WX, and X'Wy as one more row. W holds the rows' weights, if they have any."""
    sums = np.zeros((polynomial.width + 1, polynomial.width))
    for block in blocks_of(rows, polynomial):
        x = polynomial.expand(rows[block])
        y = rows.y[block] - shift
        if rows.data.weight is not None:
            root = np.sqrt(rows.data.weight[block])
            x, y = x * root, y * root
        sums[:-1] += gram(polynomial, x)
        sums[-1] += x @ y
    return sums


def nested_moments(
    polynomial: Polynomial, train: Source[Features], sizes: Sequence[int]
) -> tuple[Polynomial, Iterator[CrossProducts]]:
    """The polynomial with its terms scaled, and its moments on the first rows of each size."""
    shift, first_term = typical_target(train), polynomial.width - polynomial.terms
    summarise = partial(_products, polynomial, shift)
    spans = (train.between(a, b) for a, b in pairwise([0, *sizes]))
    parts = (span.map_reduce(summarise) if len(span) else np.zeros(1) for span in spans)
    totals: Iterable[Array] = accumulate(parts)
    if polynomial.width > WIDE or is_weighted(train):  # terms are scaled by rows, whatever their weights
        sums = term_sums(polynomial, train)
    else:  # X'X holds the sums of the terms and of their squares
        totals = list(totals)
        sums = np.array([totals[-1][0], totals[-1].diagonal()])[:, first_term:]
        sums += term_sums(polynomial, train.between(sizes[-1], len(train)))
    polynomial = scaled(polynomial, sums, len(train))
    centre, scale = np.zeros(polynomial.width - 1), np.ones(polynomial.width - 1)
    centre[first_term - 1 :], scale[first_term - 1 :] = polynomial.centre, polynomial.scale
    scaling = np.outer(1 / scale, 1 / scale)

    def centred(total: Array, m: int) -> CrossProducts:
        count = total[0, 0]  # m, or the sum of the weights
        mean, y_sum = total[0, 1:] / count, total[-1, 0]
        xx = total[1:-1, 1:] - mean[:, None] * total[0, 1:]
        xx *= scaling
        xy = (total[-1, 1:] - mean * y_sum) / scale
        return CrossProducts(xx, xy, (mean - centre) / scale, shift + y_sum / count, m)

    return polynomial, map(centred, totals, sizes)


def ridge(xx: Array, xy: Array, m: int, lambdas: Sequence[float]) -> Array:
    """[lambdas, features], from sums over m rows. Where X'X is singular, the smallest weights that fit."""
    if len(lambdas) == 1 and lambdas[0] > SINGULAR * max(xx.trace(), m):
        penalised = xx.copy()
        penalised.flat[:: len(xx) + 1] += lambdas[0]
        return np.linalg.solve(penalised, xy)[None]
    values, vectors = np.linalg.eigh(xx)
    kept = values > SINGULAR * values.max(initial=m)
    values, vectors = values[kept], vectors[:, kept]
    return (xy @ vectors / (values + np.array(lambdas)[:, None])) @ vectors.T


def dual_ridge(
    x: Array, y: Array, lambdas: Sequence[float], sizes: Sequence[int], weight: Array | None = None
) -> Iterator[Array]:
    """For each size, [lambdas, 1, 1 + features] from x, which is [features, m].

    With fewer rows than features, the same theta is the smaller problem X'(XX' + lambda I)^-1 y.
    """
    products = x.T @ x
    for m in sizes:
        own = np.ones(m) if weight is None else weight[:m]
        average, root = own / own.sum(), np.sqrt(own)
        means, y_mean = average @ products[:m, :m], average @ y[:m]
        centred = products[:m, :m] - means
        centred -= (means - average @ means)[:, None]
        centred *= np.outer(root, root)
        shares = root * ridge(centred, root * (y[:m] - y_mean), m, lambdas)
        shares -= shares.sum(axis=1, keepdims=True) * average  # which centres x
        yield np.column_stack([y_mean - shares @ means, shares @ x[:, :m].T])[:, None]
