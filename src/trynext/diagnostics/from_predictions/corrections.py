"""Corrections that need only a model's predictions. Each is fitted on some folds and scored on another."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.partition import hashed
from trynext.numerics.probabilities import softmax
from trynext.selection.threshold import ThresholdRule, choose_threshold

LEAST_CHANCE = 1e-6
FITTED_CELLS = 200_000  # rows times classes, for a handful of parameters


def folds_of(group: Array, count: int, seed: int) -> Array:
    """Each row's fold. Groups are dealt in turn, in a random order."""
    return np.unique(hashed(group, seed), return_inverse=True)[1] % count


def cross_fitted(
    evaluation: Evaluation, fold: Array, correct: Callable[[Evaluation, Array], Array]
) -> Evaluation:
    """`correct(seen, predicted)` learns from the first, and corrects the second."""
    corrected, plain = np.empty(evaluation.predictions.shape), replace(evaluation, rows=evaluation.data)
    for k in np.unique(fold):
        corrected[fold == k] = correct(plain[np.flatnonzero(fold != k)], evaluation.predictions[fold == k])
    return replace(evaluation, predictions=corrected)


def log_chances(probabilities: Array) -> Array:
    return np.log(np.maximum(probabilities, LEAST_CHANCE, dtype=np.float64))


@dataclass(frozen=True)
class Recalibration:
    """slope * prediction + shift; for classes, softmax(slope * log p + shift), with a shift for each."""

    slope: float
    shift: Array

    def __call__(self, predicted: Array) -> Array:
        if predicted.ndim == 1:
            return self.slope * predicted + self.shift[0]
        return softmax(self.slope * log_chances(predicted) + self.shift)


def _of_numbers(seen: Evaluation, weight: Array) -> Recalibration:
    y, predicted = seen.y, seen.predictions
    centred = predicted - np.average(predicted, weights=weight)
    slope = float((weight * centred) @ y / ((weight * centred) @ centred)) if np.ptp(predicted) else 1.0
    objective = seen.metric.objective
    fits = [Recalibration(b, np.array([objective.constant(y - b * predicted, weight)])) for b in (slope, 1.0)]
    return min(fits, key=lambda fit: float(weight @ objective(fit(predicted) - y)))


def _of_classes(seen: Evaluation, weight: Array) -> Recalibration:
    """Platt's method. A penalty of one row's worth pulls it toward leaving the probabilities alone."""
    from scipy.optimize import minimize

    logs, rows, y = log_chances(seen.predictions), np.arange(len(seen)), seen.y
    logs -= logs.mean(axis=1, keepdims=True)
    scale = float(logs.std()) or 1.0
    unchanged = np.append(scale, np.zeros(len(seen.classes)))

    def cost(theta: Array) -> tuple[float, Array]:
        p, away = softmax(theta[0] / scale * logs + theta[1:]), theta - unchanged
        away[0] /= scale
        loss = -weight @ np.log(p[rows, y]) + away @ away / 2
        p[rows, y] -= 1
        away[0] /= scale
        gradient = np.append(weight @ (p * logs).sum(axis=1) / scale, weight @ p) + away
        return loss / len(y), gradient / len(y)

    theta = minimize(cost, unchanged, jac=True, method="L-BFGS-B", options={"maxiter": 40, "gtol": 1e-4}).x
    return Recalibration(float(theta[0] / scale), theta[1:])


def fit_recalibration(seen: Evaluation) -> Recalibration:
    """The rows must be in a random order."""
    seen = seen[: FITTED_CELLS // max(len(seen.classes), 4)]
    weight = np.ones(len(seen)) if seen.data.weight is None else seen.data.weight
    return (_of_classes if seen.classes else _of_numbers)(seen, weight)


def recalibrated(evaluation: Evaluation, fold: Array) -> Evaluation:
    return cross_fitted(evaluation, fold, lambda seen, predicted: fit_recalibration(seen)(predicted))


def decided(evaluation: Evaluation, fold: Array, rule: ThresholdRule) -> Evaluation:
    """Of two classes: each row's label under a threshold that the other folds chose."""

    def labels(seen: Evaluation, predicted: Array) -> Array:
        return np.eye(2)[(predicted[:, 1] >= choose_threshold(seen, rule)).astype(int)]

    return replace(cross_fitted(evaluation, fold, labels), threshold=0.5)
