"""A learning curve: train and CV loss against training size, and how uncertain each point is."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.evaluation.intervals import critical_value
from trynext.evaluation.scores import Estimate, Score, average
from trynext.persistence.stored import Stored
from trynext.settings.thresholds.verdict import CurveLimits


def overfit(loss: float, gap: float) -> float:
    """About how far a CV loss lies above what the model would reach with unlimited rows.

    With d weights and m rows, least squares has a train error of (1 - d/m) times its limit and a CV error of
    1 / (1 - d/m) times, so the limit is the geometric mean of the two.
    """
    return loss - (loss * min(max(loss - gap, 0.0), loss)) ** 0.5


def curve_sizes(total: int, points: int, smallest: int, second: float = 0.5) -> list[int]:
    """Up to `points` ascending sizes: equal ratios up to the share `second` of `total`, then `total`."""
    top = second * total
    bottom = min(max(smallest, CurveLimits.SMALLEST_SHARE * total), top)
    sizes = np.geomspace(top, bottom, points - 1).round().astype(int).tolist() if top >= 1 else []
    return sorted({*sizes, total})


@dataclass(frozen=True)
class CurvePoint:
    """Scores at one training size, one for each draw. Every CV score is on the same rows."""

    size: int
    train: Sequence[Estimate]
    cv: Sequence[Score]


@dataclass(frozen=True)
class Curve(Stored):
    """Losses (lower is better, 0 is perfect) at ascending sizes. Margins are half of a 95% band."""

    sizes: Array
    train: Array
    train_margin: Array
    cv: Array
    cv_margin: Array
    sampling: Array  # [points, points] the covariance of `cv` over samples of CV rows
    drawing: Array  # [points] the variance of `cv` over draws of training rows; NaN after a single draw
    groups: int  # how many there are among the CV rows
    higher_is_better: bool = False
    gap: Estimate | None = None  # between unseen and seen rows at the last size, where it was measured

    def score(self, loss: Array | float) -> Array:
        """Losses in the metric's own terms."""
        return np.asarray(1 - loss if self.higher_is_better else loss)

    def fall_from(self, point: int) -> Estimate:
        """How much the CV loss fell between a point and the last: a paired interval."""
        fall = float(self.cv[point] - self.cv[-1])
        variance = self.sampling[point, point] + self.sampling[-1, -1] - 2 * self.sampling[point, -1]
        margin = (
            critical_value(self.groups) * float(max(variance, 0) + np.nan_to_num(self.drawing[point])) ** 0.5
        )
        return Estimate(fall, fall - margin, fall + margin)

    def nearest(self, share: float) -> int:
        """The point whose size is closest to that share of the last."""
        return int(np.argmin(np.abs(np.log(self.sizes / (share * self.sizes[-1])))))


def _variance(values: Sequence[float]) -> float:
    return float(np.var(values, ddof=1)) if len(values) > 1 else np.nan


def summarise(points: Sequence[CurvePoint], group: Array, higher_is_better: bool = False) -> Curve:
    """The mean over draws at each size. `group` belongs to the CV rows."""
    means = [average(list(point.cv)) for point in points]
    index = np.unique(group, return_inverse=True)[1]
    sums = np.array([np.bincount(index, mean.influence) for mean in means]) / len(group)
    groups = sums.shape[1]
    sampling = sums @ sums.T * groups / max(groups - 1, 1)
    spread = np.array([_variance([score.value for score in point.cv]) for point in points])
    cv = np.array([mean.value for mean in means])
    train = np.array([np.mean([estimate.value for estimate in point.train]) for point in points])
    return Curve(
        sizes=np.array([point.size for point in points]),
        train=1 - train if higher_is_better else train,
        train_margin=np.array([np.mean([(e.high - e.low) / 2 for e in point.train]) for point in points]),
        cv=1 - cv if higher_is_better else cv,
        cv_margin=critical_value(groups) * np.sqrt(np.diag(sampling) + np.nan_to_num(spread)),
        sampling=sampling,
        drawing=spread / [len(point.cv) for point in points],
        groups=groups,
        higher_is_better=higher_is_better,
    )
