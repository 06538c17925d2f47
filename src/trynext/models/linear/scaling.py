"""The scales of polynomial terms and of the target. Like the layout's, they come from all training rows."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from trynext.arrays import Array
from trynext.data.engines.source import Source
from trynext.data.features import Features
from trynext.features.polynomial import Polynomial
from trynext.models.linear.model import blocks_of

# A term whose variance is below this share of its mean square is constant but for rounding.
CONSTANT = 1e-12
# A polynomial's predictions may lie this share of the targets' range beyond either end of it.
OVERSHOOT = 0.25


def _term_sums(polynomial: Polynomial, rows: Features) -> Array:
    sums = np.zeros((2, polynomial.terms))
    for block in blocks_of(rows, polynomial):
        x = polynomial.expand(rows[block])
        terms = x[len(x) - polynomial.terms :]
        sums += terms @ x[0], np.vecdot(terms, terms)
    return sums


def term_sums(polynomial: Polynomial, train: Source[Features]) -> Array:
    """[2, terms]: the sum of each term, and of its square."""
    if polynomial.terms == 0 or len(train) == 0:
        return np.zeros((2, polynomial.terms))
    return train.map_reduce(partial(_term_sums, polynomial))


def scaled(polynomial: Polynomial, sums: Array, m: int) -> Polynomial:
    """The polynomial whose terms have mean 0 and standard deviation 1 on the m rows behind `sums`."""
    mean, mean_square = sums / m
    variance = mean_square - mean**2
    varies = variance > CONSTANT * np.maximum(mean_square, 1)
    return replace(polynomial, centre=mean, scale=np.sqrt(np.where(varies, variance * m / max(m - 1, 1), 1)))


def standardising(polynomial: Polynomial, train: Source[Features]) -> Polynomial:
    """`scaled`, by a pass of its own."""
    return scaled(polynomial, term_sums(polynomial, train), len(train))


def _has_weights(rows: Features) -> bool:
    return rows.data.weight is not None


def is_weighted(train: Source[Features]) -> bool:
    return train.between(0, 1).map_reduce(_has_weights)


def _target_sums(shift: float, rows: Features) -> Array:
    y = rows.y - shift
    return np.array([y.sum(), y @ y])


def typical_target(train: Source[Features]) -> float:
    """A value near the targets. Subtracting it keeps sums of squares accurate whatever their mean."""
    return float(train.between(0, 1).map_reduce(partial(_target_sums, 0.0))[0])


def target_scaling(train: Source[Features]) -> tuple[float, float]:
    """The mean and standard deviation of y; the second is 1 if y is constant."""
    shift = typical_target(train)
    mean, mean_square = train.map_reduce(partial(_target_sums, shift)) / len(train)
    return shift + float(mean), float(max(mean_square - mean**2, 0) ** 0.5) or 1.0


@dataclass(frozen=True)
class _Extent:
    low: float
    high: float

    def __add__(self, other: "_Extent") -> "_Extent":
        return _Extent(min(self.low, other.low), max(self.high, other.high))


def _target_extent(rows: Features) -> _Extent:
    return _Extent(float(rows.y.min()), float(rows.y.max()))


def plausible_targets(train: Source[Features]) -> tuple[float, float]:
    """Bounds for a polynomial, which can swing wildly wherever training rows are few, even among them."""
    extent = train.map_reduce(_target_extent)
    return bounds_around(extent.low, extent.high)


def bounds_around(low: float, high: float) -> tuple[float, float]:
    margin = OVERSHOOT * (high - low)
    return low - margin, high + margin
