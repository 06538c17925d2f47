"""The size and shape of a regression's errors."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import interval
from trynext.settings.thresholds import ROUNDING
from trynext.settings.thresholds.errors import CalibrationLimits, SliceLimits


@dataclass(frozen=True)
class Residuals:
    values: Array  # actual minus predicted
    bins: list[Array]  # the rows of each range of predictions, lowest first
    has_shape: bool = False  # whether there are enough bins, and more than rounding in them
    most_biased: int | None = None  # the bin that is most clearly too high or too low, if any is
    growth: float | None = None  # the errors of high predictions over those of low ones, if far above 1


def residuals(evaluation: Evaluation) -> Residuals:
    predicted, values = evaluation.predictions, evaluation.y - evaluation.predictions
    # Bins are cut by value: rows that share a prediction would otherwise be parted by their order.
    count = min(CalibrationLimits.BINS, max(len(values) // CalibrationLimits.LEAST_ROWS, 1))
    place = np.searchsorted(np.quantile(predicted, np.arange(1, count) / count), predicted)
    bins = [np.flatnonzero(place == j) for j in np.unique(place)]
    if len(bins) < 3 or np.quantile(np.abs(values), 0.9) <= ROUNDING * np.abs(evaluation.y).max():
        return Residuals(values, bins)
    means = [interval(scores.mean(values[rows]), evaluation.group[rows], len(bins)) for rows in bins]
    least = CalibrationLimits.LEAST_BIAS * values.std()
    biased = [j for j, mean in enumerate(means) if max(mean.low, -mean.high) > least]
    third = len(bins) // 3
    lowest, highest = (np.abs(values[np.concatenate(part)]).mean() for part in (bins[:third], bins[-third:]))
    growth = float(highest / lowest) if 0 < CalibrationLimits.GROWTH * lowest < highest else None
    return Residuals(values, bins, True, max(biased, key=lambda j: abs(means[j].value), default=None), growth)


@dataclass(frozen=True)
class Bias:
    """A clear bias: the mean prediction and the mean target, or the positive class's two shares."""

    actual: float
    predicted: float


def one_sided_bias(evaluation: Evaluation) -> Bias | None:
    if len(evaluation.classes) > 2:
        return None
    predicted = evaluation.predictions[:, 1] if evaluation.classes else evaluation.predictions
    errors = evaluation.y - predicted
    shift = interval(scores.mean(errors), evaluation.group)
    if evaluation.classes:
        clear = max(shift.low, -shift.high) > SliceLimits.LEAST_SHIFT
    else:
        clear = shift.low * shift.high > 0 and shift.value**2 >= SliceLimits.FIXABLE_SHARE * np.mean(
            errors**2
        )
    return Bias(float(evaluation.y.mean()), float(predicted.mean())) if clear else None
