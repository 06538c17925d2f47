"""How wrong a prediction tends to be, given the prediction and the inputs.

The expected error is a product of one factor for the bin of each column (a quasi-Poisson additive model).
For numbers the error is |y - prediction| ** power; for classes, whether the likeliest class is wrong.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.data.dataset import Dataset
from trynext.diagnostics.shift.profile import ColumnProfile, edges_of
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.partition import uniform
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.shift import ShiftLimits

REPLICATES, SWEEPS = 10, 4
PRIOR_ROWS = 2.0  # each factor is pulled toward 1 by this many rows
LEAST_DOUBT = 1e-3
DOUBTS = np.array([0.002, 0.01, 0.03, 0.08, 0.15, 0.25, 0.35, 0.45, 0.6])


@dataclass(frozen=True)
class ErrorModel(Stored):
    edges: Array  # of the bins of predicted numbers
    columns: tuple[ColumnProfile, ...]
    # Each is [1 + REPLICATES, bins]: the fit to all rows, then the jackknife's, which each leave out a tenth.
    # The terms of the prediction come before the columns'.
    factors: tuple[Array, ...]

    def expected(self, data: Dataset, predicted: Array) -> Array:
        """[1 + REPLICATES, m]"""
        cells = data.cells([each.name for each in self.columns])
        bins = [each for each, _ in _prediction_terms(predicted, self.edges)]
        bins += [each.bins(cells[each.name], clip=True) for each in self.columns]
        found = np.tile(_doubt(predicted), (1 + REPLICATES, 1))
        for factor, rows in zip(self.factors, bins, strict=True):
            found *= factor[:, rows]
        return found


def _doubt(predicted: Array) -> Array:
    """The model's own chance of being wrong, which the factors correct."""
    if predicted.ndim == 1:
        return np.ones(len(predicted))
    return np.maximum(1 - predicted.max(axis=1), 0, dtype=np.float64) + LEAST_DOUBT


def _prediction_terms(predicted: Array, edges: Array) -> list[tuple[Array, int]]:
    """Each row's bin, and the number of bins. The first term is the overall level."""
    level = np.zeros(len(predicted), np.int64), 1
    if predicted.ndim == 1:
        return [level, (np.searchsorted(edges, predicted), len(edges) + 1)]
    sureness, called = np.searchsorted(DOUBTS, _doubt(predicted)), predicted.argmax(axis=1)
    if predicted.shape[1] == 2:
        return [level, (2 * sureness + called, 2 * len(DOUBTS) + 2)]
    return [level, (sureness, len(DOUBTS) + 1), (called, predicted.shape[1])]


def _backfit(
    terms: Sequence[tuple[Array, int]], errors: Array, start: Array, weight: Array
) -> tuple[list[Array], Array]:
    """The factors, and each row's expected error."""
    factors, expected = [np.ones(width) for _, width in terms], start.copy()
    sums = [np.bincount(bins, weight * errors, width) for bins, width in terms]
    prior = PRIOR_ROWS * float(np.mean(weight * errors)) or 1e-300
    for _ in range(SWEEPS):
        for j, (bins, width) in enumerate(terms):
            others, pull = expected / factors[j][bins], prior if j else 1e-9 * prior
            factors[j] = (sums[j] + pull) / (np.bincount(bins, weight * others, width) + pull)
            expected = others * factors[j][bins]
    return factors, expected


def _excess(term: tuple[Array, int], residuals: Array, variance: Array) -> float:
    """By how many deviations the bins' chi-square exceeds its expectation."""
    sums, spread = (np.bincount(term[0], each, term[1]) for each in (residuals, variance))
    used = spread > 0
    return float(((sums[used] ** 2 / spread[used]).sum() - used.sum()) / np.sqrt(2 * max(used.sum(), 1)))


def fit_error_model(evaluation: Evaluation, profiles: Sequence[ColumnProfile]) -> ErrorModel:
    """Columns enter one at a time, while one clearly explains what the others leave."""
    data, predicted = evaluation.data, evaluation.predictions
    if data.classes:
        errors, edges, power = 1.0 * (predicted.argmax(axis=1) != data.y), np.empty(0), 1
    else:
        errors, edges, power = evaluation.metric.objective(predicted - data.y), edges_of(predicted)[1:-1], 2
    weight = np.ones(len(data)) if data.weight is None else data.weight
    terms, start, chosen = _prediction_terms(predicted, edges), _doubt(predicted), list[ColumnProfile]()
    waiting = {
        each.name: (each.bins(data.cells([each.name])[each.name], clip=True), each.width)
        for each in profiles
        if each.kind != "words"
    }
    scaled = errors / (errors.mean() or 1)
    while waiting and len(chosen) < ShiftLimits.ERROR_COLUMNS and errors.any():
        expected = _backfit(terms, scaled, start, weight)[1]
        residuals, variance = scaled - expected, expected**power
        variance *= (residuals**2).sum() / variance.sum()
        excess = {name: _excess(term, residuals, variance) for name, term in waiting.items()}
        if excess[best := max(excess, key=excess.__getitem__)] < ShiftLimits.ERROR_DEVIATIONS:
            break
        terms.append(waiting.pop(best))
        chosen.append(next(each for each in profiles if each.name == best))
    tenth = (uniform(data.group, 1) * REPLICATES).astype(int)
    fits = [_backfit(terms, errors, start, weight * (tenth != left))[0] for left in range(-1, REPLICATES)]
    return ErrorModel(edges, tuple(chosen), tuple(map(np.array, zip(*fits, strict=True))))
