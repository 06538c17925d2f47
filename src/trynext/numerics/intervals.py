"""95% intervals from influences. Rows of one unit are summed first, since they are not independent."""

import math

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.outcomes import Estimate
from trynext.numerics.scores import Score


def standard_error(influence: Array, unit: Array) -> tuple[float, int]:
    """The cluster-robust standard error of a score, and the number of units behind it."""
    sums = np.bincount(np.unique(unit, return_inverse=True)[1], influence)
    units = len(sums)
    if units < 2:
        return math.inf, units
    return math.sqrt(units / (units - 1) * float(sums @ sums)) / len(influence), units


def critical_value(units: int, tries: int = 1) -> float:
    """Student's t for `tries` intervals that hold together 95% of the time (Bonferroni)."""
    from scipy.special import stdtrit

    return float(stdtrit(max(units - 1, 1), 1 - 0.025 / tries))


def interval(score: Score, unit: Array, tries: int = 1) -> Estimate:
    error, units = standard_error(score.influence, unit)
    margin = critical_value(units, tries) * error
    return Estimate(score.value, score.value - margin, score.value + margin)


def positive_interval(score: Score, unit: Array) -> Estimate:
    """For a loss, whose sampling error is skewed upward: symmetric in its logarithm."""
    if score.value <= 0:
        return Estimate(score.value, score.value, score.value)
    spread = (interval(score, unit).high - score.value) / score.value
    factor = math.inf if spread > math.log(1000) else math.exp(spread)  # too few units to bound it
    return Estimate(score.value, score.value / factor, score.value * factor)


def share_interval(score: Score, unit: Array, trials: float) -> Estimate:
    """Wilson's interval for a share of `trials` rows, which stays honest at 0 and 1."""
    error, units = standard_error(score.influence, unit)
    p, t = min(max(score.value, 0.0), 1.0), critical_value(units)
    effective = p * (1 - p) / error**2 if error > 0 and 0 < p < 1 else min(trials, units)
    if effective == 0:
        return Estimate(score.value, 0.0, 1.0)
    k = t**2 / effective
    centre, margin = (p + k / 2) / (1 + k), math.sqrt(k * p * (1 - p) + k**2 / 4) / (1 + k)
    return Estimate(score.value, max(min(centre - margin, p), 0.0), min(max(centre + margin, p), 1.0))
