"""Whether predicted probabilities can be taken at their word."""

from dataclasses import dataclass

import numpy as np

from trynext.arrays import Array
from trynext.evaluation import scores
from trynext.evaluation.evaluation import Evaluation
from trynext.evaluation.intervals import interval, share_interval
from trynext.evaluation.scores import Estimate
from trynext.settings.thresholds.errors import CalibrationLimits


def _bins(chance: Array) -> list[Array]:
    """The rows in each tenth of the range. A thin tenth joins its neighbour."""
    order = np.argsort(chance, kind="stable")
    cuts = [0]
    for cut in np.searchsorted(
        chance[order], np.arange(1, CalibrationLimits.BINS) / CalibrationLimits.BINS
    ).tolist():
        if cuts[-1] + CalibrationLimits.LEAST_ROWS <= cut <= len(chance) - CalibrationLimits.LEAST_ROWS:
            cuts.append(cut)
    return np.split(order, cuts[1:])


def _is_off(came_true: Array, chance: Array, group: Array, tries: int) -> bool:
    gap = interval(scores.mean(came_true - chance), group, tries)
    # A bin with few events shows little spread, so the spread that the model promises is a floor.
    floor = CalibrationLimits.DEVIATIONS * np.sqrt(np.sum(chance * (1 - chance))) / len(chance)
    return (gap.low > 0 or gap.high < 0) and abs(gap.value) > max(floor, CalibrationLimits.NEGLIGIBLE)


@dataclass(frozen=True)
class Calibration:
    """A reliability diagram: of the positive class, or of the likeliest among more than two."""

    rows: list[int]  # in each bin
    promised: list[float]
    observed: list[Estimate]
    clearly_off: list[int]  # bins

    @property
    def gaps(self) -> Array:
        return np.abs(np.subtract(self.promised, [share.value for share in self.observed]))


def calibration(evaluation: Evaluation) -> Calibration:
    probabilities, y, group = evaluation.predictions, evaluation.y, evaluation.group
    if len(evaluation.classes) == 2:
        chance, came_true = probabilities[:, 1], y == 1
    else:
        chance, came_true = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    chance, bins = chance.astype(np.float64), _bins(chance)
    return Calibration(
        [len(rows) for rows in bins],
        [float(chance[rows].mean()) for rows in bins],
        [share_interval(scores.mean(came_true[rows]), group[rows], len(rows)) for rows in bins],
        [j for j, rows in enumerate(bins) if _is_off(came_true[rows], chance[rows], group[rows], len(bins))],
    )
