"""The route from a grid to its models: the normal equation where it applies, iteration elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np

from trynext.data.engines.source import Source
from trynext.data.engines.streamed import batches
from trynext.data.features import Features
from trynext.features.design import sparse_names
from trynext.features.polynomial import Polynomial
from trynext.models.linear.cost import design_of
from trynext.models.linear.descents import batch_fit, stochastic_fit
from trynext.models.linear.lasso import lasso
from trynext.models.linear.losses import Loss, Squared
from trynext.models.linear.model import LinearModel
from trynext.models.linear.normal_equation import dual_ridge, nested_moments, ridge
from trynext.models.linear.paths import MOST_PROXIMAL, newton_fits
from trynext.models.linear.scaling import standardising, target_scaling
from trynext.models.optimisers.stochastic import STOCHASTIC
from trynext.settings import Settings

Lambdas = dict[int, list[float]]  # for each degree, ascending, its lambdas, descending
Fits = dict[tuple[int, int, float], LinearModel]  # by size, degree and lambda

# The normal equation takes about min(rows, features)^3 steps. Past this side, iterating is cheaper.
LARGEST_NORMAL_EQUATION = 2500
# With fewer rows than features it holds the whole design.
MOST_HELD_VALUES = 30_000_000
# float32 sums cannot show gains below this share of the cost.
SINGLE_PRECISION_TOLERANCE = 1e-7


def has_normal_equation(polynomial: Polynomial, loss: Loss, m: int, settings: Settings) -> bool:
    width, is_dense = polynomial.width, not sparse_names(polynomial.schema)
    if not (is_dense and isinstance(loss, Squared) and settings.optimizer.method == "auto"):
        return False
    if settings.linear.penalty == "l1":
        return width <= MOST_PROXIMAL
    return min(m, width) <= LARGEST_NORMAL_EQUATION and (width <= m or m * width <= MOST_HELD_VALUES)


def fit_by_normal_equation(
    train: Source[Features],
    polynomial: Polynomial,
    lambdas: Lambdas,
    sizes: Sequence[int],
    settings: Settings,
) -> Fits:
    if len(train) < polynomial.width and settings.linear.penalty == "l2":
        return _from_rows(train, polynomial, lambdas, sizes)
    return _from_moments(train, polynomial, lambdas, sizes, settings)


def _from_rows(
    train: Source[Features], polynomial: Polynomial, lambdas: Lambdas, sizes: Sequence[int]
) -> Fits:
    polynomial, rows = standardising(polynomial, train), next(batches(train, sizes[-1]))
    fits = {}
    for degree, penalties in lambdas.items():
        lowered = polynomial.lowered(degree)
        by_size = dual_ridge(lowered.expand(rows)[1:], rows.y, penalties, sizes, rows.data.weight)
        for m, thetas in zip(sizes, by_size, strict=True):
            for penalty, theta in zip(penalties, thetas, strict=True):
                fits[m, degree, penalty] = LinearModel(lowered, Squared(), theta)
    return fits


def _from_moments(
    train: Source[Features],
    polynomial: Polynomial,
    lambdas: Lambdas,
    sizes: Sequence[int],
    settings: Settings,
) -> Fits:
    polynomial, nested = nested_moments(polynomial, train, sizes)
    lowered = {degree: polynomial.lowered(degree) for degree in lambdas}
    spread = target_scaling(train)[1] if settings.linear.penalty == "l1" else None
    fits = {}
    for moments in nested:
        for degree, penalties in lambdas.items():
            block = moments.leading(lowered[degree].width - 1)
            if spread is None:
                weights = ridge(block.xx, block.xy, block.m, penalties)
            else:
                weights = lasso(block, penalties, spread, settings.optimizer.tolerance)
            for penalty, theta in zip(penalties, block.with_intercept(weights), strict=True):
                fits[moments.m, degree, penalty] = LinearModel(lowered[degree], Squared(), theta)
    return fits


def _standardised(mean: float, spread: float, rows: Features) -> Features:
    return rows.with_target((rows.y - mean) / spread)


def _rescaled(model: LinearModel, factor: float, shift: float) -> LinearModel:
    """The model whose scores are `factor` times this one's, plus `shift`."""
    theta = model.theta * factor
    theta[:, 0] += shift
    trace = model.trace and replace(model.trace, costs=model.trace.costs * factor**2)
    return replace(model, theta=theta, trace=trace)


def _zero(polynomial: Polynomial, loss: Loss) -> LinearModel:
    width = polynomial.width + len(sparse_names(polynomial.schema))
    return LinearModel(polynomial, loss, np.zeros((loss.outputs, width)))


def _by_newton(
    train: Source[Features],
    zero: LinearModel,
    lambdas: Lambdas,
    sizes: Sequence[int],
    settings: Settings,
    start: LinearModel | None,
) -> Fits:
    dtype = np.float32 if settings.optimizer.tolerance >= SINGLE_PRECISION_TOLERANCE else np.float64
    designs = train.between(0, sizes[-1]).prepare(partial(design_of, zero.polynomial, zero.loss, dtype))
    is_near = start is not None and start.polynomial.degree == min(lambdas)
    guess = start if start is not None and is_near else _zero(zero.polynomial.lowered(1), zero.loss)
    fits: Fits = {}
    for degree, penalties in lambdas.items():
        lowered = zero.polynomial.lowered(degree)
        guess = LinearModel(lowered, zero.loss, guess.theta_for(lowered))
        found = newton_fits(designs, guess, is_near, penalties, sizes, settings)
        guess, is_near = found[0][0], False
        for m, models in zip(sizes, found, strict=True):
            fits |= {(m, degree, penalty): model for penalty, model in zip(penalties, models, strict=True)}
    return fits


def _by_descent(
    train: Source[Features], zero: LinearModel, lambdas: Lambdas, sizes: Sequence[int], settings: Settings
) -> Fits:
    optimizer, fits = settings.optimizer, {}
    designs = train.prepare(partial(design_of, zero.polynomial, zero.loss, np.float64))
    for m, (degree, penalties) in product(sizes, lambdas.items()):
        start = _zero(zero.polynomial.lowered(degree), zero.loss)
        # A rate that suits the simplest model on all rows is lowered for the others, not refused.
        strict = m == len(train) and degree <= min(settings.select.degrees_to_try)
        for penalty in penalties:
            if optimizer.method in STOCHASTIC:
                model = stochastic_fit(train.between(0, m), start, penalty, optimizer, settings.seed, strict)
            else:
                model = batch_fit(designs.between(0, m), start, penalty, optimizer, strict)
            fits[m, degree, penalty] = model
    return fits


def fit_by_iteration(
    train: Source[Features],
    polynomial: Polynomial,
    loss: Loss,
    lambdas: Lambdas,
    sizes: Sequence[int],
    settings: Settings,
    start: LinearModel | None,
) -> Fits:
    zero = _zero(standardising(polynomial, train), loss)
    mean, spread = 0.0, 1.0
    if isinstance(loss, Squared):
        mean, spread = target_scaling(train)
        train = train.prepare(partial(_standardised, mean, spread), keep=False)
    if settings.optimizer.method == "auto":
        start = start and _rescaled(start, 1 / spread, -mean / spread)
        fits = _by_newton(train, zero, lambdas, sizes, settings, start)
    else:
        fits = _by_descent(train, zero, lambdas, sizes, settings)
    return {key: _rescaled(model, spread, mean) for key, model in fits.items()}
