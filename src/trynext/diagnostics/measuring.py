"""Scoring a candidate's refits, which gives its learning curve in each metric."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from trynext.contracts.arrays import Array
from trynext.contracts.errors import InputError
from trynext.contracts.learner import Model
from trynext.contracts.outcomes import Estimate
from trynext.contracts.rows import Rows
from trynext.diagnostics.curve import Curve, Point, summarise
from trynext.diagnostics.refits import FEW_CV_ROWS, SCORED_TRAINING_ROWS, OutOfFold, Plan, Refits
from trynext.diagnostics.steadying import steadied
from trynext.numerics.intervals import interval
from trynext.numerics.metrics import Metric
from trynext.numerics.threads import side_by_side

# The last point is a single fit, whose train score should be the one that the verdict quotes.
SCORED_AT_LAST = 20_000


@dataclass(frozen=True)
class Measured:
    curves: list[Curve]  # one for each metric
    out_of_fold: OutOfFold
    half: Model  # the fit on about half of the rows


@dataclass(frozen=True)
class _Predicted:
    """One model's predictions for some of the rows that it saw, and for CV rows."""

    y: Array
    unit: Array
    seen: Array
    cv: Array

    @classmethod
    def by(
        cls, model: Model, train: Rows, seen: Array, cv: Rows, most: int = SCORED_TRAINING_ROWS
    ) -> "_Predicted":
        rows = train[seen[:: math.ceil(len(seen) / most)]]
        return cls(rows.y, rows.unit, model.predict(rows), model.predict(cv))


def _point(size: int, draws: Sequence[_Predicted], cv: Rows, metric: Metric, threshold: float) -> Point:
    train = [interval(metric(each.y, each.seen, threshold), each.unit) for each in draws]
    return Point(size, train, [metric(cv.y, each.cv, threshold) for each in draws])


def _gap(refits: Refits, curve: Curve, whole: Model, folds: OutOfFold) -> Estimate:
    """How much better the model scores on a row for having seen it: the same rows, in and out of fold.

    That is far surer than the difference between train and CV, which are different rows.
    """
    metric, plain_gap = refits.metrics[0], float(curve.cv[-1] - curve.train[-1])
    if not len(folds.index) or len(curve.sizes) < 2:
        return Estimate(
            plain_gap, plain_gap - float(curve.cv_margin[-1]), plain_gap + float(curve.cv_margin[-1])
        )
    step = len(folds.index) // (2 * SCORED_TRAINING_ROWS) + 1
    rows = refits.train[folds.index[::step]]
    seen, unseen = (
        metric(rows.y, p, refits.threshold) for p in (whole.predict(rows), folds.predictions[::step])
    )
    gap = metric.gain(seen, unseen, rows.unit)
    if not gap.value > 0:
        return gap
    # The folds' models had fewer rows. Take off what the curve says that cost them, down to CV less train.
    share = float(np.clip(max(gap.value - curve.fall_from(-2).value, plain_gap) / gap.value, 0, 1))
    return Estimate(share * gap.value, share * gap.low, share * gap.high)


def measure_curves(refits: Refits, plan: Plan, whole: Model) -> Measured:
    """`whole` is the candidate fitted on all training rows."""
    train, cv, threshold = refits.train, refits.cv[:: plan.stride], refits.threshold
    drawn, further = refits.draws(plan)
    fitted = side_by_side(refits.fit, [*drawn, *further])
    out_of_fold = refits.held_out([*drawn, *further], [models[-1] for models in fitted])
    sizes = np.mean([draw.sizes for draw in drawn], axis=0).round() if drawn else np.arange(0)
    # Large units can make two sizes one.
    at_size = {int(size): i for i, size in enumerate(sizes)}
    by_size = {size: [each[i] for each in fitted[: len(drawn)]] for size, i in at_size.items()}

    def predict(size: int) -> list[_Predicted]:
        """Nothing at a size that the learner cannot fit, or whose models refuse the CV rows."""
        seen = (draw.order[: draw.sizes[at_size[size]]] for draw in drawn)
        with suppress(InputError):
            pairs = zip(models[size], seen, strict=True)
            return [_Predicted.by(model, train, rows, cv) for model, rows in pairs]
        return []

    models = {size: list(filter(None, each)) for size, each in by_size.items() if all(each)}
    predicted = dict(zip(models, side_by_side(predict, list(models)), strict=True))
    predicted = {size: draws for size, draws in predicted.items() if draws}
    models = {size: models[size] for size in predicted}
    predicted[len(train)] = [_Predicted.by(whole, train, np.arange(len(train)), cv, SCORED_AT_LAST)]
    steadies = len(models) > 1 and len(refits.cv) < FEW_CV_ROWS and not refits.by_time
    folds = [refits.held_out(drawn, each) for each in models.values()] if steadies else []
    if any(len(fold.index) < sum(len(draw.held_out) for draw in drawn) for fold in folds):
        folds = []
    on_all_cv = whole.predict(refits.cv) if plan.stride > 1 else predicted[len(train)][0].cv

    def curve_in(metric: Metric) -> Curve:
        points, unit = [_point(*pair, cv, metric, threshold) for pair in predicted.items()], cv.unit
        if folds:
            on_folds = [metric(train.y[fold.index], fold.predictions, threshold) for fold in folds]
            points, unit = steadied(points, on_folds, metric), np.append(unit, train.unit[folds[0].index])
        curve = summarise(points, unit, metric.higher_is_better)
        # Some CV rows may give the differences between points, but all of them give the level.
        shift = metric.loss(metric(refits.cv.y, on_all_cv, threshold).value) - curve.cv[-1]
        return replace(curve, cv=curve.cv + shift, units=len(np.unique(cv.unit)))

    first, *others = map(curve_in, refits.metrics)
    half = models.get(int(first.sizes[first.nearest(0.5)]), [whole])[0]
    return Measured([replace(first, gap=_gap(refits, first, whole, out_of_fold)), *others], out_of_fold, half)
