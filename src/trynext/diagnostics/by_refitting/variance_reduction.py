"""Variance reduction: a learning curve's slope from more rows than CV has.

A draw's smaller models can also be scored on the training rows that it leaves out. With few CV rows, that
halves the noise in the ratios between points. The last two points stay as the CV rows give them.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from trynext.diagnostics.by_refitting.curve import CurvePoint
from trynext.evaluation.metric import Metric
from trynext.evaluation.scores import Score, average


def _times(score: Score, anchor: Score, metric: Metric) -> Score:
    """A loss as a multiple of another on the same rows."""
    ratio, scale = metric.loss(score.value) / metric.loss(anchor.value), metric.loss(anchor.value)
    return Score(ratio, (score.influence - ratio * anchor.influence) / scale)


def pooled_with_folds(
    points: Sequence[CurvePoint], on_folds: Sequence[Score], metric: Metric
) -> list[CurvePoint]:
    """The points with influences over CV rows and then the folds' rows. `on_folds` lacks the last size."""
    anchor = average(list(points[-2].cv))
    level, cv_rows, fold_rows = metric.loss(anchor.value), len(anchor.influence), len(on_folds[0].influence)
    rows = cv_rows + fold_rows

    def padded(value: float, on_cv: np.ndarray, on_rest: np.ndarray) -> Score:
        return Score(value, np.concatenate([on_cv * rows / cv_rows, on_rest * rows / fold_rows]))

    def as_it_is(point: CurvePoint) -> CurvePoint:
        return replace(point, cv=[padded(s.value, s.influence, np.zeros(fold_rows)) for s in point.cv])

    def pooled(point: CurvePoint, on_fold: Score) -> CurvePoint:
        theirs = _times(on_fold, on_folds[-1], metric)
        ours = [_times(score, anchor, metric) for score in point.cv]
        # By their rows, unless a wild row makes the folds' ratio much the less certain.
        doubts = [each.influence.var() / len(each.influence) for each in (average(ours), theirs)]
        weight = min(fold_rows / rows, 4 * doubts[0] / (4 * doubts[0] + doubts[1] or 1))
        scores = []
        for own in ours:
            ratio = own.value + weight * (theirs.value - own.value)
            on_cv = ratio * anchor.influence + level * (1 - weight) * own.influence
            scores.append(padded(metric.loss(level * ratio), on_cv, level * weight * theirs.influence))
        return replace(point, cv=scores)

    if not (
        level > 0 and metric.loss(on_folds[-1].value) > 0 and np.isfinite([s.value for s in on_folds]).all()
    ):
        return [as_it_is(point) for point in points]
    return [*map(pooled, points[:-2], on_folds), *map(as_it_is, points[-2:])]
