"""95% intervals from influences. Rows of one group are summed first, since they are not independent."""

import math

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.scores import Estimate, Score
from trynext.settings.thresholds.verdict import TimeLimits


def standard_error(influence: Array, group: Array) -> tuple[float, int]:
    """The cluster-robust standard error of a score, and the number of groups behind it."""
    sums = np.bincount(np.unique(group, return_inverse=True)[1], influence)
    groups = len(sums)
    if groups < 2:
        return math.inf, groups
    return math.sqrt(groups / (groups - 1) * float(sums @ sums)) / len(influence), groups


def periods(spans: Array) -> Array:
    """Spans of time, which are numbered in order, merged into a few long groups."""
    distinct, rank = np.unique(spans, return_inverse=True)
    return rank * TimeLimits.PERIODS // len(distinct)


def critical_value(groups: int, tries: int = 1) -> float:
    """Student's t for `tries` intervals that hold together 95% of the time (Bonferroni)."""
    from scipy.special import stdtrit

    return float(stdtrit(max(groups - 1, 1), 1 - 0.025 / tries))


def interval(score: Score, group: Array, tries: int = 1) -> Estimate:
    error, groups = standard_error(score.influence, group)
    margin = critical_value(groups, tries) * error
    return Estimate(score.value, score.value - margin, score.value + margin)


def positive_interval(score: Score, group: Array) -> Estimate:
    """For a loss, whose sampling error is skewed upward: symmetric in its logarithm."""
    if score.value <= 0:
        return Estimate(score.value, score.value, score.value)
    spread = (interval(score, group).high - score.value) / score.value
    factor = math.inf if spread > math.log(1000) else math.exp(spread)  # too few groups to bound it
    return Estimate(score.value, score.value / factor, score.value * factor)


def share_interval(score: Score, group: Array, trials: float) -> Estimate:
    """Wilson's interval for a share of `trials` rows, which stays honest at 0 and 1."""
    error, groups = standard_error(score.influence, group)
    p, t = min(max(score.value, 0.0), 1.0), critical_value(groups)
    effective = p * (1 - p) / error**2 if error > 0 and 0 < p < 1 else min(trials, groups)
    if effective == 0:
        return Estimate(score.value, 0.0, 1.0)
    k = t**2 / effective
    centre, margin = (p + k / 2) / (1 + k), math.sqrt(k * p * (1 - p) + k**2 / 4) / (1 + k)
    return Estimate(score.value, max(min(centre - margin, p), 0.0), min(max(centre + margin, p), 1.0))


def improvement(new: Score, old: Score, higher_is_better: bool = False) -> Score:
    """How much better `new` is than `old`, on the same rows."""
    return new - old if higher_is_better else old - new


def paired_gain(
    new: Score, old: Score, group: Array, higher_is_better: bool = False, tries: int = 1
) -> Estimate:
    """The `improvement` with its paired interval."""
    return interval(improvement(new, old, higher_is_better), group, tries)
