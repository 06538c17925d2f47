"""Paired intervals for the gains of several remedies at once, which hold together 95% of the time."""

from collections.abc import Sequence

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.intervals import critical_value, improvement, standard_error
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Estimate, Score

DRAWS = 20_000


def _effective_tries(sums: Array) -> int:
    """How many independent tries would be as lucky as these. Remedies that act alike count as one.

    It is read off the largest of Gaussians with the same correlations.
    """
    from scipy.special import ndtr

    values, vectors = np.linalg.eigh(sums @ sums.T)
    draws = np.random.default_rng(0).normal(size=(DRAWS, len(sums))) @ (vectors * np.sqrt(values.clip(0))).T
    return int(np.clip(np.ceil(0.025 / ndtr(-np.quantile(np.abs(draws).max(axis=1), 0.95))), 1, len(sums)))


def _unskewed(quantile: float, skew: float) -> float:
    """Hall's (1992) correction: the t at which t + a t^2 + a^2 t^3 / 3 + a / 2 is the quantile, a = skew / 3.

    A model that is wildly wrong on a few rows makes a skewed gain, whose plain interval is too wide below.
    """
    a = float(np.clip(skew / 3, -0.15, 0.15))
    return quantile if abs(a) < 1e-6 else float(np.cbrt(1 + 3 * a * (quantile - a / 2)) - 1) / a


def joint_gains(metric: Metric, others: Sequence[Score], own: Score, group: Array) -> list[Estimate]:
    """How much better each of the `others` is than `own`, on the same rows."""
    index = np.unique(group, return_inverse=True)[1]
    differences = [improvement(other, own, metric.higher_is_better) for other in others]
    influences = [difference.influence for difference in differences]
    if not influences:
        return []
    sums = np.nan_to_num([np.bincount(index, influence) for influence in influences])
    sums = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-300)
    critical = critical_value(sums.shape[1], _effective_tries(sums) if sums.any() else 1)
    gains = []
    for difference, skew in zip(differences, (sums**3).sum(axis=1), strict=True):
        gain, error = difference.value, standard_error(difference.influence, group)[0]
        # Far out, the cube root would stretch the long side without limit.
        below, above = (min(_unskewed(critical, side * skew), 1.5 * critical) for side in (1, -1))
        gains.append(Estimate(gain, gain - below * error, gain + above * error))
    return gains
