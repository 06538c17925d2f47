"""How large a row's error tends to be: a gamma regression of |error| with a log link.

log scale = a sum of terms, each a function of one input or two. They are added one at a time, while the
score test finds one that explains more than chance would. Where the noise is even, none is.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from trynext.arrays import Array
from trynext.models.conformal.basis import (
    BEND,
    CURVE,
    LINE,
    SURFACE,
    WAVE,
    Basis,
    category_basis,
    expanded,
    number_bases,
)
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.decisions import IntervalLimits

Term = tuple[Basis, ...]

# Of a wide table, so many numbers and categories are candidates, and so many of the numbers in pairs.
MOST_INPUTS, MOST_PAIRED = 12, 6
ROWS_PER_KNOT = 15
STEPS = 6  # of Fisher scoring, after each new term
WIDEST = 6.0  # the log scale stays this near its mean


@dataclass(frozen=True)
class NoiseModel(Stored):
    terms: tuple[tuple[Basis, ...], ...]
    weights: Array

    def scale(self, inputs: Array) -> Array:
        """Up to a constant factor."""
        if not self.terms:
            return np.ones(len(inputs))
        x = np.hstack([expanded(term, inputs) for term in self.terms])
        return np.exp((x @ self.weights).clip(-WIDEST, WIDEST))


def _working_residuals(size: Array, log_scale: Array, weight: Array) -> Array:
    """|error| over its expected size, less 1. The constant of the log scale is fitted here."""
    ratio = size * np.exp(-log_scale.clip(-WIDEST, WIDEST))
    for _ in range(3):
        ratio = ratio / np.average(
            np.minimum(ratio, IntervalLimits.LARGEST_RATIO * ratio.mean()), weights=weight
        )
    ratio = np.minimum(ratio, IntervalLimits.LARGEST_RATIO)
    return ratio / np.average(ratio, weights=weight) - 1


def _likeliest_numbers(numbers: Array, residuals: Array) -> Array:
    """Their positions, by how strongly they or their distances from the mean go with the residuals."""
    present = ~np.isnan(numbers)
    centred = np.where(present, numbers - np.nansum(numbers, axis=0) / np.maximum(present.sum(axis=0), 1), 0)
    shapes = (x - x.mean(axis=0) for x in (centred, np.abs(centred)))
    strength = sum((residuals @ x) ** 2 / np.maximum((x * x).sum(axis=0), 1e-300) for x in shapes)
    return np.argsort(-np.nan_to_num(strength), kind="stable")[:MOST_INPUTS]


def _likeliest_categories(codes: Array, residuals: Array) -> Array:
    def excess(column: Array) -> float:
        counts = np.bincount(column)
        explained = np.bincount(column, residuals) ** 2 / np.maximum(counts, 1)
        return float(explained.sum() - 2 * residuals.var() * np.count_nonzero(counts))

    return np.argsort([-excess(column) for column in codes.T.astype(np.int64)], kind="stable")[:MOST_INPUTS]


def _candidates(inputs: Array, categories: int, residuals: Array) -> Iterator[Term]:
    first_code = inputs.shape[1] - categories
    numbers = [0, *(1 + _likeliest_numbers(inputs[:, 1:first_code], residuals)).tolist()]
    codes = (first_code + _likeliest_categories(inputs[:, first_code:], residuals)).tolist()
    shapes = [shape for shape in (LINE, BEND, CURVE, WAVE) if ROWS_PER_KNOT * len(shape) <= len(inputs)]
    for input in numbers:
        yield from ((basis,) for basis in number_bases(input, inputs, shapes))
    yield from ((category_basis(input, inputs),) for input in codes)
    for shape, count in ((BEND, MOST_PAIRED), (SURFACE, MOST_PAIRED // 2 + 1)):
        if ROWS_PER_KNOT * len(shape) ** 2 <= len(inputs):
            paired = [basis for input in numbers[:count] for basis in number_bases(input, inputs, [shape])]
            if shape is BEND:
                paired += [category_basis(input, inputs, len(shape)) for input in codes[: count // 2]]
            yield from combinations(paired, 2)


def _smoother(x: Array, weight: Array) -> tuple[Array, Array]:
    """x'Wx, and its inverse under the ridge."""
    gram = (x.T * weight) @ x
    return gram, np.linalg.inv(gram + IntervalLimits.SHRINKAGE * np.eye(len(gram)))


def fit_noise(inputs: Array, categories: int, size: Array, weight: Array) -> NoiseModel:
    """`size` is each row's |error|. The last `categories` inputs are codes."""
    if len(size) < IntervalLimits.FEWEST_ROWS or not size.any():
        return NoiseModel((), np.zeros(0))
    weight = weight * weight.sum() / (weight @ weight)  # so that they add up to the effective number of rows
    residuals = _working_residuals(size, np.zeros(len(size)), weight)
    terms = list(_candidates(inputs, categories, residuals))
    designs = [x - weight @ x / weight.sum() for x in (expanded(term, inputs) for term in terms)]
    smoothers = [_smoother(x, weight) for x in designs]
    # The prediction is the usual cause, and is not the best of a search.
    searched = np.array([len(term) > 1 or term[0].input > 0 for term in terms])
    prices = IntervalLimits.EVIDENCE * np.array([np.vdot(*pair) for pair in smoothers])
    prices += searched * np.log(len(terms))

    chosen, theta = list[int](), np.zeros(0)
    while len(chosen) < IntervalLimits.MOST_TERMS:
        slopes = (weight * residuals @ x for x in designs)
        explained = np.array([g @ inverse @ g for g, (_, inverse) in zip(slopes, smoothers, strict=True)])
        surplus = explained - prices * np.average(residuals**2, weights=weight)
        surplus[chosen] = 0
        if surplus.max() <= 0:
            break
        chosen.append(int(surplus.argmax()))
        x = np.hstack([designs[k] for k in chosen])
        theta, inverse = np.append(theta, np.zeros(x.shape[1] - len(theta))), _smoother(x, weight)[1]
        for _ in range(STEPS):
            step = inverse @ (weight * residuals @ x - IntervalLimits.SHRINKAGE * theta)
            theta = theta + step / max(
                1.0, float(np.abs(x @ step).max())
            )  # far from the answer it overshoots
            residuals = _working_residuals(size, x @ theta, weight)
    if not chosen:
        return NoiseModel((), theta)
    # Each term's functions add up to 1, so the first can carry the constant that centring stood for.
    model = NoiseModel(tuple(terms[k] for k in chosen), theta)
    offset = float((np.hstack([expanded(term, inputs[:1]) for term in model.terms]) - x[:1])[0] @ theta)
    theta[: designs[chosen[0]].shape[1]] -= offset
    return model
