"""Scoring thousands of candidates by least squares on a model's out-of-fold residuals.

A candidate c is expanded into a few ramps B(c), and the response z is regressed on [B(c), context]. The
context holds the model's prediction with a free coefficient. So a candidate scores both for a pattern in the
residuals, and for being a less noisy stand-in for what the model has pieced together from many splits.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.strangeness import typical_errors
from trynext.models.log_target import log_may_help
from trynext.settings.thresholds.feature_search import FeatureLimits

# The contexts. Part of a formula seldom beats the model, so the first two lead the search towards the whole.
ALONE, LINEAR, MODEL, BOTH = range(4)
MOST_OUTPUTS = 8
KNOT_ROWS = 256
CACHED_CELLS = 2**18
RIDGE = 3e-5  # beside a total weight of 1; it covers the rounding of float32


@dataclass(frozen=True)
class Response:
    """What is to be explained, on a scale where errors have about one size."""

    target: Array  # [m, outputs]
    predicted: Array  # [m, outputs]
    weight: Array  # [m]

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        response = cls._of_classes(evaluation) if evaluation.classes else cls._of_numbers(evaluation)
        given = evaluation.data.weight
        return response if given is None else replace(response, weight=response.weight * given)

    @classmethod
    def _of_numbers(cls, evaluation: Evaluation) -> Self:
        y, predicted = evaluation.y, evaluation.predictions
        if y.min() > 0 and log_may_help(evaluation.features):
            y, predicted = np.log(y), np.log(np.maximum(predicted, y.min()))
        centre, scale = y.mean(), y.std() or 1.0
        y, predicted = (y - centre) / scale, (predicted - centre) / scale
        typical = typical_errors(y, predicted)
        most = FeatureLimits.CLIPPED * typical
        target = predicted + np.clip(y - predicted, -most, most)
        return cls(target[:, None], predicted[:, None], 1 / (typical**2 + np.median(typical) ** 2 + 1e-12))

    @classmethod
    def _of_classes(cls, evaluation: Evaluation) -> Self:
        """The working response of a Newton step on the log odds, in its main directions."""
        p = evaluation.predictions.astype(np.float64)
        weight = (p * (1 - p)).sum(axis=1) / 2 + FeatureLimits.LEAST_VARIANCE
        logs = np.log(p + 1e-3)
        logs -= logs.mean(axis=1, keepdims=True)
        steps = ((evaluation.y[:, None] == np.arange(p.shape[1])) - p) / (2 * weight[:, None])
        spread, axes = np.linalg.eigh(steps.T @ (steps * weight[:, None]))
        kept = np.flatnonzero(spread >= 0.05 * spread[-1])[-MOST_OUTPUTS:]
        axes = axes[:, kept] / np.sqrt(spread[kept] / len(p) + 1e-12)
        return cls((logs + steps) @ axes, logs @ axes, weight)


def ramps(values: Array, count: int) -> Array:
    """[k, count, m] from [k, m]: a basis of broken lines with knots at quantiles. Blanks take the median."""
    values = np.where(np.isfinite(values), values, np.nan)
    sample = np.sort(values[:, :: max(values.shape[1] // KNOT_ROWS, 1)], axis=1)
    last = np.maximum((~np.isnan(sample)).sum(axis=1, keepdims=True) - 1, 0)
    even = np.linspace(0, 1, count + 1)
    shares = 0.004 + 0.992 * (even + (1 - np.cos(np.pi * even)) / 2) / 2  # closer together in the tails
    knots = np.nan_to_num(np.take_along_axis(sample, np.rint(shares * last).astype(int), axis=1))
    middle, span = knots[:, [count // 2]], knots[:, -1:] - knots[:, :1]
    span[span == 0] = 1
    with np.errstate(over="ignore", invalid="ignore"):
        scaled, knots = ((values - middle) / span).astype(np.float32), (knots - middle) / span
        scaled[np.isnan(scaled)] = 0
        basis = scaled[:, None] - knots[:, :-1, None].astype(np.float32)
        basis *= (1 / np.maximum(np.diff(knots), 1e-12))[:, :, None].astype(np.float32)
    return np.clip(basis, 0, 1, out=basis)


def _orthonormal(columns: Array) -> Array:
    """A basis of the columns' span."""
    columns = columns / np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
    spread, axes = np.linalg.eigh(columns.T @ columns)
    return columns @ (axes[:, spread > 1e-9] / np.sqrt(spread[spread > 1e-9]))


@dataclass(frozen=True)
class Fit:
    """Likelihood-ratio tests of candidates. The last axis is the context."""

    statistic: Array
    freedom: Array

    def __getitem__(self, index: int) -> "Fit":
        return Fit(self.statistic[index], self.freedom[index])

    @property
    def ratio(self) -> Array:
        """About 1 by chance."""
        return self.statistic / np.maximum(self.freedom, 1)

    @property
    def evidence(self) -> Array:
        """About -2 log p, by Chernoff's bound on the chi-squared tail."""
        ratio = np.maximum(self.ratio, 1)
        return np.maximum(self.freedom, 1) * (ratio - 1 - np.log(ratio))

    def beyond(self, simpler: "Fit") -> "Fit":
        return Fit(self.statistic - simpler.statistic, self.freedom - simpler.freedom)


def cost_of_choice(count: int) -> float:
    """The evidence that the best of so many candidates, each usable in a few ways, has by chance."""
    return 2 * float(np.log(3 * max(count, 1)))


