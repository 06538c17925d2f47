"""Scores with each row's influence, from which intervals follow without resampling.

A score computed on m rows errs by about the mean of its rows' influences. For a mean loss the
influence of a row is its loss minus the mean; other scores follow by the delta method.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.persistence.stored import Stored

# The least probability that log loss charges for, so that one certain mistake stays finite.
LEAST_PROBABILITY = 1e-15


@dataclass(frozen=True)
class Score(Stored):
    value: float
    influence: Array  # [m], with mean 0

    def __sub__(self, other: "Score") -> "Score":
        """The difference between two scores of the same rows."""
        return Score(self.value - other.value, self.influence - other.influence)


def mean(losses: Array, weights: Array | None = None) -> Score:
    if weights is not None:
        return ratio(weights * losses, weights)
    value = float(np.mean(losses))
    return Score(value, losses - value)


def ratio(top: Array, bottom: Array) -> Score:
    """sum(top) / sum(bottom), and 0 where the bottom is 0."""
    scale = float(np.mean(bottom))
    if scale == 0:
        return Score(0.0, np.zeros(len(top)))
    value = float(np.mean(top)) / scale
    return Score(value, (top - value * bottom) / scale)


def average(scores: list[Score]) -> Score:
    influence = sum(score.influence for score in scores) / len(scores)
    return Score(float(np.mean([score.value for score in scores])), np.asarray(influence))


def rmse(y: Array, predicted: Array, weights: Array | None = None) -> Score:
    return root(mean((predicted - y) ** 2, weights), 2)


def r2(y: Array, predicted: Array, weights: Array | None = None) -> Score:
    squared, spread = (predicted - y) ** 2, (y - np.average(y, weights=weights)) ** 2
    counted = 1.0 if weights is None else weights
    return ratio(counted * (spread - squared), counted * spread)


def cross_entropy(y: Array, probabilities: Array) -> Array:
    """Each row's -log p(its class)."""
    return -np.log(np.maximum(probabilities[np.arange(len(y)), y], LEAST_PROBABILITY, dtype=np.float64))


def precision(actual: Array, flagged: Array, weights: Array | float = 1.0) -> Score:
    return ratio(weights * (actual & flagged), weights * flagged)


def recall(actual: Array, flagged: Array, weights: Array | float = 1.0) -> Score:
    return ratio(weights * (actual & flagged), weights * actual)


def f1(actual: Array, flagged: Array, weights: Array | float = 1.0) -> Score:
    """2PR / (P + R), which is 2 TP / (actual + flagged)."""
    return ratio(2.0 * weights * (actual & flagged), weights * actual + weights * flagged)


@dataclass(frozen=True)
class Ranking:
    """Rows pooled by distinct score, highest first: one sort that serves every threshold."""

    scores: Array
    positives: Array
    negatives: Array
    level: Array  # [m] each row's index into the above

    @property
    def precision(self) -> Array:
        return np.cumsum(self.positives) / np.cumsum(self.positives + self.negatives)

    @property
    def recall(self) -> Array:
        found = np.cumsum(self.positives)
        return found / (found[-1] or 1)  # so that it ends at 1 exactly, whatever the weights


def rank(actual: Array, scores: Array, weights: Array | float = 1.0) -> Ranking:
    negated, level = np.unique(-scores, return_inverse=True)
    counts = np.bincount(level, weights * actual), np.bincount(level, weights * ~actual)
    return Ranking(-negated, *counts, level)


def roc_auc(actual: Array, scores: Array, weights: Array | float = 1.0) -> Score:
    """The chance that a positive outranks a negative; the influences are DeLong's. Needs both classes."""
    ranking = rank(actual, scores, weights)
    positives, negatives = ranking.positives, ranking.negatives
    negatives_below = 1 - (np.cumsum(negatives) - negatives / 2) / negatives.sum()
    positives_above = (np.cumsum(positives) - positives / 2) / positives.sum()
    value = float(positives @ negatives_below / positives.sum())
    of_positive = (negatives_below[ranking.level] - value) / positives.sum()
    of_negative = (positives_above[ranking.level] - value) / negatives.sum()
    return Score(value, len(actual) * weights * np.where(actual, of_positive, of_negative))


def average_precision(actual: Array, scores: Array, weights: Array | float = 1.0) -> Score:
    """The mean over positives of the precision at each one's score. Needs a positive."""
    ranking = rank(actual, scores, weights)
    precisions, total = ranking.precision, ranking.positives.sum()
    value = float(ranking.positives @ precisions / total)
    # A row also moves the precision at every positive that is ranked with it or below it.
    pull = ranking.positives / np.cumsum(ranking.positives + ranking.negatives)
    upward, downward = (np.cumsum(terms[::-1])[::-1][ranking.level] for terms in (pull, pull * precisions))
    slope = actual * (precisions[ranking.level] - value + upward) - downward
    return Score(value, len(actual) * weights * slope / total)


def best_threshold(actual: Array, scores: Array, weights: Array | float = 1.0) -> float:
    """The threshold whose rule `score >= threshold` has the highest F1, midway between two scores."""
    ranking = rank(actual, scores, weights)
    flagged = np.cumsum(ranking.positives + ranking.negatives)
    best = int(np.argmax(np.cumsum(ranking.positives) / (flagged + ranking.positives.sum())))
    return float(np.mean(ranking.scores[best : best + 2], dtype=np.float64))


@dataclass(frozen=True)
class Estimate(Stored):
    """A value and its 95% interval."""

    value: float
    low: float
    high: float


def pooled(table: Array, combine: Callable[[Array], float]) -> Score:
    """`combine` of the columns' means. Each row's influence follows by the delta method."""
    means = table.mean(axis=0)
    influence = np.zeros(len(table))
    for column, deviations in enumerate((table - means).T):
        if deviations.any():
            step = np.eye(len(means))[column] * 1e-5 * np.abs(deviations).mean()
            influence += deviations * (combine(means + step) - combine(means - step)) / (2 * step[column])
    return Score(float(combine(means)), influence)


def root(score: Score, power: int) -> Score:
    value = score.value ** (1 / power)
    return Score(value, score.influence / (power * value ** (power - 1) or 1))
