"""How far each label is from a prediction that did not see it."""

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.scores import LEAST_PROBABILITY
from trynext.settings.thresholds.errors import LabelLimits


def typical_errors(y: Array, predicted: Array) -> Array:
    """For each row, the typical size of the errors of rows with a like prediction."""
    errors, typical = np.abs(y - predicted), np.empty(len(y))
    for like in np.array_split(np.argsort(predicted, kind="stable"), max(min(len(y) // 100, 10), 1)):
        typical[like] = np.quantile(errors[like], 0.68)  # a Gaussian's standard deviation
    least = max(LabelLimits.LEAST_TYPICAL * float(np.quantile(errors, 0.68)), 1e-3 * float(y.std()), 1e-300)
    return np.maximum(typical, least)


def deviations(y: Array, predicted: Array) -> Array:
    """Each error as a multiple of the typical one."""
    return np.abs(y - predicted) / typical_errors(y, predicted)


def label_odds(y: Array, probabilities: Array) -> Array:
    """How many times likelier each row's predicted class is than its label."""
    return probabilities.max(axis=1) / np.maximum(probabilities[np.arange(len(y)), y], LEAST_PROBABILITY)


def is_suspect(y: Array, predicted: Array) -> Array:
    if predicted.ndim > 1:
        return label_odds(y, predicted) >= LabelLimits.ODDS
    return deviations(y, predicted) >= LabelLimits.DEVIATIONS