class Screen:
    """For the first `rows` rows. `linear` holds the model's columns, `known` the features already found."""

    def __init__(self, response: Response, linear: Array, known: Array, rows: int) -> None:
        self.rows = slice(rows)
        target, predicted, weight = (
            each[self.rows] for each in (response.target, response.predicted, response.weight)
        )
        self.count, self.outputs = target.shape
        self.ramps = 8 if self.count >= 300 else 4
        self.root = np.sqrt(weight / weight.sum())
        fixed, linear = np.column_stack([np.ones(self.count), known[self.rows]]), linear[self.rows]
        contexts = [fixed], [fixed, linear], [fixed, predicted], [fixed, linear, predicted]
        bases = [_orthonormal(np.hstack(each) * self.root[:, None]) for each in contexts]
        target = target * self.root[:, None]
        residuals = [target - basis @ (basis.T @ target) for basis in bases]
        self.residuals = np.stack([each / max(np.linalg.norm(each), 1e-300) for each in residuals])
        self._noise = (self.count * (self.residuals[MODEL] ** 2).sum(axis=1)).astype(np.float32)
        # Every context lies within the last, so one product with its basis serves them all.
        self._within = [bases[BOTH].T @ basis for basis in bases]
        self._probes = np.hstack([*self.residuals, bases[BOTH]])
        self._probes32 = self._probes.astype(np.float32)

    def _split(self, products: Array, context: int) -> tuple[Array, Array]:
        """Products with the context's residuals, and with its basis."""
        start = context * self.outputs
        with_basis = products[..., len(self._within) * self.outputs :] @ self._within[context]
        return products[..., start : start + self.outputs], with_basis

    def _fit(self, shares: Sequence[Array], freedoms: Sequence[Array], noise: Array) -> Fit:
        """`noise` is the squared residual where a candidate's leverage lies, as a multiple of the mean.

        A candidate that singles out the noisiest rows fits more of the error by chance, and is scaled down.
        """
        share, freedom = np.clip(np.stack(shares, -1), 0, 1 - 1e-4), np.stack(freedoms, -1)
        used = np.array([within.shape[1] for within in self._within]) + freedom / 2  # Bartlett's correction
        statistic = -np.log1p(-share) * np.maximum(self.count - used, 0) * self.outputs
        freedom, noise = freedom * self.outputs, np.maximum(noise, 1)[..., None]
        # Only as much as chance could reach: a strong effect makes its own rows look noisy.
        by_chance = np.minimum(statistic / noise, FeatureLimits.CHANCE * freedom)
        return Fit(statistic - by_chance * (noise - 1), freedom)

    def _products(self, values: Sequence[Array]) -> tuple[Array, Array, Array]:
        """Of the centred ramps: with each other, the same weighted by noise, and with the probes."""
        root, basis = self.root.astype(np.float32), ramps(np.array(values), self.ramps)
        basis -= (basis @ root**2)[..., None]
        basis *= root
        turned, flat = basis.transpose(0, 2, 1), basis.reshape(-1, self.count)
        with_probes = (flat @ self._probes32).reshape(*basis.shape[:2], -1)
        return basis @ turned, (basis * self._noise) @ turned, with_probes

    def numbers(self, values: Sequence[Array]) -> Fit:
        """Of candidates that are quantities."""
        step, ridge = max(CACHED_CELLS // (self.ramps * self.count), 1), RIDGE * np.eye(self.ramps)
        chunks = [self._products(values[start : start + step]) for start in range(0, len(values), step)]
        gram, noisy, products = (np.concatenate(each, dtype=np.float64) for each in zip(*chunks, strict=True))
        shares, freedoms = [], []
        for context in range(len(self._within)):
            cross, overlap = self._split(products, context)
            inverse = np.linalg.inv(gram - overlap @ overlap.transpose(0, 2, 1) + ridge)
            shares.append((cross * (inverse @ cross)).sum(axis=(1, 2)))
            freedoms.append(self.ramps - RIDGE * np.trace(inverse, axis1=1, axis2=2))
        inverse = np.linalg.inv(gram + ridge)
        noise, leverage = ((inverse * each).sum(axis=(1, 2)) for each in (noisy, gram))
        return self._fit(shares, freedoms, noise / np.maximum(leverage, 1e-9))

    def _of_orthonormal(self, products: Array, leverage: Array) -> Fit:
        """Of one candidate with many orthonormal columns, from their products with the probes (Woodbury)."""
        shares, freedoms = [], []
        for context in range(len(self._within)):
            cross, overlap = self._split(products, context)
            inverse = np.linalg.inv((1 + RIDGE) * np.eye(overlap.shape[1]) - overlap.T @ overlap)
            back = overlap.T @ cross
            shares.append((cross**2).sum() + (back * (inverse @ back)).sum())
            freedoms.append(np.maximum(len(products) - RIDGE * np.trace(inverse), 0))
        return self._fit(shares, freedoms, self._noise @ leverage / leverage.sum())

    def levels(self, codes: Array) -> Fit:
        """Of a category, whose codes count from 0."""
        from scipy.sparse import csc_array

        codes = codes[self.rows]
        weights = np.bincount(codes, self.root**2)
        flags = csc_array((self.root, codes, np.arange(self.count + 1)))
        seen = weights > 0
        products = (flags @ self._probes)[seen] / np.sqrt(weights[seen, None])
        return self._of_orthonormal(products, self.root**2 / weights[codes])

    def columns(self, matrix: Array) -> Fit:
        """Of [m, k] columns that are taken together."""
        basis = _orthonormal(matrix[self.rows] * self.root[:, None])
        return self._of_orthonormal(basis.T @ self._probes, (basis**2).sum(axis=1))
